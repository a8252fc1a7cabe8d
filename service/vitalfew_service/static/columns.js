// The table of columns, and the use that the user gives to each.

import { Mistake, guarded } from "./alerts.js";
import { $, counted, element, fillMenu, listed, row, short } from "./dom.js";
import { readList } from "./typed.js";

const PAGE_SIZE = 100;
const USES = [
  ["", "automatic"],
  ["response"],
  ["predictors", "predictor"],
  ["categorical", "categories"],
  ["block"],
  ["random_effects", "random effect"],
  ["weights"],
  ["ignore"],
];
const NEEDS_NUMBERS = ["response", "weights"];

let columns = [];
let uses = new Map();
let nShown = PAGE_SIZE;

export const columnNames = () => new Set(columns.map((column) => column.name));
export const marked = (...wanted) => [...columnNames()].filter((name) => wanted.includes(uses.get(name) ?? ""));
const allows = (column, use) => column.type === "number" || !NEEDS_NUMBERS.includes(use);

/** Shows a table's columns. Gives the names of those that cannot keep their use. */
export function showColumns(described, kept = uses) {
  columns = described;
  const byName = new Map(columns.map((column) => [column.name, column]));
  uses = new Map([...kept].filter(([name, use]) => use && byName.has(name) && allows(byName.get(name), use)));
  const numbers = columns.filter((column) => column.type === "number").map((column) => column.name);
  const free = numbers.findLast((name) => !uses.has(name));
  const lost = [...kept].filter(([name, use]) => use && !uses.has(name)).map(([name]) => name);
  if (!marked("response").length && free && (!kept.size || lost.length)) uses.set(free, "response");
  fillMenu($("response"), [["", "Choose…"], ...numbers.map((name) => [name])]);
  $("find").value = "";
  list();
  return lost;
}

/** The uses as ranges of positions, which stay short however many columns there are. */
export function packedUses() {
  const ranges = [];
  columns.forEach(({ name }, at) => {
    const [use, last] = [uses.get(name), ranges.at(-1)];
    if (use && last?.[0] === use && last[2] === at) last[2] += 1;
    else if (use) ranges.push([use, at, at + 1]);
  });
  return ranges;
}

export const unpackedUses = (described, ranges) =>
  new Map(ranges.flatMap(([use, start, stop]) => described.slice(start, stop).map(({ name }) => [name, use])));

export function roles() {
  const [responses, weights] = [marked("response"), marked("weights")];
  if (!responses.length) throw new Mistake("Choose a response: the column to explain.", $("response"));
  if (weights.length > 1) throw new Mistake(`Only one column can hold the weights, not ${listed(weights)}.`);
  return {
    response: responses.length > 1 ? responses : responses[0],
    predictors: marked("predictors").length ? marked("predictors", "categorical", "block") : null,
    ignore: marked("ignore"),
    categorical: marked("categorical", "block"),
    random_effects: marked("random_effects"),
    weights: weights[0] ?? null,
  };
}

/** Each part of the search is a piece of a name, with * for anything, or a range such as x1..x9. */
function matching() {
  const names = columns.map((column) => column.name);
  const place = (word) => (names.includes(word) ? names.indexOf(word) : Number(word) - 1);
  const tests = readList($("find").value, columnNames()).map((part) => {
    const [first, last] = part.split("..").map((word) => place(word.trim()));
    if (first >= 0 && last >= 0) return (_, at) => first <= at && at <= last;
    const escaped = part.replace(/[^\w\s*]/g, "\\$&").replace(/\*+/g, ".*");
    const pattern = new RegExp(part.includes("*") ? `^${escaped}$` : escaped, "i");
    return ({ name }) => pattern.test(name);
  });
  const all = columns.map((column, at) => ({ ...column, at }));
  return tests.length ? all.filter((column) => tests.some((test) => test(column, column.at))) : all;
}

function list(count = PAGE_SIZE) {
  const found = matching();
  nShown = count;
  $("columns").replaceChildren(...found.slice(0, nShown).map(columnRow));
  $("more-columns").hidden = found.length <= nShown;
  $("more-columns").textContent = `Show more of the ${counted(found.length, "column")}`;
  $("apply").textContent = `Apply to ${counted(found.length, "column")}`;
  update();
}

function columnRow(column) {
  const range = column.minimum == null ? "" : `${short(column.minimum)} to ${short(column.maximum)}`;
  const labels = column.levels && column.levels.join(", ") + (column.n_levels > column.levels.length ? ", …" : "");
  const menu = element("select", { name: column.name, ariaLabel: `Use of ${column.name}` });
  fillMenu(menu, USES.filter(([use]) => allows(column, use)));
  menu.onchange = guarded(() => {
    uses.set(column.name, menu.value);
    update();
  });
  const empty = column.missing ? `${column.missing.toLocaleString()} empty` : "";
  const made = row([column.name, column.type, `${labels ?? range} ${column.unit ?? ""}`, empty, menu]);
  made.firstChild.dataset.number = column.at + 1;
  return made;
}

function update() {
  const [responses, isListed] = [marked("response"), marked("predictors").length > 0];
  for (const menu of $("columns").querySelectorAll("select")) {
    menu.value = uses.get(menu.name) ?? "";
    menu.options[0].text = isListed ? "not used" : "automatic";
    menu.closest("tr").dataset.use = menu.value || (isListed ? "ignore" : "");
  }
  $("response").value = responses[0] ?? "";
  $("plan").textContent = responses.length ? plan(responses, isListed) : "No column is the response yet.";
  $("analysis").dispatchEvent(new Event("uses"));
}

function plan(responses, isListed) {
  const chosen = marked("predictors", "categorical", "block");
  const source = isListed
    ? `only ${listed(chosen)}`
    : `${counted(chosen.length + marked("").length, "column")}, less any that only count or name the runs`;
  const others = { block: "Blocks", random_effects: "Random effects", weights: "Weights", ignore: "Left out" };
  const parts = Object.entries(others).filter(([use]) => marked(use).length);
  return [`Explains ${listed(responses)} from ${source}.`, ...parts.map(([use, title]) => `${title}: ${listed(marked(use))}.`)].join(" ");
}

fillMenu($("bulk-use"), USES).value = "ignore";
$("find").oninput = () => list();
$("find").onkeydown = (event) => {
  if (event.key === "Enter" && !event.ctrlKey && !event.metaKey) event.preventDefault(); // It would run the job.
};
$("more-columns").onclick = () => list(nShown * 4);
$("apply").onclick = guarded(() => {
  const use = $("bulk-use").value;
  for (const column of matching()) {
    if (allows(column, use) && uses.get(column.name) !== "response") uses.set(column.name, use);
  }
  update();
});
$("response").onchange = guarded(() => {
  uses.delete(marked("response")[0]);
  if ($("response").value) uses.set($("response").value, "response");
  update();
});
