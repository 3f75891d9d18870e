// Compares the exploration of seeded random scripts and jobs with real Node.js and with random sampling.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { generateRacyJob, generateRacyScript } from "../order/racy.mjs";
import { createTestDirectory } from "./support/temp-directory.mjs";
import { FILES_DIR, REPO_DIR, SANITIZED, startTestServer } from "./support/server.mjs";

const createSeeds = (count) => Array.from({ length: SANITIZED ? Math.ceil(count / 5) : count }, (_, seed) => seed);
const getOutputs = ({ outcomes }) => outcomes.map(({ output }) => output.join());
const startScriptServer = (t) => startTestServer(t, ["--scripts", "--root", FILES_DIR]);

// These races run after all other code, print nothing, and have more orders than a search has runs.
const SILENT_RACES = `process.once("beforeExit", async () => {
  for (let n = 0; n < 12; n++) await Promise.all([1, 2].map(() => require("fs/promises").readFile("4k.txt")));
});`;

async function exploreAllOutputs(server, job, query = "") {
  const result = await server.run(job, `?explore=true${query}`);
  assert.deepEqual([result.complete, result.more_outcomes], [true, undefined], JSON.stringify(job));
  return getOutputs(result);
}

test("the outcomes include every output of Node.js under injected stalls", async (t) => {
  const server = await startScriptServer(t);
  const file = createTestDirectory(t)("racy.js");
  let raceCount = 0;
  for (let seed = 0; seed < createSeeds(10).length || raceCount < 2; seed++) {
    assert.ok(seed < 100, "fewer than 2 of 100 scripts raced on Node.js, so the test would be vacuous");
    const script = generateRacyScript(seed, { size: 4 });
    fs.writeFileSync(file, script);
    const nodeOutputs = JSON.parse(execFileSync(process.execPath, [path.join(REPO_DIR, "tests/order/inject-stalls.cjs"), file, "60"]));
    // `jitter_ms` is large because the machine adds stalls of its own.
    const exploredOutputs = await exploreAllOutputs(server, script, "&jitter_ms=50&runs=100000");
    assert.deepEqual(nodeOutputs.map(String).filter((output) => !exploredOutputs.includes(output)), [], script);
    raceCount += nodeOutputs.length > 1;
  }
});

// A job with more branches than `runs` is explored by random sampling, without the solver.
test("the outcomes include the output of every run with random timing", async (t) => {
  const server = await startScriptServer(t);
  const randomChoices = { op: "repeat", times: 30, do: [{ op: "choose", from: [{ weight: 1, do: [] }, { weight: 1, do: [] }] }] };
  for (const seed of createSeeds(40)) {
    const [script, job] = [generateRacyScript(seed, { size: 5 }), generateRacyJob(seed)];
    for (const [exhaustiveJob, sampledJob, bounds] of [
      [script, `${SILENT_RACES} ${script}`, seed % 2 ? "&io_ms=2" : ""],
      [job, { ...job, steps: [randomChoices, ...job.steps] }, "&io_ms=2&jitter_ms=2"],
    ]) {
      const exploredOutputs = await exploreAllOutputs(server, exhaustiveJob, bounds);
      const sampled = await server.run(sampledJob, `?explore=true&runs=200&deadline_ms=500000${bounds}`);
      assert.equal(sampled.incomplete_because, "runs");
      const sampledOutputs = getOutputs(sampled);
      assert.deepEqual(sampledOutputs.filter((output) => !exploredOutputs.includes(output)), [], JSON.stringify(exhaustiveJob));
    }
  }
});

test("a script with only nextTicks, promises and immediates has one outcome and needs one run", async (t) => {
  const server = await startScriptServer(t);
  for (const seed of createSeeds(50)) {
    const script = generateRacyScript(seed, { kinds: ["tick", "promise", "immediate"], size: 30 });
    const result = await server.run(script, "?explore=true");
    assert.deepEqual([result.complete, result.runs, getOutputs(result)], [true, 1, [(await server.run(script)).output.join()]]);
  }
});

test("each schedule reproduces its outcome, and is minimal: every deviation is necessary", async (t) => {
  const server = await startScriptServer(t);
  for (const seed of createSeeds(20)) {
    const script = `${seed % 2 ? "Math.random();" : ""} ${generateRacyScript(seed, { size: 5 })}`;
    const replaySchedule = async (parts) => (await server.post(script, `?schedule=${parts.join("-")}`)).body.output?.join();
    for (const { output, schedule } of (await server.run(script, "?explore=true&runs=300")).outcomes) {
      const parts = schedule.split("-");
      assert.equal(await replaySchedule(parts), output.join());
      for (const omitted of parts.filter((part) => part.includes("."))) {
        assert.notEqual(await replaySchedule(parts.filter((part) => part !== omitted)), output.join(), `${schedule} ${script}`);
      }
    }
  }
});

test("the margin is the minimum jitter at which a search finds another outcome", { skip: SANITIZED && "its search has a time limit" }, async (t) => {
  const server = await startScriptServer(t);
  let marginCount = 0;
  for (const seed of createSeeds(60)) {
    const script = generateRacyScript(seed, { size: 4 });
    const explore = (jitterMs) => server.run(script, `?explore=true&io_ms=1&jitter_ms=${jitterMs}`);
    const { outcomes, margin } = await explore(0);
    const stableMs = margin.ms ? margin.ms - 1 : Math.min(margin.exceeds_ms, 20);
    assert.equal((await explore(stableMs)).outcomes.length, outcomes.length, script);
    if (!margin.ms) continue;
    assert.ok(getOutputs(await explore(margin.ms)).includes(margin.outcome.output.join()), script);
    marginCount++;
  }
  assert.ok(marginCount >= 10, `only ${marginCount} scripts have a margin`);
});

test("with clock readings, the outcomes include the output of every run with random timing", async (t) => {
  const server = await startScriptServer(t);
  // Each callback reads the clock. A beforeExit listener uses alternate readings in reverse, so which are used depends on the
  // order.
  const createPrelude = (clock) => `const readings = [], { log } = console;
    console.log = (line) => readings.push([line, ${clock}]);
    process.once("beforeExit", () => log(readings.reverse().map(([line, time], n) => (n % 2 ? Math.floor(time) % 1000 : line)).join()));`;
  for (const seed of createSeeds(30)) {
    const script = `${createPrelude(seed % 2 ? "Date.now()" : "performance.now()")} ${generateRacyScript(seed, { size: 3 })}`;
    const bounds = "&io_ms=1&jitter_ms=1&deadline_ms=500000";
    const exploredOutputs = await exploreAllOutputs(server, script, bounds);
    const sampledOutputs = getOutputs(await server.run(`${script}; ${SILENT_RACES}`, `?explore=true&runs=200${bounds}`));
    assert.deepEqual(sampledOutputs.filter((output) => !exploredOutputs.includes(output)), [], script);
  }
});
