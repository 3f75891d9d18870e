// Exercises every route and op. A request may fail on allocation failure, but must not return a wrong result.
import assert from "node:assert/strict";
import { LARGE_OUTPUT_STEPS, createPaddedJob, WAITING_JOB } from "../e2e/support/jobs.mjs";
import { connect, formatGet, formatRequestHead, formatPost } from "../e2e/support/raw.mjs";
import { waitUntil } from "../e2e/support/server.mjs";
import { busy, fail, FOREVER_MS, repeat, timeout } from "../e2e/support/steps.mjs";

class AllocationFailure extends Error {}

// Returns a client that reuses its connection, and reconnects after the connection closes.
function createClient(port) {
  let connection;
  function close() {
    connection?.close();
    connection = undefined;
  }
  async function sendRequest(request, expectedStatus = 200) {
    connection ??= await connect(port);
    const response = await connection.sendRequest(request).catch(() => undefined);
    if (!response || response.headers.connection === "close") close();
    if (!response || response.status === 503 || response.body?.error?.code === "memory") throw new AllocationFailure();
    assert.equal(response.status, expectedStatus, response.text);
    return response;
  }
  return { sendRequest, close };
}

// There are enough steps of each kind to exceed a job's initial memory.
const EVERY_OP = [
  busy(0.01),
  { op: "readFileSync", path: "4k.txt" },
  { op: "choose", from: [{ do: ["chosen"] }] },
  { ...timeout(FOREVER_MS), id: "cleared" },
  { op: "clear", id: "cleared" },
  { op: "setInterval", times: 2, do: ["interval"] },
  { op: "promise", of: { op: "readFile", path: "missing" }, chain: [{ catch: ["caught"] }] },
  ...["nextTick", "queueMicrotask", "setImmediate", "setTimeout", "close"].map((op) => repeat(30, { op, do: [op] })),
  repeat(10, { op: "work", ms: 0, do: ["worked"] }, { op: "readFile", path: "4k.txt", do: ["read"] }),
];
const PROMISES = [
  ...["all", "race", "any", "allSettled"].map((mode) => ({ op: "promise", mode, of: [{ op: "promise" }, { op: "nextTick" }], chain: [{ then: [mode] }] })),
  { op: "promise", reject: "no", chain: [{ finally: ["finally"] }, { catch: [], return: { op: "promise" } }] },
  { op: "async", do: [repeat(2, { op: "await" }), "awaited"], return: { op: "setImmediate" } },
];

function createScenarios(server, main, admin, upstreamUrl) {
  async function assertJobRuns(client, steps, expectedLineCount, query = "") {
    const { body } = await client.sendRequest(formatPost(steps, query));
    assert.deepEqual([body.status, body.output.length], ["done", expectedLineCount], JSON.stringify(body.error));
  }
  async function fetchAndDeleteJob() {
    const { id } = (await admin.sendRequest(formatPost({ name: "kept", steps: ["kept"] }, "?wait=false"), 202)).body;
    await waitUntil(async () => (await main.sendRequest(formatGet(`/jobs/${id}`))).body.status === "done");
    for (const format of ["text", "chrome", "node"]) assert.match((await main.sendRequest(formatGet(`/jobs/${id}?format=${format}`))).text, /kept/);
    await main.sendRequest(formatRequestHead(`DELETE /jobs/${id}`));
  }
  async function cancelJob() {
    const { id } = (await main.sendRequest(formatPost(WAITING_JOB, "?wait=false"), 202)).body;
    const { status } = (await admin.sendRequest(formatRequestHead(`DELETE /jobs/${id}`))).body;
    if (status === "failed") throw new AllocationFailure(); // The job failed before the cancellation arrived.
    assert.equal(status, "cancelled");
  }
  async function callUpstream() {
    const { body } = await main.sendRequest(formatPost([{ op: "httpGet", url: upstreamUrl, do: ["got"] }]));
    if (body.error?.code === "io") throw new AllocationFailure(); // The request's socket could not be registered for polling.
    assert.deepEqual(body.output, ["got"]);
  }
  async function readEventStream() {
    const stream = await connect(server);
    try {
      const response = await stream.sendRequest(formatGet("/events")).catch(() => undefined);
      if (response?.status !== 200) throw new AllocationFailure();
      assert.match(await stream.readThrough("\n\n"), /^event: metrics/);
      await fetchAndDeleteJob(); // The job's completion emits an event.
    } finally {
      stream.close();
    }
  }
  const targets = ["/jobs", "/metrics", "/metrics?format=prometheus", "/healthz", "/readyz", "/info", "/openapi.json", "/"];
  return [
    () => assertJobRuns(main, EVERY_OP, 174),
    () => assertJobRuns(main, [repeat(10, ...PROMISES)], 60, "?trace=false"),
    () => assertJobRuns(admin, ["é\n", busy(11), timeout(1, "late")], 2),
    () => assertJobRuns(main, createPaddedJob(100_000), 1),
    () => assertJobRuns(main, LARGE_OUTPUT_STEPS, 1000),
    async () => assert.equal((await main.sendRequest(formatPost([fail("oops")]))).body.error.message, "oops"),
    () => admin.sendRequest(formatPost([{ op: "respond", status: 201 }]), 201),
    () => main.sendRequest(formatPost('{"steps": [1 2]}'), 400),
    () => main.sendRequest(formatPost([{ op: "setTimeut" }]), 422),
    ...targets.map((target) => () => main.sendRequest(formatGet(target))),
    callUpstream,
    cancelJob,
    readEventStream,
  ];
}

// Returns the number of requests that failed.
export async function exerciseServer(server, upstreamUrl) {
  const [main, admin] = [createClient(server), createClient(server.admin)];
  let failureCount = 0;
  for (const runScenario of createScenarios(server, main, admin, upstreamUrl)) {
    await runScenario().catch((error) => {
      if (!(error instanceof AllocationFailure)) throw error;
      failureCount++;
    });
  }
  [main, admin].forEach((client) => client.close());
  return failureCount;
}
