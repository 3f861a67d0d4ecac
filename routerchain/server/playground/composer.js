// The message box, and the fields for the catalog's open variables.

import { catalog, nameOf } from "./catalog.js";
import { $, element, fill } from "./dom.js";

const box = $("question");
const fields = () => [...$("variables").querySelectorAll("input")];

export function listen({ send, stop }) {
  $("ask").onsubmit = (event) => {
    event.preventDefault();
    if (box.value.trim()) send(box.value);
  };
  $("stop").onclick = () => {
    stop();
    box.focus();
  };
  box.onkeydown = (event) => {
    // While composing Chinese or Japanese, Enter picks a word.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    $("ask").requestSubmit();
  };
}

export function setBusy(isBusy) {
  $("stop").hidden = !isBusy;
  $("send").ariaDisabled = isBusy;
}

/** Empty the box, unless it holds something other than what was just asked. */
export function take(question) {
  if (box.value === question) box.value = "";
  if (!$("ask").contains(document.activeElement)) focusBox();
}

/** After a failure, put the question back, to be changed or sent again. */
export function giveBack(question, decision) {
  box.value ||= question;
  const [name] = emptyVariables(decision);
  fields()
    .find((field) => field.name === name)
    ?.focus();
}

/** On a touch screen, focus would raise the keyboard over the answer. */
export function focusBox() {
  if (!matchMedia("(pointer: coarse)").matches) box.focus();
}

export function showVariables() {
  const typed = new Map(fields().map(({ name, value }) => [name, value]));
  const names = new Set([...catalog.experts.values()].flatMap((expert) => expert.variables));
  const field = (name) =>
    element("label", "", name, element("input", { name, value: typed.get(name) ?? "" }));
  fill($("variables"), [...names].map(field));
}

export function variables() {
  return Object.fromEntries(
    fields()
      .filter(({ value }) => value)
      .map(({ name, value }) => [name, value]),
  );
}

export function emptyVariables(decision) {
  const needed = decision ? catalog.experts.get(nameOf(decision.destination))?.variables : [];
  return (needed ?? []).filter((name) => !Object.hasOwn(variables(), name));
}
