// The list of earlier conversations.

import * as api from "./api.js";
import { catalog } from "./catalog.js";
import { $, button, counted, element, fill, words } from "./dom.js";

const AT_ONCE = 50;
const today = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const earlier = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

export class Sidebar {
  #limit = AT_ONCE;
  #openId = null;

  constructor(ondelete) {
    this.ondelete = ondelete;
  }

  async refresh() {
    const { data, has_more: hasMore } = await api.conversations(this.#limit);
    const rows = data.map((each) => this.#row(each));
    fill(
      $("conversations"),
      rows.length ? rows : element("li", "muted none", "Your conversations will be listed here."),
    );
    $("older").hidden = !hasMore;
    $("in-memory").hidden = catalog.keeps_sessions;
    this.mark(this.#openId);
  }

  showOlder() {
    this.#limit += AT_ONCE;
    return this.refresh();
  }

  mark(id) {
    this.#openId = id;
    for (const link of $("conversations").querySelectorAll("a")) {
      link.ariaCurrent = link.hash === `#${id}` ? "page" : null;
    }
  }

  #row({ id, title, turns, updated }) {
    const date = new Date(updated);
    const when = (date.toDateString() === new Date().toDateString() ? today : earlier).format(date);
    const label = [
      words("span", "title", title),
      element("span", "muted", `${counted(turns, "turn")} · ${when}`),
    ];
    const remove = button(
      "✕",
      () => confirm(`Delete “${title}”?`) && this.ondelete(id),
      "quiet delete",
    );
    remove.ariaLabel = `Delete “${title}”`;
    return element("li", "", element("a", { href: `#${id}` }, label), remove);
  }
}
