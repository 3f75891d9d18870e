// Tests several job loops that share one port.
import assert from "node:assert/strict";
import { test } from "node:test";
import { connect, formatRequestHead, formatPost } from "./support/raw.mjs";
import { waitForResult } from "./support/results.mjs";
import { startTestServer, startServer, waitUntil } from "./support/server.mjs";
import { FOREVER_MS, MAY_BLOCK_FOREVER, busy, createEndlessJob, timeout } from "./support/steps.mjs";
import { sum } from "./support/trace.mjs";
import { waitForMetrics } from "./support/usage.mjs";

const getLoopId = (id) => id.split("-")[0];
const BLOCKING_JOB = createEndlessJob("blocker", busy(FOREVER_MS));

// Returns one connection to each of the server's two loops.
async function connectToBothLoops(t, server) {
  const connectionsByLoop = new Map();
  await waitUntil(async () => {
    const rawConnection = await connect(server);
    const connection = {
      post: async (job, query) => (await rawConnection.sendRequest(formatPost(job, query))).body,
      request: async (method, target) => (await rawConnection.sendRequest(formatRequestHead(`${method} ${target}`))).body,
    };
    t.after(() => rawConnection.close());
    connectionsByLoop.set(getLoopId((await connection.post({ steps: [] })).id), connection);
    return connectionsByLoop.size === 2;
  }, "connections to reach both loops");
  return [...connectionsByLoop.values()];
}

test("two workers", async (t) => {
  const spawnedAtMs = performance.now();
  const server = await startTestServer(t, ["--workers", "2", "--pool-size", "3", ...MAY_BLOCK_FOREVER]);
  const readyAtMs = performance.now();
  const [first, second] = await connectToBothLoops(t, server);
  const getReadinessStatus = async () => (await server.admin.get("/readyz")).status;
  const waitForStalls = (count, minimumUs) =>
    waitForMetrics(server, ({ stalls }) => stalls.filter(({ for_us }) => for_us > minimumUs).length === count);

  await t.test("either loop fetches and cancels the other's job", async () => {
    for (const [owner, other] of [[first, second], [second, first]]) {
      const { id } = await owner.post(createEndlessJob("sleeper", timeout(FOREVER_MS)), "?wait=false");
      assert.equal((await other.request("GET", `/jobs/${id}`)).status, "running");
      await other.request("DELETE", `/jobs/${id}`);
      assert.equal((await waitForResult(server, id)).status, "cancelled");
    }
  });

  await t.test("either loop reports the totals, and each loop's own metrics", async () => {
    for (const connection of [first, second]) {
      const minimumAgeMs = performance.now() - readyAtMs;
      const metrics = await connection.request("GET", "/metrics");
      const maximumAgeMs = performance.now() - spawnedAtMs;
      assert.deepEqual([metrics.workers, metrics.thread_pool.size], [2, 6]);
      assert.deepEqual(metrics.loops.map(({ jobs }) => jobs.cancelled), [1, 1]);
      const getters = [(source) => source.jobs.done, (source) => source.loop.ticks, (source) => source.phases.poll.callbacks, (source) => source.http.requests];
      for (const getMetric of getters) assert.equal(getMetric(metrics), sum(metrics.loops.map(getMetric)), String(getMetric));
      // Both loops start between `spawnedAtMs` and `readyAtMs`. Their times are summed, and the uptime is not.
      for (const ageMs of [(metrics.loop.active_us + metrics.loop.idle_us) / 2000, metrics.uptime_s * 1000]) {
        assert.ok(ageMs >= minimumAgeMs && ageMs <= maximumAgeMs, `${ageMs} is not in [${minimumAgeMs}, ${maximumAgeMs}]`);
      }
    }
  });

  await t.test("a blocked loop affects neither the other loop's connections nor jobs from the admin port", async () => {
    const { id } = await first.post(BLOCKING_JOB, "?wait=false");
    await waitForStalls(1, 1_000_000);
    assert.deepEqual((await second.post({ steps: [timeout(1, "fine")] })).output, ["fine"]);
    for (let n = 0; n < 4; n++) assert.notEqual(getLoopId((await server.admin.run([])).id), getLoopId(id));
    assert.equal(await getReadinessStatus(), 200);
    await second.request("DELETE", `/jobs/${id}`);
    assert.equal((await first.post({ steps: [] })).status, "done");
  });

  await t.test("both loops run jobs concurrently, and the server is not ready once both have stalled for a second", async () => {
    const ids = [];
    for (const connection of [first, second]) ids.push((await connection.post(BLOCKING_JOB, "?wait=false")).id);
    const { stalls } = await waitForStalls(2, 1_000_000);
    assert.deepEqual(stalls.map(({ job }) => job).sort(), [...ids].sort());
    assert.deepEqual([await getReadinessStatus(), (await server.admin.get("/healthz")).status], [503, 200]);
    await server.admin.delete(`/jobs/${ids[0]}`);
    await waitUntil(async () => (await getReadinessStatus()) === 200);
  });

  await t.test("a second server does not share the port", async () => {
    const secondServer = startServer(["--workers", "2", "--port", String(server.port), "--admin-port", "0"]);
    await assert.rejects(secondServer, new RegExp(`${server.port}.*in use`));
  });
});
