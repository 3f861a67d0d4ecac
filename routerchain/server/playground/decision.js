// The panel that explains one turn's decision.

import { badge, catalog, coloured, fileOf, nameOf } from "./catalog.js";
import { $, element, fill, percent, words } from "./dom.js";
import { explain } from "./reasons.js";

const LEAST_SCORE = 0.005;
const LEAST_SIMILARITY = 0.15;
const narrow = matchMedia("(max-width: 860px)");

export function clearDecision() {
  fill(
    $("explanation"),
    element("p", "muted", "Who chose each turn's expert, and why, appears here."),
  );
}

export function showDecision(question, decision) {
  const { destination, confidence, nearest } = decision;
  const { title, why, isScored } = explain(decision);
  const name = element("strong", { id: "destination" }, nameOf(destination));
  const alike = nearest.filter(({ similarity }) => similarity >= LEAST_SIMILARITY);
  fill(
    $("explanation"),
    words("p", "asked", question),
    element(
      "p",
      "verdict",
      coloured(name, destination),
      isScored && element("data", "", `${percent(confidence)} likely`),
    ),
    element("p", { id: "decider" }, title),
    element("p", { id: "why", className: "muted" }, why),
    isScored && section("Scores", "scores", scoresOf(decision).map(score)),
    section("Nearest examples", "nearest", alike.map(neighbour)),
    element("h3", "", "To change it"),
    element("p", { id: "to-edit", className: "muted" }, whatToEdit(decision)),
  );
}

/** On a narrow screen the panel lies over the conversation, so it opens only when asked. */
export function revealDecision() {
  if (!narrow.matches) return;
  $("decision").showPopover();
  $("decision").querySelector(".close").focus();
}

const section = (title, id, items) =>
  items.length > 0 && [element("h3", "", title), element("ol", { id }, items)];

function scoresOf({ destination, confidence, ranking }) {
  const rows = [...ranking];
  const unclaimed = 1 - ranking.reduce((sum, [, value]) => sum + value, 0);
  if (destination === null) rows.push([null, confidence]);
  else if (ranking.length === catalog.experts.size - 1) rows.push([null, unclaimed]);
  const shown = rows.filter(([name, value]) => name === destination || value >= LEAST_SCORE);
  return shown.sort((one, other) => other[1] - one[1]);
}

function score([name, value]) {
  const bar = element("span", "bar");
  bar.style.setProperty("--value", percent(value));
  const cells = [element("span", "", nameOf(name)), bar, element("data", "", percent(value))];
  return coloured(element("li", "", cells), name);
}

function neighbour({ text, destination, similarity }) {
  const likeness = element("data", "", `similarity ${similarity.toFixed(2)}`);
  return element("li", "", words("p", "", text), badge(destination), likeness);
}

function whatToEdit(decision) {
  if (decision.destination === null) {
    return "If an expert should answer this, choose it under “Wrong expert?”, or add the question to the examples in its file. A new subject needs a new expert.";
  }
  const file = fileOf(decision.destination);
  if (explain(decision).who === "keyword") return `The keywords and the prompt are in ${file}.`;
  return `For another route, choose “Wrong expert?”. For another answer, edit ${file}.`;
}
