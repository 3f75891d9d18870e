// Starts the real binary on free loopback ports, and provides an HTTP client for it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const REPO_DIR = fileURLToPath(new URL("../../..", import.meta.url));
export const BUILD_DIR = path.resolve(process.env.TEST_BUILD_DIR ?? path.join(REPO_DIR, "build"));
export const BINARY = path.join(BUILD_DIR, "loopscope");
export const FILES_DIR = path.join(REPO_DIR, "examples/files");
export const SANITIZED = Boolean(process.env.TEST_SANITIZE);

const children = new Set();
process.on("exit", () => children.forEach((child) => child.kill("SIGKILL")));

export const createCleanEnv = () =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("LOOPSCOPE_")));

// Polls `probe` until it returns a truthy value, and returns that value. Throws after `timeoutMs`.
export async function waitUntil(probe, description = String(probe), timeoutMs = 20_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(5)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`timed out waiting for ${description}`);
}

function createClient(url, headers) {
  async function sendRequest(method, target, options = {}) {
    const response = await fetch(url + target, { method, ...options, headers: { ...headers, ...options.headers } });
    const text = await response.text();
    const isJson = text && /json/.test(response.headers.get("content-type"));
    return { status: response.status, headers: response.headers, text, body: isJson ? JSON.parse(text) : undefined };
  }
  // `job` is a job object, an array of steps, or the request body as a string or bytes.
  function postJob(job, query = "", options = {}) {
    const isRaw = typeof job === "string" || job instanceof Uint8Array;
    const body = isRaw ? job : JSON.stringify(Array.isArray(job) ? { steps: job } : job);
    return sendRequest("POST", `/jobs${query}`, { body, ...options });
  }
  async function expectBody(responsePromise, expectedStatus) {
    const response = await responsePromise;
    assert.equal(response.status, expectedStatus, response.text);
    return response.body;
  }
  return {
    url,
    port: Number(new URL(url).port),
    request: sendRequest,
    post: postJob,
    get: (target, options) => sendRequest("GET", target, options),
    delete: (target, options) => sendRequest("DELETE", target, options),
    run: (job, query) => expectBody(postJob(job, query), 200),
    submit: async (job) => (await expectBody(postJob(job, "?wait=false"), 202)).id,
    metrics: () => expectBody(sendRequest("GET", "/metrics"), 200),
  };
}

// Returns a client for the main port, extended with `admin`, `process`, `exited`, `log()` and `stop()`.
// `command` can prefix the binary with a wrapper such as prlimit. `headers` are sent with every request.
export async function startServer(args = [], { env = {}, command = [BINARY], headers = {} } = {}) {
  const [program, ...commandArgs] = command;
  const child = spawn(program, [...commandArgs, "--port", "0", ...args], { env: { ...createCleanEnv(), ...env } });
  children.add(child);
  const exited = once(child, "close").then(([code, signal]) => {
    children.delete(child);
    return code ?? signal;
  });
  let [stdout, stderr] = ["", ""];
  child.stdout.setEncoding("utf8").on("data", (text) => (stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (stderr += text));
  const [, mainUrl, adminUrl] = await waitUntil(() => {
    if (!children.has(child)) throw new Error(`the server did not start: ${stderr}`);
    return stdout.match(/^listening on (\S+)\nadmin on (\S+)\n/);
  });
  return {
    ...createClient(mainUrl, headers),
    admin: createClient(adminUrl, headers),
    process: child,
    exited,
    log: () => stderr,
    // Any sanitizer report, including a leak, makes the exit status nonzero.
    async stop() {
      child.kill("SIGTERM");
      assert.equal(await exited, 0, stderr);
    },
  };
}

// Starts a server that is stopped when the test `t` ends.
export async function startTestServer(t, args = [], options = {}) {
  const server = await startServer(["--grace-ms", "0", ...args], options);
  t.after(() => server.stop());
  return server;
}
