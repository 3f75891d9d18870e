// Tests that disconnects, slow clients and excess connections use bounded resources and do not affect other clients.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { sendRawRequest, connect, connectMany, formatGet, formatPost } from "./support/raw.mjs";
import { BINARY, FILES_DIR, startTestServer, waitUntil } from "./support/server.mjs";
import { createTimerJob, LARGE_OUTPUT_STEPS, MIB, createPaddedJob, WAITING_JOB } from "./support/jobs.mjs";
import { MAY_BLOCK_FOREVER, timeout } from "./support/steps.mjs";
import { blockLoop, getAllocatedBytes, countOpenDescriptors, waitForMetrics, waitUntilIdle } from "./support/usage.mjs";

async function assertServerRunsJob(server) {
  assert.deepEqual((await sendRawRequest(server, formatPost(["ok"]))).body.output, ["ok"]);
}

async function fillMemory(server, bytes) {
  while (getAllocatedBytes((await server.admin.metrics()).memory) < bytes) await server.admin.run(createTimerJob(5000));
}

test("a client that disconnects cancels its job", async (t) => {
  const server = await startTestServer(t);
  let count = 0;
  for (const port of [server, server.admin]) {
    for (const disconnectMethod of ["close", "reset"]) {
      const connection = await connect(port);
      connection.send(formatPost(WAITING_JOB));
      await waitForMetrics(server, ({ jobs }) => jobs.running === 1);
      connection[disconnectMethod]();
      count++;
      await waitForMetrics(server, ({ jobs, queues }) => jobs.cancelled === count && queues.timers.depth === 0);
    }
  }
});

test("a client that half-closes gets its results, however long they take", async (t) => {
  const server = await startTestServer(t);
  for (const port of [server, server.admin]) {
    const connection = await connect(port);
    connection.send(formatPost([timeout(50, "first")]) + formatPost([timeout(900, "second")]) + formatPost([timeout(5, { op: "respond", status: 500 })]));
    connection.halfClose();
    for (const line of ["first", "second"]) assert.deepEqual((await connection.readResponse()).body.output, [line]);
    assert.equal((await connection.readResponse()).status, 500);
    assert.equal(await connection.readToEnd(), "");
  }
});

test("a client that half-closes, reads the available bytes and then disconnects cancels its job", async (t) => {
  const server = await startTestServer(t);
  const connection = await connect(server);
  connection.send(formatPost(WAITING_JOB));
  connection.halfClose();
  assert.equal(await connection.read(1), "H");
  assert.equal((await server.admin.metrics()).jobs.running, 1);
  connection.close();
  await waitForMetrics(server, ({ jobs, http }) => jobs.cancelled === 1 && http.connections === 0);
});

test("a client that disconnects cancels its job even with a large request pipelined behind it", async (t) => {
  const server = await startTestServer(t);
  const connection = await connect(server);
  await connection.send(formatPost(WAITING_JOB) + formatPost(createPaddedJob(40_000), "?format=node"));
  await waitForMetrics(server, ({ jobs }) => jobs.running === 1);
  connection.close();
  await waitForMetrics(server, ({ jobs, http }) => jobs.cancelled === 1 && http.connections === 0);
});

test("a job that has responded outlives its connection", async (t) => {
  const server = await startTestServer(t);
  const connection = await connect(server);
  connection.send(formatPost({ ...WAITING_JOB, steps: [{ op: "respond" }, ...WAITING_JOB.steps] }) + formatPost(WAITING_JOB, "?wait=false"));
  assert.equal((await connection.readResponse()).status, 200);
  connection.halfClose();
  assert.equal((await connection.readResponse()).status, 202);
  assert.equal(await connection.readToEnd(), "");
  const { jobs } = await waitForMetrics(server, ({ http }) => http.connections === 0);
  assert.deepEqual([jobs.running, jobs.cancelled], [2, 0]);
});

test("resets in the middle of responses leak no connection, job, memory or descriptor", async (t) => {
  const server = await startTestServer(t);
  await server.admin.metrics();
  const before = countOpenDescriptors(server);
  for (const request of [formatPost(LARGE_OUTPUT_STEPS).repeat(20), formatGet("/events"), formatPost(LARGE_OUTPUT_STEPS).slice(0, -1), ""]) {
    for (const connection of await connectMany(server, 10)) {
      await connection.send(formatGet("/healthz") + request);
      await connection.read(20);
      connection.reset();
    }
  }
  await waitForMetrics(server, ({ http, jobs, memory }) => http.connections + jobs.running === 0 && getAllocatedBytes(memory) < MIB);
  await waitUntil(() => countOpenDescriptors(server) <= before + 1); // fetch may open a second connection.
  await assertServerRunsJob(server);
});

test("a slow reader uses the memory of one response, and receives every response", async (t) => {
  const server = await startTestServer(t);
  const connection = await connect(server);
  const count = 60;
  connection.send(formatPost(LARGE_OUTPUT_STEPS).repeat(count));
  const { jobs, memory } = await waitUntilIdle(server);
  assert.ok(jobs.done < count, "the server applied no backpressure");
  assert.ok(getAllocatedBytes(memory) < 3 * MIB, `${getAllocatedBytes(memory)} bytes`);
  await assertServerRunsJob(server);
  for (let i = 0; i < count; i++) assert.equal((await connection.readResponse()).body.output.length, 1000);
});

test("a client that reads nothing is disconnected when half of the memory is in use", async (t) => {
  const server = await startTestServer(t, ["--max-memory-mb", "16"]);
  await fillMemory(server, 9 * MIB);
  const reader = await connect(server);
  await reader.sendRequest(formatGet("/healthz") + formatPost(LARGE_OUTPUT_STEPS).repeat(60));
  await waitForMetrics(server, ({ http }) => http.connections === 0);
});

test("slow readers cannot exhaust the memory that a running job needs", async (t) => {
  for (const selectEndpoint of [(server) => server, (server) => server.admin]) {
    const server = await startTestServer(t, ["--max-memory-mb", "32"]);
    await fillMemory(server, 21 * MIB);
    const id = await server.submit(LARGE_OUTPUT_STEPS);
    await server.submit({ ...WAITING_JOB, steps: [{ op: "setInterval", ms: 5, do: [timeout(1)] }] }); // This job allocates on each iteration.
    const readers = await connectMany(selectEndpoint(server), 20);
    await Promise.all(readers.map((reader) => reader.sendRequest(formatGet("/healthz") + formatGet(`/jobs/${id}`).repeat(10))));
    for (let tick = 0; tick < 10; tick++) await selectEndpoint(server).get("/healthz"); // Each tick serves every reader once.
    const { jobs, memory } = await server.admin.metrics();
    assert.equal(jobs.failed, 0);
    assert.ok(memory.used_bytes <= memory.limit_bytes, `${memory.used_bytes} bytes`);
    readers.forEach((reader) => reader.close());
  }
});

test("pipelined requests are read no faster than their responses are sent", async (t) => {
  const server = await startTestServer(t);
  const [behindJob, nonReader] = await connectMany(server, 2);
  behindJob.send(formatPost(WAITING_JOB) + formatGet("/healthz").repeat(1_000_000));
  nonReader.send(formatPost(["x".repeat(2000)]).repeat(20_000));
  await waitForMetrics(server, ({ jobs }) => jobs.done > 100);
  for (let i = 0; i < 20; i++) {
    await assertServerRunsJob(server);
    const { memory } = await server.admin.metrics();
    assert.ok(getAllocatedBytes(memory) < MIB, `${getAllocatedBytes(memory)} bytes`);
  }
  assert.ok(behindJob.socket.writableLength > 0, "the server read the whole pipeline");
  [behindJob, nonReader].forEach((connection) => connection.close());
});

test("incomplete requests share a memory quota, which leaves the rest to jobs", async (t) => {
  const server = await startTestServer(t, ["--max-memory-mb", "32"]);
  const request = formatPost(createPaddedJob(MIB));
  const senders = await connectMany(server, 40);
  await Promise.all(senders.map((sender) => sender.send(request.slice(0, -1))));
  await waitForMetrics(server, ({ jobs }) => jobs.rejected >= 30);
  const { memory } = await server.admin.metrics();
  assert.ok(getAllocatedBytes(memory) < 6 * MIB, `${getAllocatedBytes(memory)} bytes`);
  await assertServerRunsJob(server);
  const responses = await Promise.all(senders.map((sender) => sender.sendRequest(request.slice(-1))));
  const outcomes = responses.map(({ status, headers, body }) => `${status} ${headers["retry-after"] ?? body.output}`);
  assert.deepEqual(new Set(outcomes), new Set(["200 padded", "503 1"]));
  senders.forEach((sender) => sender.close());
  assert.equal((await sendRawRequest(server, request)).status, 200);
});

test("--max-connections rejects the next connection, except on the admin port", async (t) => {
  const server = await startTestServer(t, ["--max-connections", "5", "--workers", "2"]);
  const accepted = [];
  while (accepted.length < 5) {
    accepted.push(await connect(server));
    assert.equal((await accepted.at(-1).sendRequest(formatGet("/healthz"))).status, 200);
  }
  const rejection = await sendRawRequest(server, formatPost(["one too many"]));
  assert.deepEqual([rejection.status, rejection.headers["retry-after"]], [503, "1"]);
  assert.match(rejection.body.detail, /--max-connections/);
  await assertServerRunsJob(server.admin);
  accepted.pop().close();
  await waitForMetrics(server, ({ http }) => http.connections === 4);
  await assertServerRunsJob(server);
});

test("in a burst past --max-connections, every request gets 503 and counts as rejected", async (t) => {
  const server = await startTestServer(t, ["--max-connections", "1", ...MAY_BLOCK_FOREVER]);
  await (await connect(server)).sendRequest(formatGet("/healthz"));
  const unblock = await blockLoop(server);
  const clients = await connectMany(server, 400);
  await Promise.all(clients.map((connection) => connection.send(formatPost(["too many"]))));
  await unblock();
  for (const connection of clients) assert.equal((await connection.readResponse()).status, 503);
  assert.equal((await server.admin.metrics()).jobs.rejected, 400);
  clients.forEach((connection) => connection.close());
});

test("excess connections cannot exhaust the descriptors that files and the admin port need", async (t) => {
  const server = await startTestServer(t, ["--root", FILES_DIR], { command: ["prlimit", "--nofile=64", BINARY] });
  const readRequest = formatPost([{ op: "readFile", path: "4k.txt" }]);
  const first = await connect(server);
  await first.sendRequest(formatGet("/healthz"));
  const clients = await connectMany(server, 200);
  await clients.at(-1).readToEnd();
  assert.equal((await first.sendRequest(readRequest)).body.status, "done");
  assert.equal((await sendRawRequest(server.admin, readRequest)).body.status, "done");
  clients.forEach((connection) => connection.close());
  await waitForMetrics(server, ({ http }) => http.connections === 1);
  await assertServerRunsJob(server);
});

test("with no descriptor left, a new client waits and the loop does not spin", async (t) => {
  const server = await startTestServer(t);
  const setDescriptorLimit = (softLimit) => execFileSync("prlimit", ["--pid", String(server.process.pid), `--nofile=${softLimit}:`]);
  const existingConnection = await connect(server);
  const getTickCount = async () => (await existingConnection.sendRequest(formatGet("/metrics"))).body.loop.ticks;
  const [before, startedAtMs] = [await getTickCount(), Date.now()];
  setDescriptorLimit(3);
  const pendingResponse = sendRawRequest(server, formatPost(["late"]));
  assert.equal(await Promise.race([pendingResponse, sleep(300, "waiting")]), "waiting");
  assert.ok((await getTickCount()) - before < Date.now() - startedAtMs, "the loop ticked more than once per millisecond");
  setDescriptorLimit(256);
  assert.deepEqual((await pendingResponse).body.output, ["late"]);
});

test("the time for which a loop is blocked does not count towards the request timeout", async (t) => {
  const server = await startTestServer(t, MAY_BLOCK_FOREVER);
  const request = formatPost(["delayed"]);
  const connection = await connect(server);
  await connection.sendRequest(formatGet("/healthz") + request.slice(0, -2));
  const unblock = await blockLoop(server);
  await sleep(10_500);
  await unblock();
  await assertServerRunsJob(server);
  await connection.send(request.at(-2));
  await sleep(600); // The server checks its timeouts a few times during this sleep.
  assert.deepEqual((await connection.sendRequest(request.at(-1))).body.output, ["delayed"]);
});
