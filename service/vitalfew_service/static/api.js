// Calls to the service. The key travels in a header, never in a URL.

export class Refused extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export const hasKey = () => sessionStorage.getItem("key") !== null;

export function setKey(pasted) {
  // Mail and chat programs wrap a key in curly quotes, and add what cannot be seen.
  const key = pasted.replace(/\p{Cf}/gu, "").replace(/^[\s"'`„‚\p{Pi}\p{Pf}]+|[\s"'`\p{Pi}\p{Pf}]+$/gu, "");
  const odd = key.match(/[^ -~]/u);
  if (odd) throw new Error(`A key cannot hold “${odd[0]}”. Copy it again, from plain text.`);
  sessionStorage.setItem("key", key);
}

export async function call(path, { headers, ...options } = {}) {
  const authorization = hasKey() ? { Authorization: `Bearer ${sessionStorage.getItem("key")}` } : {};
  let answer;
  try {
    answer = await fetch(path, { ...options, headers: { ...authorization, ...headers } });
  } catch (error) {
    throw error.name === "AbortError" ? error : new Refused(503, "The service does not answer.");
  }
  if (answer.ok) return answer;
  const problem = await answer.json().catch(() => ({ detail: answer.statusText }));
  throw new Refused(answer.status, problem.detail);
}

export const json = async (path, options) => (await call(path, options)).json();

export const post = (path, body, options) =>
  json(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), ...options });

export const jobPath = (id) => `v1/jobs/${encodeURIComponent(id)}`;

export const isActive = (job) => ["queued", "running"].includes(job.status);

export function uploadFile(file, options, signal) {
  const query = new URLSearchParams({ name: file.name.slice(0, 200) });
  for (const [name, value] of Object.entries(options)) {
    for (const item of [value].flat()) query.append(name, item);
  }
  return json(`v1/datasets?${query}`, { method: "POST", body: file, signal });
}

/** Work of which only the latest counts: starting it again aborts the one before. */
export function latestOnly() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
