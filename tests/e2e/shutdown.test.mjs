// Tests graceful shutdown, from the first signal to the exit.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { sendRawRequest, connect, formatGet, formatRequestHead, formatPost } from "./support/raw.mjs";
import { createTestDirectory } from "./support/temp-directory.mjs";
import { BINARY, startServer, waitUntil } from "./support/server.mjs";
import { BLOCKING_JOB, LARGE_OUTPUT_STEPS, WAITING_JOB } from "./support/jobs.mjs";
import { FOREVER_MS, MAY_BLOCK_FOREVER, timeout } from "./support/steps.mjs";
import { startTestUpstream } from "./support/upstream.mjs";
import { waitForMetrics, waitUntilIdle } from "./support/usage.mjs";

const LONG_GRACE = ["--grace-ms", String(FOREVER_MS)];

async function startStoppableServer(t, args) {
  const server = await startServer(args);
  t.after(() => server.process.kill("SIGKILL"));
  return server;
}

async function sendStopSignal(server, name = "SIGTERM") {
  server.process.kill(name);
  await waitUntil(async () => /stopping/.test((await sendRawRequest(server.admin, formatGet("/readyz"))).body.detail));
}

for (const name of ["SIGTERM", "SIGINT"]) {
  test(`${name} rejects new jobs, lets running jobs finish, and exits 0`, async (t) => {
    let upstreamResponse;
    const { allow, url } = await startTestUpstream(t, (request, response) => (upstreamResponse = response));
    const server = await startStoppableServer(t, [...LONG_GRACE, ...allow]);
    const pendingResponse = sendRawRequest(server, formatPost([{ op: "httpGet", url, do: ["finished"] }]));
    await waitUntil(() => upstreamResponse);
    await sendStopSignal(server, name);
    for (const port of [server, server.admin]) {
      const { status, headers } = await sendRawRequest(port, formatPost(["too late"]));
      assert.deepEqual([status, headers["retry-after"], headers.connection], [503, "1", "close"]);
      assert.equal((await sendRawRequest(port, formatGet("/readyz"))).status, 503);
      assert.equal((await sendRawRequest(port, formatGet("/healthz"))).status, 200);
    }
    upstreamResponse.end();
    const { body, headers } = await pendingResponse;
    assert.deepEqual([body.status, body.output, headers.connection], ["done", ["finished"], "close"]);
    assert.equal(await server.exited, 0, server.log());
  });
}

test("jobs that got a 202 may finish too, and the server runs until each result is fetched or deleted", async (t) => {
  const server = await startStoppableServer(t, [...LONG_GRACE, "--workers", "2"]);
  const [endedId, runningId, deletedId] = [await server.submit(["ended"]), await server.admin.submit([timeout(300, "ran")]), await server.submit([])];
  server.process.kill("SIGTERM");
  await waitUntil(() => /waiting up to \d+ ms for 3 kept results/.test(server.log()));
  assert.equal((await sendRawRequest(server, formatGet(`/jobs/${runningId}?format=node`))).status, 200); // An export does not count as fetching the result.
  assert.deepEqual((await sendRawRequest(server, formatGet(`/jobs/${endedId}`))).body.output, ["ended"]);
  assert.equal((await sendRawRequest(server, formatRequestHead(`DELETE /jobs/${deletedId}`))).status, 200);
  await sleep(200);
  assert.deepEqual((await sendRawRequest(server.admin, formatGet(`/jobs/${runningId}`))).body.output, ["ran"]);
  assert.equal(await server.exited, 0, server.log());
});

test("an unfetched result delays the exit only for --grace-ms", async (t) => {
  const server = await startStoppableServer(t, ["--grace-ms", "500"]);
  await server.submit(["unfetched"]);
  const startedAtMs = Date.now();
  await server.stop();
  assert.ok(Date.now() - startedAtMs >= 500);
});

test("every received request gets a response, even behind a blocked loop or in a pipeline", async (t) => {
  const server = await startStoppableServer(t, [...LONG_GRACE, ...MAY_BLOCK_FOREVER]);
  const [early, pipelined] = [await connect(server), await connect(server)];
  const blockerId = await server.admin.submit(BLOCKING_JOB);
  await waitForMetrics(server, ({ stalls }) => stalls[0]?.job === blockerId);
  const waiting = await Promise.all(Array.from({ length: 600 }, () => connect(server)));
  for (const connection of [early, ...waiting.slice(1)]) connection.send(formatPost(["late"]));
  waiting[0].send(formatPost(["half"]).slice(0, -3));
  pipelined.send(formatPost(["late"]).repeat(5));
  await sendStopSignal(server);
  await sendRawRequest(server.admin, formatRequestHead(`DELETE /jobs/${blockerId}`));
  for (const connection of [early, ...waiting, ...Array(5).fill(pipelined)]) assert.equal((await connection.readResponse()).status, 503);
  assert.equal(await server.exited, 0, server.log());
});

test("during --drain-delay-ms the server is not ready, but still accepts jobs", async (t) => {
  const server = await startStoppableServer(t, ["--drain-delay-ms", "3000", ...LONG_GRACE]);
  const waitingJobId = await server.submit(WAITING_JOB);
  const startedAtMs = Date.now();
  await sendStopSignal(server);
  const { body } = await sendRawRequest(server, formatPost(["in time"]));
  assert.ok(body.status === "done" || Date.now() - startedAtMs >= 3000, "a job was rejected during the drain delay");
  await waitUntil(async () => (await sendRawRequest(server, formatPost(["again"]))).status === 503);
  assert.ok(Date.now() - startedAtMs >= 3000);
  await server.admin.delete(`/jobs/${waitingJobId}`);
  assert.equal(await server.exited, 0, server.log());
});

test("after --grace-ms the remaining jobs are cancelled and get responses, even on a blocked loop", async (t) => {
  const server = await startStoppableServer(t, ["--grace-ms", "500", ...MAY_BLOCK_FOREVER]);
  const responses = [sendRawRequest(server, formatPost(WAITING_JOB)), sendRawRequest(server.admin, formatPost([{ op: "work", ms: FOREVER_MS }]))];
  await waitForMetrics(server, ({ jobs, thread_pool }) => jobs.running === 2 && thread_pool.busy === 1);
  responses.push(sendRawRequest(server, formatPost(BLOCKING_JOB)));
  await waitForMetrics(server, ({ stalls }) => stalls[0]?.name === BLOCKING_JOB.name);
  responses.push(sendRawRequest(server.admin, formatPost(["never starts"])));
  await waitForMetrics(server, ({ jobs }) => jobs.running === 4);
  const startedAtMs = Date.now();
  await server.stop();
  assert.ok(Date.now() - startedAtMs >= 500);
  for (const { status, body } of await Promise.all(responses)) assert.deepEqual([status, body.status], [200, "cancelled"]);
});

test("idle connections, incomplete requests and event streams do not delay the exit", async (t) => {
  const server = await startStoppableServer(t, [...LONG_GRACE, "--workers", "2"]);
  const connections = [];
  for (const port of [server, server.admin]) {
    for (const request of ["", formatPost(["half"]).slice(0, -3), formatGet("/events")]) {
      connections.push(await connect(port));
      await connections.at(-1).sendRequest(formatGet("/healthz") + request);
    }
  }
  await server.stop();
  for (const connection of connections) {
    await connection.readToEnd();
    assert.ifError(connection.error);
  }
});

async function startServerWithSlowReader(t, args) {
  const server = await startStoppableServer(t, args);
  const reader = await connect(server);
  reader.send(formatPost(LARGE_OUTPUT_STEPS).repeat(60));
  const { jobs } = await waitUntilIdle(server);
  return { server, reader, doneCount: jobs.done };
}

test("a slow reader receives every response that was started, in full", async (t) => {
  const { server, reader, doneCount } = await startServerWithSlowReader(t, LONG_GRACE);
  server.process.kill("SIGTERM");
  for (let i = 0; i < doneCount; i++) assert.equal((await reader.readResponse()).body.output.length, 1000);
  await reader.readToEnd();
  assert.equal(await server.exited, 0, server.log());
});

test("a client that reads nothing cannot prevent the exit", async (t) => {
  await (await startServerWithSlowReader(t, ["--grace-ms", "0"])).server.stop();
});

test("a second signal exits immediately", async (t) => {
  const server = await startStoppableServer(t, [...LONG_GRACE, ...MAY_BLOCK_FOREVER]);
  await server.admin.submit(BLOCKING_JOB);
  await sendStopSignal(server);
  server.process.kill("SIGINT");
  assert.equal(await server.exited, 130);
  assert.match(server.log(), /second signal/);
});

test("a second signal exits even if the log's pipe is full", async (t) => {
  const fifo = createTestDirectory(t)("log");
  execFileSync("mkfifo", [fifo]);
  const fd = fs.openSync(fifo, fs.constants.O_RDWR | fs.constants.O_NONBLOCK);
  t.after(() => fs.closeSync(fd));
  assert.throws(() => { for (;;) fs.writeSync(fd, "x".repeat(4096)); }, { code: "EAGAIN" });
  const server = await startServer(LONG_GRACE, { command: ["sh", "-c", 'exec "$@" 2>"$0"', fifo, BINARY] });
  t.after(() => server.process.kill("SIGKILL"));
  await server.submit(["unfetched"]);
  await sendStopSignal(server);
  server.process.kill("SIGTERM");
  assert.equal(await server.exited, 143);
});

test("under load, every accepted job gets its response", async (t) => {
  const { allow, url, received } = await startTestUpstream(t); // Each job that runs sends one request to this upstream.
  // wrk keeps connecting after the server exits. No other test's server listens on this address.
  const server = await startStoppableServer(t, ["--host", "127.0.0.6", "--workers", "2", ...LONG_GRACE, ...allow]);
  const script = fileURLToPath(new URL("support/print-statuses.lua", import.meta.url));
  const job = JSON.stringify({ steps: [{ op: "httpGet", url, do: [timeout(5)] }] });
  const wrk = spawn("wrk", ["-t1", "-c64", "-d60s", "--timeout", "60s", "-s", script, `${server.url}/jobs`, "--", job]);
  t.after(() => wrk.kill());
  let statuses = "";
  wrk.stdout.on("data", (text) => (statuses += text));
  await waitUntil(() => received.requests.length > 1000);
  await server.stop();
  const acceptedCount = received.requests.length;
  const countSuccesses = () => statuses.match(/^200$/gm).length;
  await waitUntil(() => countSuccesses() >= acceptedCount, "a response to each job");
  assert.equal(countSuccesses(), acceptedCount);
  assert.doesNotMatch(statuses, /^(?!200|503)\d{3}$/m);
});
