// RSS during and after loads that allocate on pool and simulator threads.
import assert from "node:assert/strict";
import { test } from "node:test";
import { MIB } from "./support/jobs.mjs";
import { writeTree } from "./support/temp-directory.mjs";
import { SANITIZED, startTestServer, waitUntil } from "./support/server.mjs";
import { getResidentMiB } from "./support/usage.mjs";

const LIMIT_MIB = 64;
const TOLERANCE_MIB = 12;
const TIMEOUT_MS = 60_000;
const OPTIONS = { skip: SANITIZED && "sanitizers replace malloc" };

// Returns the server, its idle RSS, and a function that runs one job of `readCount` reads.
async function startFixture(t, { fileBytes, readCount, workerCount = 2, poolSize = 4, query }) {
  const root = writeTree({ "data.txt": "a".repeat(fileBytes) });
  // Without the slow log, no result outlives the load.
  const options = { root, workers: workerCount, "pool-size": poolSize, "max-memory-mb": LIMIT_MIB, "slow-log": 0 };
  const server = await startTestServer(t, ["--scripts", ...Object.entries(options).flatMap(([key, value]) => [`--${key}`, `${value}`])]);
  await server.run("1");
  const source = `for (let i = 0; i < ${readCount}; i++) require("fs").readFile("/data.txt", (error) => { if (error) throw error; });`;

  // A new connection for each job spreads the load over the workers.
  // Concurrent jobs exceed the budget, so one may be rejected or fail with `memory`.
  async function tryJob() {
    const { status, body, text } = await server.post(source, query, { headers: { connection: "close" } });
    assert.ok(body.status === "done" || status === 503 || body.error.code === "memory", text);
    return body.status === "done";
  }
  return { server, idleMiB: getResidentMiB(server), runJob: () => waitUntil(tryJob, "a job to complete", TIMEOUT_MS) };
}

async function runLoad(runJob, { clientCount = 12, jobsPerClient = 10 } = {}) {
  async function runClient() {
    for (let index = 0; index < jobsPerClient; index++) await runJob();
  }
  await Promise.all(Array.from({ length: clientCount }, runClient));
}

const LOADS = {
  "small reads": { fileBytes: 64 * 1024, readCount: 100 },
  "large reads": { fileBytes: 3 * MIB, readCount: 3 },
  "reads by one client": { fileBytes: 400 * 1024, readCount: 4, workerCount: 8, clientCount: 1, jobsPerClient: 60 },
  "reads on a large pool": { fileBytes: 128 * 1024, readCount: 40, poolSize: 64 },
  "reads on the virtual clock": { fileBytes: 3 * MIB, readCount: 2, query: "?clock=virtual" },
};

for (const [name, load] of Object.entries(LOADS)) {
  test(`RSS returns to its idle size after ${name}`, OPTIONS, async (t) => {
    const { server, idleMiB, runJob } = await startFixture(t, load);
    await runLoad(runJob, load);
    await waitUntil(() => getResidentMiB(server) < idleMiB + TOLERANCE_MIB, `RSS to return to about ${idleMiB} MiB`);
  });
}

test("RSS above --max-memory-mb is released while the load continues", OPTIONS, async (t) => {
  const { server, idleMiB, runJob } = await startFixture(t, { fileBytes: 3 * MIB, readCount: 3, workerCount: 8 });
  await runLoad(runJob);
  // Each poll repeats the load, so the server is never idle.
  async function isWithinLimit() {
    await runLoad(runJob, { jobsPerClient: 1 });
    return getResidentMiB(server) < idleMiB + LIMIT_MIB + TOLERANCE_MIB;
  }
  await waitUntil(isWithinLimit, `RSS to be within ${LIMIT_MIB} MiB of ${idleMiB} MiB`, TIMEOUT_MS);
});
