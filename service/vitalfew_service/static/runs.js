// What comes after an answer: the runs to do next, and predictions for new ones.

import { Mistake, guarded } from "./alerts.js";
import { call, jobPath, json, latestOnly, post, uploadFile } from "./api.js";
import { sharedOptions, takeFile } from "./data.js";
import { $, counted, element, fillMenu, hint, row, save, short } from "./dom.js";
import { values } from "./fields.js";
import { readNumber } from "./typed.js";

const ROWS_SHOWN = 100;
const nextPrediction = latestOnly();
let job, results;

export function showRuns(finished) {
  nextPrediction();
  job = finished;
  results = job?.result ? Object.values(job.result.responses ?? [job.result]) : [];
  $("follow-up").replaceChildren(...results.filter((result) => result.follow_up?.length).map(followUp));
  results = results.filter((result) => result.model);
  $("prediction").hidden = !results.length;
  $("predictions").replaceChildren();
  const needed = new Set(results.flatMap((result) => result.selected_variables ?? result.model.factors.map(({ name }) => name)));
  const factors = new Map(results.flatMap((result) => result.model.factors.map((factor) => [factor.name, factor])));
  $("new-run").replaceChildren(...[...factors.values()].filter(({ name }) => needed.has(name)).map(factorField));
}

function followUp(result) {
  const runs = result.follow_up.map((run, at) => ({ ...run, ...result.follow_up_labels[at] }));
  const names = Object.keys(runs[0]);
  const path = `${jobPath(job.id)}/follow-up?${new URLSearchParams({ response: result.response })}`;
  const content = async () => (await call(path)).blob();
  const title = job.result.responses ? `Runs to do next, for ${result.response}` : "Runs to do next";
  return element(
    "section",
    {},
    element("h3", {}, title),
    hint("Do these runs, add them to your file, and run the analysis again."),
    ...tableWithDownload(names, runs.map((run) => names.map((name) => run[name])), "Save runs as CSV", "follow-up", content),
  );
}

function factorField({ name, labels, low, high }) {
  const control = labels
    ? fillMenu(element("select", { name }), [["", "Choose…"], ...labels.map((label) => [label])])
    : element("input", { name, placeholder: `${short(low)} to ${short(high)}`, autocomplete: "off" });
  control.read = labels ? () => control.value : readNumber;
  return element("label", {}, name, control);
}

/** `data` is columns, of which the table repeats `names`. */
async function predict(data, names, signal) {
  const columns = names.map((name) => [name, data[name]]);
  for (const { response } of results) {
    const found = await post(`${jobPath(job.id)}/predict`, { data, response }, { signal });
    const outside = found.outside.map((flag) => (flag ? "yes" : "no"));
    columns.push([`predicted ${response}`, found.values], ["95% low", found.low], ["95% high", found.high]);
    columns.push(["outside the data", outside]);
  }
  const rows = columns.at(-1)[1].map((_, at) => columns.map(([, cells]) => cells[at]));
  $("predictions").replaceChildren(...tableWithDownload(columns.map(([name]) => name), rows, "Save predictions as CSV", "predictions"));
}

function tableWithDownload(header, rows, label, kind, content = () => asCsv([header, ...rows])) {
  const body = element("tbody", {}, ...rows.slice(0, ROWS_SHOWN).map((cells) => row(cells.map(short))));
  const table = element("table", { className: "runs" }, element("thead", {}, row(header, "th")), body);
  const onclick = guarded(async () => save(await content(), `vitalfew-${job.id}-${kind}.csv`));
  const more = rows.length > ROWS_SHOWN ? [hint(` The file has all ${counted(rows.length, "row")}.`)] : [];
  return [element("div", { className: "scroll", tabIndex: 0 }, table), element("button", { type: "button", onclick }, label), ...more];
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
