// Calls to the service. The key travels in a header, never in a URL.

export class Refused extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export async function call(path, { headers, ...options } = {}) {
  const key = sessionStorage.getItem("key");
  const authorization = key ? { Authorization: `Bearer ${key}` } : {};
  let answer;
  try {
    answer = await fetch(path, { ...options, headers: { ...authorization, ...headers } });
  } catch {
    throw new Refused(503, "The service does not answer.");
  }
  if (answer.ok) return answer;
  const problem = await answer.json().catch(() => ({ detail: answer.statusText }));
  throw new Refused(answer.status, problem.detail);
}

export const json = async (path, options) => (await call(path, options)).json();
