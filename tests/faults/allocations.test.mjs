// Starts the server once for each of its allocations, and makes that allocation fail.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import path from "node:path";
import { test } from "node:test";
import { BUILD_DIR, createCleanEnv, FILES_DIR, startServer } from "../e2e/support/server.mjs";
import { startTestUpstream } from "../e2e/support/upstream.mjs";
import { exerciseServer } from "./requests.mjs";

const FAULTY_BINARY = path.join(BUILD_DIR, "tests/faults/loopscope-faulty");
const FAULT_MESSAGE = "an allocation fails\n";
const CONCURRENCY = 3;

test("a failed allocation fails at most one request", async (t) => {
  const { allow, url } = await startTestUpstream(t);
  const args = ["--workers", "2", "--pool-size", "1", "--grace-ms", "0", "--root", FILES_DIR, ...allow];
  const outcomeCounts = { "at start-up": 0, "failed a request": 0, "failed no request": 0 };

  function assertCannotStart(env) {
    const { status, stderr } = spawnSync(FAULTY_BINARY, [...args, "--port", "0"], { env: { ...createCleanEnv(), ...env }, encoding: "utf8", timeout: 20_000 });
    assert.deepEqual([status, stderr], [1, `${FAULT_MESSAGE}loopscope: cannot start: Cannot allocate memory\n`]);
    return "at start-up";
  }

  // Returns a key of `outcomeCounts`, or false if the server made fewer than `allocationNumber` allocations.
  async function failAllocation(allocationNumber) {
    const env = { FAIL_ALLOCATION: String(allocationNumber) };
    const server = await startServer(args, { command: [FAULTY_BINARY], env }).catch(() => undefined);
    if (!server) return assertCannotStart(env);
    const failureCount = await exerciseServer(server, url).finally(server.stop);
    const wasInjected = server.log().includes(FAULT_MESSAGE);
    assert.ok(failureCount <= Number(wasInjected), `${failureCount} requests failed`);
    return wasInjected && (failureCount ? "failed a request" : "failed no request");
  }

  let lastAllocationNumber = 0;
  async function failRemainingAllocations() {
    for (;;) {
      const allocationNumber = ++lastAllocationNumber;
      const outcome = await failAllocation(allocationNumber).catch((cause) => assert.fail(`allocation ${allocationNumber}: ${cause.stack}`));
      if (!outcome) return;
      outcomeCounts[outcome]++;
    }
  }
  await Promise.all(Array.from({ length: CONCURRENCY }, failRemainingAllocations));
  t.diagnostic(JSON.stringify(outcomeCounts));
  assert.ok(outcomeCounts["at start-up"] > 10 && outcomeCounts["failed a request"] > 30, "the allocations are not wrapped");
});
