// What a new chat shows: every expert, with a question to try.

import { about, badge, catalog } from "./catalog.js";
import { $, button, counted, element, fill, matches, words } from "./dom.js";

const EXPERTS_WORTH_A_SEARCH = 12;

export function showWelcome(ask) {
  const experts = [...catalog.experts.values()];
  const search = $("find-card");
  $("no-model").hidden = experts.every((expert) => expert.can_answer);
  search.hidden = experts.length <= EXPERTS_WORTH_A_SEARCH && !search.value;
  search.placeholder = `Search ${counted(experts.length - 1, "expert")}`;
  search.oninput = () => showWelcome(ask);
  const found = experts.filter((expert) => matches(search, expert.name, about(expert)));
  const cards = found.map((expert) => card(expert, ask));
  fill($("experts"), cards.length ? cards : element("p", "muted", "No expert matches."));
}

function card(expert, ask) {
  const { name, example } = expert;
  const label = [
    badge(name),
    element("span", "muted", about(expert)),
    example && words("q", "", example),
  ];
  return example ? button(label, () => ask(example), "card") : element("div", "card", label);
}
