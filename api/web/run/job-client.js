// Submits a job, and fetches its source and its result.
import { formatJobPath, ProblemError, requestJson, sendRequest, sleep } from "../api.js";
import { subscribe } from "../events.js";

const [INITIAL_POLL_MS, MAX_POLL_MS] = [50, 1000];
const TIMEOUTS = [2000, 5000]; // fewer attempts than the default, so that the page reports a failure sooner
export const CONTENT_TYPES = { json: "application/json", javascript: "text/javascript" };

/** Returns the fetch options that post `source`. @param {Source} source */
export const createPostOptions = ({ text, language }) => ({ method: "POST", body: text, headers: { "Content-Type": CONTENT_TYPES[language] } });

/**
 * Starts a job asynchronously, so that the server retains its result.
 * @param {Source} source @param {Record<string, string>} settings @returns {Promise<JobSummary>}
 */
export const submitJob = (source, settings) =>
  requestJson(`jobs?${new URLSearchParams({ wait: "false", ...settings })}`, createPostOptions(source));

/**
 * Resolves on the "job" event for `id`, or after `timeoutMs`, because not every tab receives events.
 * @param {string} id @param {number} timeoutMs
 */
function waitForJobEvent(id, timeoutMs) {
  const subscription = new AbortController();
  return new Promise((resolve) => {
    setTimeout(resolve, timeoutMs);
    subscribe("job", (job) => job.id === id && resolve(job), { signal: subscription.signal });
  }).finally(() => subscription.abort());
}

/** Returns whether a retry cannot resolve `error`. A proxy responds with 5xx while the server is down. @param {unknown} error */
const isPermanentError = (error) => error instanceof ProblemError && error.status < 500 && error.status !== 408;

/**
 * Retries `path` until it succeeds, fails permanently or `signal` aborts. Calls `onUnresponsive` after any other failure.
 * @param {string} path @param {AbortSignal} signal @param {() => void} onUnresponsive
 */
async function requestUntilResponse(path, signal, onUnresponsive) {
  for (;;) {
    try {
      return await sendRequest(path, { signal, timeouts: TIMEOUTS });
    } catch (error) {
      if (signal.aborted || isPermanentError(error)) throw error;
      onUnresponsive();
      await sleep(MAX_POLL_MS);
    }
  }
}

/** @param {string} id @param {AbortSignal} signal @param {(id: string) => void} onUnresponsive @returns {Promise<Source>} */
export async function fetchSource(id, signal, onUnresponsive) {
  const response = await requestUntilResponse(`${formatJobPath(id)}?format=source`, signal, () => onUnresponsive(id));
  const language = response.headers.get("Content-Type")?.startsWith(CONTENT_TYPES.json) ? "json" : "javascript";
  // response.text() would strip a byte order mark.
  return { text: new TextDecoder("utf-8", { ignoreBOM: true }).decode(await response.arrayBuffer()), language };
}

/**
 * Polls the job `id` until it finishes, and returns its result.
 * @param {string} id
 * @param {AbortSignal} signal
 * @param {{onRunning: (job: JobSummary) => void, onUnresponsive: (id: string) => void}} listeners
 * @returns {Promise<Result | Exploration>}
 */
export async function pollResult(id, signal, { onRunning, onUnresponsive }) {
  for (let timeoutMs = INITIAL_POLL_MS; ; timeoutMs = Math.min(MAX_POLL_MS, timeoutMs * 2)) {
    const jobEvent = waitForJobEvent(id, timeoutMs);
    const job = await (await requestUntilResponse(formatJobPath(id), signal, () => onUnresponsive(id))).json();
    signal.throwIfAborted();
    if (job.status !== "running") return job;
    onRunning(job);
    await jobEvent;
  }
}
