// The method and its settings. What was typed is kept when the method changes.

import { columnNames, marked } from "./columns.js";
import { $, listed } from "./dom.js";
import { field, kindsOf, resolved, schemas, setTexts, texts, values } from "./fields.js";
import { readList, readTerms } from "./typed.js";

const REQUEST = schemas.JobRequest.properties;
const SPECS = Object.fromEntries(
  kindsOf(REQUEST.method).filter((kind) => kind.properties).map(({ properties }) => [properties.name.default, properties]),
);
const { rule, blocks, ...EXCEPTIONS } = resolved(SPECS.sams.heredity.oneOf.find((kind) => kind.$ref)).properties;
const SHARED = ["scale", "seed"];
// Offered before a method is chosen. They are settings of sams, so they choose it.
const FIRST = ["forced", "follow_up", "terms", "heredity", "max_size"];

const terms = (text) => readTerms(text, columnNames());
const parts = (text) => readList(text, columnNames(), ";");
const groups = { read: (text) => parts(text).map(terms), example: "A, B; C, D" };
const LISTS = {
  terms: { read: terms, help: "The candidates: choose a family from the menu, or list terms such as A, A:B, B^2." },
  forced: { read: terms, example: "A, A:B" },
  together: groups,
  exclusive: groups,
  parents: { read: (text) => Object.fromEntries(parts(text).map(parentsOfTerm)), example: "A:B = A; C:D = C, E" },
  subsets: {
    read: (text) => parts(text).flatMap(subsets),
    example: "fdr; x1, x2",
    help: "Methods or lists of columns to compare, with semicolons between them. Default: fdr.",
  },
};

let typed = {};

function parentsOfTerm(text) {
  const [term, parents] = text.split("=");
  if (parents === undefined) throw new Error("Type a term, = and its parents, such as A:B = A.");
  return [terms(term)[0], terms(parents)];
}

function subsets(text) {
  const names = readList(text, columnNames());
  const areMethods = names.every((name) => Object.hasOwn(SPECS, name) && !columnNames().has(name));
  return areMethods ? names.map((name) => ({ name })) : [names];
}

/** Name to schema. Heredity's exceptions get a field each. */
function settingsOf(method) {
  const { name, ...own } = SPECS[method || "sams"];
  const all = own.heredity ? { ...own, heredity: rule, ...EXCEPTIONS } : own;
  const first = FIRST.filter((name) => name in all).map((name) => [name, all[name]]);
  return { ...Object.fromEntries(first), ...Object.fromEntries(SHARED.map((name) => [name, REQUEST[name]])), ...(method && all) };
}

function methodName() {
  const needsSams = marked("block").length || FIRST.some((name) => name in texts($("settings")));
  return $("method").value || (needsSams ? "sams" : "");
}

function showFields() {
  const fields = Object.entries(settingsOf($("method").value));
  $("settings").replaceChildren(...fields.map(([name, schema]) => field(name, schema, LISTS[name])));
  setTexts($("settings"), typed);
  $("more-settings").hidden = $("method").value !== "";
  $("validation-field").hidden = $("method").value !== "evaluate";
  explain();
}

function explain() {
  const [used, method] = [texts($("settings")), methodName()];
  const unused = Object.keys(typed).filter((name) => typed[name] && !(name in used));
  const remarks = [
    method !== $("method").value && "SAMS will be used, for the blocks or settings that you gave.",
    method && !SPECS[method].heredity && marked("block").length && "This method tests blocks as it does other categories.",
    unused.length && `Kept, but not used by this method: ${listed(unused, 12)}.`,
  ];
  $("method-remarks").textContent = remarks.filter(Boolean).join(" ");
  $("settings-count").textContent = Object.keys(used).length ? `(${describeSettings(used)})` : "";
}

export const describeSettings = (used) => Object.entries(used).map(([name, text]) => `${name} ${text}`).join("; ");

export const typedSettings = () => texts($("settings"));

export function setSettings(method, given) {
  $("method").value = Object.hasOwn(SPECS, method) ? method : "";
  typed = { ...given };
  showFields();
}

/** A result's settings, as one would type those that differ from the defaults. */
export function asTyped(method, { heredity, ...others }) {
  const { rule: chosen, ...exceptions } = typeof heredity === "string" ? { rule: heredity } : (heredity ?? {});
  const known = settingsOf(method);
  const text = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value));
  const differing = Object.entries({ ...others, heredity: chosen, ...exceptions }).filter(
    ([name, value]) => name in known && value != null && value !== known[name].default && !["[]", "{}"].includes(text(value)),
  );
  return Object.fromEntries(differing.map(([name, value]) => [name, text(value)]));
}

/** The request's `method`, `scale` and `seed`. */
export function settings() {
  const [name, given] = [methodName(), Object.entries(values($("settings")))];
  const among = (names) => Object.fromEntries(given.filter(([name]) => names.includes(name)));
  if (!name) return among(SHARED);
  const method = { name, ...among(Object.keys(SPECS[name])) };
  if (SPECS[name].heredity) {
    method.heredity = { rule: method.heredity, blocks: marked("block"), ...among(Object.keys(EXCEPTIONS)) };
  }
  return { method, ...among(SHARED) };
}

for (const name of Object.keys(SPECS)) {
  if (![...$("method").options].some((option) => option.value === name)) $("method").add(new Option(name, name));
}
$("method").onchange = showFields;
$("settings").oninput = ({ target }) => {
  typed[target.name] = target.value.trim();
  explain();
};
$("analysis").addEventListener("uses", explain);
