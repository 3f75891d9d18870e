// Tests the time breakdown `time_us`, and its summary in the text report.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { generateJob } from "../order/random-job.mjs";
import { waitForResult } from "./support/results.mjs";
import { FILES_DIR, startTestServer, waitUntil } from "./support/server.mjs";
import { FOREVER_MS, MAY_BLOCK_FOREVER, busy, createEndlessJob, immediate, repeat, timeout } from "./support/steps.mjs";
import { runWithTimeScale } from "./support/time-scale.mjs";
import { startTestUpstream } from "./support/upstream.mjs";
import { blockLoop, waitForMetrics } from "./support/usage.mjs";

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const work = (ms, ...steps) => ({ op: "work", ms, do: steps });
const BLOCKER_PATTERN = String.raw`by \/steps\S* of job \S+ \((blocking|blocker)\)`;

function assertPartsSumToDuration({ time_us, duration_us, virtual_us }) {
  assert.deepEqual(Object.keys(time_us), ["running", "loop_wait", "timers", "pool_wait", "pool_run", "upstream"]);
  assert.equal(sum(Object.values(time_us)), virtual_us ?? duration_us, JSON.stringify(time_us));
}

test("on the virtual clock, the parts are exact", async (t) => {
  const server = await startTestServer(t, ["--scripts"]);
  const cases = [
    ["a chain through each kind", [busy(5), timeout(20, work(30, busy(7)))], { running: 12, timers: 20, pool_run: 30 }],
    ["a callback continues while its timer is pending", [timeout(20), busy(15)], { running: 15, timers: 5 }],
    ["work outside the critical path is not counted", [work(60, busy(10)), timeout(100)], { timers: 100 }],
    ["a slow parent is not loop wait", [immediate(busy(3)), busy(40)], { running: 43 }],
    ["a slow sibling is loop wait", [immediate(busy(40)), immediate(busy(3))], { running: 3, loop_wait: 40 }],
    ["a full pool", [repeat(4, work(50)), work(20)], { pool_wait: 50, pool_run: 20 }],
    ["the last input of a promise combinator", [{ op: "promise", of: [work(40), timeout(10)], chain: [{ then: [timeout(5)] }] }], { pool_run: 40, timers: 5 }],
    ["repetitions that exceed the trace's capacity", [{ ...timeout(3, busy(1)), times: 12_000 }], { running: 12_000, timers: 36_000 }],
    ["a script", 'const { setTimeout: sleep } = require("timers/promises"); sleep(10); sleep(30).then(() => sleep(20))', { timers: 50 }],
  ];
  for (const [name, job, expected] of cases) {
    const result = await server.run(job, "?clock=virtual");
    assertPartsSumToDuration(result);
    const toleranceMs = 1.5 + result.virtual_us / 1000 / 200; // Each tick advances the virtual clock slightly.
    for (const [part, us] of Object.entries(result.time_us)) {
      assert.ok(Math.abs(us / 1000 - (expected[part] ?? 0)) < toleranceMs, `${name}: ${JSON.stringify(result.time_us)}`);
    }
  }
});

test("the parts of random jobs sum to their durations, even if a deadline stops them", async (t) => {
  const upstream = await startTestUpstream(t);
  const server = await startTestServer(t, ["--root", FILES_DIR, ...upstream.allow]);
  for (let firstSeed = 0; firstSeed < 120; firstSeed += 20) {
    const results = await Promise.all(Array.from({ length: 20 }, (_, n) =>
      server.run(generateJob(firstSeed + n, upstream.url, true).job, ["", "?deadline_ms=2", "?deadline_ms=30", "?clock=virtual"][n % 4])));
    results.forEach(assertPartsSumToDuration);
  }
  assert.equal("time_us" in (await server.run([], "?trace=false")), false);
});

test("the parts still sum to the duration after trace entries are evicted", async (t) => {
  const server = await startTestServer(t, ["--max-memory-mb", "8"]);
  const result = await server.run([timeout(100, { op: "nextTick", times: 9000 }, immediate({ op: "setImmediate", times: 200, do: [repeat(100, timeout(150))] }))]);
  // The 100 ms timer is already pending while the rest of the main callback runs.
  assert.ok(result.trace.length < 9000 && result.time_us.timers >= 99_000 - result.trace[0].run_us, JSON.stringify(result.time_us));
  assertPartsSumToDuration(result);
});

test("the text report starts with the largest part and its blocker", async (t) => {
  const pendingResponses = [];
  const upstream = await startTestUpstream(t, (request, response) => pendingResponses.push(response));
  const server = await startTestServer(t, ["--scripts", ...upstream.allow, ...MAY_BLOCK_FOREVER]);
  const httpGet = { op: "httpGet", url: upstream.url };
  const submitJob = async (job, query = "") => (await server.admin.post(job, `?wait=false&${query}`)).body.id;
  const hasEnded = async (id) => (await server.admin.get(`/jobs/${id}`)).body.status !== "running";

  async function assertLargestPart(id, pattern) {
    assertPartsSumToDuration(await waitForResult(server.admin, id));
    const { text } = await server.admin.get(`/jobs/${id}?format=text`);
    assert.match(text.split("\n")[1], new RegExp(`^largest part: ${pattern}$`));
  }

  // `runScenario(scale)` returns the `ids` of its jobs, and a lower bound on the expected part: `minimumMs`, minus
  // `getOverheadUs(result)`. That part must be the largest if its bound exceeds half of the job's duration.
  async function assertLargestRealPart(description, runScenario) {
    const ids = await runWithTimeScale(async (scale) => {
      pendingResponses.length = 0;
      const { ids, minimumMs, getOverheadUs = () => 0 } = await runScenario(scale);
      const results = await Promise.all(ids.map((id) => waitForResult(server.admin, id)));
      const isConclusive = (result) => result.duration_us >= minimumMs * 1000 && minimumMs * 1000 - getOverheadUs(result) > result.duration_us / 2;
      return results.every(isConclusive) && ids;
    });
    for (const id of ids) await assertLargestPart(id, `[\\d.]+ ms ${description}`);
  }

  // Returns the time that a job spent on starting, and on waiting for the loop before each later callback.
  function getSchedulingOverheadUs({ trace: [main, ...callbacks] }) {
    return main ? main.wait_us + main.run_us + sum(callbacks.map(({ late_us, wait_us }) => late_us ?? wait_us)) : Infinity;
  }

  // Submits `job`, and delays the upstream's response until `wait` has finished.
  async function delayResponse(job, wait) {
    const id = await submitJob(job);
    await waitUntil(() => pendingResponses.length);
    const receivedAtMs = performance.now();
    await wait();
    const minimumMs = performance.now() - receivedAtMs;
    pendingResponses.pop().end();
    return { ids: [id], minimumMs };
  }

  await t.test("for a job that runs alone", async () => {
    const cases = [
      [[timeout(1, busy(150))], "150.000 ms running, at /steps/0"],
      [[busy(20), { ...immediate(busy(1)), times: 150 }], "170.000 ms running, mostly at /steps/1"],
      [[immediate(timeout(200))], "199.999 ms waiting for timers, at /steps/0/do/0"],
      [[work(200)], "200.000 ms working on the thread pool, at /steps/0"],
      [[repeat(150, immediate(busy(1)))], "149.000 ms waiting for the loop, while its own other callbacks ran for 149.000 ms"],
    ];
    for (const [job, description] of cases) await assertLargestPart(await submitJob(job, "clock=virtual"), RegExp.escape(description));
  });

  await t.test("for a job that waits for an upstream", async () => {
    const cases = [
      [[timeout(20), httpGet], "/steps/1"],
      [`fetch("${upstream.url}").then((response) => response.text())`, "main.js:1:1"],
    ];
    for (const [job, location] of cases) {
      await assertLargestRealPart(`waiting for an upstream, at ${location}`, (scale) => delayResponse(job, () => sleep(200 * scale)));
    }
  });

  await t.test("at a deadline, by what the job was waiting for", async () => {
    const cases = [
      [[timeout(FOREVER_MS), timeout(FOREVER_MS / 2)], "waiting for timers, at /steps/1"],
      [[timeout(FOREVER_MS), httpGet, { op: "setInterval", ms: 30 }], "waiting for an upstream, at /steps/1"],
      [[work(FOREVER_MS)], "working on the thread pool, at /steps/0"],
      [[work(FOREVER_MS), timeout(1, busy(FOREVER_MS))], "running, (mostly )?at /steps/1"],
      [[timeout(FOREVER_MS), { ...immediate(busy(2)), times: 1e6 }], "running, (mostly )?at /steps/1"],
    ];
    const getOverheadUs = (result) => getSchedulingOverheadUs(result) + result.time_us.pool_wait;
    for (const [job, description] of cases) {
      await assertLargestRealPart(description, async (scale) => {
        const minimumMs = 200 * scale;
        return { ids: [await submitJob(job, `deadline_ms=${minimumMs}`)], minimumMs, getOverheadUs };
      });
    }
  });

  for (const hasDeadline of [false, true]) {
    const titleSuffix = hasDeadline ? ", with a deadline" : "";
    const formatQuery = (scale) => (hasDeadline ? `deadline_ms=${400 * scale}` : "");
    const blockedLoopDescription = `waiting for the loop, which was held for [\\d.]+ ms ${BLOCKER_PATTERN}`;
    async function blockLoopTemporarily(ms, onBlocked = () => {}) {
      const unblock = await blockLoop(server);
      onBlocked();
      await sleep(ms);
      await unblock();
    }

    await t.test(`a response that is unread behind a blocked loop counts as loop wait${titleSuffix}`, () =>
      assertLargestRealPart(blockedLoopDescription, async (scale) => {
        const id = await submitJob([httpGet], formatQuery(scale));
        await waitUntil(async () => pendingResponses.length || hasEnded(id));
        await blockLoopTemporarily(800 * scale, () => pendingResponses.pop()?.end("hello"));
        return { ids: [id], minimumMs: 800 * scale };
      }));

    await t.test(`a due timer or finished work behind a blocked loop counts as loop wait${titleSuffix}`, () =>
      assertLargestRealPart(blockedLoopDescription, async (scale) => {
        const ids = [await submitJob([timeout(300 * scale)], formatQuery(scale)), await submitJob([work(300 * scale)], formatQuery(scale))];
        await blockLoopTemporarily(900 * scale);
        return { ids, minimumMs: (900 - 300) * scale };
      }));

    await t.test(`a wait for a full pool names the job that filled it${titleSuffix}`, () =>
      assertLargestRealPart(`waiting for the thread pool, which was filled for [\\d.]+ ms ${BLOCKER_PATTERN}`, async (scale) => {
        const blockerId = await submitJob(createEndlessJob("blocker", repeat(4, work(FOREVER_MS))));
        await waitForMetrics(server, ({ thread_pool }) => thread_pool.busy === 4);
        const id = await submitJob([work(1)], formatQuery(scale));
        await sleep(600 * scale);
        await server.admin.request("POST", `/jobs/${blockerId}/cancel`);
        await waitForResult(server.admin, blockerId);
        const getOverheadUs = ({ trace }) => getSchedulingOverheadUs({ trace: trace.slice(0, 1) });
        return { ids: [id], minimumMs: (hasDeadline ? 400 : 600) * scale, getOverheadUs };
      }));
  }

  await t.test("a block that ends before the response arrives counts as upstream time", () =>
    assertLargestRealPart("waiting for an upstream, at /steps/0", (scale) => delayResponse([httpGet], () => server.run([busy(300 * scale)]))));

  await t.test("a slow parent does not hide the callback that blocked the loop after it", async () => {
    const id = await submitJob([immediate(busy(80)), immediate(busy(30)), immediate(), busy(90)], "clock=virtual");
    await assertLargestPart(id, RegExp.escape(`110.000 ms waiting for the loop, which was held for 80.000 ms by /steps/0 of job ${id}`));
  });
});
