// Elements are built from nodes and strings, never from HTML, so users' names stay text.

export const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

/** A child that is false, null or undefined is left out. */
export const element = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const shape = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export function show(place, ...children) {
  place.replaceChildren();
  fill(place, {}, children);
}

export const quiet = (...text) => element("p", { class: "quiet" }, ...text);
export const warning = (...text) => element("p", { class: "warning" }, ...text);
export const note = (...text) => element("p", { class: "note" }, ...text);

export const button = (text, onclick, attributes = {}) =>
  Object.assign(element("button", { type: "button", ...attributes }, text), { onclick });

/** Headline numbers, from an object of them by their labels. */
export const tiles = (values) =>
  element(
    "dl",
    { class: "tiles" },
    Object.entries(values).map(([label, value]) =>
      element("div", {}, element("dt", {}, label), element("dd", {}, value)),
    ),
  );

/** The first cell of each row is its heading. A wide table scrolls, also by keyboard. */
export function table(label, headings, rows) {
  const line = ([heading, ...cells]) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, heading),
      cells.map((cell) => element("td", {}, cell)),
    );
  const head = element(
    "thead",
    {},
    element(
      "tr",
      {},
      headings.map((text) => element("th", {}, text)),
    ),
  );
  return element(
    "div",
    { class: "scrolls", tabindex: 0, role: "group", "aria-label": label },
    element("table", {}, head, element("tbody", {}, rows.map(line))),
  );
}
