// Who decided and why, in plain words, read from a decision's `reason`.

const DECIDERS = {
  classifier: "Chosen by the classifier",
  keyword: "Chosen by a keyword",
  rule: "Chosen by a rule",
  conversation: "Follows the conversation",
  learned: "Chosen by what was learned",
  llm: "Chosen by the LLM",
  correction: "Set by a correction",
  other: "Chosen by the router",
};

// The first that matches. `$1` is the pattern's group.
const REASONS = [
  [/^corrected$/, "correction", "A person said where this question belongs."],
  [
    /^learned: a like question/,
    "correction",
    "A person said where a question like this one belongs.",
  ],
  [
    /^learned: no expert/,
    "learned",
    "The LLM found no expert for questions like this one, so it wasn't asked again.",
  ],
  [/^learned$/, "learned", "The LLM sent questions like this one here, so it wasn't asked again."],
  [/^rules: (the keyword .*)/s, "keyword", "The question has $1, which decides before any model."],
  [/^rules: (the .*)/s, "rule", "The question matches $1."],
  [
    /^embedding: a follow-up to a fixed/,
    "conversation",
    "It follows up on a fixed response, which could only repeat itself.",
  ],
  [
    /^embedding: a follow-up/,
    "conversation",
    "It reads as a follow-up, so it stays where the conversation was.",
  ],
  [
    /^embedding: a return/,
    "conversation",
    "It goes back to a topic from earlier in the conversation.",
  ],
  [/^embedding: a new topic/, "conversation", "It leaves the conversation's topic for a new one."],
  [/^embedding: small talk/, "conversation", "It reads as small talk, which the default answers."],
  [
    /^embedding: the question is an example/,
    "classifier",
    "The catalog has this very question as an example.",
  ],
  [
    /^embedding: no expert fits/,
    "classifier",
    "It resembles no expert's examples, so the default answers.",
  ],
  [
    /^embedding: no expert is likely/,
    "classifier",
    "No expert is likely enough, so the default answers.",
  ],
  [/^embedding: (.*)/s, "classifier", "It found that $1."],
  [/^embedding$/, "classifier", "It is most like this expert's examples and description."],
  [/^llm: no expert fits/, "llm", "It read the experts' descriptions and found that none fits."],
  [/^llm$/, "llm", "It read the experts' descriptions and picked this one."],
  [/^llm: (.*)/s, "other", "The LLM gave no usable choice ($1), so the default answers."],
  [/^(.+)/s, "other", "Its reason: $1."],
  [/^/, "other", "It gave no reason."],
];

const SCORED = ["classifier", "conversation", "learned"];

/** `who` is a key of DECIDERS. `isScored` is false where the confidence is no measurement. */
export function explain({ reason, sure }) {
  const [, first, doubt, failure] = reason.match(
    /^(.*?)(?:, but ([^']*?))?(?:; (.*), so this stands)?$/s,
  );
  const [pattern, who, sentence] = REASONS.find(([pattern]) => pattern.test(first));
  const why = [sentence.replace("$1", () => first.match(pattern)[1])];
  if (doubt) why.push(`It is in doubt, because ${doubt}.`);
  if (failure)
    why.push(`A second opinion was asked for in vain (${failure.replace(/^llm: /, "")}).`);
  else if (!sure && !doubt && who !== "other") why.push("It would have liked a second opinion.");
  return { who, title: DECIDERS[who], why: why.join(" "), isScored: SCORED.includes(who) };
}
