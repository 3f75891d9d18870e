// Tests job execution and the contents of a result. order.test.mjs tests the order of callbacks.
import assert from "node:assert/strict";
import { test } from "node:test";
import { connect, formatPost } from "./support/raw.mjs";
import { waitForResult } from "./support/results.mjs";
import { FILES_DIR, startTestServer } from "./support/server.mjs";
import { FOREVER_MS, MAY_BLOCK_FOREVER, busy, createEndlessJob, fail, immediate, repeat, timeout } from "./support/steps.mjs";
import { runWithTimeScale } from "./support/time-scale.mjs";
import { checkTrace } from "./support/trace.mjs";
import { waitForMetrics } from "./support/usage.mjs";

const getTraceColumn = ({ trace }, key) => trace.map((entry) => entry[key]);

async function startTraceCheckingServer(t, args = []) {
  const server = await startTestServer(t, ["--root", FILES_DIR, ...args]);
  async function run(steps, settings = {}) {
    const result = await server.run({ steps, ...settings });
    checkTrace({ steps, ...settings }, result);
    return result;
  }
  return { ...server, run, runUnchecked: server.run };
}

test("the trace", async (t) => {
  const { run, runUnchecked } = await startTraceCheckingServer(t);

  await t.test("names each callback's step, phase, parent and lines", async () => {
    const result = await run(["start", timeout(0, "timeout"), { op: "promise", chain: [{ then: ["promise"] }] }, "end"]);
    assert.deepEqual(Object.keys(result), ["id", "status", "duration_us", "time_us", "exit_code", "callbacks", "output", "trace"]);
    assert.deepEqual(result.output, ["start", "end", "promise", "timeout"]);
    assert.deepEqual(getTraceColumn(result, "step"), ["/steps", "/steps/2/chain/0", "/steps/1"]);
    assert.deepEqual(getTraceColumn(result, "phase"), ["poll", "poll", "timers"]);
    assert.deepEqual(getTraceColumn(result, "parent"), [null, 0, 0]);
    assert.deepEqual(getTraceColumn(result, "logs"), [2, 1, 1]);
  });

  await t.test("counts ticks from the job's start, and makes each repetition the parent of the next", async () => {
    const result = await run([{ ...immediate(), times: 3 }]);
    assert.deepEqual(getTraceColumn(result, "tick"), [0, 0, 1, 2]);
    assert.deepEqual(getTraceColumn(result, "parent"), [null, 0, 1, 2]);
    assert.deepEqual(getTraceColumn(await run([{ op: "setInterval", times: 3 }]), "parent"), [null, 0, 1, 2]);
  });

  await t.test("has entries for handlers that ran and for resumptions after await, and for no other microtask", async () => {
    const result = await run([
      { op: "promise", reject: "no", chain: [{ then: [] }, { finally: [] }, { catch: [] }, { catch: [] }] },
      { op: "async", do: [{ op: "await", of: immediate() }] },
    ]);
    assert.deepEqual(getTraceColumn(result, "op"), ["main", "finally", "catch", "setImmediate", "await"]);
    assert.deepEqual(getTraceColumn(result, "parent"), [null, 0, 1, 0, 3]);
  });

  await t.test("measures a wait from scheduling, and a promise handler's wait from when its promise settled", async () => {
    const [, tick, timer, link] = (
      await run([busy(20), { op: "nextTick" }, busy(5), { op: "promise", of: timeout(20), chain: [{ then: [] }] }])
    ).trace;
    assert.ok(tick.wait_us >= 5000 && tick.start_us - tick.wait_us >= 19_999);
    assert.ok(timer.start_us >= 45_000, "a timer starts from a fresh reading of the clock");
    assert.ok(link.start_us - link.wait_us >= timer.start_us - 1);
  });

  await t.test("shows that a timer is never early, and that its delay is truncated to whole milliseconds", async () => {
    for (const [ms, us] of [[0, 1000], [-5, 1000], [2.9, 2000], [7, 7000], [2 ** 31, 1000]]) {
      const [, ...timers] = (await run([{ ...timeout(ms), times: 10 }])).trace;
      timers.forEach(({ wait_us, late_us, start_us }, index) => {
        assert.equal(wait_us - late_us, us);
        assert.ok(start_us - (timers[index - 1]?.start_us ?? 0) >= us);
      });
    }
  });

  await t.test("shows an interval's period counting from the start of its callback", async () => {
    const [, first, second] = (await run([{ op: "setInterval", ms: 10, times: 2, do: [busy(7.5)] }])).trace;
    assert.ok(first.run_us >= 7500);
    assert.ok(Math.abs(second.start_us - second.late_us - first.start_us - 10_000) <= 1);
  });

  await t.test("reports a read's size, and never its content", async () => {
    const result = await run([{ op: "readFile", path: "4k.txt" }]);
    assert.deepEqual([result.output, result.trace[1].bytes], [[], 4096]);
    assert.ok(JSON.stringify(result).length < 1000);
  });

  await t.test("shows that I/O never calls back in the poll phase that started it", async () => {
    const result = await run([{ op: "readFile", path: "4k.txt", do: [{ op: "work", ms: 0 }, busy(5)] }, busy(5)]);
    const [main, read, work] = getTraceColumn(result, "tick");
    assert.ok(main < read && read < work);
  });

  await t.test("shows pool work overlapping with the loop", async () => {
    const [main, work] = (await runUnchecked([{ op: "work", ms: 100 }, busy(100)], "?clock=virtual")).trace;
    assert.deepEqual([main.run_us, work.pool_run_us, work.start_us], [100_000, 100_000, 100_000]);
  });

  await t.test("reports pool wait, pool run and delivery separately", async () => {
    const [, ...workEntries] = (await run([repeat(5, { op: "work", ms: 30 }), busy(10)])).trace;
    for (const { wait_us, pool_wait_us, pool_run_us, delivery_us } of workEntries) {
      assert.ok(pool_run_us >= 30_000);
      assert.ok(Math.abs(wait_us - pool_wait_us - pool_run_us - delivery_us) <= 2);
    }
    const starts = workEntries.map(({ start_us, wait_us, pool_wait_us }) => start_us - wait_us + pool_wait_us);
    assert.ok(Math.max(...starts) - Math.min(...starts) >= 29_990, "the fifth work item waits for one of the four threads");
  });

  await t.test("is omitted with ?trace=false", async () => {
    const result = await runUnchecked(["a", immediate("b")], "?trace=false");
    assert.deepEqual([result.callbacks, result.output], [2, ["a", "b"]]);
    assert.ok(!("trace" in result) && !("trace_dropped" in result));
  });

  await t.test("is truncated at 10,000 entries and lines, while the job continues", async () => {
    const runNextTicks = (times) => runUnchecked(["first", { op: "nextTick", times, do: ["line"] }]);
    const getSizes = (result) => [result.trace.length, result.trace_dropped, result.output.length, result.output_dropped];
    assert.deepEqual(getSizes(await runNextTicks(9999)), [10_000, undefined, 10_000, undefined]);
    const overLimit = await runNextTicks(70_000);
    assert.deepEqual([overLimit.status, overLimit.callbacks, ...getSizes(overLimit)], ["done", 70_001, 10_000, 60_001, 10_000, 60_001]);
  });

  await t.test("output is truncated at 1 MiB, and all later lines are dropped", async () => {
    const kibLine = "é\n".repeat(341) + ".";
    assert.equal((await run([repeat(1024, kibLine)])).output_dropped, undefined);
    const overLimit = await run([repeat(1023, kibLine), kibLine + ".", "short"]);
    assert.deepEqual([overLimit.output.length, overLimit.output_dropped], [1023, 2]);
  });

  await t.test("a number is logged as JavaScript prints it", async () => {
    const numbers = [0, -1, 0.1, 1e21, 1.5e-7, 123456789012345680000, 5e-324];
    assert.deepEqual((await run(numbers)).output, numbers.map(String));
  });
});

test("pool work finishes while its job blocks the loop", async (t) => {
  const server = await startTestServer(t, MAY_BLOCK_FOREVER);
  await server.admin.submit(createEndlessJob("blocker", { op: "work", ms: 100 }, busy(FOREVER_MS)));
  await waitForMetrics(server, ({ queues, stalls }) => queues.io.depth === 1 && stalls[0]?.name === "blocker");
});

test("all jobs on a loop share the timer lists", async (t) => {
  const newestFirst = await runWithTimeScale(async (scale) => {
    const server = await startTestServer(t, MAY_BLOCK_FOREVER);
    const connection = await connect(server);
    // C is due after B, but it is in A's list, and all three are overdue when C stops blocking the loop.
    const jobs = { A: [timeout(1000 * scale)], B: [timeout(1100 * scale)], C: [busy(200 * scale), timeout(1000 * scale), busy(1100 * scale)] };
    connection.send(Object.entries(jobs).map(([name, steps]) => formatPost(createEndlessJob(name, ...steps), "?wait=false")).join(""));
    await waitForMetrics(server, ({ jobs }) => jobs.done === 3);
    const summaries = (await server.get("/jobs")).body.jobs;
    // The precondition is that C started before A's timer ran.
    const { trace } = await waitForResult(server, summaries.find(({ name }) => name === "A").id);
    return trace[1].blocked_by?.name === "C" && summaries;
  });
  assert.deepEqual(newestFirst.map(({ name }) => name).reverse(), ["A", "C", "B"]);
});

test("attribution", async (t) => {
  const server = await startTraceCheckingServer(t, ["--slow-ms", "100"]);

  await t.test("a 10 ms timer names the job that blocked it for 200 ms", async () => {
    const { blocker, trace, lateEntry } = await runWithTimeScale(async (scale) => {
      const heartbeat = await server.submit(createEndlessJob("heartbeat", { op: "setInterval", ms: 10 }));
      const blocker = await server.run(["first", immediate(busy(200 * scale))], { name: "blocker" });
      await server.run([timeout(20)]);
      await server.delete(`/jobs/${heartbeat}`);
      const { trace } = await waitForResult(server, heartbeat);
      // The precondition is that only one timer was as late as the block makes it, and mostly because of the block.
      const overlapUs = blocker.trace[1].run_us - 11_000;
      const [lateEntry, other] = trace.filter(({ late_us }) => late_us >= overlapUs);
      return !other && lateEntry.late_us < 2 * overlapUs && { blocker, trace, lateEntry };
    });
    assert.deepEqual(lateEntry.blocked_by, { job: blocker.id, name: "blocker", step: "/steps/1", us: lateEntry.blocked_by.us });
    assert.ok(lateEntry.blocked_by.us >= 189_000 && lateEntry.blocked_by.us <= lateEntry.delay_us);
    assert.equal(lateEntry.delay_us, lateEntry.late_us);
    for (const entry of trace.slice(1)) {
      if (entry.late_us !== 100_000) assert.equal("delay_us" in entry, entry.late_us > 100_000);
    }
  });

  await t.test("of two slow callbacks in its own job, the one that overlaps longest is named", async () => {
    const result = await server.runUnchecked([immediate(busy(110)), immediate(busy(500)), immediate(busy(110)), immediate()], "?clock=virtual");
    assert.deepEqual(result.trace[4].blocked_by, { job: result.id, name: null, step: "/steps/1", us: 500_000 });
  });

  await t.test("a drain of short nextTicks is named too", async () => {
    const result = await server.runUnchecked([immediate(), { op: "nextTick", times: 300, do: [busy(0.5)] }], "?clock=virtual");
    assert.deepEqual(result.trace.at(-1).blocked_by, { job: result.id, name: null, step: "/steps/1", us: 150_000 });
  });

  await t.test("many short callbacks cause a delay with no blocker", async () => {
    const last = (await server.runUnchecked([repeat(150, immediate(busy(1)))], "?clock=virtual")).trace.at(-1);
    assert.deepEqual([last.delay_us, last.blocked_by], [149_000, undefined]);
  });
});

test("a job that fails", async (t) => {
  const server = await startTraceCheckingServer(t, ["--max-block-ms", "1000"]);
  const unrelatedJobId = await server.submit(createEndlessJob("unrelated", { op: "setInterval", ms: 5 }));
  const pendingSteps = [timeout(FOREVER_MS, "never"), { op: "work", ms: FOREVER_MS, do: ["never"] }];
  async function runAndGetError(steps, settings) {
    const { status, error, output } = await server.runUnchecked({ steps: [...pendingSteps, ...steps], ...settings });
    assert.deepEqual([status, output.includes("never")], ["failed", false]);
    return error;
  }

  await t.test("reports an uncaught throw as `thrown`", async () => {
    assert.deepEqual(await runAndGetError([immediate({ op: "nextTick", do: ["never"] }, fail("boom"), "never")]), {
      code: "thrown",
      message: "boom",
      step: "/steps/2/do/1",
    });
  });

  await t.test("reports a rejection with no handler as `unhandled_rejection`", async () => {
    const error = await runAndGetError([{ op: "promise", chain: [{ then: [fail("lost")] }, { then: ["never"] }] }, immediate("never")]);
    assert.deepEqual(error, { code: "unhandled_rejection", message: "lost", step: "/steps/2/chain/0/then/0" });
  });

  await t.test("reports a failed read as `io`, which is thrown instead of running the callback's steps", async () => {
    for (const read of [{ op: "readFile", do: ["never"] }, { op: "readFileSync" }]) {
      const { code, message, step } = await runAndGetError([{ ...read, path: "missing.txt" }]);
      assert.deepEqual([code, step], ["io", "/steps/2"]);
      assert.match(message, /missing\.txt.*no such file/i);
    }
    const caught = await server.run([
      { op: "promise", of: { op: "readFile", path: "missing.txt", times: 3 }, chain: [{ catch: ["caught"] }] },
    ]);
    assert.deepEqual([caught.status, getTraceColumn(caught, "op")], ["done", ["main", "readFile", "catch"]]);
  });

  const endlessSteps = {
    "a long busy": busy(FOREVER_MS),
    "an endless loop": repeat(1e300, "line"),
    "endless nextTicks": { op: "nextTick", times: 1e300 },
    "endless awaits": { op: "async", do: [repeat(1e300, { op: "await" })] },
  };
  for (const [name, step] of Object.entries({ "a wait": "line", "an interval": { op: "setInterval" }, ...endlessSteps })) {
    await t.test(`deadline stops ${name}`, async () => {
      const { code, message } = await runAndGetError([step], { deadline_ms: 50 });
      assert.deepEqual([code, /50 ms/.test(message)], ["deadline", true]);
    });
  }
  for (const [name, step] of Object.entries({ ...endlessSteps, "many callbacks in one tick": repeat(2000, immediate(busy(5))) })) {
    await t.test(`blocked stops ${name}`, async () => {
      const { code, message } = await runAndGetError([step]);
      assert.deepEqual([code, /1000 ms.*--max-block-ms/.test(message)], ["blocked", true]);
    });
  }

  await t.test("a job that yields between ticks is not blocked", async () => {
    const { status, trace } = await server.run([{ ...immediate(busy(20)), times: 55 }]);
    assert.ok(status === "done" || trace.at(-1).run_us >= 1_000_000, "only a tick that exceeds the limit may fail the job");
  });

  await t.test("leaves no pending work, and does not affect other jobs", async () => {
    assert.equal((await server.get(`/jobs/${unrelatedJobId}`)).body.status, "running");
    const { queues, thread_pool, jobs } = await server.metrics();
    assert.deepEqual([queues.timers.depth, queues.immediate.depth, thread_pool.busy, jobs.running], [1, 0, 0, 1]);
  });
});

test("choose", async (t) => {
  const { run } = await startTraceCheckingServer(t);
  const randomSteps = [
    repeat(4000, { op: "choose", from: [{ do: ["a"] }, { weight: 0, do: ["b"] }, { weight: 2.5, do: ["c"] }, { weight: 0.5 }] }),
  ];

  await t.test("follows the weights", async () => {
    const { output, seed } = await run(randomSteps, { seed: -7 });
    const frequencies = ["a", "b", "c"].map((line) => output.filter((other) => other === line).length / 4000);
    assert.deepEqual([seed, frequencies.map((share) => Math.round(share * 16))], [-7, [4, 0, 10]]);
  });

  await t.test("differs from job to job, unless it is given the seed of a result", async () => {
    const [first, second] = [await run(randomSteps), await run(randomSteps)];
    assert.notDeepEqual(first.output, second.output);
    assert.deepEqual((await run(randomSteps, { seed: first.seed })).output, first.output);
  });

  await t.test("selects a low-weight branch rarely as the first choice of jobs with no seed", async () => {
    const rareChoiceSteps = [{ op: "choose", from: [{ weight: 9 }, { do: ["rare"] }] }];
    let count = 0;
    for (let n = 0; n < 300; n++) count += (await run(rareChoiceSteps)).output.length;
    assert.ok(count >= 5 && count <= 65, `${count} of 300`);
  });

  await t.test("the result of a job that made no choice has no seed", async () => {
    assert.ok(!("seed" in (await run([{ ...timeout(5, ...randomSteps), id: "x" }, { op: "clear", id: "x" }], { seed: 1 }))));
  });
});

test("respond", async (t) => {
  const server = await startTestServer(t, MAY_BLOCK_FOREVER);
  const getJobStatus = async (id) => (await server.admin.get(`/jobs/${id}`)).body.status;

  for (const [name, port] of [["main", server], ["admin", server.admin]]) {
    await t.test(`sends the response on the ${name} port while the job still blocks the loop`, async () => {
      const response = await port.post(createEndlessJob("handler", "before", { op: "respond", status: 503 }, "after", busy(FOREVER_MS)));
      assert.deepEqual([response.status, response.body.status, response.body.output], [503, "running", ["before"]]);
      assert.equal(await getJobStatus(response.body.id), "running");
      await server.admin.delete(`/jobs/${response.body.id}`);
    });

    await t.test(`only the first counts on the ${name} port, and a later failure changes nothing`, async () => {
      const response = await port.post([{ op: "respond" }, { op: "respond", status: 500 }, immediate(fail("late"))]);
      assert.deepEqual([response.status, response.body.error], [200, undefined]);
      assert.deepEqual((await port.run(["next"])).output, ["next"]);
    });
  }

  await t.test("a client that disconnects after the response does not cancel the job", async () => {
    const job = createEndlessJob("runs on", { op: "respond" }, timeout(FOREVER_MS));
    const connection = await connect(server);
    const { id } = (await connection.sendRequest(formatPost(job))).body;
    const { connections } = (await server.admin.metrics()).http;
    connection.close();
    await waitForMetrics(server, ({ http }) => http.connections < connections);
    assert.equal(await getJobStatus(id), "running");
  });

  await t.test("a status that allows no body gets none", async () => {
    for (const status of [204, 205, 304]) {
      const response = await server.post(["line", { op: "respond", status }]);
      assert.deepEqual([response.status, response.text], [status, ""]);
    }
  });

  await t.test("does nothing in a job that got a 202", async () => {
    const id = await server.submit([{ op: "respond", status: 500 }, "after"]);
    assert.deepEqual((await waitForResult(server, id)).output, ["after"]);
  });
});

test("a job that is posted repeatedly starts with new state, and exporting a forbidden job does not let it run", async (t) => {
  const server = await startTestServer(t);
  const job = { steps: [{ op: "setInterval", id: "beat", do: ["beat", { op: "clear", id: "beat" }] }] };
  const readJob = { steps: [{ op: "readFile", path: "4k.txt" }] };
  for (let n = 0; n < 5; n++) {
    const { name, output } = await server.run(job, n % 2 ? `?name=n${n}` : "");
    assert.deepEqual([name, output], [n % 2 ? `n${n}` : undefined, ["beat"]]);
    assert.equal((await server.post(readJob, "?format=node")).status, 200);
  }
  for (let n = 0; n < 3; n++) assert.equal((await server.post(readJob)).status, 403);
});
