// Tests the virtual clock, exploration and replay through the server's job API.
import assert from "node:assert/strict";
import { test } from "node:test";
import { FILES_DIR, SANITIZED, startTestServer, waitUntil } from "./support/server.mjs";
import { startTestUpstream } from "./support/upstream.mjs";
import { getAllocatedBytes } from "./support/usage.mjs";

const READ_PRELUDE = 'const read = () => require("fs/promises").readFile("4k.txt");\n';
const RACE = 'setTimeout(() => console.log("timeout"));\nsetImmediate(() => console.log("immediate"));';
const MANY_RACES = `${READ_PRELUDE}for (let n = 0; n < 4; n++) (async () => { for (let k = 0; k < 30; k++) await read(); console.log(n) })();`;
// A long search is many times slower under a sanitizer, and must not reach the default deadline.
const addLongDeadline = (query) => (query.includes("deadline_ms") ? query : `${query}&deadline_ms=500000`);
const getOutputs = ({ outcomes }) => outcomes.map(({ output }) => output.join()).sort();
const startScriptServer = (t, ...args) => startTestServer(t, ["--scripts", "--root", FILES_DIR, ...args]);

test("on the virtual clock", async (t) => {
  const upstream = await startTestUpstream(t);
  const server = await startScriptServer(t, ...upstream.allow);
  const runVirtual = (job, query = "") => server.run(job, `?clock=virtual${addLongDeadline(query)}`);

  await t.test("long timers finish without waiting, all clocks agree, and the trace is deterministic", async () => {
    const script = `(async () => {
      for (let ms = 1000; ms < 3e6; ms *= 2) await new Promise((resolve) => setTimeout(resolve, ms));
      console.log(new Date().toISOString(), Math.floor(performance.now()), process.hrtime()[0], Math.random());
    })()`;
    // The same script starts earlier on the real clock, and would finish first if the virtual runs waited for their timers.
    const realClockJobId = (await server.post(script, "?wait=false&deadline_ms=500000")).body.id;
    const [first, second] = [await runVirtual(script), await runVirtual(script)];
    assert.equal((await server.get(`/jobs/${realClockJobId}`)).body.status, "running");
    await server.delete(`/jobs/${realClockJobId}`);
    assert.match(first.output[0], /^2025-01-01T01:08:15\.000Z 4095000 4095 0\./);
    assert.equal(Math.floor(first.virtual_us / 1000), 4_095_000);
    assert.deepEqual([second.output, second.trace], [first.output, first.trace]);
  });

  await t.test("a JSON job's busy steps, work steps and attribution match real time", async () => {
    const work = { op: "repeat", times: 5, do: [{ op: "work", ms: 60_000 }] };
    const { trace, virtual_us } = await runVirtual([{ op: "setTimeout", ms: 5 }, work, { op: "busy", ms: 20_000 }, { op: "respond" }]);
    assert.deepEqual([trace[0].run_us, Math.round(trace[1].late_us / 1000), trace[1].blocked_by.step], [20e6, 19_995, "/steps"]);
    const { pool_wait_us, pool_run_us, blocked_by } = trace.at(-1);
    assert.deepEqual([Math.round(pool_wait_us / 1000), pool_run_us, blocked_by.in_pool, Math.floor(virtual_us / 1000)], [60_000, 60e6, true, 120_000]);
  });

  await t.test("polling and busy-waiting terminate", async () => {
    const script = `let done; setTimeout(() => (done = true), 5000);
      (function poll() { if (!done) return setImmediate(poll); for (const end = Date.now() + 5000; Date.now() < end; ); console.log("out") })()`;
    assert.deepEqual((await runVirtual(script, "&trace=false")).output, ["out"]);
  });

  await t.test("limits apply to real time, and a non-terminating run fails", async () => {
    assert.equal((await runVirtual("setTimeout(() => {}, 1e8)", "&deadline_ms=10000")).status, "done");
    assert.equal((await runVirtual("for (;;);", "&deadline_ms=50")).error.code, "deadline");
    assert.equal((await runVirtual("setInterval(() => {}, 2 ** 31 - 1)")).error.code, "endless");
    const { error, callbacks } = await runVirtual([{ op: "setImmediate", times: 2e6 }], "&trace=false");
    assert.deepEqual([error.code, Math.round(callbacks / 1000)], ["endless", 1000]);
  });

  await t.test("a real request is sent once per URL, regardless of the run count", async () => {
    const script = `for (const path of ["a", "b", "a"]) fetch("${upstream.url}/" + path).then(async (response) => console.log(path, await response.text()))`;
    const result = await server.run(script, "?explore=true");
    assert.deepEqual([result.complete, result.runs, result.outcomes.length], [true, 6, 3]);
    assert.deepEqual(result.outcomes[0].output, ["a hello", "b hello", "a hello"]);
    assert.deepEqual(upstream.received.requests.map(({ url }) => url), ["/a", "/b"]);
    const { trace } = await runVirtual([{ op: "httpGet", url: upstream.url }]);
    assert.deepEqual([trace[1].http_status, trace[1].bytes], [200, 5]);
  });
});

test("a request that gets no response fails at the deadline", async (t) => {
  const upstream = await startTestUpstream(t, () => {});
  const server = await startScriptServer(t, ...upstream.allow);
  assert.equal((await server.run(`fetch("${upstream.url}")`, "?clock=virtual&deadline_ms=100")).error.code, "deadline");
});

test("exploration", async (t) => {
  const server = await startScriptServer(t);
  const explore = (job, query = "") => server.run(job, `?explore=true${addLongDeadline(query)}`);

  await t.test("returns the baseline outcome first, and a reason and a schedule for each other outcome", async () => {
    const { status, runs, complete, outcomes } = await explore(RACE);
    assert.deepEqual([status, runs, complete], ["done", 2, true]);
    assert.deepEqual(outcomes, [
      { status: "done", exit_code: 0, output: ["immediate", "timeout"], schedule: "1", because: [] },
      {
        status: "done",
        exit_code: 0,
        output: ["timeout", "immediate"],
        schedule: "1-p0.1",
        because: ["1 ms passes before the loop looks at the timer at main.js:1:12 in tick 0"],
      },
    ]);
    const { text } = await server.post(RACE, "?explore=true&format=text");
    assert.match(text, /^A race: 2 outcomes, complete\.\n2 runs .* 3 ms .* 100 ms\./);
    assert.match(text, /at line 1\n {2}\* > timeout\n.*\n {2}because .*\n {4}main\.js:1:12 \| setTimeout.*\n {2}replay: .*schedule=1-p0\.1/);
  });

  await t.test("respects jitter_ms and io_ms", async () => {
    const createTimerRace = (ms) => `setTimeout(() => console.log("far"), ${ms}); setTimeout(() => console.log("near"), 10)`;
    const createReadRace = (ms) => `${READ_PRELUDE}setTimeout(() => console.log("timer"), ${ms}); read().then(() => console.log("read"))`;
    for (const [job, query, expectedCount] of [
      [RACE, "&jitter_ms=0", 1],
      [createTimerRace(13), "", 2],
      [createTimerRace(14), "", 1],
      [createTimerRace(14), "&jitter_ms=4", 2],
      [createReadRace(100), "&jitter_ms=0", 2],
      [createReadRace(101), "&jitter_ms=0", 1],
      [createReadRace(103), "", 2],
      [createReadRace(104), "", 1],
      [createReadRace(500), "&io_ms=500", 2],
    ]) {
      const { complete, outcomes } = await explore(job, query);
      assert.deepEqual([complete, outcomes.length], [true, expectedCount], job + query);
      assert.deepEqual((await server.run(job, `?schedule=${outcomes.at(-1).schedule}`)).output, outcomes.at(-1).output);
    }
  });

  await t.test("adds no runs for timing that cannot change the order", async () => {
    for (const job of [
      "for (let n = 0; n < 1000; n++) setTimeout(() => console.log(n), 5)",
      "for (let n = 0; n < 200; n++) setTimeout(() => console.log(n), 10 * n)",
      `${READ_PRELUDE}(async () => { for (let n = 0; n < 200; n++) { await read(); await new Promise((r) => setTimeout(r, 1)) } })()`,
    ]) {
      const { complete, runs } = await explore(job);
      assert.deepEqual([complete, runs], [true, 1], job);
    }
  });

  await t.test("models that Node.js arms an overdue timer for 1 ms later", async () => {
    const createScript = (extraStatement) => `setTimeout(() => {
      setTimeout(() => console.log("timer"), 1);
      for (const end = performance.now() + 3; performance.now() < end; );
      ${extraStatement}
      setImmediate(() => setImmediate(() => console.log("second immediate")));
    })`;
    assert.deepEqual(getOutputs(await explore(createScript(""), "&jitter_ms=1")), ["timer,second immediate"]);
    assert.equal((await explore(createScript("setTimeout(() => {}, 50);"), "&jitter_ms=1")).outcomes.length, 2);
  });

  await t.test("never completes the fifth work item first, because the pool has four threads", async () => {
    const script = "for (const n of 'abcde') require('crypto').pbkdf2(n, '', 1, 8, 'sha1', () => console.log(n))";
    const result = await explore(script);
    assert.deepEqual([result.complete, result.outcomes.length], [true, 96]);
    assert.ok(!getOutputs(result).some((output) => output.startsWith("e")));
  });

  await t.test("finds the one failing order in 1,024, and reports only the necessary reasons", async () => {
    const createScript = (requiredSwaps) => `${READ_PRELUDE}(async () => {
      const swapped = [];
      for (let n = 0; n < 10; n++) {
        const pair = [read().then(() => false), read().then(() => true)];
        swapped.push(await Promise.race(pair));
        await Promise.all(pair);
      }
      if (${JSON.stringify(requiredSwaps)}.every((n) => swapped[n])) throw new Error("no");
    })()`;
    for (const requiredSwaps of [[0, 1, 2, 3, 4, 5, 6, 7, 8, 9], [2, 7]]) {
      const { complete, runs, outcomes } = await explore(createScript(requiredSwaps));
      assert.deepEqual([complete, runs, outcomes.map(({ status }) => status)], [true, 1024, ["done", "failed"]]);
      assert.equal(outcomes[1].because.length, requiredSwaps.length);
      assert.match(outcomes[1].because.at(-1), /^the (10|8)th read at main\.js:1:\d+ ends after|^the (19|15)th read/);
    }
  });

  await t.test("covers each clock value that a script can read", async () => {
    const script = "const start = Date.now(); setTimeout(() => console.log(Date.now() - start), 10)";
    assert.deepEqual(getOutputs(await explore(script)), ["10", "11", "12", "13", "9"]);
  });

  await t.test("tries each branch of a choose step, and other seeds for a script that draws random numbers", async () => {
    const from = [{ weight: 1, do: ["a"] }, { weight: 0, do: ["never"] }, { weight: 0.001, do: ["b"] }];
    const chosen = await explore([{ op: "choose", from }]);
    assert.deepEqual([chosen.complete, getOutputs(chosen)], [true, ["a", "b"]]);
    assert.deepEqual(chosen.outcomes[1].because, ["the choose at /steps/0 takes its 2nd branch"]);
    for (const condition of ["Math.random() < 0.3", "require('crypto').randomBytes(1)[0] < 77"]) {
      const script = `if (${condition}) throw new Error("rare")`;
      const { complete, runs, outcomes } = await explore(script);
      assert.deepEqual([complete, runs, outcomes.map(({ random }) => random)], [true, 11, [undefined, true]]);
      assert.equal((await server.run(script, `?schedule=${outcomes[1].schedule}`)).exit_code, outcomes[1].exit_code);
    }
  });

  await t.test("retains failing outcomes when there are over 100 outcomes", async () => {
    const script = `${READ_PRELUDE}(async () => {
      let bits = "";
      for (let n = 0; n < 8; n++) {
        const pair = [read().then(() => 0), read().then(() => 1)];
        bits += await Promise.race(pair);
        await Promise.all(pair);
      }
      console.log(bits);
      if (bits.startsWith("1111111")) process.exit(2);
    })()`;
    const { outcomes, more_outcomes } = await explore(script);
    assert.deepEqual([outcomes.length, more_outcomes], [100, true]);
    assert.ok(outcomes.filter(({ exit_code }) => exit_code === 2).length >= 2);
  });

  await t.test("reports a non-terminating run, or a module that never settles, as an outcome", async () => {
    const createRace = (hangingStatement) =>
      `let late; setTimeout(() => (late = true)); await new Promise(setImmediate); if (late) ${hangingStatement}`;
    const exploreExitStatuses = async (hangingStatement) =>
      (await explore(createRace(hangingStatement))).outcomes.map(({ exit_code, error }) => `${exit_code} ${error?.code}`);
    assert.deepEqual(await exploreExitStatuses("await new Promise(() => {})"), ["0 undefined", "13 exit"]);
    assert.deepEqual(await exploreExitStatuses("setInterval(() => {}, 1e9)"), ["0 undefined", "1 endless"]);
  });

  await t.test("reports an incomplete search, and returns partial results at its deadline", async () => {
    const runLimited = await explore(MANY_RACES, "&runs=40");
    assert.deepEqual(
      [runLimited.runs, runLimited.complete, runLimited.incomplete_because, runLimited.outcomes.length > 1],
      [40, false, "runs", true],
    );
    const deadlineLimited = await explore(MANY_RACES, `&runs=1000000000&deadline_ms=${SANITIZED ? 2000 : 500}`);
    assert.deepEqual([deadlineLimited.status, deadlineLimited.incomplete_because, deadlineLimited.outcomes.length > 0], ["done", "deadline", true]);
  });

  await t.test("rejects invalid settings", async () => {
    for (const query of ["clock=fast", "explore=maybe", "explore&runs=0", "explore&jitter_ms=-1", "io_ms=5", "explore&schedule=1"]) {
      assert.equal((await server.post(RACE, `?${query}`)).status, 400, query);
    }
    assert.ok((await server.run(RACE, "?explore=false&clock=real")).trace);
  });
});

// Users store schedules in their tests, so these must replay identically in every later release.
test("a schedule of version 1", async (t) => {
  const server = await startScriptServer(t);
  const reads = `${READ_PRELUDE}for (const name of "ab") read().then(() => console.log(name)); setTimeout(() => console.log("t"), 2)`;
  const work = [{ op: "work", ms: 2, do: ["w"] }, { op: "setImmediate", do: ["i"] }];
  for (const [job, schedule, output] of [
    [RACE, "1", "immediate,timeout"],
    [RACE, "1-p0.1", "timeout,immediate"],
    ["setTimeout(() => console.log(2), 2); setTimeout(() => console.log(1), 1)", "1-t1.1", "2,1"],
    [reads, "1-o0.4", "b,a,t"],
    [reads, "1-o0.0-o1.4", "t,b,a"],
    [reads, "1-d0.2", "a,t,b"],
    [reads, "1-i0-w1.2", "a,b,t"],
    [{ start: "script", steps: work }, "1-q0.2", "w,i"],
    ["console.log(Date.now() % 1000)", "1-r0.2", "2"],
    ["console.log(Math.random())", "1-s7", "0.3898297483912715"],
    [[{ op: "choose", from: [{ weight: 1, do: ["a"] }, { weight: 1, do: ["b"] }] }], "1-c0.1", "b"],
  ]) {
    await t.test(`${schedule} replays, with its trace`, async () => {
      const result = await server.run(job, `?schedule=${schedule}`);
      assert.deepEqual([result.output.join(), result.trace[0].op], [output, "main"]);
    });
  }
  for (const [schedule, expectedDetail] of [
    ["1-o0.4", /does not fit/],
    ["1-p9.1", /does not fit/],
    ["2-p0.1", /newer loopscope/],
    ...["", "p0.1", "1-", "1-p0", "1-x0.1", "1-p0.1x", "1-p0.99999999999", "1-i"].map((text) => [text, /not a schedule/]),
  ]) {
    await t.test(`${schedule} gets 422`, async () => {
      const { status, body } = await server.post(RACE, `?schedule=${schedule}`);
      assert.deepEqual([status, expectedDetail.test(body.detail)], [422, true], body.detail);
    });
  }
});

test("explorations block no job loop, run one at a time, and can be listed and cancelled", async (t) => {
  const server = await startScriptServer(t);
  const submitExploration = async (query = "") => (await server.post(MANY_RACES, `?explore=true&runs=1000000000&wait=false${query}`)).body.id;
  const waitForResult = (id) => waitUntil(async () => [(await server.get(`/jobs/${id}`)).body].find(({ status }) => status !== "running"));
  const [first, second, expiring] = [await submitExploration(), await submitExploration(), await submitExploration("&deadline_ms=50")];
  assert.equal((await waitForResult(expiring)).error.code, "deadline");
  assert.deepEqual((await server.run("console.log(1)")).output, ["1"]);
  assert.deepEqual((await server.run("console.log(2)", "?clock=virtual")).output, ["2"]);
  const running = (await server.get("/jobs")).body.jobs.filter(({ status }) => status === "running");
  assert.deepEqual(running.map(({ id }) => id), [second, first]);
  for (const id of [second, first]) await server.admin.request("POST", `/jobs/${id}/cancel`);
  const [activeResult, queuedResult] = [await waitForResult(first), await waitForResult(second)];
  assert.deepEqual(
    [activeResult.status, activeResult.incomplete_because, queuedResult.status, queuedResult.outcomes],
    ["cancelled", "cancelled", "cancelled", undefined],
  );
  for (const id of [first, second, expiring]) await server.delete(`/jobs/${id}`);
  assert.ok(getAllocatedBytes((await server.metrics()).memory) < 1024 * 1024);
  await submitExploration(); // The server must shut down cleanly while this exploration is running.
});
