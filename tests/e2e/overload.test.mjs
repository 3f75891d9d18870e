// Tests jobs that exceed the limits on memory, blocking time and pool threads.
import assert from "node:assert/strict";
import { test } from "node:test";
import { connect, formatGet } from "./support/raw.mjs";
import { waitForResult } from "./support/results.mjs";
import { SANITIZED, startTestServer, waitUntil } from "./support/server.mjs";
import { createTimerJob, MIB, WAITING_JOB } from "./support/jobs.mjs";
import { FOREVER_MS, MAY_BLOCK_FOREVER, repeat, timeout } from "./support/steps.mjs";
import { getAllocatedBytes, getResidentMiB, waitUntilEmpty, waitForMetrics } from "./support/usage.mjs";

const ENDLESS_COUNT = 1e15;

const createNestedStep = (depth, wrap) => (depth ? wrap(createNestedStep(depth - 1, wrap)) : "leaf");

test("a job that schedules callbacks without bound fails with `memory`, and frees all of its memory", async (t) => {
  const server = await startTestServer(t, ["--max-memory-mb", "16", ...MAY_BLOCK_FOREVER]);
  const createFanOut = (op) => createNestedStep(20, (step) => repeat(10, { op, do: [step] }));
  const jobs = {
    "timers that set timers": createFanOut("setTimeout"),
    "immediates that set immediates": createFanOut("setImmediate"),
    "ticks that queue ticks": createFanOut("nextTick"),
    "closes that queue closes": createFanOut("close"),
    "timers of many lengths": repeat(ENDLESS_COUNT, ...Array.from({ length: 5000 }, (_, i) => timeout(60_000 + i))),
    "pool work": repeat(ENDLESS_COUNT, { op: "work", ms: FOREVER_MS }),
    "promise handlers": repeat(ENDLESS_COUNT, { op: "promise", chain: Array(1000).fill({ then: [] }) }),
    "unhandled rejections": repeat(ENDLESS_COUNT, { op: "promise", reject: "no" }),
    "waiting functions": repeat(ENDLESS_COUNT, { op: "async", do: [{ op: "await", of: timeout(FOREVER_MS) }] }),
  };
  for (const [name, step] of Object.entries(jobs)) {
    assert.equal((await server.run([step], "?trace=false")).error?.code, "memory", name);
    await waitForMetrics(server, ({ memory }) => getAllocatedBytes(memory) < MIB);
  }
  await waitUntilEmpty(server);
});

test("a job that never yields to the loop fails with `blocked`", async (t) => {
  const server = await startTestServer(t, ["--max-block-ms", "100"]);
  const jobs = {
    "nested loops": createNestedStep(60, (step) => repeat(1000, step)),
    "huge output": repeat(ENDLESS_COUNT, "x".repeat(100_000)),
    ticks: { op: "nextTick", times: ENDLESS_COUNT },
    microtasks: { op: "queueMicrotask", times: ENDLESS_COUNT },
    awaits: { op: "async", do: [repeat(ENDLESS_COUNT, { op: "await" })] },
  };
  for (const [name, step] of Object.entries(jobs)) assert.equal((await server.run([step])).error?.code, "blocked", name);
  await waitUntilEmpty(server);
});

test("a million promise handlers run, and long chains that never settle are freed", async (t) => {
  const server = await startTestServer(t, ["--max-memory-mb", "2048", ...MAY_BLOCK_FOREVER]);
  const chain = Array(50_000).fill({ then: [] });
  const completed = await server.run({ ...WAITING_JOB, steps: [repeat(20, { op: "promise", chain })] }, "?trace=false");
  assert.deepEqual([completed.status, completed.callbacks], ["done", 1_000_001]);
  const cleared = await server.run([{ op: "promise", of: { ...timeout(FOREVER_MS), id: "t" }, chain }, { op: "clear", id: "t" }]);
  assert.deepEqual([cleared.status, cleared.callbacks], ["done", 1]);
});

test("the job that exhausts memory fails, and the other jobs continue", async (t) => {
  const server = await startTestServer(t, ["--max-memory-mb", "16", "--workers", "2"]);
  const smallSteps = [{ op: "setInterval", do: [repeat(200, { op: "setImmediate" })] }];
  for (let i = 0; i < 4; i++) await server.admin.submit({ ...WAITING_JOB, steps: smallSteps });
  const growingSteps = [{ op: "setInterval", do: [repeat(1000, timeout(FOREVER_MS))] }];
  const results = await Promise.all(Array.from({ length: 8 }, () => server.post(growingSteps, "?trace=false")));
  for (const { status, body } of results) assert.ok(status === 503 || body.error.code === "memory", JSON.stringify(body));
  const { jobs } = await server.metrics();
  assert.equal(jobs.running, 4);
  assert.ok(jobs.failed > 0);
});

test("one job may allocate a quarter of --max-memory-mb", async (t) => {
  const server = await startTestServer(t, ["--max-memory-mb", "32"]);
  const sampleTimerCount = 20_000;
  const before = getAllocatedBytes((await server.metrics()).memory);
  await server.run(createTimerJob(sampleTimerCount), "?trace=false"); // A trace would be counted as the timers' memory.
  const bytesPerTimer = (getAllocatedBytes((await server.metrics()).memory) - before) / sampleTimerCount;
  const runJobOfSize = (mib) => server.run(createTimerJob(Math.round((mib * MIB) / bytesPerTimer)));
  assert.equal((await runJobOfSize(7)).status, "running");
  assert.equal((await runJobOfSize(9)).error.code, "memory");
});

test("under memory pressure, new jobs get 503 and /metrics responds, and the memory is later released to the system", async (t) => {
  const server = await startTestServer(t, ["--max-memory-mb", "64"]);
  const before = getResidentMiB(server);
  let response;
  while ((response = await server.post(createTimerJob(20_000))).status === 200) assert.equal(response.body.status, "running");
  for (const port of [server, server.admin]) {
    for (const query of ["", "?wait=false"]) {
      const { status, headers } = await port.post(["small"], query);
      assert.deepEqual([status, headers.get("retry-after")], [503, "1"]);
    }
    const { memory } = await port.metrics();
    assert.ok(memory.used_bytes > 32 * MIB && memory.used_bytes <= 64 * MIB, `${memory.used_bytes} bytes`);
    assert.equal((await port.get("/metrics?format=prometheus")).status, 200);
  }
  const peakMiB = getResidentMiB(server);
  for (const { id } of (await server.get("/jobs")).body.jobs) await server.delete(`/jobs/${id}`);
  await waitUntilEmpty(server);
  assert.equal((await server.run(["small"])).status, "done");
  if (SANITIZED) return; // The sanitizers' allocators retain freed memory.
  assert.ok(peakMiB - before > 32 && peakMiB - before < 72, `RSS grew by ${peakMiB - before} MiB`);
  await waitUntil(() => getResidentMiB(server) < before + 8);
});

test("only fetched results are evicted for new jobs", async (t) => {
  const server = await startTestServer(t, ["--max-memory-mb", "8"]);
  const job = [{ op: "nextTick", times: 2000 }];
  const ids = [];
  for (let response; (response = await server.post(job, "?wait=false")).status === 202; ) ids.push(response.body.id);
  const listJobIds = async () => new Set((await server.get("/jobs")).body.jobs.map(({ id }) => id));
  assert.deepEqual(await listJobIds(), new Set(ids));
  const fetchedIds = ids.splice(-5);
  for (const id of fetchedIds) assert.equal((await server.get(`/jobs/${id}`)).body.status, "done");
  await server.submit(job);
  const remainingIds = await listJobIds();
  assert.ok(ids.every((id) => remainingIds.has(id)) && !remainingIds.has(fetchedIds[0]));
});

test("under a burst, each job that gets a 202 finishes, and its result can be fetched in any format", async (t) => {
  const delaySteps = (...steps) => [timeout(300, ...steps)];
  const jobsByName = {
    "a long trace": delaySteps({ op: "setImmediate", times: 5000, do: ["x"] }),
    "much output": delaySteps(repeat(400, "x".repeat(1000))),
    "many timers": delaySteps(repeat(5000, timeout(300))),
    "a deep trace": delaySteps(createNestedStep(40, (step) => repeat(1, step === "leaf" ? { op: "nextTick", times: 3000 } : step))),
  };
  for (const [name, job] of Object.entries(jobsByName)) {
    const server = await startTestServer(t, ["--max-memory-mb", "8", "--workers", "2"]);
    const responses = await Promise.all(Array.from({ length: 60 }, () => server.post(job, "?wait=false")));
    assert.ok(responses.every(({ status }) => status === 202 || status === 503), name);
    const ids = responses.flatMap(({ body }) => body.id ?? []);
    const { jobs, memory } = await waitForMetrics(server, ({ jobs }) => jobs.running === 0);
    assert.deepEqual([jobs.done, jobs.failed], [ids.length, 0], name);
    assert.ok(ids.length >= 5 && memory.used_bytes <= memory.limit_bytes, name);
    for (const [index, id] of ids.entries()) {
      const { status, body } = await server.get(`/jobs/${id}?format=${["json", "chrome", "text"][index % 3]}`);
      assert.equal(status, 200, name);
      if (index % 3) continue;
      assert.deepEqual([body.trace.length + (body.trace_dropped ?? 0), body.output_dropped], [body.callbacks, undefined], name);
    }
  }
});

test("a job drops trace entries before it fails with `memory`", async (t) => {
  const server = await startTestServer(t, ["--max-memory-mb", "8"]);
  const growing = { op: "setImmediate", times: 9000, do: [{ ...timeout(FOREVER_MS), id: "pending" }] };
  const { status, callbacks, trace, trace_dropped } = await server.run([{ op: "promise", of: growing, chain: [{ then: [repeat(3000, { ...timeout(FOREVER_MS), id: "pending" }), { op: "clear", id: "pending" }] }] }]);
  assert.deepEqual([status, callbacks, trace.length + trace_dropped], ["done", 9002, 9002]);
  assert.ok(trace.length > 10 && trace.every(({ parent }, index) => parent === null || parent < index));
});

test("fetched results are evicted for a running job", async (t) => {
  const server = await startTestServer(t, ["--max-memory-mb", "16", "--workers", "2"]);
  const growing = [{ op: "setImmediate", times: 25_000, do: [{ ...timeout(FOREVER_MS), id: "pending" }] }];
  const job = [{ op: "promise", of: growing[0], chain: [{ then: [{ op: "clear", id: "pending" }] }] }];
  assert.equal((await server.run(job, "?trace=false")).status, "done");
  for (let n = 0; n < 80; n++) await waitForResult(server, await server.admin.submit([{ op: "nextTick", times: 2000 }]));
  assert.ok((await server.metrics()).memory.used_bytes > 10 * MIB);
  assert.equal((await server.run(job, "?trace=false")).status, "done");
});

test("a result whose reader disconnected does not count as fetched, and is kept", async (t) => {
  const server = await startTestServer(t, ["--max-memory-mb", "8"]);
  const id = await server.submit([createNestedStep(60, (step) => repeat(1, step === "leaf" ? { op: "nextTick", times: 9000 } : step))]);
  await waitUntilEmpty(server);
  const reader = await connect(server);
  await reader.send(formatGet(`/jobs/${id}?format=chrome`));
  await reader.readResponseHead();
  reader.reset();
  await waitForMetrics(server, ({ memory }) => getAllocatedBytes(memory) < 2 * MIB);
  while ((await server.post([{ op: "nextTick", times: 2000 }], "?wait=false")).status === 202);
  assert.equal((await server.get(`/jobs/${id}`)).body.trace.length, 9001);
});

test("promises and async functions that wait for a cleared step are freed", async (t) => {
  const server = await startTestServer(t, ["--max-memory-mb", "4", ...MAY_BLOCK_FOREVER]);
  const clearedTimer = { ...timeout(FOREVER_MS), id: "limit" };
  const waiter = { op: "async", do: [createNestedStep(30, (step) => repeat(1, step === "leaf" ? { op: "await", of: clearedTimer } : step)), "never"] };
  const waiters = [
    clearedTimer,
    waiter,
    { op: "async", do: [{ op: "await", of: waiter }] },
    { op: "promise", chain: [{ then: [], return: clearedTimer }, { finally: ["never"] }] },
    ...["all", "allSettled", "any", "race"].map((mode) => ({ op: "promise", mode, of: [clearedTimer, waiter], chain: [{ then: ["never"] }, { catch: ["never"] }] })),
    { op: "promise", mode: "all", of: [clearedTimer, { op: "nextTick" }], chain: [{ then: ["never"] }] },
  ];
  for (const losingStep of waiters) {
    const race = { op: "promise", mode: "race", of: [{ op: "setImmediate" }, losingStep], chain: [{ finally: [{ op: "clear", id: "limit" }] }] };
    const { status, output } = await server.run([{ op: "async", do: [repeat(20_000, { op: "await", of: race }), "end"] }], "?trace=false");
    assert.deepEqual([status, output], ["done", ["end"]], JSON.stringify(losingStep).slice(0, 100));
  }
});

test("cancelled work releases its thread", async (t) => {
  const server = await startTestServer(t, ["--pool-size", "2"]);
  const id = await server.submit({ ...WAITING_JOB, steps: [repeat(5, { op: "work", ms: FOREVER_MS })] });
  const next = server.run([{ op: "work", ms: 1, do: ["ran"] }]);
  await waitForMetrics(server, ({ thread_pool, queues }) => thread_pool.busy === 2 && queues.thread_pool.depth === 4);
  await server.delete(`/jobs/${id}`);
  assert.deepEqual((await next).output, ["ran"]);
  await waitUntilEmpty(server);
});
