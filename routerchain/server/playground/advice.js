// What went wrong, and what to do next.

const BY_CODE = {
  stopped: "",
  unreachable: "Check that routerchain serve is still running.",
  invalid_api_key: "Enter a key that the server knows.",
  model_timeout: "Retry, or start the server with a longer --timeout.",
  model_rate_limited: "Wait a moment and retry. If it lasts, check your quota with the provider.",
  model_refused: "Check the model's settings in the catalog.",
  context_length_exceeded: "Shorten the question, or start a new chat.",
  invalid_output: "Retry, or make the expert's prompt clearer about its output.",
  storage_unavailable: "Check the database that --sessions or --learn names.",
};

const BY_PROVIDER_FAILURE = [
  [
    /status 40[13]/,
    "It refused the server's key. Set the provider's key, such as OPENAI_API_KEY, and restart the server.",
  ],
  [
    /status 404/,
    "It doesn't know the model. Check the name given to --model, and the provider's base URL.",
  ],
  [/status \d/, "Such a failure often passes, so retry."],
  [/^/, "Retry. If it lasts, check the provider's base URL and your network."],
];

const BY_ENDING = {
  length: "The answer reached the model's limit on length. Raise max_tokens in the catalog.",
  content_filter: "The provider's content filter ended the answer.",
  refusal: "The model refused to answer.",
  error: "This turn failed after the expert had acted. What its tools did is not undone.",
  no_model: "Routed, not answered: no model is configured.",
};

export function adviceFor({ code, message }) {
  const next =
    code === "model_failed"
      ? BY_PROVIDER_FAILURE.find(([pattern]) => pattern.test(message))[1]
      : BY_CODE[code];
  return next ? `${message} ${next}` : message;
}

/** What to say of a stored turn that isn't simply a whole answer. */
export function endingOf({ input, text, finish_reason: ending, handoff }) {
  if (ending && ending !== "stop")
    return BY_ENDING[ending] ?? `The model stopped early (${ending}).`;
  if (input && !text.trim() && !handoff) {
    return "The model's answer was empty. Retry, or check the expert's prompt and max_tokens.";
  }
  return "";
}
