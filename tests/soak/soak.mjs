// Usage: node tests/soak/soak.mjs SECONDS [IDLE_CONNECTIONS]
// Loads a server with clients of every kind, and then checks that it has lost no job and leaked no memory or descriptor.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { MIB } from "../e2e/support/jobs.mjs";
import { sendRawRequest, connect, connectMany, formatGet } from "../e2e/support/raw.mjs";
import { FILES_DIR, SANITIZED, startTestServer, waitUntil } from "../e2e/support/server.mjs";
import { startTestUpstream } from "../e2e/support/upstream.mjs";
import { getAllocatedBytes, countOpenDescriptors, getResidentMiB } from "../e2e/support/usage.mjs";
import { createClientActions } from "./clients.mjs";

const [SECONDS, IDLE_CONNECTIONS = 10_000] = process.argv.slice(2).map(Number);
assert.ok(SECONDS >= 1 && IDLE_CONNECTIONS >= 1, "usage: soak.mjs SECONDS [IDLE_CONNECTIONS]");

// Each row has an action of clients.mjs, its client count, and the pause between iterations in ms.
const CLIENT_MIX = [
  ["runJob", 8, 5],
  ["runRandomScript", 4, 10],
  ["submitJob", 4, 10],
  ["cancelJob", 2, 10],
  ["scrapeMetrics", 2, 100],
  ["sendInvalidRequest", 1, 20],
  ["disconnectWhileWaiting", 2, 40],
  ["disconnectWhileReading", 1, 100],
  ["disconnectWhileSending", 1, 40],
  ["readEventStream", 2, 100],
];
const IDLE_PERIOD_MS = 20_000; // This is well below the server's idle timeout.
// Under load the server retains the pages of its peak memory use, and new peaks are frequent at first.
const RAMP_SECONDS = 12;
const MAX_GROWTH_MIB = 4;
const OUT_OF_MEMORY_SCRIPT_COUNT = 4;
const SLOW_LOG_CAPACITY = 10; // The slow log grows until it is full, and the warm-up fills one of this size.

const computeMedian = (numbers) => [...numbers].sort((a, b) => a - b)[numbers.length >> 1];

// `createHangingUrl` returns a URL that never responds, and a promise that resolves when its request arrives.
async function startHangingUpstream(t) {
  const arrivalCallbacks = new Map();
  const upstream = await startTestUpstream(t, (request, response) => {
    arrivalCallbacks.get(request.url)?.();
    // Keep-alive is disabled, so that the server's descriptor count is stable.
    if (!arrivalCallbacks.delete(request.url)) response.setHeader("Connection", "close").end("hello");
  });
  let count = 0;
  function createHangingUrl() {
    const target = `/hanging/${count++}`;
    upstream.received.requests.length = 0;
    return { url: upstream.url + target, requestArrived: new Promise((resolve) => arrivalCallbacks.set(target, resolve)) };
  }
  return { ...upstream, createHangingUrl };
}

async function repeatFor(seconds, pauseMs, action) {
  for (const end = Date.now() + seconds * 1000; Date.now() < end; await sleep(pauseMs)) await action();
}

async function runClients(server, actions, seconds, statusCounts) {
  async function runClient(name, port, pauseMs) {
    const connection = await connect(port);
    await repeatFor(seconds, pauseMs, async () => {
      const status = await actions[name](connection);
      if (status) statusCounts[status]++;
    });
    connection.close();
  }
  const ports = [server, server.admin, server, server];
  await Promise.all(CLIENT_MIX.flatMap(([name, count, pauseMs]) => Array.from({ length: count }, (_, i) => runClient(name, ports[i % 4], pauseMs))));
}

async function pingIdleConnections(idleConnections, seconds) {
  const startMs = Date.now();
  let pingCount = 0;
  await repeatFor(seconds, 100, async () => {
    const dueConnections = [];
    while (pingCount < ((Date.now() - startMs) / IDLE_PERIOD_MS) * idleConnections.length) {
      dueConnections.push(idleConnections[pingCount++ % idleConnections.length]);
    }
    const responses = await Promise.all([...new Set(dueConnections)].map((connection) => connection.sendRequest(formatGet("/healthz"))));
    for (const { status } of responses) assert.equal(status, 200);
  });
}

// Returns the metrics once the server has no running job, connection or queued work.
function waitUntilQuiescent(server) {
  return waitUntil(async () => {
    const { body } = await sendRawRequest(server.admin, formatGet("/metrics"));
    const counts = [body.jobs.running, body.http.connections, body.thread_pool.busy, ...Object.values(body.queues).map(({ depth }) => depth)];
    return counts.every((count) => count === 0) && body;
  }, "no job, no connection, and every queue empty");
}

test(`the server loses no job and leaks nothing in ${SECONDS} s with ${IDLE_CONNECTIONS} idle connections`, async (t) => {
  const upstream = await startHangingUpstream(t);
  const server = await startTestServer(t, ["--scripts", "--workers", "2", "--slow-log", String(SLOW_LOG_CAPACITY), "--root", FILES_DIR, ...upstream.allow]);
  const actions = createClientActions(server, upstream);
  const statusCounts = { done: 0, failed: 0, cancelled: 0 };

  await runClients(server, actions, 2, statusCounts); // Some descriptors are opened on first use.
  await waitUntilQuiescent(server);
  let baselineDescriptorCount = Infinity; // Takes the minimum, since the last clients are still disconnecting.
  await repeatFor(1, 50, () => (baselineDescriptorCount = Math.min(baselineDescriptorCount, countOpenDescriptors(server))));

  const idleConnections = [];
  while (idleConnections.length < IDLE_CONNECTIONS) {
    idleConnections.push(...(await connectMany(server, Math.min(500, IDLE_CONNECTIONS - idleConnections.length))));
  }
  const [rampSamples, residentSamples] = [[], []];
  const sampleResidentMemory = (seconds, samples) => repeatFor(seconds, 200, () => samples.push(getResidentMiB(server)));
  await Promise.all([
    runClients(server, actions, RAMP_SECONDS + SECONDS, statusCounts),
    pingIdleConnections(idleConnections, RAMP_SECONDS + SECONDS),
    sampleResidentMemory(RAMP_SECONDS, rampSamples).then(() => sampleResidentMemory(SECONDS, residentSamples)),
  ]);
  assert.ok(countOpenDescriptors(server) > IDLE_CONNECTIONS, "idle connections were dropped");
  idleConnections.forEach((connection) => connection.reset());

  // These scripts run last, because the server retains their memory for a while, which would mask any growth.
  const connection = await connect(server);
  for (let n = 0; n < OUT_OF_MEMORY_SCRIPT_COUNT; n++) statusCounts[await actions.runOutOfMemoryScript(connection)]++;
  connection.close();

  const { jobs, http, memory } = await waitUntilQuiescent(server);
  await waitUntil(() => countOpenDescriptors(server) <= baselineDescriptorCount, `${baselineDescriptorCount} descriptors`);
  const quarterMedians = [0, 1, 2, 3].map((i) =>
    computeMedian(residentSamples.slice((i * residentSamples.length) / 4, ((i + 1) * residentSamples.length) / 4)));
  t.diagnostic(`${http.requests} requests; the clients' jobs: ${JSON.stringify(statusCounts)}; the server's: ${JSON.stringify(jobs)}`);
  t.diagnostic(`resident MiB in each quarter: ${quarterMedians.map((mib) => mib.toFixed(1)).join(", ")}; ${memory.used_bytes} bytes in use at the end`);
  t.diagnostic(`descriptors: ${baselineDescriptorCount} before, ${countOpenDescriptors(server)} after`);
  assert.deepEqual({ done: jobs.done, failed: jobs.failed, cancelled: jobs.cancelled, kept: jobs.kept }, { ...statusCounts, kept: 0 });
  await waitUntil(async () => getAllocatedBytes((await waitUntilQuiescent(server)).memory) < 2 * MIB, "the compiled scripts to be evicted");
  if (SANITIZED) return;
  assert.ok(quarterMedians[3] - quarterMedians[1] < MAX_GROWTH_MIB, "resident memory grew");
  await waitUntil(() => getResidentMiB(server) - computeMedian(rampSamples) < MAX_GROWTH_MIB, "the memory of the out-of-memory scripts to be released");
});
