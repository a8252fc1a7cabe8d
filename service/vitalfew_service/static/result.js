// The job on show: its progress, and then its report.

import { guarded } from "./alerts.js";
import { call, isActive, jobPath, json, latestOnly } from "./api.js";
import { $, listed, save } from "./dom.js";
import { fileOf, refreshJobs } from "./jobs.js";
import { offerPredictions } from "./predictions.js";

export let shownJob;
const nextWatch = latestOnly();

export function clearResult() {
  shownJob = undefined;
  offerPredictions();
  $("job").hidden = $("report").hidden = $("downloads").hidden = true;
  return nextWatch();
}

export async function watchJob(job) {
  const signal = clearResult();
  shownJob = job;
  const file = await fileOf(job);
  signal.throwIfAborted();
  $("job-title").textContent = `${listed([job.response].flat())}${file && ` in ${file}`}`;
  showStatus(job);
  $("job").scrollIntoView();
  $("job").focus({ preventScroll: true });
  refreshJobs();
  while (isActive(job)) showStatus((job = await poll(job, signal)));
  refreshJobs();
  if (job.status !== "succeeded") return;
  const report = await (await call(`${jobPath(job.id)}/report`, { signal })).text();
  $("report").style.height = "0";
  $("report").srcdoc = report;
  $("report").hidden = $("downloads").hidden = false;
  offerPredictions(job.result ? job : await json(jobPath(job.id), { signal }));
}

function showStatus(job) {
  shownJob = job;
  const when = new Date(job.created_at).toLocaleString();
  $("job-status").textContent = `${job.method}, ${when}: ${job.status}. ${job.error?.detail ?? ""}`;
  $("progress").value = job.progress;
  $("progress").hidden = $("cancel").hidden = !isActive(job);
  $("job").hidden = false;
}

async function poll(job, signal) {
  for (;;) {
    try {
      return await json(`${jobPath(job.id)}?result=false`, { headers: { Prefer: "wait=0.5" }, signal });
    } catch (error) {
      if (error.status !== 503) throw error;
      $("job-status").textContent = `${error.message} Trying again…`;
      await new Promise((resume) => setTimeout(resume, 1000));
    }
  }
}

$("report").onload = () => {
  const page = $("report").contentDocument.documentElement;
  const fit = () => ($("report").style.height = `${page.offsetHeight + 2}px`);
  new ResizeObserver(fit).observe(page);
  fit();
  if (!$("report").hidden) $("job").scrollIntoView();
};
$("cancel").onclick = guarded(({ detail: clicks }) => {
  // The page scrolls on Run, so the second half of a double click can land here.
  if (clicks < 2) return call(`${jobPath(shownJob.id)}/cancel`, { method: "POST" });
});
$("downloads").onclick = guarded(async ({ target }) => {
  const [{ path, ending }, { id }] = [target.dataset, shownJob];
  if (path) save(await (await call(`${jobPath(id)}/${path}`)).blob(), `vitalfew-${id}.${ending}`);
});
