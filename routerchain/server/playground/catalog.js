// The experts, and what this server lets this key do.

import * as api from "./api.js";
import { element } from "./dom.js";

export const DEFAULT = "default";

/** `experts` is a map by name. The rest is what /v1/playground/setup returns. */
export const catalog = { experts: new Map(), files: {} };

let listed = "";

/** Says whether the experts have changed, and why an edit isn't being served. */
export async function refreshCatalog() {
  const { experts, problem } = await api.catalog();
  const changed = JSON.stringify(experts) !== listed;
  if (changed) {
    Object.assign(catalog, await api.setup());
    catalog.experts = new Map(experts.map((expert, place) => [expert.name, { ...expert, place }]));
    listed = JSON.stringify(experts);
  }
  return { changed, problem };
}

export function forgetCatalog() {
  listed = "";
}

export const nameOf = (destination) => destination ?? DEFAULT;

export const about = ({ name, description }) =>
  description || (name === DEFAULT ? "Answers when no expert fits." : "");

export const fileOf = (name) =>
  Object.hasOwn(catalog.files, name) ? catalog.files[name] : `the file of ${name}`;

/** Golden-angle steps keep the colours of neighbouring experts apart. */
export function coloured(node, destination) {
  const place = catalog.experts.get(destination)?.place ?? 0;
  node.classList.add(nameOf(destination) === DEFAULT ? "neutral" : "coloured");
  node.style.setProperty("--hue", (255 + place * 137.5) % 360);
  return node;
}

export const badge = (destination) =>
  coloured(element("span", "badge", nameOf(destination)), destination);
