// Sends each script repeatedly, with one allocation failing each time. CI tests a sample of the allocations. To test
// all of them, or a different sample:
//
//   FAULT_SAMPLES=Infinity FAULT_SEED=1 node tests/faults/scripts.test.mjs
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { sendRawRequest, formatGet, formatPost } from "../e2e/support/raw.mjs";
import { createTestDirectory } from "../e2e/support/temp-directory.mjs";
import { BUILD_DIR, FILES_DIR, startTestServer, waitUntil } from "../e2e/support/server.mjs";
import { startTestUpstream } from "../e2e/support/upstream.mjs";
import { createRandom } from "../order/random-job.mjs";
import { createScripts } from "./scripts.mjs";

const FAULTY_BINARY = path.join(BUILD_DIR, "tests/faults/loopscope-faulty");
const SAMPLE_COUNT = Number(process.env.FAULT_SAMPLES ?? 60);
const SEED = Number(process.env.FAULT_SEED ?? 0);
const NEVER = 2 ** 30;
const SMALL_SCRIPT = { source: "console.log(1)" };
const LOOP_CREDIT_BYTES = 128 * 1024; // Each loop may reserve this much of the memory budget.

// Returns a function that sets the countdown of fail.c in `file`, and returns its previous value.
function createCountdown(file) {
  fs.writeFileSync(file, new Int32Array(1));
  return (count) => {
    const remaining = fs.readFileSync(file).readInt32LE();
    fs.writeFileSync(file, Int32Array.of(count), { flag: "r+" });
    return remaining;
  };
}

async function startFaultyServer(t, args) {
  const file = createTestDirectory(t)("countdown");
  const exchangeCountdown = createCountdown(file);
  const options = { command: [FAULTY_BINARY], env: { FAIL_COUNTDOWN: file } };
  const server = await startTestServer(t, ["--scripts", "--slow-log", "0", "--workers", "1", "--root", FILES_DIR, ...args], options);

  // Returns the response, if any, and the allocation count. Each source is unique. With `isRepeat` it is sent twice, so
  // the server compiles it for the program cache.
  let count = 0;
  async function sendScript({ source: text, query, isRepeat }, failingAllocation = NEVER) {
    const source = `${text}\n// ${String(count++).padStart(9, "0")}`;
    if (isRepeat) await sendRawRequest(server, formatPost(source, query));
    exchangeCountdown(failingAllocation);
    const response = await sendRawRequest(server, formatPost(source, query)).catch(() => undefined);
    return { response, allocationCount: failingAllocation - exchangeCountdown(0) };
  }
  const getIdleUsedBytes = () =>
    waitUntil(async () => {
      const { jobs, memory } = (await sendRawRequest(server.admin, formatGet("/metrics"))).body;
      return jobs.running === 0 && memory.used_bytes;
    });
  return { sendScript, getIdleUsedBytes };
}

const isAllocationFailure = (response) => !response || response.status === 503 || response.body.error?.code === "memory";
const getOutcome = ({ status, body }) => (status === 200 ? (body.error?.code ?? body.status) : status);
const getComparedFields = ({ status, body }) => [status, body.output, body.exit_code, body.error, body.line];

test("a failed allocation either fails the script with a memory error or has no effect", async (t) => {
  const upstream = await startTestUpstream(t);
  const { sendScript, getIdleUsedBytes } = await startFaultyServer(t, upstream.allow);
  const random = createRandom(SEED);

  // A background allocation of the server can consume the injected failure. The script then builds the snapshot too early, so the
  // attempt is repeated on a new server.
  await t.test("while the first script builds the shared heap snapshot", (t) =>
    waitUntil(async () => {
      const server = await startFaultyServer(t, []);
      let failingAllocation = 0;
      for (let response; isAllocationFailure(response); ) ({ response } = await server.sendScript(SMALL_SCRIPT, ++failingAllocation));
      assert.deepEqual((await server.sendScript(SMALL_SCRIPT)).response.body.output, ["1"]);
      return failingAllocation > 3;
    }, "the first three injected failures to fail the script"));

  await sendScript(SMALL_SCRIPT); // Builds the snapshot, so that no baseline counts its allocations.
  const scripts = createScripts(upstream.url);
  for (const script of [...scripts, { ...scripts[0], name: "a repeated script", isRepeat: true }]) {
    await t.test(script.name, async (t) => {
      const { response: baseline, allocationCount } = await sendScript(script);
      assert.equal(getOutcome(baseline), script.expectedOutcome, baseline.text);
      const usedBytesBefore = await getIdleUsedBytes();
      const stride = Math.max(1, Math.floor(allocationCount / SAMPLE_COUNT));
      let [attemptCount, failureCount] = [0, 0];
      for (let strideStart = 1; strideStart <= allocationCount; strideStart += stride, attemptCount++) {
        const failingAllocation = strideStart + random.drawBelow(stride);
        const { response } = await sendScript(script, failingAllocation);
        const output = response?.body.output ?? [];
        const message = `allocation ${failingAllocation}: ${response?.text.slice(0, 2000)}`;
        if (isAllocationFailure(response)) assert.deepEqual(output, baseline.body.output?.slice(0, output.length) ?? [], message);
        else assert.deepEqual(getComparedFields(response), getComparedFields(baseline), message);
        failureCount += isAllocationFailure(response);
      }
      t.diagnostic(`${attemptCount} of ${allocationCount} allocations failed, and ${failureCount} of those failed the request`);
      assert.ok(failureCount > attemptCount / 2, "the allocations are not wrapped");
      assert.deepEqual(getComparedFields((await sendScript(script)).response), getComparedFields(baseline));
      await waitUntil(async () => (await getIdleUsedBytes()) <= usedBytesBefore + 2 * LOOP_CREDIT_BYTES, "the memory to be released");
    });
  }
});
