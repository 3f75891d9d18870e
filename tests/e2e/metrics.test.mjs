// Tests GET /metrics as JSON. tests/core/test_simulated_metrics.c checks the exact values of the time metrics.
import assert from "node:assert/strict";
import { test } from "node:test";
import { subscribeToEvents } from "./support/events.mjs";
import { connect, formatGet, formatPost } from "./support/raw.mjs";
import { waitForResult } from "./support/results.mjs";
import { FILES_DIR, startTestServer, waitUntil } from "./support/server.mjs";
import { FOREVER_MS, MAY_BLOCK_FOREVER, busy, createEndlessJob, fail, immediate, repeat, timeout } from "./support/steps.mjs";
import { sum } from "./support/trace.mjs";
import { waitForMetrics } from "./support/usage.mjs";

// A duration differs from the midpoint of its histogram bucket by at most this fraction.
const BUCKET_ERROR = 0.032;

const mapValues = (object, transform) => Object.fromEntries(Object.entries(object).map(([key, value]) => [key, transform(value)]));

function assertNear(actual, expected, tolerance) {
  assert.ok(Math.abs(actual - expected) <= tolerance, `${actual} is not within ${tolerance} of ${expected}`);
}

// The server's clock starts between `spawnedAtMs` and `readyAtMs`.
async function startTimedServer(t, args) {
  const spawnedAtMs = performance.now();
  return { ...(await startTestServer(t, args)), spawnedAtMs, readyAtMs: performance.now() };
}

const getTotalUs = ({ loop }) => loop.active_us + loop.idle_us;

// Four successive readings of the server's age must ascend. Truncation takes up to 2 µs from each.
async function assertTimesAddUp(server) {
  const agesUs = [(performance.now() - server.readyAtMs) * 1000];
  agesUs.push((await server.admin.metrics()).uptime_s * 1e6);
  const { phases, loop } = await server.admin.metrics();
  agesUs.push(getTotalUs({ loop }), (performance.now() - server.spawnedAtMs) * 1000);
  assert.ok(agesUs.slice(1).every((ageUs, index) => ageUs + 2 >= agesUs[index]), String(agesUs));
  assertNear(sum(Object.values(phases).map(({ time_us }) => time_us)), loop.active_us, 6);
}

// Values take ten seconds to expire from the windows, so the other tests run concurrently.
test("metrics", { concurrency: 2 }, (t) =>
  Promise.all(Object.entries({ windows: testWindows, counters: testCounters, stalls: testStalls, load: testLoad }).map(([name, body]) => t.test(name, { concurrency: 1 }, body))),
);

async function testWindows(t) {
  const server = await startTimedServer(t);
  const { trace } = await server.run([repeat(50, immediate()), immediate(busy(200)), immediate()]);
  await server.get("/healthz"); // The job's response was sent before its phase ended, and this one is sent after.
  const getWindowedValues = ({ queues, phases, loop }) => [
    queues.immediate.peak,
    queues.immediate.delay_us.max,
    phases.check.tick_us.max,
    loop.lag_us.max > 190_000,
  ];

  await t.test("a distribution is within 5% of the trace", async () => {
    const { queues, phases } = await server.admin.metrics();
    const waits = trace.slice(1).map(({ wait_us }) => wait_us).sort((a, b) => a - b);
    assertNear(queues.immediate.delay_us.p50, waits[25], waits[25] * 0.05 + 1);
    assertNear(queues.immediate.delay_us.max, waits[51], waits[51] * 0.05);
    assert.ok(phases.check.tick_us.max >= 190_000);
  });

  await t.test("two scrapers get the same values, because reading resets nothing", async () => {
    const first = getWindowedValues(await server.admin.metrics());
    assert.deepEqual([first[0], first[3]], [52, true]);
    for (let n = 0; n < 10; n++) {
      await server.get("/metrics?format=prometheus");
      for (const metrics of await Promise.all([server.metrics(), server.admin.metrics()])) {
        assert.deepEqual(getWindowedValues(metrics), first);
      }
    }
  });

  await t.test("peaks and distributions expire after about ten seconds, and counters do not", async () => {
    const firstExpiry = await waitForMetrics(server, (metrics) => getWindowedValues(metrics).some((value) => !value));
    assert.ok(firstExpiry.uptime_s > 8);
    const { queues } = await waitForMetrics(server, (metrics) => getWindowedValues(metrics).every((value) => !value));
    assert.equal(queues.immediate.total, 52);
    await waitForMetrics(server, ({ loop }) => loop.utilization["60s"] > loop.utilization["10s"]);
  });

  await t.test("an idle loop has no lag, and sleeps", async () => {
    const { loop, uptime_s } = await server.admin.metrics();
    // The block has left the window, which spans at least 9 s. A p99 above 0 requires activity in 1% of that.
    const otherActiveUs = loop.active_us - trace.at(-2).run_us;
    assert.ok(loop.lag_us.p99 === 0 || otherActiveUs * (1 + BUCKET_ERROR) > 90_000, JSON.stringify(loop));
    assert.ok(loop.ticks < 200 + 5 * uptime_s, `${loop.ticks} ticks`);
    await waitUntil(async () => {
      const [first, second] = [(await server.admin.metrics()).loop, (await server.admin.metrics()).loop];
      return second.active_us === first.active_us && second.idle_us > first.idle_us;
    }, "an interval with only idle time");
    await assertTimesAddUp(server);
  });
}

async function testCounters(t) {
  const server = await startTestServer(t, ["--root", FILES_DIR]);

  await t.test("the server's own timeouts and the admin port are not counted", async () => {
    await server.admin.get("/healthz");
    await (await connect(server)).sendRequest(formatGet("/healthz"));
    const { workers, queues, http, loops, stalls } = await waitForMetrics(server, ({ stalls }) => !stalls.length);
    assert.deepEqual([workers, queues.timers.depth, http.connections, http.requests], [1, 0, 1, 1]);
    assert.deepEqual([loops, stalls], [undefined, []]);
  });

  await t.test("each queue and phase counts exactly, traced or not", async () => {
    const countsByOp = { nextTick: 1001, queueMicrotask: 502, setTimeout: 3, setImmediate: 44, close: 25, work: 6, readFile: 7 };
    const extraKeys = { work: { ms: 1 }, readFile: { path: "4k.txt" } };
    const steps = Object.entries(countsByOp).map(([op, times]) => ({ op, times, ...extraKeys[op], do: [busy(0.01)] }));
    const before = await server.admin.metrics();
    for (const query of ["", "?trace=false"]) await server.admin.run(steps, query);
    const { queues, phases } = await server.admin.metrics();
    const { pending, ...totals } = mapValues(queues, ({ total }) => total / 2);
    assert.deepEqual(totals, { next_tick: 1001, microtask: 502, timers: 3, immediate: 44, io: 13, close: 25, thread_pool: 13 });
    assert.equal(pending * 2, phases.pending.callbacks);
    assert.deepEqual([phases.timers.callbacks, phases.check.callbacks, phases.close.callbacks], [6, 88, 50]);
    assert.ok(phases.poll.callbacks >= before.phases.poll.callbacks + 2 + 26);
    assert.ok(queues.next_tick.run_us >= 20_020 && queues.thread_pool.run_us >= 12_000);
    assert.deepEqual(Object.values(queues).filter(({ depth }) => depth), []);
  });

  await t.test("jobs are counted by their final status", async () => {
    await server.run([fail("boom")]);
    await server.post("not JSON");
    await server.admin.post([{ op: "unknown" }]);
    const ids = [await server.submit([timeout(FOREVER_MS)]), await server.submit([timeout(FOREVER_MS)])];
    await server.delete(`/jobs/${ids[0]}`);
    assert.deepEqual((await server.metrics()).jobs, { running: 1, done: 2, failed: 1, cancelled: 1, rejected: 2, kept: 1 });
  });

  await t.test("sixteen work steps on four threads show twelve waiting and four busy", async () => {
    const id = await server.submit([repeat(16, { op: "work", ms: FOREVER_MS })]);
    const { queues, thread_pool } = await waitForMetrics(server, ({ thread_pool }) => thread_pool.busy === 4);
    assert.deepEqual([queues.thread_pool.depth, thread_pool.size], [12, 4]);
    await server.delete(`/jobs/${id}`);
  });

  await t.test("the queue depths count the tasks that wait for a blocked loop", async () => {
    const countsByOp = { nextTick: 2, queueMicrotask: 3, setImmediate: 4, close: 5, setTimeout: 6 };
    const steps = Object.entries(countsByOp).map(([op, times]) => repeat(times, { op }));
    const id = await server.admin.submit([...steps, repeat(7, { op: "work", ms: 0 }), busy(FOREVER_MS)]);
    const { queues } = await waitForMetrics(server, ({ queues }) => queues.io.depth === 7);
    const depths = { next_tick: 2, microtask: 3, immediate: 4, close: 5, timers: 6 + 1, io: 7, pending: 0, thread_pool: 0 };
    assert.deepEqual(mapValues(queues, ({ depth }) => depth), depths);
    await server.admin.delete(`/jobs/${id}`);
  });

  await t.test("HTTP latency ends at the response, even if `respond` sends it before the job ends", async (t) => {
    const newServer = await startTestServer(t);
    const sentAtMs = performance.now();
    const { id } = await newServer.run(createEndlessJob("responder", timeout(50, { op: "respond" }), timeout(FOREVER_MS)));
    const { http, jobs } = await waitForMetrics(newServer, ({ http }) => http.latency_us.max > 0);
    const elapsedUs = (performance.now() - sentAtMs) * 1000;
    assert.deepEqual([http.requests, jobs.running], [1, 1]);
    assert.ok(http.latency_us.max >= 47_500 && http.latency_us.max <= elapsedUs * (1 + BUCKET_ERROR), `${http.latency_us.max} of ${elapsedUs} µs`);
    await newServer.admin.delete(`/jobs/${id}`);
    const ended = await waitForMetrics(newServer, ({ jobs }) => jobs.running === 0);
    assert.deepEqual([ended.http.requests, ended.http.latency_us], [1, http.latency_us]);
  });
}

async function testStalls(t) {
  const server = await startTimedServer(t, MAY_BLOCK_FOREVER);
  const cases = [
    ["a long busy", timeout(1, busy(FOREVER_MS)), "timers", "timers", "/steps/0"],
    ["an endless nextTick chain", immediate({ op: "nextTick", times: 1e300 }), "check", "next_tick", "/steps/0/do/0"],
  ];
  for (const [name, blockingStep, phase, queue, step] of cases) {
    await t.test(`${name} is reported while it blocks the loop, and can be cancelled on the admin port`, async () => {
      const pendingResponse = (await connect(server)).sendRequest(formatPost(createEndlessJob(name, blockingStep)));
      const early = await waitForMetrics(server, ({ stalls }) => stalls[0]?.step === step);
      const late = await waitForMetrics(server, ({ loop }) => loop.active_us > early.loop.active_us + 1_200_000);
      await waitForMetrics(server, ({ loop }) => loop.utilization["1s"] === 1);
      const [{ job, for_us, job_us, off_cpu_us }] = late.stalls;
      assert.deepEqual(late.stalls, [{ job, name, step, phase, queue, for_us, job_us, off_cpu_us, worker: 0 }]);
      assert.ok(job_us > 1_000_000 && job_us <= for_us && off_cpu_us < for_us);
      assert.ok(late.phases[phase].time_us - early.phases[phase].time_us > 1_000_000);
      assert.equal(late.loop.idle_us, early.loop.idle_us);
      assert.ok(late.loop.utilization["60s"] > early.loop.utilization["60s"] && late.loop.lag_us.p99 > 1_000_000);
      assert.deepEqual([(await server.admin.get("/readyz")).status, (await server.admin.get("/healthz")).status], [503, 200]);

      assert.equal((await server.admin.delete(`/jobs/${job}`)).status, 200);
      const { body } = await pendingResponse;
      assert.deepEqual([body.id, body.status], [job, "cancelled"]);
      const { slow } = await waitForMetrics(server, ({ stalls }) => !stalls.length);
      const records = slow.filter((record) => record.job === job);
      assert.deepEqual([records[0].name, records[0].step, records[0].phase, records[0].queue], [name, step, phase, queue]);
      assert.equal(records.filter((record) => record.queue === queue).length, 1);
      assert.equal((await server.get("/readyz")).status, 200);
    });
  }

  await t.test("a job that waits for a blocked loop can be cancelled before it starts", async () => {
    const blockerId = await server.admin.submit(createEndlessJob("blocker", busy(FOREVER_MS)));
    await waitForMetrics(server, ({ stalls }) => stalls[0]?.job === blockerId);
    const queuedId = await server.admin.submit(["never"]);
    for (const id of [queuedId, blockerId]) await server.admin.delete(`/jobs/${id}`);
    const { status, output } = await waitForResult(server, queuedId);
    assert.deepEqual([status, output], ["cancelled", []]);
    await assertTimesAddUp(server);
  });
}

// A busy machine lengthens both callbacks and sleeps, so each bound is derived from measurements of the same run.
async function testLoad(t) {
  await t.test("utilization over 1s is the active fraction of the time since the previous metrics event", async (t) => {
    const server = await startTestServer(t);
    const reader = await subscribeToEvents(t, server.admin);
    await reader.find("metrics"); // The first event is sent on subscription, and not by the monitor.
    const id = await server.admin.submit(createEndlessJob("periodic", { op: "setInterval", ms: 10, do: [busy(7)] }));
    const readings = [await waitForMetrics(server, ({ queues }) => queues.timers.total > 0)];
    let start;
    const startEvent = reader.find("metrics", ({ uptime_s }) => uptime_s > readings[0].uptime_s).then((event) => (start = event));
    await Promise.all([startEvent, waitForMetrics(server, (metrics) => readings.push(metrics) && start)]);
    const end = await reader.find("metrics");

    // The monitor takes the window's first sample just before it sends `start`, and so after `beforeStart`.
    const beforeStart = readings.findLast(({ uptime_s }) => uptime_s < start.uptime_s);
    function computeUtilization(activeSince, idleSince) {
      const activeUs = end.loop.active_us - activeSince.loop.active_us;
      return activeUs / (activeUs + end.loop.idle_us - idleSince.loop.idle_us);
    }
    const [minimum, maximum] = [computeUtilization(start, beforeStart), computeUtilization(beforeStart, start)];
    const actual = end.loop.utilization["1s"];
    const ROUNDING_ERROR = 0.0002;
    assert.ok(actual >= minimum - ROUNDING_ERROR && actual <= maximum + ROUNDING_ERROR, `${actual} is not in [${minimum}, ${maximum}]`);

    await server.admin.delete(`/jobs/${id}`);
    const { trace } = await waitForResult(server, id);
    const { phases } = await server.metrics();
    assert.ok(phases.timers.time_us >= sum(trace.slice(1).map(({ run_us }) => run_us)), "traced callbacks count as active time");
  });

  await t.test("the lag quantiles match the blocks in the trace", async (t) => {
    const server = await startTestServer(t);
    const { trace } = await server.run([{ op: "setInterval", ms: 200, times: 6, do: [busy(100)] }]);
    const { loop, uptime_s } = await server.admin.metrics();
    if (uptime_s >= 10) return t.skip("the first blocks have left the window");
    const blocksUs = trace.map(({ run_us }) => run_us);
    const untracedUs = loop.active_us - sum(blocksUs);
    const [low, high] = [1 - BUCKET_ERROR, 1 + BUCKET_ERROR];
    const message = JSON.stringify({ loop, blocksUs });

    // Returns the total time in which a new event would wait more than `lagUs`, with each block scaled by `factor`.
    const computeTimeAboveUs = (lagUs, factor) => sum(blocksUs.map((blockUs) => Math.max(0, blockUs * factor - lagUs)));
    for (const [key, tailFraction] of Object.entries({ p50: 0.5, p95: 0.05, p99: 0.01 })) {
      const [lagUs, tailUs] = [loop.lag_us[key], tailFraction * getTotalUs({ loop })];
      assert.ok(computeTimeAboveUs(lagUs, low) <= tailUs * high, `${key} is too low: ${message}`);
      assert.ok(lagUs === 0 || computeTimeAboveUs(lagUs, high) + untracedUs * high >= tailUs * low, `${key} is too high: ${message}`);
    }
    assert.ok(loop.lag_us.p99 <= loop.lag_us.max && loop.lag_us.max <= (Math.max(...blocksUs) + untracedUs) * high, message);
  });
}
