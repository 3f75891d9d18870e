// Tests that every wait is counted, and is attributed to the callback or job that caused it.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { scrapeMetrics } from "./support/exposition.mjs";
import { BLOCKING_JOB, MIB, createPaddedJob, WAITING_JOB } from "./support/jobs.mjs";
import { connect, formatGet, formatPost } from "./support/raw.mjs";
import { BINARY, startTestServer } from "./support/server.mjs";
import { busy, createEndlessJob, FOREVER_MS, immediate, MAY_BLOCK_FOREVER, repeat, timeout } from "./support/steps.mjs";
import { runWithTimeScale } from "./support/time-scale.mjs";
import { blockLoop, waitUntilEmpty, waitForMetrics } from "./support/usage.mjs";

const nextTick = (...steps) => ({ op: "nextTick", do: steps });
const work = (ms, options) => ({ op: "work", ms, ...options });
const getAttribution = ({ trace }) => trace.at(-1).blocked_by;

test("a request's wait for a blocked loop is counted on every kind of connection", async (t) => {
  const WAIT_US = 300_000;
  const server = await startTestServer(t, MAY_BLOCK_FOREVER);
  const [open, large, pipelined] = [await connect(server), await connect(server), await connect(server)];
  async function countSlowRequests() {
    const samples = await scrapeMetrics(server.admin);
    const getBucketCount = (bound) => samples.get(`loopscope_http_request_duration_seconds_bucket{le="${bound}"}`);
    return getBucketCount("+Inf") - getBucketCount("0.25");
  }
  await open.sendRequest(formatGet("/healthz"));
  const unblock = await blockLoop(server);
  const initialSlowCount = await countSlowRequests();
  const [newConnection, adminConnection] = [await connect(server), await connect(server.admin)];
  for (const connection of [open, newConnection, adminConnection]) await connection.send(formatPost(["hi"]));
  await pipelined.send(formatPost(["hi"]).repeat(2));
  large.send(formatPost(createPaddedJob(MIB))); // The socket buffer holds only part of this request.
  await sleep(WAIT_US / 1000 + 50);
  await unblock();
  for (const [name, connection] of [...Object.entries({ open, newConnection, adminConnection, large, pipelined }), ["second", pipelined]]) {
    const { duration_us, trace: [main] } = (await connection.readResponse()).body;
    assert.ok(Math.min(duration_us, main.wait_us, main.delay_us, main.blocked_by.us) >= WAIT_US, `${name}: ${JSON.stringify(main)}`);
    assert.equal(main.start_us, 0);
    // On a slow machine, parsing the large job can outlast the block, and is then correctly named as the blocker.
    const { slow } = await server.admin.metrics();
    const hasLongerBlock = slow.some(({ name, us }) => name !== BLOCKING_JOB.name && us >= main.blocked_by.us);
    assert.ok(main.blocked_by.name === BLOCKING_JOB.name || hasLongerBlock, `${name}: ${JSON.stringify({ main, slow })}`);
  }
  assert.equal((await countSlowRequests()) - initialSlowCount, 5);
});

test("a request's duration excludes the client's pauses, and never exceeds the client's own wait", async (t) => {
  const server = await startTestServer(t);
  const [connection, probe] = [await connect(server), await connect(server)];
  const request = formatPost(["hi"]);

  // Returns two times between which the server has received and read `bytes`.
  async function sendUntilRead(bytes) {
    const sentAtMs = performance.now();
    await connection.send(bytes);
    // The first probe can be handled in the same poll phase as `bytes`, and before them.
    for (let count = 0; count < 2; count++) await probe.sendRequest(formatGet("/healthz"));
    return { sentAtMs, readAtMs: performance.now() };
  }

  const firstPart = await sendUntilRead(request.slice(0, 20));
  await sleep(500);
  const resumedAtMs = performance.now();
  const { duration_us } = (await connection.sendRequest(request.slice(20))).body;
  const unpausedMs = firstPart.readAtMs - firstPart.sentAtMs + performance.now() - resumedAtMs;
  assert.ok(duration_us <= unpausedMs * 1000, `${duration_us} µs of ${unpausedMs} ms`);

  // The three pipelined requests arrive 200 ms apart, while the job before them is running.
  await sendUntilRead(formatPost(WAITING_JOB));
  const arrivals = [];
  for (let n = 0; n < 3; n++) {
    arrivals.push(await sendUntilRead(request));
    await sleep(200);
  }
  const [runningJob] = (await server.admin.get("/jobs?status=running")).body.jobs;
  const cancelledAtMs = performance.now();
  await server.admin.delete(`/jobs/${runningJob.id}`);
  await connection.readResponse();
  for (const { sentAtMs, readAtMs } of arrivals) {
    const durationMs = (await connection.readResponse()).body.duration_us / 1000;
    const [minimumMs, maximumMs] = [cancelledAtMs - readAtMs, performance.now() - sentAtMs];
    assert.ok(durationMs >= minimumMs && durationMs <= maximumMs, `${durationMs} is not in [${minimumMs}, ${maximumMs}]`);
  }
  probe.close();
  connection.close();
});

test("attribution of a wait for the loop", async (t) => {
  const server = await startTestServer(t, MAY_BLOCK_FOREVER);

  await t.test("names the longest callback, however many slow ones follow", async () => {
    const result = await server.run([immediate(busy(600)), repeat(70, immediate(busy(11))), immediate()], "?clock=virtual");
    assert.deepEqual([getAttribution(result).step, getAttribution(result).us], ["/steps/0", 600_000]);
  });

  await t.test("names a drain as a whole, which gets one record in `slow`", async () => {
    const steps = [immediate(busy(100)), immediate({ op: "queueMicrotask", times: 30, do: [busy(12)] }), immediate()];
    const { step, us } = getAttribution(await server.run(steps, "?clock=virtual"));
    assert.deepEqual([step, us], ["/steps/1/do/0", 360_000]);
    const result = await server.run(steps); // `slow` lists only callbacks on the real clock.
    const records = (await server.metrics()).slow.filter(({ job, step }) => job === result.id && step === "/steps/1/do/0");
    assert.deepEqual(records.map(({ phase, queue, us }) => [phase, queue, us >= 360_000]), [["check", "microtask", true]]);
  });

  await t.test("within a drain, names the callback that overlapped the wait", async () => {
    const result = await server.run([nextTick(busy(200), nextTick(busy(30)), nextTick())], "?clock=virtual");
    assert.deepEqual([getAttribution(result).step, getAttribution(result).us], ["/steps/0/do/1", 30_000]);
  });

  await t.test("a stall reports its job's time separately from the loop's", async () => {
    // Both jobs queue up behind the block, and so start in one batch, with no poll between them.
    const unblock = await blockLoop(server);
    await server.admin.submit([busy(400)]);
    const id = await server.admin.submit(BLOCKING_JOB);
    await unblock();
    const { stalls: [stall] } = await waitForMetrics(server, ({ stalls }) => stalls[0]?.job === id);
    assert.ok(stall.job_us > 0 && stall.for_us - stall.job_us >= 400_000, JSON.stringify(stall));
    await server.admin.delete(`/jobs/${id}`);
  });
});

test("off-CPU time is reported separately, and `busy` does not count it as work", async (t) => {
  const server = await startTestServer(t, MAY_BLOCK_FOREVER);
  async function suspendServer() {
    server.process.kill("SIGSTOP");
    await sleep(500);
    server.process.kill("SIGCONT");
  }
  const getCpuUs = async () => (await scrapeMetrics(server.admin)).get("process_cpu_seconds_total") * 1e6;
  const findSlowRecord = async (id) => (await server.metrics()).slow.find(({ job }) => job === id);

  const unblock = await blockLoop(server);
  await suspendServer();
  const { stalls: [stall] } = await server.admin.metrics();
  await unblock();
  for (const { off_cpu_us } of [stall, await findSlowRecord(stall.job)]) assert.ok(off_cpu_us >= 450_000, String(off_cpu_us));

  const initialCpuUs = await getCpuUs();
  const pendingResult = server.run([busy(600)]);
  await waitForMetrics(server, ({ stalls, jobs }) => stalls[0]?.step === "/steps" || jobs.done);
  await suspendServer();
  const record = await findSlowRecord((await pendingResult).id);
  const [onCpuUs, processCpuUs] = [record.us - record.off_cpu_us, (await getCpuUs()) - initialCpuUs];
  // The loop reuses a reading of its CPU clock for up to 250 µs.
  assert.ok(onCpuUs >= 600_000 - 250 && onCpuUs <= processCpuUs + 250, JSON.stringify({ record, processCpuUs }));
});

test("four workers on one core do not do four times the work", async (t) => {
  const cpuIndex = fs.readFileSync("/proc/self/status", "utf8").match(/Cpus_allowed_list:\s+(\d+)/)[1];
  const server = await startTestServer(t, ["--workers", "4"], { command: ["taskset", "-c", cpuIndex, BINARY] });
  const startedAtMs = performance.now();
  await Promise.all(Array.from({ length: 4 }, () => server.admin.run([busy(150)])));
  assert.ok(performance.now() - startedAtMs >= 600);
});

test("attribution of a wait for the thread pool", async (t) => {
  const server = await startTestServer(t);
  // Pipelines `jobs` and then `waitingJob`. Returns the trace entry of the waiting job's work, and an upper bound on the time
  // from the first job's start until that work was queued.
  async function runBehindJobs(jobs, waitingJob = [work(1)]) {
    const connection = await connect(server);
    const sentAtMs = performance.now();
    connection.send(Object.entries(jobs).map(([name, steps]) => formatPost(createEndlessJob(name, ...steps), "?wait=false")).join("") + formatPost(waitingJob));
    const ids = [];
    while (ids.length < Object.keys(jobs).length) ids.push((await connection.readResponse()).body.id);
    const entry = (await connection.readResponse()).body.trace.find(({ op }) => op === "work");
    const setupUs = (performance.now() - sentAtMs) * 1000 - entry.wait_us;
    connection.close();
    for (const id of ids) await server.delete(`/jobs/${id}`);
    await waitUntilEmpty(server);
    return { entry, setupUs };
  }
  // Each case has the time in ms for which "blocker" occupies its threads, and creates its jobs from that time.
  const cases = {
    "a finished job that had a few long work items": [300, (ms) => ({ blocker: [repeat(4, work(ms))] })],
    "a job with many short work items": [300, (ms) => ({ blocker: [repeat(600, work(ms / 150))] })],
    "a job that still occupies most threads": [300, (ms) => ({ blocker: [repeat(3, work(FOREVER_MS))], other: [work(ms)] })],
    "the job with the most thread time, not the one with the most work items": [400, (ms) => ({ blocker: [repeat(4, work(ms))], other: [repeat(40, work(1))] })],
    "the job with the most thread time, although 100 jobs were queued after it": [900, (ms) => ({ blocker: [repeat(4, work(ms))], ...Object.fromEntries(Array.from({ length: 100 }, (_, n) => [n + "th", [work(3)]])) })],
    "a job that failed while its work was running": [300, (ms) => ({ blocker: [repeat(4, work(FOREVER_MS)), timeout(ms, { op: "throw" })] })],
    "the blocker of a wait that ended long before the work finished": [300, (ms) => ({ blocker: [repeat(4, work(ms))] }), (ms) => [work(ms + 100), repeat(20, timeout(ms + 20, immediate()))]],
  };
  for (const [name, [baseMs, createJobs, createWaitingJob]] of Object.entries(cases)) {
    await t.test(`names ${name}`, async () => {
      const { blocked_by, pool_wait_us } = await runWithTimeScale(async (scale) => {
        const blockerMs = baseMs * scale;
        const { entry, setupUs } = await runBehindJobs(createJobs(blockerMs), createWaitingJob?.(blockerMs));
        // The precondition is that "blocker" occupied its threads for more than half of the wait.
        return blockerMs * 1000 - setupUs > Math.max(entry.pool_wait_us, blockerMs * 1000) / 2 && entry;
      });
      assert.deepEqual([blocked_by.name, blocked_by.step, blocked_by.in_pool], ["blocker", "/steps/0/do/0", true]);
      assert.ok(blocked_by.us <= pool_wait_us + 1 && blocked_by.us > pool_wait_us / 3, `${blocked_by.us} of ${pool_wait_us} µs`);
    });
  }

  await t.test("names the job itself if its own work filled the pool", async () => {
    const result = await server.run([repeat(4, work(100)), work(150)], "?clock=virtual");
    const { job, step, us } = getAttribution(result);
    assert.deepEqual([job, step, us], [result.id, "/steps/0/do/0", result.trace.at(-1).pool_wait_us]);
    assert.match((await server.post([repeat(5, work(100))], "?format=text&clock=virtual")).text, /pool filled for 99\.999 ms by \/steps\/0\/do\/0/);
  });

  await t.test("thread_pool.full_us increases while the pool is full, and only then", async () => {
    const getPoolFullUs = async () => (await server.metrics()).thread_pool.full_us;
    const initialFullUs = await getPoolFullUs();
    await server.run([repeat(3, work(100))]);
    assert.equal(await getPoolFullUs(), initialFullUs);
    const id = await server.submit(createEndlessJob("blocker", repeat(4, work(FOREVER_MS))));
    await waitForMetrics(server, ({ thread_pool }) => thread_pool.full_us > initialFullUs + 200_000);
    await server.delete(`/jobs/${id}`);
    await waitUntilEmpty(server);
    const finalFullUs = await getPoolFullUs();
    await sleep(50);
    assert.equal(await getPoolFullUs(), finalFullUs);
  });
});
