// Builds elements, and forms from the OpenAPI document. Text is only ever set as text.

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const row = (...cells) => element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));

export const choice = (options, properties) =>
  element("select", properties, ...options.map(([value, text]) => new Option(text, value)));

export function field(name, schema) {
  const kinds = schema.anyOf ?? [schema];
  const words = kinds.flatMap((kind) => kind.enum ?? (kind.type === "boolean" ? [true, false] : []));
  const preset = schema.default == null ? "automatic" : `${schema.default} (default)`;
  const others = words.filter((word) => word !== schema.default).map((word) => [word, word]);
  const input = words.length
    ? choice([["", preset], ...others], { name })
    : element("input", { name, placeholder: schema.type === "array" ? "A, B" : preset });
  input.dataset.type = kinds[0].type;
  const help = (schema.description ?? "").replaceAll("`", "");
  return element("label", {}, name, input, element("span", { className: "hint" }, help));
}

export function values(container) {
  const filled = [...container.querySelectorAll("[name]")].filter((input) => input.value.trim());
  return Object.fromEntries(filled.map((input) => [input.name, parsed(input)]));
}

function parsed({ value, dataset }) {
  if (dataset.type === "string") return value;
  if (dataset.type === "array" && !value.startsWith("[")) return value.split(",").map((word) => word.trim());
  try {
    return JSON.parse(value);
  } catch {
    return value; // The service then names what is wrong with it.
  }
}
