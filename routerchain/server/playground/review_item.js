// One item of the review queue, with what can be done to it.

import { adviceFor } from "./advice.js";
import * as api from "./api.js";
import { DEFAULT, badge, catalog, nameOf } from "./catalog.js";
import { announce, button, counted, element, fill, number, percent, words } from "./dom.js";
import { pickExpert } from "./picker.js";

const STORIES = {
  correction: ({ destination, guess, asked }) => [
    "Corrected to ",
    badge(destination),
    asked > 1 && ` ${number(asked)} times`,
    guess !== destination && [" from ", badge(guess)],
  ],
  disagreement: ({ destination, guess, confidence }) => [
    "The LLM chose ",
    badge(destination),
    " over the router's ",
    badge(guess),
    ` at ${percent(confidence)}`,
  ],
  fallbacks: ({ asked }) => [`${number(asked)} like questions fell back to `, badge(null)],
};

/** Once it is dealt with, the item gets an `outcome`, and `ondone` is called. */
export function reviewItem(item, ondone) {
  const { questions, destination } = item;
  const node = element("li", { tabIndex: -1 });
  let chosen = nameOf(destination);

  function show(problem) {
    node.className = item.outcome ? "item done" : "item";
    fill(
      node,
      element("p", "story", STORIES[item.kind](item)),
      questions.map((text) => words("p", "asked", text)),
      item.outcome ? element("p", "outcome", item.outcome) : element("div", "actions", actions()),
      problem && element("p", "failure", problem),
    );
  }

  function actions() {
    const rejecting = button("Reject", () => settle(reject), "quiet reject");
    if (catalog.read_only) return [rejecting];
    const accepting = (label, use, style) => button(label, () => settle(() => accept(use)), style);
    const target = button(["Add to ", badge(chosen), "▾"], retarget, "target");
    return [
      target,
      element("span", "muted", "as"),
      chosen !== DEFAULT && accepting("Example", "example", "primary"),
      accepting("Test", "test"),
      accepting("Negative", "negative"),
      rejecting,
    ];
  }

  async function retarget() {
    chosen =
      (await pickExpert(questions[0], { likely: [nameOf(destination), nameOf(item.guess)] })) ??
      chosen;
    show();
    node.querySelector(".target").focus();
  }

  async function accept(use) {
    const { file } = await api.accept({
      questions,
      use,
      destination: use === "negative" ? null : chosen,
    });
    return `Added ${counted(questions.length, use)} to ${file}.`;
  }

  async function reject() {
    await api.reject({ questions, destination });
    return "Rejected. The router has forgotten it.";
  }

  async function settle(action) {
    for (const each of node.querySelectorAll("button")) each.disabled = true;
    try {
      item.outcome = await action();
      show();
      ondone();
    } catch (error) {
      show(adviceFor(error));
    }
    node.focus();
    announce(node.lastChild.textContent);
  }

  show();
  return node;
}
