// Builds elements. Text is only ever set as text.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const row = (cells, tag = "td") => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));

export const hint = (text) => element("span", { className: "hint" }, text);

export function fillMenu(menu, options) {
  menu.replaceChildren();
  for (const [value, text = value] of options) menu.add(new Option(text, value));
  return menu;
}

export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

export const listed = (names, most = 5) =>
  names.slice(0, most).join(", ") + (names.length > most ? ` and ${(names.length - most).toLocaleString()} more` : "");

export const short = (value) => (typeof value === "number" ? String(Number(value.toPrecision(6))) : (value ?? ""));

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
