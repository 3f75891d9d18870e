// Sends all requests to the server. Paths are relative, so the page also works under a proxy's path prefix.
import { getToken, promptForToken } from "./token.js";

/** @typedef {RequestInit & {timeouts?: number[], onChunk?: (chunk: Uint8Array) => void}} Options */

// Each element is the idle timeout of one attempt, in milliseconds.
const GET_TIMEOUTS = [2000, 2000, 4000, 4000, 8000, 8000];
const SINGLE_ATTEMPT_TIMEOUTS = [30_000];
/**
 * A connection is bound to one loop, which may be the blocked one. A short timeout closes the connection, and the
 * server assigns the retry's new connection to a loop that is not blocked.
 */
export const URGENT_TIMEOUTS = [400, 400, 400, 800, 1600, 3200];
const [INITIAL_BACKOFF_MS, MAX_BACKOFF_MS] = [250, 1000];

/** An error response, with the source location if the error is in a job's text. */
export class ProblemError extends Error {
  /** @param {{status: number, detail: string, pointer?: string, line?: number, column?: number}} problem */
  constructor({ status, detail, pointer, line, column }) {
    super(detail);
    this.status = status;
    this.pointer = pointer;
    this.line = line;
    this.column = column;
  }
}

/** @param {unknown} error */
export const isTimeout = (error) => error instanceof DOMException && error.name === "TimeoutError";

/** @param {unknown} error */
export function formatError(error) {
  if (error instanceof ProblemError) return error.message;
  return isTimeout(error) ? "The server did not answer in time." : "The server cannot be reached.";
}

/** @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Returns the error for `response`. A proxy's error body may not be JSON, so `detail` has a default. @param {Response} response */
async function parseProblem(response) {
  const problem = await response.json().catch(() => null);
  return new ProblemError({ detail: `The reply had the status ${response.status}.`, ...problem, status: response.status });
}

/**
 * Fetches `path` and reads the whole body. Throws a TimeoutError if no data arrives for `timeout` milliseconds.
 * @param {string} path @param {Options} options @param {number} timeout
 */
async function fetchWithIdleTimeout(path, { onChunk, signal, ...options }, timeout) {
  const watchdog = new AbortController();
  let timer = 0;
  const resetTimer = () => {
    clearTimeout(timer);
    timer = setTimeout(() => watchdog.abort(new DOMException("The server is silent.", "TimeoutError")), timeout);
  };
  const combinedSignal = AbortSignal.any(signal ? [signal, watchdog.signal] : [watchdog.signal]);
  resetTimer();
  try {
    // With the cache enabled, a browser queues a GET behind an identical one that hangs.
    const response = await fetch(path, { cache: "no-store", ...options, signal: combinedSignal });
    if (!response.body) return response;
    const reader = response.body.getReader();
    const chunks = [];
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      resetTimer();
      if (onChunk && response.ok) onChunk(chunk.value);
      else chunks.push(chunk.value);
    }
    return new Response(chunks.length ? new Blob(chunks) : null, response);
  } catch (error) {
    throw combinedSignal.aborted ? combinedSignal.reason : error;
  } finally {
    clearTimeout(timer);
  }
}

/** @param {string} path @param {Options} options @param {number} timeout */
async function fetchWithToken(path, options, timeout) {
  for (;;) {
    const token = getToken();
    const headers = new Headers(options.headers);
    if (token) headers.set("Authorization", `Bearer ${token}`);
    const response = await fetchWithIdleTimeout(path, { ...options, headers }, timeout);
    if (response.ok) return response;
    if (response.status !== 401) throw await parseProblem(response);
    await promptForToken(token);
  }
}

/**
 * Makes up to one attempt for each element of `timeouts`. By default, a GET is retried and other methods are sent once.
 * If `onChunk` is set, it receives a successful response's body as it arrives.
 * @param {string} path @param {Options} options
 */
export async function sendRequest(path, options = {}) {
  const { method = "GET", timeouts = method === "GET" ? GET_TIMEOUTS : SINGLE_ATTEMPT_TIMEOUTS } = options;
  for (let attempt = 0; ; attempt++) {
    try {
      return await fetchWithToken(path, options, timeouts[attempt]);
    } catch (error) {
      const isRetryable = !(error instanceof ProblemError) || [502, 503, 504].includes(error.status);
      if (!isRetryable || options.signal?.aborted || attempt + 1 === timeouts.length) throw error;
      if (!isTimeout(error)) await sleep(Math.min(MAX_BACKOFF_MS, INITIAL_BACKOFF_MS * 2 ** attempt));
    }
  }
}

/** @param {string} path @param {Options} [options] */
export const requestJson = async (path, options) => (await sendRequest(path, options)).json();

/** @param {string} path @param {Options} [options] */
export const requestText = async (path, options) => (await sendRequest(path, options)).text();

/** @param {string} id */
export const formatJobPath = (id) => `jobs/${encodeURIComponent(id)}`;

/** The response is not cached, because a restart can change it. @param {Options} [options] @returns {Promise<ServerInfo>} */
export const fetchServerInfo = (options) => requestJson("info", options);
