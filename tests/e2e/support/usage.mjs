// Measures a server's resource usage, as the kernel and the admin port report it.
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { waitUntil } from "./server.mjs";
import { BLOCKING_JOB } from "./jobs.mjs";

export const countOpenDescriptors = (server) => fs.readdirSync(`/proc/${server.process.pid}/fd`).length;

export function getResidentMiB(server) {
  const status = fs.readFileSync(`/proc/${server.process.pid}/status`, "utf8");
  return Number(status.match(/VmRSS:\s+(\d+)/)[1]) / 1024;
}

// Polls the metrics, and returns the first sample that satisfies `predicate`.
export const waitForMetrics = (server, predicate) =>
  waitUntil(async () => {
    const metrics = await server.admin.metrics();
    return predicate(metrics) && metrics;
  }, String(predicate));

// Blocks one loop of `server`, which must run with `MAY_BLOCK_FOREVER`. Returns a function that unblocks the loop.
export async function blockLoop(server) {
  const id = await server.admin.submit(BLOCKING_JOB);
  await waitForMetrics(server, ({ stalls }) => stalls.some((stall) => stall.job === id));
  return () => server.admin.delete(`/jobs/${id}`);
}

export const waitUntilEmpty = (server) =>
  waitForMetrics(server, ({ jobs, queues, thread_pool }) => Object.values(queues).every(({ depth }) => !depth) && !jobs.running && !thread_pool.busy);

// Returns the metrics once `server` has finished at least one job and its loops are idle.
export async function waitUntilIdle(server) {
  let latest;
  return waitUntil(async () => {
    await sleep(100);
    const previous = latest;
    latest = await server.admin.metrics();
    const { jobs, stalls, queues } = latest;
    return jobs.done > 0 && jobs.done === previous?.jobs.done && !jobs.running && !stalls.length && !queues.pending.depth && latest;
  }, "the server to be idle");
}

// Returns the bytes in use, excluding the results that the slow log intentionally retains.
export const getAllocatedBytes = (memory) => memory.used_bytes - memory.slow_log_bytes;
