// Text reaches the page as text nodes. Only markdown.js makes elements from it.

export const $ = (id) => document.getElementById(id);

export const percent = (fraction) => `${Math.round(fraction * 100)}%`;

export const number = (count) => count.toLocaleString("en");

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** `properties` may be just a class name. Empty children are left out, so `test && child` works. */
export function element(tag, properties, ...children) {
  const node = document.createElement(tag);
  Object.assign(node, typeof properties === "string" ? { className: properties } : properties);
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

export const button = (label, onclick, className = "") =>
  element("button", { type: "button", className, onclick }, label);

/** Someone's own words, in the direction of their script. */
export const words = (tag, className, text) => element(tag, { className, dir: "auto" }, text);

export function announce(text) {
  $("announcer").textContent = text;
}

/** Show a message, or hide its element. An unchanged one is not announced again. */
export function say(node, text) {
  node.hidden = !text;
  if (node.textContent !== (text || "")) node.textContent = text || "";
}

export function matches(search, ...texts) {
  const wanted = search.value.trim().toLowerCase();
  return texts.some((text) => text?.toLowerCase().includes(wanted));
}
