// Reads numbers and lists as people type them.

const DECIMAL = /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i;
const GROUPED = /^[+-]?[1-9]\d{0,2}([.,'’_ ])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?$/;
const BOUNDS = {
  minimum: ["at least", (value, bound) => value >= bound],
  exclusiveMinimum: ["above", (value, bound) => value > bound],
  maximum: ["at most", (value, bound) => value <= bound],
  exclusiveMaximum: ["below", (value, bound) => value < bound],
};

/** `kind` is a JSON schema. Its type and bounds settle whether 1,000 is one or a thousand. */
export function readNumber(typed, kind = {}) {
  const text = typed.normalize("NFKC").replace(/[−–]/g, "-").trim();
  const digits = text.replace(/\s*%$/, "");
  const isShare = digits !== text && (kind.maximum ?? kind.exclusiveMaximum) <= 1;
  const whole = kind.type === "integer";
  const bounds = Object.entries(BOUNDS).filter(([name]) => name in kind);
  const grouping = digits.match(GROUPED)?.[1];
  const readings = [];
  if (DECIMAL.test(digits) && !(whole && grouping)) readings.push(digits);
  if (grouping && (grouping !== "." || !readings.length)) readings.push(digits.replaceAll(grouping, ""));
  const values = readings
    .map((reading) => Number(reading.replace(",", ".")))
    .map((value) => (isShare ? Number((value / 100).toPrecision(15)) : value))
    .filter((value) => (whole ? Number.isInteger(value) && digits === text : Number.isFinite(value)))
    .filter((value) => bounds.every(([name, [, holds]]) => holds(value, kind[name])));
  if (values.length === 1) return values[0];
  if (values.length) throw new Error(`“${typed}” could be ${values.join(" or ")}. Type one of those.`);
  const range = bounds.map(([name, [words]]) => `${words} ${kind[name].toLocaleString("en")}`).join(" and ");
  throw new Error(`“${typed}” will not do. Type a ${whole ? "whole " : ""}number${range && ` that is ${range}`}.`);
}

/** Splits at `mark`, but not inside quotes, backticks or a name that is `known`. */
export function readList(typed, known = new Set(), mark = ",") {
  const pieces = typed.replace(/[“”„]/g, '"').match(new RegExp(`(?:"[^"]*"|\`[^\`]*\`|[^${mark}])+`, "g")) ?? [];
  const items = [];
  while (pieces.length) {
    const joined = (count) => pieces.slice(0, count).join(mark).trim();
    const count = [4, 3, 2].find((count) => known.has(joined(count))) ?? 1;
    items.push(joined(count).replace(/^"([^"]*)"$/, "$1"));
    pieces.splice(0, count);
  }
  return items.filter(Boolean);
}

/** Terms in the service's spelling: A*B is A:B, and a name such as A:Temp goes in backticks. */
export function readTerms(typed, columns) {
  const part = (name) => (columns.has(name) && /[:^`]/.test(name) ? `\`${name.replaceAll("`", "``")}\`` : name);
  const term = (text) => (columns.has(text) ? [text] : readList(text.replace(/²$/, "^2"), columns, "*×"));
  return readList(typed, columns).map((text) => term(text).map(part).join(":"));
}
