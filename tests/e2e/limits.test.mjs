// Tests each limit at its value and just above it.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { sendRawRequest, connect, formatGet, formatRequestHead, formatPost } from "./support/raw.mjs";
import { createTestDirectory } from "./support/temp-directory.mjs";
import { startTestServer } from "./support/server.mjs";
import { MIB, createPaddedJob } from "./support/jobs.mjs";
import { FOREVER_MS, repeat, timeout } from "./support/steps.mjs";

const getStatuses = (server, requests) => Promise.all(requests.map(async (request) => (await sendRawRequest(server, request)).status));

async function postInvalidJob(server, job) {
  const { status, body } = await server.post(job);
  assert.equal(status, 422);
  return body;
}

test("a request's head may have 16 KiB", async (t) => {
  const server = await startTestServer(t);
  const cases = [[(padding) => formatGet("/healthz", `X-Padding: ${padding}`), 431], [(padding) => formatGet(`/healthz?${padding}`), 414]];
  for (const [formatRequest, rejectionStatus] of cases) {
    const formatSizedRequest = (bytes) => formatRequest("x".repeat(bytes - formatRequest("").length));
    assert.deepEqual(await getStatuses(server, [formatSizedRequest(16384), formatSizedRequest(16385), formatSizedRequest(100_000)]), [200, rejectionStatus, rejectionStatus]);
  }
  assert.equal((await sendRawRequest(server, "\r\n".repeat(8193))).status, 431);
});

test("a body may have 1 MiB, whole or in chunks", async (t) => {
  const server = await startTestServer(t);
  const encodeChunks = (body) => body.replace(/.{1,100}/g, (chunk) => `${chunk.length.toString(16)}\r\n${chunk}\r\n`);
  const formatChunkedPost = (body) => `${formatRequestHead("POST /jobs", "Transfer-Encoding: chunked")}${encodeChunks(body)}0\r\n\r\n`;
  for (const formatRequest of [formatPost, formatChunkedPost]) assert.deepEqual(await getStatuses(server, [formatRequest(createPaddedJob(MIB)), formatRequest(createPaddedJob(MIB + 1))]), [200, 413]);
});

test("a job that is too large to parse within --max-memory-mb gets 413 without Retry-After", async (t) => {
  const server = await startTestServer(t, ["--max-memory-mb", "8"]);
  const createCloseSteps = (length) => Array.from({ length }, () => ({ op: "close" }));
  for (const steps of [createCloseSteps(60_000), Array(200_000).fill(["", 1]).flat()]) {
    const { status, headers, body } = await sendRawRequest(server, formatPost(steps));
    assert.deepEqual([status, headers["retry-after"]], [413, undefined]);
    assert.match(body.detail, /--max-memory-mb/);
  }
  assert.equal((await server.run(createCloseSteps(3000))).callbacks, 3001);
});

test("steps may nest 64 deep", async (t) => {
  const server = await startTestServer(t);
  const wrappers = [
    (step) => repeat(1, step),
    (step) => ({ op: "setImmediate", do: [step] }),
    (step) => ({ op: "promise", of: step }),
    (step) => ({ op: "promise", chain: [{ then: [step] }] }),
    (step) => ({ op: "async", return: step }),
    (step) => ({ op: "choose", from: [{ do: [step] }] }),
  ];
  for (const wrap of wrappers) {
    const createNestedStep = (depth) => (depth === 1 ? { op: "nextTick" } : wrap(createNestedStep(depth - 1)));
    assert.equal((await server.run([createNestedStep(64)])).status, "done", String(wrap));
    assert.match((await postInvalidJob(server, [createNestedStep(65)])).detail, /64/, String(wrap));
  }
  const { status } = await server.post(`{"steps":${"[".repeat(500_000)}${"]".repeat(500_000)}}`);
  assert.ok([400, 422].includes(status), String(status));
});

test("a name may have 256 bytes", async (t) => {
  const server = await startTestServer(t);
  for (const name of ["n".repeat(256), "é".repeat(128), "\x01".repeat(256)]) {
    assert.equal((await server.run({ name, steps: [] })).name, name);
    assert.equal((await server.post({ name, steps: [] }, "?wait=false")).body.name, name);
    assert.equal((await postInvalidJob(server, { name: `${name}n`, steps: [] })).pointer, "/name");
  }
});

test("a file may have 64 MiB", async (t) => {
  const resolvePath = createTestDirectory(t);
  fs.writeFileSync(resolvePath("large"), "");
  const server = await startTestServer(t, ["--root", resolvePath()]);
  for (const op of ["readFile", "readFileSync"]) {
    fs.truncateSync(resolvePath("large"), 64 * MIB);
    assert.equal((await server.run([{ op, path: "large" }])).status, "done");
    fs.truncateSync(resolvePath("large"), 64 * MIB + 1);
    const { error } = await server.run([{ op, path: "large" }]);
    assert.equal(error.code, "io");
    assert.match(error.message, /64 MiB/);
  }
});

test("the trace keeps 10,000 entries, and counts the rest", async (t) => {
  const server = await startTestServer(t);
  for (const [callbacks, dropped] of [[10_000, undefined], [10_001, 1]]) {
    const result = await server.run([{ op: "nextTick", times: callbacks - 1 }]);
    assert.deepEqual([result.status, result.callbacks, result.trace.length, result.trace_dropped], ["done", callbacks, 10_000, dropped]);
  }
});

test("the output keeps 10,000 lines or 1 MiB, and counts the rest", async (t) => {
  const server = await startTestServer(t);
  for (const [lineCount, line] of [[10_000, "x"], [1024, "é\n\n".repeat(256)]]) {
    for (const [extraLines, dropped] of [[[], undefined], [["x"], 1]]) {
      const result = await server.run([repeat(lineCount, line), ...extraLines]);
      assert.deepEqual([result.status, result.output.length, result.output_dropped], ["done", lineCount, dropped]);
    }
  }
});

test("a deadline may be as long as --max-deadline-ms", async (t) => {
  for (const [args, maxDeadlineMs] of [[[], 3_600_000], [["--max-deadline-ms", "60000"], 60_000]]) {
    const server = await startTestServer(t, args);
    assert.equal((await server.run({ deadline_ms: maxDeadlineMs, steps: [] })).status, "done");
    assert.equal((await postInvalidJob(server, { deadline_ms: maxDeadlineMs + 1, steps: [] })).pointer, "/deadline_ms");
  }
});

test("a job ends at its deadline, and --max-deadline-ms caps the default deadline", async (t) => {
  const cases = [[[], { deadline_ms: 100 }], [["--max-deadline-ms", "100"], {}]];
  for (const [args, settings] of cases) {
    const server = await startTestServer(t, args);
    for (const step of [timeout(FOREVER_MS), { op: "work", ms: FOREVER_MS }, { op: "busy", ms: FOREVER_MS }, { op: "setInterval" }]) {
      const { error, duration_us } = await server.run({ ...settings, steps: [step] });
      assert.equal(error.code, "deadline", step.op);
      assert.match(error.message, / 100 ms/);
      assert.ok(duration_us >= 100_000, `${step.op} ended after ${duration_us} us`);
    }
  }
});

test("--max-block-ms limits a job's total time within one tick", async (t) => {
  const server = await startTestServer(t, ["--max-block-ms", "1000"]);
  const blockingStep = { op: "setImmediate", do: [{ op: "busy", ms: 25 }] };
  const { status, trace } = await server.run([{ ...blockingStep, times: 44 }]);
  assert.ok(status === "done" || trace.at(-1).run_us >= 1_000_000, "only a tick that exceeds the limit may fail the job");
  const { error, duration_us } = await server.run([repeat(44, blockingStep)]);
  assert.equal(error.code, "blocked");
  assert.ok(duration_us >= 1_000_000);
});

test("the admin port has its own connection limit", async (t) => {
  const server = await startTestServer(t);
  const connections = [];
  do connections.push(await connect(server.admin));
  while ((await connections.at(-1).sendRequest(formatGet("/healthz"))).status === 200 && connections.length < 1000);
  assert.ok(connections.length > 16 && connections.length <= 257, `${connections.length} connections`);
  assert.equal((await server.get("/healthz")).status, 200);
  connections.forEach((connection) => connection.close());
});
