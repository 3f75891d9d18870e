// Compares the order of callbacks with real Node.js. To run more jobs than CI does, or to reproduce one:
//
//   ORDER_JOBS=3000 ORDER_SEED=1 node tests/e2e/order.test.mjs
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { generateJob } from "../order/random-job.mjs";
import { generateTimerListJob } from "../order/timer-lists.mjs";
import { convertToNodeScript } from "../order/to-node.mjs";
import { runScriptOnNode } from "./support/script.mjs";
import { FILES_DIR, startTestServer } from "./support/server.mjs";
import { checkTrace } from "./support/trace.mjs";
import { startTestUpstream } from "./support/upstream.mjs";

const SEEDS = Array.from({ length: process.env.ORDER_JOBS ?? 50 }, (_, n) => Number(process.env.ORDER_SEED ?? 0) + n);
const CASES = ["cases.json", "handlers.json"].flatMap((file) =>
  JSON.parse(fs.readFileSync(new URL(`../order/${file}`, import.meta.url), "utf8")),
);

// A machine that stalls can reorder timers with different delays, in Node.js too. Only such jobs are retried.
async function assertSameOutcome(job, isTimingSensitive, getActual, getExpected) {
  let actual, expected;
  for (let attemptsLeft = isTimingSensitive ? 10 : 1; attemptsLeft > 0; attemptsLeft--) {
    [actual, expected] = [await getActual(job), await getExpected(job)];
    if (isDeepStrictEqual(actual, expected)) return;
  }
  const formatResult = ({ status, output }) => `${status}: ${output.join(" ")}`;
  assert.fail(`actual:   ${formatResult(actual)}\nexpected: ${formatResult(expected)}\njob:      ${JSON.stringify(job)}`);
}

async function runOnNode(job) {
  const { status, output } = await runScriptOnNode(convertToNodeScript(job));
  return { status, output: output.map((line) => JSON.parse(line)) };
}

test("callback order", async (t) => {
  const upstream = await startTestUpstream(t);
  const server = await startTestServer(t, ["--root", FILES_DIR, ...upstream.allow]);
  const runExportedScript = async (job) => runScriptOnNode((await server.post(job, "?format=node")).text);
  async function runOnServer(job) {
    const result = await server.run(job);
    if (!result.trace_dropped && !result.output_dropped) checkTrace(job, result);
    return { status: result.status, output: result.output };
  }

  assert.equal(CASES.length, 55);
  for (const { name, job, status, output } of CASES) {
    await t.test(name, async () => {
      const isTimingSensitive = /"ms"/.test(JSON.stringify(job));
      await assertSameOutcome(job, isTimingSensitive, runOnServer, () => ({ status, output }));
      await assertSameOutcome(job, isTimingSensitive, runExportedScript, () => ({ status, output: output.flatMap((line) => line.split("\n")) }));
    });
  }

  for (const seed of SEEDS) {
    const { job, isTimingSensitive } = generateJob(seed, upstream.url);
    await t.test(`matches Node.js: ${job.name}`, () => assertSameOutcome(job, isTimingSensitive, runOnServer, runOnNode));
  }

  for (const seed of SEEDS.slice(0, Math.ceil(SEEDS.length / 3))) {
    const { job, isTimingSensitive } = generateJob(seed, upstream.url, true);
    await t.test(`matches its exported script: ${job.name}`, () => assertSameOutcome(job, isTimingSensitive, runExportedScript, runOnServer));
  }

  for (const seed of SEEDS.slice(0, Math.ceil(SEEDS.length / 3))) {
    const job = generateTimerListJob(seed);
    await t.test(`matches Node.js: ${job.name}`, () => assertSameOutcome(job, true, runOnServer, runOnNode));
  }

  await t.test("a job keeps its order among other jobs, some of which fail", async () => {
    const jobs = SEEDS.slice(0, 60).flatMap((seed) => {
      const { job, isTimingSensitive } = generateJob(seed, upstream.url, true);
      return isTimingSensitive ? [] : [job];
    });
    const concurrentResults = await Promise.all(jobs.map(runOnServer));
    for (const [index, job] of jobs.entries()) await assertSameOutcome(job, false, () => concurrentResults[index], runOnServer);
  });
});
