// Saying where a turn should have gone, and what came of that.

import { adviceFor } from "./advice.js";
import * as api from "./api.js";
import { DEFAULT, badge, catalog, fileOf, nameOf } from "./catalog.js";
import { announce, button, element, fill } from "./dom.js";
import { pickExpert } from "./picker.js";
import { explain } from "./reasons.js";

const LIKELY_EXPERTS = 4;
const SCOPES = {
  session: "It holds in this conversation.",
  key: "It holds for your key, and waits for the owner's review.",
  everyone: "It holds from the next question on.",
};

export class Correction {
  node = element("div", { className: "correction", tabIndex: -1 });

  constructor(turn, conversation) {
    Object.assign(this, { turn, conversation });
  }

  async start() {
    const { input, decision } = this.turn.fields;
    // A follow-up's words, such as "And the one before?", mean something else in another chat.
    const checked = explain(decision).who === "conversation";
    const onlyHere = element("input", { type: "checkbox", checked });
    const likely = decision.ranking
      .map(([name]) => name)
      .filter((name) => name !== decision.destination);
    const name = await pickExpert(input, {
      likely: likely.slice(0, LIKELY_EXPERTS),
      footer: catalog.learns
        ? element("label", "", onlyHere, " Only in this conversation")
        : withoutLearning(),
    });
    if (name === undefined) return;
    if (catalog.learns) await this.#attempt(() => this.#teach(name, onlyHere.checked));
    else if (!catalog.read_only) await this.#attempt(() => this.#write(name, "example"));
    else
      this.#show(
        name,
        `Nothing has changed. Add the question under “examples” in ${fileOf(name)}.`,
        "Belongs to",
      );
  }

  /** Show a correction that the server holds. */
  showHeld({ destination, scope }) {
    const name = nameOf(destination);
    const mayWrite = !catalog.read_only && scope !== "session";
    const write = (use) =>
      button(`Add as ${use}`, () => this.#attempt(() => this.#write(name, use)));
    this.#show(
      name,
      SCOPES[scope],
      "Corrected to",
      mayWrite ? [write("example"), write("test")] : [],
    );
  }

  async #teach(name, onlyHere) {
    const session = onlyHere ? { session_id: this.conversation.id } : {};
    const destination = name === DEFAULT ? null : name;
    this.showHeld(await api.correct({ input: this.turn.fields.input, destination, ...session }));
  }

  async #write(name, use) {
    const { file } = await api.accept({
      questions: [this.turn.fields.input],
      destination: name,
      use,
    });
    this.#show(name, `It is now among the ${use}s in ${file}.`, "Corrected to", []);
  }

  #show(name, outcome, lead, actions) {
    const { input, decision } = this.turn.fields;
    const chosen = nameOf(decision.destination);
    const isOverruled = explain(decision).who === "keyword" && name !== chosen;
    const text = isOverruled
      ? `The keyword still decides, until you take it out of ${fileOf(chosen)}.`
      : outcome;
    const again = actions && button("Ask again", () => this.conversation.ask(input));
    const sentence = element("span", "", `${lead} `, badge(name), `. ${text}`);
    fill(this.node, sentence, again && element("span", "actions", again, actions));
  }

  async #attempt(action) {
    this.node.querySelector(".failure")?.remove();
    try {
      await action();
    } catch (error) {
      this.node.append(element("p", "failure", adviceFor(error)));
    }
    this.node.focus();
    announce(this.node.textContent);
  }
}

const withoutLearning = () =>
  catalog.read_only
    ? `This server's router doesn't learn, so it takes no corrections. ${catalog.read_only}`
    : "This server's router doesn't learn, so the question goes into the expert's file as an example.";
