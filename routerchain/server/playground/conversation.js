// The open conversation. The server's session is the truth: the page shows its turns, and after
// them at most one that is under way or has failed.

import { adviceFor } from "./advice.js";
import * as api from "./api.js";
import { nameOf } from "./catalog.js";
import * as composer from "./composer.js";
import { clearDecision, revealDecision, showDecision } from "./decision.js";
import { $, announce, element, fill } from "./dom.js";
import { Turn } from "./turn.js";

const TURNS_AT_ONCE = 100;
const NEAR_THE_END_PIXELS = 60;
const GONE = "The server no longer has the earlier turns of this conversation.";

export class Conversation {
  isWaiting = false;
  #stored = 0;
  #undrawn = [];
  #unstored = null;
  #request = null;
  #reading = Promise.resolve();
  #list = element("ol", { id: "turns" });

  /** `onchange` is called when a turn begins, and when it ends. */
  constructor(id, onchange) {
    Object.assign(this, { id, onchange });
  }

  /** Take the page over. A turn under way in another conversation goes on out of sight. */
  show() {
    $("turns").replaceWith(this.#list);
    clearDecision();
    this.#showState();
    scrollToEnd();
  }

  async load() {
    if (!(await this.catchUp()) && !this.#list.firstChild)
      this.#list.append(element("li", "note", GONE));
    this.#showState();
  }

  async ask(input) {
    if (this.#request) return;
    this.#request = new AbortController();
    this.#unstored?.node.remove();
    const turn = (this.#unstored = new Turn({ input, isPending: true }, this));
    this.#list.append(turn.node);
    composer.take(input);
    this.#showState();
    scrollToEnd();
    this.onchange(this);

    const failure = await this.#stream(turn).catch((error) => this.#adviceFor(error, turn));
    // If this fails, the next one finds the stored turn, and the page says that the server is gone.
    await this.catchUp().catch(() => {});
    this.#following(() => turn.update({ isPending: false, failure }));
    if (failure && this.#isShown) composer.giveBack(input, turn.fields.decision);
    this.#request = null;
    this.#showState();
    announce(failure ?? `${nameOf(turn.fields.decision?.destination)}: ${turn.fields.text}`);
    this.onchange(this);
  }

  get isAsking() {
    return this.#request !== null;
  }

  stop() {
    this.#request?.abort();
  }

  async handBack() {
    await api.handBack(this.id);
    await this.catchUp();
  }

  select(turn, reveal = false) {
    if (!this.#isShown) return;
    this.#list.querySelector(".selected")?.classList.remove("selected");
    turn.node.classList.add("selected");
    showDecision(turn.fields.input, turn.fields.decision);
    if (reveal) revealDecision();
  }

  showEarlier() {
    const anchor = this.#list.querySelector("button");
    const turns = this.#undrawn.splice(-TURNS_AT_ONCE).map((fields) => new Turn(fields, this));
    this.#list.prepend(...turns.map((turn) => turn.node));
    this.#showState();
    anchor?.focus({ preventScroll: true });
    anchor?.scrollIntoView({ block: "center" });
  }

  /** Add the turns that the server has and the page hasn't. Resolves to their total. */
  catchUp() {
    const read = () => this.#readNewTurns();
    return (this.#reading = this.#reading.then(read, read));
  }

  async #readNewTurns() {
    const { turns, total, waiting } = await api.conversation(this.id, this.#stored);
    if (total < this.#stored || (total === this.#stored && this.#unstored?.fields.isAnswered)) {
      [this.#stored, this.#undrawn] = [0, []];
      if (this.#unstored) this.#unstored.fields.isAnswered = false;
      fill(this.#list, element("li", "note", GONE), this.#unstored?.node);
      return this.#readNewTurns();
    }
    if (!this.#stored) this.#undrawn = turns.splice(0, turns.length - TURNS_AT_ONCE);
    [this.#stored, this.isWaiting] = [total, waiting];
    this.#following(() => {
      const decided = turns
        .map((fields) => this.#add(fields))
        .findLast((turn) => turn.fields.decision);
      if (decided) this.select(decided);
      this.#showState();
    });
    return total;
  }

  #add(fields) {
    const unstored = this.#unstored;
    if (unstored?.fields.input === fields.input) {
      this.#unstored = null;
      unstored.update(fields);
      return unstored;
    }
    const turn = new Turn(fields, this);
    this.#list.insertBefore(turn.node, unstored?.node ?? null);
    return turn;
  }

  /** Pieces come faster than frames, so the turn is drawn once for each frame. */
  async #stream(turn) {
    const said = { text: "", reasoning: "" };
    let frame = 0;
    const draw = () => {
      frame = 0;
      this.#following(() => turn.update(said));
    };
    try {
      for await (const piece of api.ask(
        this.id,
        turn.fields.input,
        composer.variables(),
        this.#request.signal,
      )) {
        if (piece.decision) {
          this.#following(() => turn.update(piece));
          this.select(turn);
        }
        for (const part in said) said[part] += piece[part] ?? "";
        frame ||= requestAnimationFrame(draw);
      }
      turn.fields.isAnswered = true;
    } finally {
      cancelAnimationFrame(frame);
      draw();
    }
  }

  #adviceFor(error, turn) {
    const empty =
      error.code === "invalid_request" ? composer.emptyVariables(turn.fields.decision) : [];
    if (!empty.length) return adviceFor(error);
    return `This expert's prompt needs ${empty.map((name) => `“${name}”`).join(" and ")}. Fill that in below, and retry.`;
  }

  get #isShown() {
    return this.#list.isConnected;
  }

  #showState() {
    if (!this.#isShown) return;
    $("welcome").hidden = this.#list.hasChildNodes();
    $("earlier").hidden = !this.#undrawn.length;
    $("handoff").hidden = !this.isWaiting;
    composer.setBusy(this.isAsking);
  }

  /** Stay at the end as it grows, unless the reader has scrolled away. */
  #following(change) {
    const view = $("scroller");
    const isAtEnd = view.scrollHeight - view.scrollTop - view.clientHeight < NEAR_THE_END_PIXELS;
    const wasEmpty = !this.#list.hasChildNodes();
    change();
    if (this.#isShown && (isAtEnd || wasEmpty)) scrollToEnd();
  }
}

function scrollToEnd() {
  $("scroller").scrollTop = $("welcome").hidden ? $("scroller").scrollHeight : 0;
}
