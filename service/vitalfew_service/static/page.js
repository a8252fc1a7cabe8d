// The page: upload, choose, run, read the report, and find earlier jobs.

import { call, json } from "./api.js";
import { choice, element, field, row, values } from "./forms.js";

const COLUMNS_SHOWN = 300;
const MANY_VARIABLES = 30;
const USE_HINT = " On this page, do that with the “Use” menus in the table of columns.";
const $ = (id) => document.getElementById(id);
const openapi = json("openapi.json");
let file, dataset, olderJobs;
let watching = 0;

const guarded = (action) => async (event) => {
  event?.preventDefault();
  $("error").hidden = true;
  try {
    await action(event);
  } catch (error) {
    const firstVisit = error.status === 401 && !sessionStorage.getItem("key");
    $("error").textContent = error.status === 401 ? "The service does not know this key." : error.message;
    if (/`(ignore|predictors|categorical)`/.test(error.message)) $("error").append(USE_HINT);
    $("error").hidden = firstVisit;
    if (error.status === 401) $("key-form").hidden = false;
  }
};

async function upload(chosen) {
  if (!chosen) return;
  file = chosen;
  $("dataset").hidden = $("analysis").hidden = true;
  const query = new URLSearchParams({ name: file.name.slice(0, 200) });
  for (const [name, value] of Object.entries(values($("read-options")))) {
    for (const item of [value].flat()) query.append(name, item);
  }
  $("drop").firstElementChild.textContent = `Reading ${file.name}…`;
  try {
    dataset = await json(`v1/datasets?${query}`, { method: "POST", body: file });
  } finally {
    $("drop").firstElementChild.textContent = file.name;
    $("file").value = ""; // So that the same file, once corrected, can be chosen again.
  }
  showDataset();
  await showSettings();
}

function showDataset() {
  const { rows, columns, notes } = dataset;
  $("dataset-size").textContent = `${rows.toLocaleString()} rows and ${columns.length.toLocaleString()} columns.`;
  $("dataset-notes").replaceChildren(...notes.map((note) => element("li", {}, note)));
  $("columns").replaceChildren(...columns.slice(0, COLUMNS_SHOWN).map(columnRow));
  const hidden = columns.length - COLUMNS_SHOWN;
  $("more-columns").textContent = hidden > 0 ? `${hidden.toLocaleString()} more columns are used as read.` : "";
  const numbers = columns.filter((column) => column.type === "number");
  $("response").replaceChildren();
  for (const { name } of numbers) $("response").add(new Option(name, name));
  $("response").selectedIndex = numbers.length - 1;
  $("method").value = columns.length > MANY_VARIABLES ? "fdr" : "sams";
  $("dataset").hidden = $("analysis").hidden = false;
}

function columnRow(column) {
  const short = (number) => Number(number.toPrecision(6));
  const range = column.minimum == null ? "" : `${short(column.minimum)} to ${short(column.maximum)}`;
  const labels = column.levels && column.levels.join(", ") + (column.n_levels > column.levels.length ? ", …" : "");
  const uses = [["", "automatic"], ["predictors", "predictor"], ["categorical", "categories"], ["ignore", "ignore"]];
  const use = choice(uses, { name: column.name, ariaLabel: `Use of ${column.name}` });
  return row(column.name, column.type, `${labels ?? range} ${column.unit ?? ""}`, String(column.missing), use);
}

function roles() {
  const response = $("response").value;
  const chosen = new Map([...$("columns").querySelectorAll("select")].map((use) => [use.name, use.value]));
  const names = dataset.columns.map((column) => column.name).filter((name) => name !== response);
  const marked = (...uses) => names.filter((name) => uses.includes(chosen.get(name) ?? ""));
  // Marking a predictor confirms the whole list: every column that is not ignored.
  const predictors = marked("predictors").length ? marked("predictors", "categorical", "") : null;
  return { response, predictors, ignore: marked("ignore"), categorical: marked("categorical") };
}

async function showSettings() {
  const { schemas } = (await openapi).components;
  const reference = schemas.JobRequest.properties.method.anyOf[0].discriminator.mapping[$("method").value];
  const { name, ...settings } = schemas[reference.split("/").pop()].properties;
  $("settings").replaceChildren(...Object.entries(settings).map((entry) => field(...entry)));
}

async function run() {
  const method = { name: $("method").value, ...values($("settings")) };
  const request = { dataset: dataset.id, method, metadata: { file: dataset.name }, ...roles() };
  const headers = { "Content-Type": "application/json" };
  const job = await json("v1/jobs", { method: "POST", headers, body: JSON.stringify(request) });
  location.hash = job.id;
}

const jobPath = () => `v1/jobs/${encodeURIComponent(location.hash.slice(1))}`;

async function watchJob() {
  const turn = ++watching;
  const path = jobPath();
  $("job").hidden = $("report").hidden = $("downloads").hidden = true;
  if (!location.hash) return;
  for (let wait = 0; ; wait = 0.5) {
    const job = await poll(path, wait);
    if (turn !== watching) return;
    if (!job) continue;
    const active = ["queued", "running"].includes(job.status);
    $("job-status").textContent = `${job.method} on ${job.response}: ${job.status}. ${job.error?.detail ?? ""}`;
    $("progress").value = job.progress;
    $("progress").hidden = $("cancel").hidden = !active;
    $("job").hidden = false;
    if (!wait) $("job").scrollIntoView();
    if (!wait || !active) await showJobs();
    if (job.status === "succeeded") await showReport(path, turn);
    if (!active) return;
  }
}

async function poll(path, wait) {
  try {
    return await json(`${path}?result=false`, { headers: { Prefer: `wait=${wait}` } });
  } catch (error) {
    if (error.status !== 503) throw error;
    $("job-status").textContent = `${error.message} Trying again…`;
    await new Promise((resume) => setTimeout(resume, 1000));
  }
}

async function showReport(path, turn) {
  const report = await (await call(`${path}/report`)).text();
  if (turn !== watching) return;
  $("report").style.height = "0";
  $("report").srcdoc = report;
  $("report").hidden = $("downloads").hidden = false;
}

function fitReport() {
  const page = $("report").contentDocument.documentElement;
  const fit = () => ($("report").style.height = `${page.offsetHeight + 2}px`);
  new ResizeObserver(fit).observe(page);
  fit();
  if (!$("report").hidden) $("job").scrollIntoView();
}

async function download({ target }) {
  if (!target.dataset.path) return;
  const href = URL.createObjectURL(await (await call(`${jobPath()}/${target.dataset.path}`)).blob());
  element("a", { href, download: `vitalfew-${location.hash.slice(1)}.${target.dataset.ending}` }).click();
  URL.revokeObjectURL(href);
}

async function showJobs(after = "") {
  const page = await json(`v1/jobs?${new URLSearchParams({ limit: 20, after })}`);
  const rows = page.items.map((job) => {
    const link = element("a", { href: `#${job.id}` }, new Date(job.created_at).toLocaleString());
    return row(link, String(job.metadata.file ?? ""), job.response, job.method, job.status);
  });
  $("jobs")[after ? "append" : "replaceChildren"](...rows);
  olderJobs = page.next;
  $("more-jobs").hidden = !olderJobs;
}

async function start() {
  const { parameters } = (await openapi).paths["/v1/datasets"].post;
  const options = parameters.filter((option) => option.in === "query" && option.name !== "name");
  $("read-options").replaceChildren(...options.map((option) => field(option.name, option.schema)));
  await showJobs();
  $("key-form").hidden = true;
  await watchJob();
}

$("key-form").onsubmit = guarded(() => {
  sessionStorage.setItem("key", $("key").value.trim());
  return start();
});
$("file").onchange = guarded(() => upload($("file").files[0]));
document.ondragover = (event) => event.preventDefault();
document.ondrop = guarded((event) => upload(event.dataTransfer.files[0]));
$("read-options").onchange = $("read-options").onsubmit = guarded(() => upload(file));
$("method").onchange = guarded(showSettings);
$("analysis").onsubmit = guarded(run);
$("cancel").onclick = guarded(() => call(`${jobPath()}/cancel`, { method: "POST" }));
$("downloads").onclick = guarded(download);
$("more-jobs").onclick = guarded(() => showJobs(olderJobs));
$("report").onload = fitReport;
window.onhashchange = guarded(watchJob);
guarded(start)();
