// Tests how exploration handles clock readings, and operations that exceed the timing bounds.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { FILES_DIR, REPO_DIR, startTestServer } from "./support/server.mjs";
import { startTestUpstream } from "./support/upstream.mjs";

const READ_PRELUDE = 'const read = () => require("fs/promises").readFile("4k.txt");\n';
const getOutputs = ({ outcomes }) => outcomes.map(({ output }) => output.join()).sort();

async function startExplorer(t, ...args) {
  const server = await startTestServer(t, ["--scripts", "--root", FILES_DIR, "--max-block-ms", "500000", ...args]);
  // The returned function explores `script`, and asserts that the search is complete and that each outcome replays.
  return async (script, query = "") => {
    const result = await server.run(script, `?explore=true&deadline_ms=500000${query}`);
    assert.equal(result.complete, true, `${result.incomplete_because}: ${script}`);
    for (const { schedule, output } of result.outcomes) {
      assert.deepEqual((await server.run(script, `?schedule=${schedule}`)).output, output, schedule);
    }
    return result;
  };
}

test("an unused clock reading adds no runs", async (t) => {
  const explore = await startExplorer(t);
  for (const [start, end] of [
    ["0", "0"],
    ["performance.now()", "Math.round((performance.now() - start) * 10) / 10"],
    ["Date.now()", "({ elapsed: Date.now() - start + 1 })"],
    ["new Date()", "new Date()"],
    ["process.hrtime()", "process.hrtime(start)"],
    ["process.hrtime.bigint()", "process.hrtime.bigint() - start"],
    ["process.uptime()", 'new Event("end")'],
  ]) {
    const script = `${READ_PRELUDE}const log = [];
      (async () => { for (let n = 0; n < 3; n++) { const start = ${start}; await Promise.all([read(), read()]); log.push(${end}); } })()`;
    assert.equal((await explore(script)).runs, 8, start);
  }
});

test("for every kind of use of a clock reading, the search finds the one value that changes the output", async (t) => {
  const explore = await startExplorer(t);
  for (const condition of [
    "elapsed === 7",
    "Object.is(elapsed, 7)",
    "!(elapsed - 7)",
    "elapsed > 6 && elapsed < 8",
    "(elapsed | 0) === 7",
    "Math.max(elapsed, 0) === 7",
    "`${elapsed}` === '7'",
    "elapsed + '' === '7'",
    "JSON.stringify([elapsed]) === '[7]'",
    "new Set([7]).has(elapsed)",
    "[7].includes(elapsed)",
    "({ 7: true })[elapsed]",
    "Float64Array.of(elapsed)[0] === 7",
    "Number.isNaN(0 / (elapsed - 7))",
    "-elapsed === -7",
    "structuredClone(elapsed) === 7",
    "new Date() - start === 7",
    "new Date().getMilliseconds() === 7",
    "Math.floor(performance.now()) === 7",
    "process.hrtime.bigint() / 1000000n === 7n",
    "Number(process.hrtime.bigint() - 7000000n) >>> 0 < 1e6",
  ]) {
    const script = `${READ_PRELUDE}const start = Date.now();
      read().then(() => { const elapsed = Date.now() - start; console.log(Boolean(${condition})); })`;
    assert.deepEqual(getOutputs(await explore(script, "&io_ms=10&jitter_ms=0")), ["false", "true"], condition);
  }
});

test("a clock reading that only one order uses is explored with all of its values in that order", async (t) => {
  const explore = await startExplorer(t);
  const script = `${READ_PRELUDE}read().then(() => {
    const time = Date.now();
    Promise.race([read().then(() => false), read().then(() => true)]).then((isSwapped) => console.log(isSwapped && time % 1000));
  })`;
  assert.deepEqual(getOutputs(await explore(script, "&io_ms=3&jitter_ms=0")), ["0", "1", "2", "3", "false"]);
});

test("a timer can appear up to 1 ms early, and clocks are monotonic", async (t) => {
  const explore = await startExplorer(t);
  for (const clock of ["Date.now()", "performance.now()"]) {
    const elapsed = `const start = ${clock}; setTimeout(() => console.log(Math.floor(${clock} - start + 0.01)), 10)`;
    assert.deepEqual(getOutputs(await explore(elapsed, "&jitter_ms=1")), ["10", "11", "9"], clock);
    assert.deepEqual(getOutputs(await explore(elapsed, "&jitter_ms=0")), ["10"], clock);
    // The script uses the readings in a different order than it takes them.
    const ordered = `const [a, b] = [${clock}, ${clock}]; setTimeout(() => { const c = ${clock}; console.log(c > 0, b <= c, a <= b); })`;
    assert.deepEqual(getOutputs(await explore(ordered)), ["true true true"], clock);
  }
});

test("the bound widens for an operation whose real duration exceeds it", async (t) => {
  const upstream = await startTestUpstream(t, ({ url }, response) => setTimeout(() => response.end(), url === "/slow" ? 300 : 0));
  const explore = await startExplorer(t, ...upstream.allow);
  // These 100,000 iterations take at least 10 ms on the virtual clock, and over 20 ms on any real machine.
  const hashArguments = '"password", "salt", 100000, 64, "sha512"';
  const createTimerSource = (ms) => `setTimeout(() => console.log("timer"), ${ms});`;
  for (const [script, query, operation] of [
    [`${createTimerSource(20)} require("crypto").pbkdf2(${hashArguments}, () => console.log("done"))`, "&io_ms=1", "hash"],
    [`${createTimerSource(20)} require("crypto").pbkdf2Sync(${hashArguments}); setImmediate(() => console.log("done"))`, "", "hash"],
    [`${createTimerSource(250)} fetch("${upstream.url}/slow").then(() => console.log("done")); fetch("${upstream.url}/fast")`, "", "request"],
  ]) {
    const result = await explore(script, query);
    assert.deepEqual([getOutputs(result), result.widened_bounds[0].operation], [["done,timer", "timer,done"], operation], script);
    assert.equal(result.outcomes[0].schedule.replace("-i1", ""), "1");
  }
});

// Version 0.2.0 returned these schedules to users, so they must replay identically in every later release.
test("each stored schedule of version 1 replays as it was recorded", async (t) => {
  const server = await startTestServer(t, ["--scripts", "--root", FILES_DIR]);
  const scripts = JSON.parse(fs.readFileSync(path.join(REPO_DIR, "tests/order/schedules-v1.json"), "utf8"));
  assert.notEqual(scripts.length, 0);
  for (const { source, replays } of scripts) {
    for (const { schedule, ...expected } of replays) {
      const { exit_code, output } = await server.run(source, `?schedule=${schedule}`);
      assert.deepEqual({ exit_code, output }, expected, `${schedule}: ${source}`);
    }
  }
});
