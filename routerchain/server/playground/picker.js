// The dialog in which a person says where a question belongs.

import { DEFAULT, about, badge, catalog } from "./catalog.js";
import { $, button, element, fill, matches } from "./dom.js";

let offered = [];

/** Resolves to an expert's name, or to undefined if none is picked. */
export function pickExpert(question, { likely = [], footer } = {}) {
  const names = new Set([...likely, DEFAULT, ...catalog.experts.keys()]);
  offered = [...names].map((name) => catalog.experts.get(name)).filter(Boolean);
  $("picker-question").textContent = question;
  $("find-choice").value = $("picker").returnValue = "";
  fill($("picker-footer"), footer);
  showChoices();
  $("picker").showModal();
  $("choices").scrollTop = 0;
  return new Promise((resolve) => {
    $("picker").onclose = () => resolve($("picker").returnValue || undefined);
  });
}

function showChoices() {
  const named = offered.filter(({ name }) => matches($("find-choice"), name));
  const described = offered.filter((expert) => matches($("find-choice"), about(expert)));
  const choices = [...new Set([...named, ...described])].map(choice);
  fill($("choices"), choices.length ? choices : element("p", "muted", "No expert matches."));
}

function choice(expert) {
  const label = [badge(expert.name), element("span", "muted", about(expert))];
  return button(label, () => $("picker").close(expert.name), "choice");
}

$("find-choice").oninput = showChoices;
$("close-picker").onclick = () => $("picker").close();

$("picker").onkeydown = (event) => {
  if (event.isComposing) return;
  const stops = [$("find-choice"), ...$("choices").querySelectorAll("button")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) stops[stops.indexOf(event.target) + step]?.focus();
  else if (event.key === "Enter" && event.target === stops[0]) stops[1]?.click();
  else return;
  event.preventDefault();
};
