// Predictions for new runs, typed or from a file.

import { Mistake, guarded } from "./alerts.js";
import { call, jobPath, json, latestOnly, post, uploadFile } from "./api.js";
import { sharedOptions, takeFile } from "./data.js";
import { $, counted, element, fillMenu, hint, row, save, short } from "./dom.js";
import { values } from "./fields.js";
import { readNumber } from "./typed.js";

const ROWS_SHOWN = 100;
const nextPrediction = latestOnly();
let job, results;

export function offerPredictions(finished) {
  nextPrediction();
  job = finished;
  results = job?.result ? Object.values(job.result.responses ?? [job.result]).filter((result) => result.model) : [];
  $("prediction").hidden = !results.length;
  $("predictions").replaceChildren();
  const needed = new Set(results.flatMap((result) => result.selected_variables ?? result.model.factors.map(({ name }) => name)));
  const factors = new Map(results.flatMap((result) => result.model.factors.map((factor) => [factor.name, factor])));
  $("new-run").replaceChildren(...[...factors.values()].filter(({ name }) => needed.has(name)).map(factorField));
}

function factorField({ name, labels, low, high }) {
  const control = labels
    ? fillMenu(element("select", { name }), [["", "Choose…"], ...labels.map((label) => [label])])
    : element("input", { name, placeholder: `${short(low)} to ${short(high)}`, autocomplete: "off" });
  control.read = labels ? () => control.value : readNumber;
  return element("label", {}, name, control);
}

/** `data` is columns, of which the table and the file repeat `names`. */
async function predict(data, names, signal) {
  const answers = [];
  for (const { response } of results) {
    answers.push({ response, ...(await post(`${jobPath(job.id)}/predict`, { data, response }, { signal })) });
  }
  const runs = answers[0].values.map((_, at) => names.map((name) => data[name][at]));
  const onclick = () => save(asCsv(sideBySide(answers, names, runs)), `vitalfew-${job.id}-predictions.csv`);
  $("predictions").replaceChildren(
    element("div", { className: "scroll", tabIndex: 0 }, table(answers, names, runs.slice(0, ROWS_SHOWN))),
    element("button", { type: "button", onclick }, "Save predictions as CSV"),
    runs.length > ROWS_SHOWN ? hint(` The file has all ${counted(runs.length, "run")}.`) : "",
  );
}

/** A row for each run and response, with the answer first, where a phone shows it. */
function table(answers, names, runs) {
  const rows = runs.flatMap((run, at) =>
    answers.map(({ response, values, low, high, outside }) => {
      const span = low[at] === null || high[at] === null ? null : high[at] - low[at];
      const interval = span === null ? "" : `${rounded(low[at], span)} to ${rounded(high[at], span)}`;
      const warning = outside[at] ? ", outside the data" : "";
      return row([response, rounded(values[at], span) + warning, interval, ...run.map(short)]);
    }),
  );
  const header = row(["Response", "Predicted", "95% interval", ...names], "th");
  return element("table", { className: "runs" }, element("thead", {}, header), element("tbody", {}, ...rows));
}

/** To three digits of `span`, as the report does. */
function rounded(value, span) {
  if (value === null || !span) return short(value);
  const decimals = 2 - Math.floor(Math.log10(span));
  return decimals > 12 ? value.toPrecision(6) : value.toFixed(Math.max(decimals, 0));
}

function sideBySide(answers, names, runs) {
  const headings = ({ response }) => ["predicted", "95% low", "95% high", "outside the data for"].map((part) => `${part} ${response}`);
  const cells = (at) => answers.flatMap(({ values, low, high, outside }) => [values[at], low[at], high[at], outside[at] ? "yes" : "no"]);
  return [[...names, ...answers.flatMap(headings)], ...runs.map((run, at) => [...run, ...cells(at)])];
}

function asCsv(rows) {
  // A spreadsheet runs text that starts like a formula. A lone sign is a level, and runs nothing.
  const inert = (text) => (/^\s*[=+\-@]/.test(text) && !/^[+-]+$/.test(text) ? `'${text}` : text);
  const cell = (value) => (typeof value === "string" ? `"${inert(value).replaceAll('"', '""')}"` : (value ?? ""));
  return new Blob(["\ufeff", ...rows.map((cells) => `${cells.map(cell).join(",")}\r\n`)], { type: "text/csv" });
}

$("predict").onsubmit = guarded(() => {
  const signal = nextPrediction();
  $("predictions").replaceChildren();
  const empty = [...$("new-run").querySelectorAll("[name]")].find((control) => !control.value.trim());
  if (empty) throw new Mistake(`Give the new run's ${empty.name}.`, empty);
  const run = Object.entries(values($("new-run"))).map(([name, value]) => [name, [value]]);
  // With nothing selected, every run has the same prediction.
  return predict(run.length ? Object.fromEntries(run) : { run: [1] }, run.map(([name]) => name), signal);
});

$("new-runs").onchange = guarded(async () => {
  const file = takeFile($("new-runs"));
  if (!file) return;
  const signal = nextPrediction();
  $("predictions").replaceChildren();
  const { text, ...options } = sharedOptions(); // New runs need not have every column.
  const { id, columns } = await uploadFile(file, options, signal);
  const data = await json(`v1/datasets/${id}/data`, { signal }).finally(() => call(`v1/datasets/${id}`, { method: "DELETE" }));
  await predict(data, columns.map((column) => column.name), signal);
});
