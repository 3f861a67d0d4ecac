// The owner's view: what the router has been taught, to accept into the catalog or to reject.

import { adviceFor } from "./advice.js";
import * as api from "./api.js";
import { catalog, nameOf } from "./catalog.js";
import { $, button, counted, element, fill, matches, number, percent, say } from "./dom.js";
import { reviewItem } from "./review_item.js";

const AT_ONCE = 50;
const KINDS = {
  "": "All",
  correction: "Corrections",
  fallbacks: "Fallbacks",
  disagreement: "Disagreements",
};

let items = [];
let kind = "";
let limit = AT_ONCE;

export async function showReview() {
  $("desk").hidden = true;
  $("review").querySelector("h2").focus();
  say($("review-note"), "Reading the queue…");
  try {
    const review = await api.review();
    items = review.items;
    say($("review-note"), catalog.read_only);
    showProgress(review.progress);
    showKinds();
    showQueue(AT_ONCE);
    $("desk").hidden = false;
  } catch (error) {
    say($("review-note"), adviceFor(error));
  }
}

function showProgress({
  questions,
  calls_saved: saved,
  local_share: share,
  learned,
  agreement,
  agreed,
  disagreed,
}) {
  const figure = (name, value, detail) =>
    element(
      "div",
      "",
      element("dt", "", name),
      element("dd", "figure", value),
      element("dd", "muted", detail),
    );
  const shown = (fraction) => (fraction === null ? "–" : percent(fraction));
  fill(
    $("progress"),
    figure(
      "LLM calls saved",
      shown(share),
      `${number(saved)} of ${counted(questions, "question")} needed none`,
    ),
    figure(
      "Decided by what was learned",
      number(learned),
      "questions that the catalog left in doubt",
    ),
    figure(
      "Agreement with the LLM",
      shown(agreement),
      `in ${counted(agreed + disagreed, "spot check")}`,
    ),
  );
}

function showKinds() {
  const tab = ([each, label]) => {
    const count = items.filter((item) => !item.outcome && (!each || item.kind === each)).length;
    const node = button([`${label} `, element("span", "muted", number(count))], () => choose(each));
    return Object.assign(node, { value: each, ariaPressed: each === kind });
  };
  fill($("kinds"), Object.entries(KINDS).map(tab));
}

function choose(chosen) {
  kind = chosen;
  for (const tab of $("kinds").children) tab.ariaPressed = tab.value === kind;
  showQueue(AT_ONCE);
}

function showQueue(count) {
  limit = count;
  const isWanted = (item) =>
    (!kind || item.kind === kind) &&
    matches($("find-item"), nameOf(item.destination), ...item.questions);
  const found = items.filter(isWanted);
  const shown = found.slice(0, limit);
  fill(
    $("queue"),
    shown.map((item) => reviewItem(item, showKinds)),
  );
  $("more").hidden = shown.length === found.length;
  $("shown").textContent = items.length
    ? `Showing ${number(shown.length)} of ${number(found.length)}.`
    : "There is nothing to review. Corrections, groups of like fallbacks, and questions on which the LLM overruled the router will appear here.";
}

$("find-item").oninput = () => showQueue(AT_ONCE);

$("more").onclick = () => {
  const firstNew = limit;
  showQueue(limit + AT_ONCE);
  $("queue").children[firstNew].focus();
};
