// Ties the page together: the key, a new file, Run, and going back to an earlier job.

import { guarded, showError } from "./alerts.js";
import { hasKey, isActive, jobPath, json, post, setKey } from "./api.js";
import { packedUses, roles, unpackedUses } from "./columns.js";
import * as data from "./data.js";
import { $ } from "./dom.js";
import { showJobs } from "./jobs.js";
import { clearResult, shownJob, watchJob } from "./result.js";
import { asTyped, setSettings, settings, typedSettings } from "./settings.js";

const MOST_METADATA_BYTES = 15_000;
const USE_OF_ROLE = { response: "response", predictor: "predictors", random_effect: "random_effects", weights: "weights" };
let admitted = false;
let waitingFile, submitted, started;

function leaveJob() {
  clearResult();
  if (location.hash) history.pushState(null, "", location.pathname);
}

async function chooseFile(file) {
  if (!file) return;
  await started;
  if (!admitted && !$("key-form").hidden) {
    waitingFile = file;
    $("key").focus();
    throw new Error(`Enter your API key first. Then ${file.name} will be read.`);
  }
  leaveJob();
  await data.openFile(file);
}

/** The form as it stands, which travels with the job so that opening it can fill the form again. */
function metadata(validation) {
  const page = { method: $("method").value, settings: typedSettings(), options: data.typedOptions(), validation };
  const whole = { ...page, uses: packedUses(), plan: $("plan").textContent };
  const fits = (form) => new Blob([JSON.stringify(form)]).size < MOST_METADATA_BYTES;
  return { file: data.dataset.name, page: [whole, page].find(fits) };
}

async function run() {
  const { id } = data.dataset;
  const validation = $("method").value === "evaluate" ? data.validationId() : undefined;
  const request = { dataset: id, validation_dataset: validation, ...roles(), ...settings(), metadata: metadata(validation) };
  const text = JSON.stringify(request);
  // The same request gives the same result, so a second click starts no second job.
  const isShown = shownJob && shownJob.id === submitted?.id && (isActive(shownJob) || shownJob.status === "succeeded");
  if (text === submitted?.text && (isShown || !submitted.id)) return $("job").scrollIntoView();
  const own = (submitted = { text });
  const job = await post("v1/jobs", request).catch((error) => {
    submitted = undefined;
    throw error;
  });
  own.id = job.id;
  if (own !== submitted || id !== data.dataset?.id) return;
  history.pushState(null, "", `#${job.id}`);
  await watchJob(job);
}

async function openJob() {
  clearResult();
  if (!location.hash) return;
  const signal = data.nextLoad();
  const job = await json(jobPath(location.hash.slice(1)), { signal });
  const form = job.metadata.page ?? {};
  const stored = (id) => typeof id === "string" && json(`v1/datasets/${encodeURIComponent(id)}`, { signal }).catch(ifDeleted);
  const [dataset, validation] = await Promise.all([stored(job.dataset), stored(form.validation)]);
  data.clearData();
  if (dataset) {
    const first = Object.values(job.result?.responses ?? [job.result])[0];
    data.openStored(dataset, form.uses ? unpackedUses(dataset.columns, form.uses) : usesIn(job, first, dataset), form.options ?? {});
    data.setValidation(validation || undefined);
    setSettings(form.method ?? job.method, form.settings ?? asTyped(job.method, { ...first?.settings, seed: first?.seed }));
  }
  await watchJob(job);
}

function ifDeleted(error) {
  if (error.status !== 404) throw error;
}

/** For a job that another program submitted, as far as its result tells. */
function usesIn(job, result, dataset) {
  const uses = new Map(result?.columns.map(({ name, role }) => [name, USE_OF_ROLE[role]]));
  const numbers = new Set(dataset.columns.filter(({ type }) => type === "number").map(({ name }) => name));
  for (const { name, labels } of result?.model?.factors ?? []) if (labels && numbers.has(name)) uses.set(name, "categorical");
  for (const name of result?.settings.heredity?.blocks ?? []) uses.set(name, "block");
  for (const name of [job.response].flat()) uses.set(name, "response");
  return uses;
}

async function start() {
  admitted = false;
  await showJobs();
  admitted = $("key-form").hidden = true;
  $("change-key").hidden = !hasKey();
}

$("key-form").onsubmit = guarded(async () => {
  setKey($("key").value);
  clearResult();
  data.clearData();
  $("jobs").replaceChildren();
  await start();
  const file = waitingFile;
  waitingFile = undefined;
  $("key").value = "";
  await (file ? chooseFile(file) : openJob());
});
$("change-key").onclick = () => {
  $("key-form").hidden = false;
  $("key").focus();
};
$("file").onchange = guarded(() => chooseFile(data.takeFile($("file"))));
document.ondragover = (event) => event.preventDefault();
document.ondrop = guarded(({ target, dataTransfer }) => {
  const input = target.closest?.("label")?.querySelector("[type=file]");
  if (!input) return chooseFile(dataTransfer.files[0]);
  input.files = dataTransfer.files;
  input.dispatchEvent(new Event("change"));
});
$("read-options").onchange = guarded(() => {
  leaveJob();
  return data.readFile();
});
$("read-options").onsubmit = (event) => event.preventDefault();
$("analysis").onsubmit = guarded(run);
$("analysis").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) guarded(run)(event);
};
window.onhashchange = guarded(openJob);

setSettings("", {});
started = start().catch(showError);
await started;
// A file may have been chosen while this script was still loading.
if ($("file").files.length) $("file").onchange();
else if (admitted && location.hash) guarded(openJob)();
