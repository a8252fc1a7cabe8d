// The list of jobs, which keeps itself up to date.

import { guarded } from "./alerts.js";
import { isActive, jobPath, json, latestOnly } from "./api.js";
import { dataset } from "./data.js";
import { $, element, listed, row } from "./dom.js";
import { describeSettings } from "./settings.js";

const PAGE_SIZE = 10;
const MOST_SHOWN = 1000;
const REFRESH_MILLISECONDS = 2000;
const nextList = latestOnly();
const names = new Map();
let rows = new Map();
let limit = PAGE_SIZE;

export async function fileOf(job) {
  if (typeof job.metadata.file === "string") return job.metadata.file;
  return listed((await Promise.all([job.dataset ?? []].flat().map(nameOf))).filter(Boolean));
}

function nameOf(id) {
  if (!names.has(id)) names.set(id, json(`v1/datasets/${id}`).then(({ name }) => name, () => null));
  return names.get(id);
}

export async function showJobs() {
  const query = new URLSearchParams({ limit });
  if ($("only-status").value) query.set("status", $("only-status").value);
  if ($("only-file").checked && dataset) query.set("dataset", dataset.id);
  const page = await json(`v1/jobs?${query}`, { signal: nextList() });
  rows = new Map(page.items.map((job) => [job.id, updated(rows.get(job.id) ?? jobRow(job), job)]));
  // Rows stay in place, so that none loses the keyboard's focus.
  const wanted = [...rows.values()];
  for (const old of [...$("jobs").children]) if (!wanted.includes(old)) old.remove();
  wanted.forEach((each, at) => each.isConnected || $("jobs").insertBefore(each, $("jobs").children[at]));
  $("more-jobs").hidden = !page.next || limit >= MOST_SHOWN;
  $("no-jobs").hidden = wanted.length > 0;
  $("only-file").parentElement.hidden = !dataset;
}

/** A failure needs no word: the next turn tries again. */
export const refreshJobs = () => showJobs().catch(() => {});

function jobRow(job) {
  const link = element("a", { href: `#${job.id}` }, new Date(job.created_at).toLocaleString());
  const { settings, plan } = job.metadata.page ?? {};
  const made = row([link, "", listed([job.response].flat()), `${job.method} ${describeSettings(settings ?? {})}`, ""]);
  made.title = plan ?? "";
  fileOf(job).then((name) => (made.cells[1].textContent = name));
  return made;
}

function updated(made, job) {
  const outcome = made.cells[4];
  made.ariaCurrent = location.hash === `#${job.id}` ? "true" : null;
  if (made.dataset.status === "succeeded") return made;
  made.dataset.status = job.status;
  outcome.textContent = job.status + (isActive(job) && job.progress ? `, ${Math.round(100 * job.progress)}%` : "");
  if (job.status === "succeeded") {
    json(`${jobPath(job.id)}/result`).then((result) => (outcome.textContent += answerOf(result)), () => {});
  }
  return made;
}

function answerOf(result) {
  const selected = result.selected ?? result.selected_variables;
  return selected ? `: ${listed(selected) || "nothing selected"}` : "";
}

$("more-jobs").onclick = guarded(() => {
  limit = Math.min(MOST_SHOWN, 2 * limit);
  return showJobs();
});
$("job-filters").onchange = guarded(showJobs);

(async function keepFresh() {
  for (;;) {
    await new Promise((resume) => setTimeout(resume, REFRESH_MILLISECONDS));
    if (!document.hidden && $("key-form").hidden) await refreshJobs();
  }
})();
