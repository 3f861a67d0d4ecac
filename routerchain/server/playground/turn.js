// One turn on the page. Its `fields` are those of a stored turn, with `reasoning` and `failure`.

import { endingOf } from "./advice.js";
import { badge, nameOf } from "./catalog.js";
import { Correction } from "./correction.js";
import { button, element, fill, percent, words } from "./dom.js";
import { markdown } from "./markdown.js";
import { explain } from "./reasons.js";

const HANDOFFS = {
  started: "Handed off to a person.",
  waiting: "Left for the person. No expert answers while the conversation waits.",
  ended: "Handed back to the experts.",
};

export class Turn {
  fields = {};
  #route = element("div", "route");
  #thoughts = words("p", "plain", "");
  #reasoning = element("details", "reasoning", element("summary", "", "Reasoning"), this.#thoughts);
  #tools = element("div", "tools");
  #answer = element("div", "answer");
  #notes = element("div", "notes");
  #correction;

  constructor(fields, conversation) {
    this.conversation = conversation;
    this.#correction = new Correction(this, conversation);
    const question = fields.input && words("p", "question", fields.input);
    const parts = [
      this.#route,
      this.#correction.node,
      this.#reasoning,
      this.#tools,
      this.#answer,
      this.#notes,
    ];
    this.node = element("li", "turn", question, parts);
    this.update(fields);
  }

  /** Only what has changed is drawn again, so that focus and open details stay. */
  update(changes) {
    const before = this.fields;
    const fields = (this.fields = { text: "", ...before, ...changes });
    if (Boolean(fields.decision) !== Boolean(before.decision) || fields.handoff === "reply")
      this.#showRoute();
    if (fields.text !== before.text) fill(this.#answer, fields.text && markdown(fields.text));
    if (changes.output) fill(this.#answer, code(changes.output));
    if (changes.tool_runs) fill(this.#tools, changes.tool_runs.map(toolRun));
    if (changes.correction) this.#correction.showHeld(changes.correction);
    if (changes.reasoning) this.#thoughts.textContent = changes.reasoning;
    this.#reasoning.hidden = !fields.reasoning;
    this.node.ariaBusy = Boolean(fields.isPending);
    this.#showNotes();
  }

  #showRoute() {
    const { decision, handoff, author } = this.fields;
    if (handoff === "reply")
      return fill(this.#route, element("span", "badge person", author || "A person"));
    if (!decision) return fill(this.#route);
    const { title, isScored } = explain(decision);
    const label = [
      badge(decision.destination),
      isScored ? `${title}, ${percent(decision.confidence)}` : title,
    ];
    return fill(
      this.#route,
      button(label, () => this.conversation.select(this, true), "summary"),
      button("Wrong expert?", () => this.#correction.start(), "quiet correct"),
    );
  }

  #showNotes() {
    const {
      input,
      text,
      decision,
      sources,
      handoff,
      failure,
      isPending,
      finish_reason: ending,
    } = this.fields;
    if (isPending) return fill(this.#notes, !text && element("p", "waiting", this.#waitingFor()));
    const problem = failure ?? endingOf(this.fields);
    const mayRetry = problem && ending !== "no_model";
    return fill(
      this.#notes,
      sources?.length &&
        element(
          "p",
          "sources",
          "Sources",
          sources.map((name) => element("code", "", name)),
        ),
      HANDOFFS[handoff] && element("p", "note", HANDOFFS[handoff]),
      problem && element("p", failure || (decision && mayRetry) ? "failure" : "muted", problem),
      mayRetry && button("Retry", () => this.conversation.ask(input), "retry"),
    );
  }

  #waitingFor() {
    const { decision, reasoning } = this.fields;
    if (!decision) return "Choosing an expert";
    const name = nameOf(decision.destination);
    return reasoning ? `${name} is thinking` : `Waiting for ${name} to answer`;
  }
}

const code = (value) =>
  element(
    "pre",
    "",
    element("code", "", typeof value === "string" ? value : JSON.stringify(value, null, 2)),
  );

function toolRun({ name, args, result, error }) {
  const failed = error && element("span", "failure", " failed");
  const summary = element("summary", "", "Tool ", element("code", "", name), failed);
  const parts = [["Arguments", args], error ? ["Error", error] : ["Result", result ?? ""]];
  const body = args
    ? parts.flatMap(([label, value]) => [element("p", "muted", label), code(value)])
    : element("p", "muted", "Its arguments and result are shown to a staff key.");
  return element("details", "tool", summary, body);
}
