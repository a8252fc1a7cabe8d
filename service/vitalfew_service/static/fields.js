// Forms that are made from the OpenAPI document, so that a new setting needs no change here.

import { Mistake } from "./alerts.js";
import { json } from "./api.js";
import { element, fillMenu, hint } from "./dom.js";
import { readList, readNumber } from "./typed.js";

export const openapi = await json("openapi.json");
export const schemas = openapi.components.schemas;
// The document says `x-default`, since generators take a field with a `default` for required.
for (const { properties = {} } of Object.values(schemas)) {
  for (const property of Object.values(properties)) property.default = property["x-default"] ?? property.const;
}

export const resolved = (schema) => (schema.$ref ? schemas[schema.$ref.split("/").pop()] : schema);

/** The forms that a value may take. */
export function kindsOf(schema) {
  const choices = resolved(schema).anyOf ?? resolved(schema).oneOf;
  return choices ? choices.flatMap(kindsOf) : [resolved(schema)].filter((kind) => kind.type !== "null");
}

const wordsOf = (kind) => kind.enum ?? (kind.type === "boolean" ? [true, false] : [kind.const ?? []].flat());

/** A labelled control. `read` turns text that is no word and no number into a value. */
export function field(name, schema, { read = readList, example, help = schema.description ?? "" } = {}) {
  const kinds = kindsOf(schema);
  const words = kinds.flatMap(wordsOf);
  const open = kinds.filter((kind) => !wordsOf(kind).length);
  const preset = schema.default == null ? "automatic" : `${schema.default} (default)`;
  const others = words.filter((word) => word !== schema.default).map((word) => [word]);
  const control = open.length
    ? element("input", { name, placeholder: example ? `e.g. ${example}` : preset, autocomplete: "off" })
    : fillMenu(element("select", { name }), [["", preset], ...others]);
  const label = element("label", {}, name, control, hint(help.replaceAll("`", "")));
  if (open.length && words.length) {
    control.setAttribute("list", `${name}-words`);
    label.append(element("datalist", { id: `${name}-words` }, ...words.map((word) => new Option(word))));
  }
  control.read = (text) => {
    const word = words.find((word) => String(word) === text.toLowerCase());
    if (word !== undefined) return word;
    if (open[0].type === "string") return text;
    if (["number", "integer"].includes(open[0].type)) return readNumber(text, open[0]);
    return /^(\[\s*["[{]|\{)/.test(text) ? readJson(text) : read(text);
  };
  return label;
}

function readJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error("This starts like JSON, but is none. Type names with commas between them.");
  }
}

const controlsOf = (container) => [...container.querySelectorAll("[name]")];

/** What is filled in, as it was typed. */
export const texts = (container) =>
  Object.fromEntries(controlsOf(container).map(({ name, value }) => [name, value.trim()]).filter(([, text]) => text));

/** Fills in `typed`, and empties the rest. A menu that lacks its word stays empty. */
export function setTexts(container, typed) {
  for (const control of controlsOf(container)) {
    control.value = typed[control.name] ?? "";
    if (control.selectedIndex < 0) control.value = "";
  }
}

export function values(container) {
  const filled = controlsOf(container).filter((control) => control.value.trim());
  return Object.fromEntries(filled.map((control) => [control.name, valueOf(control)]));
}

function valueOf(control) {
  try {
    return control.read(control.value.trim());
  } catch (error) {
    throw new Mistake(`${control.name}: ${error.message}`, control);
  }
}
