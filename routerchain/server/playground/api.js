// Calls to the server. The key is kept in memory alone.

let key = "";

export function useKey(value) {
  key = value;
}

const failure = (code, message) => Object.assign(new Error(message), { code });

function unreachable(error) {
  throw error.name === "AbortError"
    ? failure("stopped", "Stopped.")
    : failure("unreachable", "The server can't be reached.");
}

async function call(method, path, body, signal) {
  if (/[^!-~]/.test(key)) throw failure("invalid_api_key", "A key is ASCII text with no spaces.");
  const headers = { "Content-Type": "application/json" };
  if (key) headers.Authorization = `Bearer ${key}`;
  const request = { method, headers, signal, body: JSON.stringify(body) };
  const response = await fetch(`v1/${path}`, request).catch(unreachable);
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw failure(error?.code, error?.message ?? `The server answered ${response.status}.`);
}

const json = async (...request) => (await call(...request)).json().catch(unreachable);
const at = (id) => `playground/conversations/${encodeURIComponent(id)}`;

export const catalog = () => json("GET", "catalog");
export const setup = () => json("GET", "playground/setup");
export const conversations = (limit) => json("GET", `playground/conversations?limit=${limit}`);
export const conversation = (id, after) => json("GET", `${at(id)}?after=${after}`);
export const handBack = (id) => json("DELETE", `${at(id)}/handoff`);
export const forget = (id) => json("DELETE", `sessions/${encodeURIComponent(id)}`);
export const correct = (correction) => json("POST", "feedback", correction);
export const review = () => json("GET", "review");
export const accept = (acceptance) => json("POST", "review/accept", acceptance);
export const reject = (rejection) => json("POST", "review/reject", rejection);

/** Yields the turn's `decision`, and then pieces of its `reasoning` and `text`. */
export async function* ask(id, input, variables, signal) {
  const messages = [{ role: "user", content: input }];
  const body = { messages, variables, session_id: id, stream: true, explain: true };
  const response = await call("POST", "playground/turns", body, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", read; !(read = await reader.read().catch(unreachable)).done;) {
    const events = (rest + read.value).split("\n\n");
    rest = events.pop();
    for (const event of events) {
      const piece = JSON.parse(event.slice("data: ".length));
      if (piece.error) throw failure(piece.error.code, piece.error.message);
      if (piece.done) return;
      yield piece;
    }
  }
  throw failure("unreachable", "The answer was cut off.");
}
