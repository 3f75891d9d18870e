// Tests the slow log, the query parameters of GET /jobs, and the duration metrics by job name.
import assert from "node:assert/strict";
import { test } from "node:test";
import { subscribeToEvents } from "./support/events.mjs";
import { waitForResult } from "./support/results.mjs";
import { startTestServer } from "./support/server.mjs";
import { FOREVER_MS, busy, createEndlessJob, fail, timeout } from "./support/steps.mjs";
import { waitForMetrics } from "./support/usage.mjs";

const listJobs = async (server, query = "") => (await server.get(`/jobs?${query}`)).body;
const getIds = (jobs) => jobs.map(({ id }) => id);
const isKept = async (server, { id }) => (await server.get(`/jobs/${id}`)).status === 200;
const NEVER_SLOW = ["--slow-ms", String(FOREVER_MS)];

test("by default, the full results of the 100 slowest and the 100 latest failed jobs are kept, across workers", async (t) => {
  const server = await startTestServer(t, ["--workers", "2", ...NEVER_SLOW]);
  const done = await Promise.all(Array.from({ length: 150 }, (_, n) => server.run([`job ${n}`, timeout(300 + n)])));
  const failed = [];
  for (let n = 0; n < 120; n++) failed.push(await server.admin.run([fail(`error ${n}`)]));
  const { jobs, more } = await listJobs(server, "sort=duration");
  const byDuration = [...done, ...failed].sort((a, b) => b.duration_us - a.duration_us);
  const getTopDurations = (results) => results.slice(0, 100).map(({ duration_us }) => duration_us);
  assert.deepEqual([getTopDurations(jobs), more], [getTopDurations(byDuration), 0]);
  assert.deepEqual(getIds((await listJobs(server, "status=failed&limit=100")).jobs), getIds(failed.slice(20)).reverse());
  assert.ok(jobs.length <= 200);
  for (const result of [byDuration[0], failed.at(-1)]) assert.deepEqual((await server.get(`/jobs/${result.id}`)).body, result);
  const empty = await server.run([]);
  assert.equal(await isKept(server, empty), empty.duration_us > byDuration[99].duration_us);

  assert.equal((await server.delete(`/jobs/${byDuration[0].id}`)).status, 200);
  assert.equal(await isKept(server, byDuration[0]), false);
  assert.equal((await server.metrics()).jobs.kept, 0);
});

test("the jobs that `slow` names can be fetched, though they are not the slowest", async (t) => {
  const server = await startTestServer(t, ["--slow-log", "1"]);
  await server.run([timeout(500)]);
  for (let n = 0; n < 20; n++) await server.run([busy(11)]);
  const records = (await server.metrics()).slow.filter(({ job }) => job);
  assert.ok(records.length > 10);
  for (const { job } of records) assert.equal((await server.get(`/jobs/${job}`)).body.status, "done");
});

test("the longest block stays in `slow`, with its job, after many shorter ones", async (t) => {
  const server = await startTestServer(t, ["--slow-log", "1", "--slow-ms", "1"]);
  await server.run([timeout(1500)]);
  const { id } = await server.run([busy(500)]);
  for (let n = 0; n < 100; n++) await server.run([busy(2)]);
  const { slow } = await server.metrics();
  assert.ok(slow.findIndex(({ job }) => job === id) >= 16);
  for (const { job } of slow.filter(({ job }) => job)) assert.equal((await server.get(`/jobs/${job}`)).status, 200);
});

test("the longest block gets its `stall` event although many shorter ones follow immediately", async (t) => {
  const server = await startTestServer(t, ["--slow-ms", "1"]);
  const events = await subscribeToEvents(t, server.admin);
  const blockInImmediate = (ms) => ({ op: "setImmediate", do: [busy(ms)] });
  const { id } = await server.run([blockInImmediate(500), { op: "repeat", times: 20, do: [blockInImmediate(2)] }]);
  const stall = await events.find("stall", ({ ongoing, job, step }) => !ongoing && job === id && step.startsWith("/steps/0"));
  assert.ok(stall.for_us >= 500_000, JSON.stringify(stall));
});

test("--slow-log 0 keeps nothing", async (t) => {
  const server = await startTestServer(t, ["--slow-log", "0"]);
  await server.run([busy(15), fail("boom")]);
  assert.deepEqual([await listJobs(server), (await server.metrics()).memory.slow_log_bytes], [{ jobs: [], more: 0 }, 0]);
});

test("the slow log uses at most an eighth of the memory, and is evicted before fetched results", async (t) => {
  const server = await startTestServer(t, ["--max-memory-mb", "16"]);
  const largeJob = ["x".repeat(100_000)];
  const fetched = await waitForResult(server, await server.submit(largeJob));
  for (let n = 0; n < 40; n++) await server.run(largeJob);
  const { memory } = await server.metrics();
  assert.ok(memory.slow_log_bytes > 2 ** 20 && memory.slow_log_bytes <= 2 ** 21, String(memory.slow_log_bytes));
  while (await isKept(server, fetched)) await server.submit(largeJob);
  assert.ok((await server.metrics()).memory.slow_log_bytes < 500_000, "the slow log may hold only the jobs that ended after the eviction");
});

test("the job list", async (t) => {
  const spawnedAtMs = Date.now();
  const server = await startTestServer(t, ["--workers", "2"]);
  const running = await server.admin.submit(createEndlessJob("a b", timeout(FOREVER_MS)));
  const synchronous = await server.run({ name: "a b", steps: [timeout(60)] });
  const failed = await server.run({ name: "\u001b[2J", steps: [timeout(30, fail("boom"))] });
  const kept = await waitForResult(server, await server.admin.submit([]));
  const findIds = async (query) => getIds((await listJobs(server, query)).jobs);

  await t.test("has each job once, with its start time and its time breakdown", async () => {
    const { jobs } = await listJobs(server);
    assert.deepEqual(getIds(jobs), [running, kept.id, failed.id, synchronous.id]);
    assert.deepEqual(jobs.map(({ time_us }) => time_us), [undefined, kept.time_us, failed.time_us, synchronous.time_us]);
    const starts = [0, 3, 2, 1].map((index) => Date.parse(jobs[index].started_at));
    assert.ok(starts[0] >= spawnedAtMs && starts[3] <= Date.now() && starts[2] - starts[1] >= 60, String(starts));
  });

  await t.test("is filtered and sorted", async () => {
    assert.deepEqual(await findIds("name=a+b"), [running, synchronous.id]);
    assert.deepEqual(await findIds("name=a%20b&status=Done"), [synchronous.id]);
    assert.deepEqual([await findIds("search=A+"), await findIds(`search=${kept.id}`)], [[running, synchronous.id], [kept.id]]);
    assert.deepEqual(await findIds("name="), [kept.id]);
    assert.deepEqual(await findIds("status=failed,running"), [running, failed.id]);
    const ended = [synchronous, failed, kept].sort((a, b) => b.duration_us - a.duration_us);
    assert.deepEqual(await findIds("sort=duration&status=done,failed"), getIds(ended));
    assert.deepEqual(await findIds(`sort=duration&status=done,failed&min_ms=${ended[1].duration_us / 1000}`), getIds(ended.slice(0, 2)));
  });

  await t.test("is a table as text", async () => {
    const { text } = await server.get("/jobs?format=text&status=failed,running&limit=1");
    const cursor = text.match(/^1 more: add (cursor=\S+) /m)[1];
    const [titles, row] = (await server.get(`/jobs?format=text&status=failed,running&${cursor}`)).text.split("\n");
    assert.deepEqual(titles.split(/ {2,}/), ["id", "started", "status", "duration ms", "largest part", "name"]);
    assert.match(row, new RegExp(`^${failed.id} +20\\S+Z +failed +${(failed.duration_us / 1000).toFixed(3)} +\\w+ +\\\\u001b\\[2J$`));
  });

  await t.test("rejects invalid query values", async () => {
    const { cursor } = await listJobs(server, "limit=1");
    const otherServer = await startTestServer(t);
    const invalidQueries = ["sort=slow", "status=ok", "status=", "min_ms=-1", "min_ms=5ms", "min_ms=nan", "limit=0", "limit=-1", "limit=1e3", "format=node", "cursor=1", `cursor=${cursor}0x`];
    for (const query of invalidQueries) assert.match((await listJobs(server, query)).detail, new RegExp(`^\\?${query.split("=")[0]}= must be`));
    assert.equal((await listJobs(server, `sort=duration&cursor=${cursor}`)).status, 400);
    assert.equal((await listJobs(otherServer, `cursor=${cursor}`)).status, 400);
  });
});

for (const sort of ["recent", "duration"]) {
  test(`pages sorted by ${sort} list each job once, while others start and end`, async (t) => {
    const server = await startTestServer(t, ["--workers", "3"]);
    const ids = [];
    for (let n = 0; n < 40; n++) ids.push(await server.admin.submit(n % 2 ? [] : createEndlessJob("long", timeout(FOREVER_MS))));
    await waitForMetrics(server, ({ jobs }) => jobs.running === 20);
    const listedJobs = [];
    for (let page = { cursor: "" }; page.cursor !== undefined; ) {
      page = await listJobs(server, `sort=${sort}&limit=3&cursor=${page.cursor}`);
      await server.request("POST", `/jobs/${ids[(listedJobs.length * 14) % 40]}/cancel`);
      await server.submit([]);
      listedJobs.push(...page.jobs);
      assert.equal(page.more, 40 - listedJobs.length);
    }
    assert.deepEqual(getIds(listedJobs).sort(), [...ids].sort());
    const durations = listedJobs.map(({ duration_us }) => duration_us);
    if (sort === "duration") assert.deepEqual(durations, [...durations].sort((a, b) => b - a));
  });
}

test("a first page of any length is a prefix of the full list", async (t) => {
  const server = await startTestServer(t, ["--workers", "2"]);
  // The slow log holds the synchronous jobs, and lists the failed ones both as slow and as failed.
  const jobs = Array.from({ length: 90 }, (_, n) => [timeout((n * 37) % 50, ...(n % 4 ? [] : [fail("x")]))]);
  await Promise.all(jobs.map((job, n) => (n % 3 ? server.submit(job) : server.run(job))));
  await waitForMetrics(server, ({ jobs }) => jobs.running === 0);
  for (const sort of ["recent", "duration"]) {
    const allIds = getIds((await listJobs(server, `sort=${sort}`)).jobs);
    assert.deepEqual([allIds.length, new Set(allIds).size], [90, 90]);
    for (let limit = 1; limit <= 90; limit++) {
      const page = await listJobs(server, `sort=${sort}&limit=${limit}`);
      assert.deepEqual([getIds(page.jobs), page.more], [allIds.slice(0, limit), 90 - limit]);
    }
  }
});

test("the metrics have cumulative job durations by name", async (t) => {
  const server = await startTestServer(t, ["--workers", "2"]);
  const name = 'say "hi"';
  const results = await Promise.all(Array.from({ length: 20 }, (_, n) => server.admin.run({ name, steps: [timeout(5 * n, ...(n % 5 ? [] : [fail("x")]))] })));
  await server.run([]);
  const { job_duration_us: byName } = await server.metrics();
  const durations = results.map(({ duration_us }) => duration_us).sort((a, b) => a - b);
  const { count, failed, cancelled, ...statistics } = byName[name];
  assert.deepEqual([Object.keys(byName), count, failed, cancelled], [[name, ""], 20, 4, 0]);
  const expected = { mean: durations.reduce((a, b) => a + b) / 20, p50: durations[9], p95: durations[18], p99: durations[19], max: durations[19] };
  for (const [key, us] of Object.entries(expected)) assert.ok(Math.abs(statistics[key] / us - 1) < 0.05, `${key}: ${statistics[key]} for ${us}`);
});

test("?format=source returns a kept job's original text", async (t) => {
  const server = await startTestServer(t, ["--scripts"]);
  for (const [text, type] of [['\ufeff{ "STEPS": ["é"] }\r\n', /json/], ["setTimeout(() => {}, 9000) // é", /javascript/]]) {
    const response = await fetch(`${server.url}/jobs/${await server.submit(text)}?format=source`);
    assert.equal(Buffer.from(await response.arrayBuffer()).toString(), text);
    assert.match(response.headers.get("content-type"), type);
  }
});

test("the metrics list each job that caused a wait for the pool once", async (t) => {
  const server = await startTestServer(t);
  const createPoolJob = (name, ms) => ({ name, steps: [{ op: "repeat", times: 12, do: [{ op: "work", ms }] }] });
  const ids = [(await server.run(createPoolJob("first", 40))).id, (await server.run(createPoolJob("second", 20), "?trace=false")).id];
  const { pool_waits, loop } = await server.metrics();
  assert.deepEqual(pool_waits.map(({ job, name, step }) => [job, name, step]), [[ids[1], "second", "/steps/0/do/0"], [ids[0], "first", "/steps/0/do/0"]]);
  // The last item waits for two rounds of work, minus the time that the loop took to queue it.
  assert.ok(pool_waits[0].us >= 40_000 - loop.active_us && pool_waits[1].us >= 80_000 - loop.active_us, JSON.stringify(pool_waits));
});
