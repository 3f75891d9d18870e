// Tests asynchronous jobs: the 202 response, listing, fetching and cancellation.
import assert from "node:assert/strict";
import { test } from "node:test";
import { connect, formatPost } from "./support/raw.mjs";
import { waitForResult } from "./support/results.mjs";
import { startTestServer, waitUntil } from "./support/server.mjs";
import { FOREVER_MS, createEndlessJob, fail, repeat, timeout } from "./support/steps.mjs";
import { waitForMetrics } from "./support/usage.mjs";

const SLEEPING_JOB = createEndlessJob("sleeper", "asleep", timeout(FOREVER_MS, "awake"));

for (const workers of ["1", "3"]) {
  test(`long jobs with --workers ${workers}`, async (t) => {
    const server = await startTestServer(t, ["--workers", workers, "--slow-log", "0"]);
    const listJobs = async (port) => (await port.get("/jobs")).body.jobs;

    for (const [name, port, otherPort] of [["main", server, server.admin], ["admin", server.admin, server]]) {
      await t.test(`${name} port: a job is accepted, listed, fetched, cancelled and deleted`, async () => {
        const accepted = await port.post(SLEEPING_JOB, "?wait=false");
        const { id } = accepted.body;
        const location = accepted.headers.get("location");
        assert.deepEqual([accepted.status, location], [202, `/jobs/${id}`]);
        await waitForMetrics(server, ({ queues }) => queues.timers.depth === 1);
        for (const summary of [(await otherPort.get(location)).body, ...(await listJobs(otherPort))]) {
          assert.deepEqual([summary.id, summary.name, summary.status, summary.output], [id, "sleeper", "running", undefined]);
          assert.ok(summary.duration_us > 0);
        }

        const cancelled = await otherPort.delete(location);
        assert.deepEqual([cancelled.status, cancelled.body.status], [200, "cancelled"]);
        const result = await waitForResult(port, id);
        assert.deepEqual([result.status, result.output, result.error], ["cancelled", ["asleep"], undefined]);
        assert.deepEqual((await otherPort.get(location)).body, result, "an ended result never changes");
        assert.deepEqual((await listJobs(port)).map(({ status }) => status), ["cancelled"]);

        assert.equal((await port.delete(location)).status, 200);
        assert.deepEqual([(await otherPort.get(location)).status, (await otherPort.delete(location)).status], [404, 404]);
        assert.deepEqual(await listJobs(otherPort), []);
      });

      await t.test(`${name} port: a cancel can be repeated, and never erases a result`, async () => {
        const [running, done] = [await port.submit(SLEEPING_JOB), await port.submit(["done"])];
        await waitForMetrics(server, ({ queues }) => queues.timers.depth === 1);
        await waitForResult(port, done);
        for (const [id, status, output] of [[running, "cancelled", ["asleep"]], [done, "done", ["done"]]]) {
          for (let n = 0; n < 3; n++) {
            const response = await otherPort.request("POST", `/jobs/${id}/cancel`);
            assert.deepEqual([response.status, response.body.id, response.body.status], [200, id, status]);
          }
          const result = await waitForResult(port, id);
          assert.deepEqual([result.status, result.output], [status, output]);
          const getResponse = await otherPort.get(`/jobs/${id}/cancel`);
          assert.deepEqual([getResponse.status, getResponse.headers.get("allow")], [405, "POST"]);
          await port.delete(`/jobs/${id}`);
          assert.equal((await otherPort.request("POST", `/jobs/${id}/cancel`)).status, 404);
        }
      });

      await t.test(`${name} port: Prefer: respond-async gets a 202, and a failure is kept too`, async () => {
        const { status, body } = await port.post([fail("boom")], "", { headers: { prefer: "wait=5, Respond-Async" } });
        assert.equal(status, 202);
        assert.equal((await waitForResult(otherPort, body.id)).error.message, "boom");
        await port.delete(`/jobs/${body.id}`);
      });

      await t.test(`${name} port: a waiting client receives the cancelled result, which is not kept`, async () => {
        const pendingResult = port.run(SLEEPING_JOB);
        const { id } = await waitUntil(async () => (await listJobs(otherPort))[0]);
        await otherPort.delete(`/jobs/${id}`);
        assert.equal((await pendingResult).status, "cancelled");
        assert.equal((await otherPort.get(`/jobs/${id}`)).status, 404);
      });

      for (const disconnectMethod of ["close", "reset"]) {
        await t.test(`${name} port: a waiting client cancels its job with a ${disconnectMethod}`, async () => {
          const initialCancelledCount = (await otherPort.metrics()).jobs.cancelled;
          const connection = await connect(port);
          await connection.send(formatPost(SLEEPING_JOB));
          await waitForMetrics(server, ({ jobs }) => jobs.running === 1);
          connection[disconnectMethod]();
          await waitForMetrics(server, ({ jobs }) => jobs.running === 0 && jobs.cancelled === initialCancelledCount + 1);
        });
      }
    }

    await t.test("a cancel frees the job's timers and pool work", async () => {
      const id = await server.submit(createEndlessJob("large", repeat(100, timeout(FOREVER_MS), { op: "work", ms: FOREVER_MS })));
      const formatUsage = ({ queues, thread_pool }) => String([queues.timers.depth, queues.thread_pool.depth, thread_pool.busy]);
      await waitForMetrics(server, (metrics) => formatUsage(metrics) === "100,96,4");
      await server.delete(`/jobs/${id}`);
      await waitForMetrics(server, (metrics) => formatUsage(metrics) === "0,0,0");
    });

    await t.test("a malformed variant of a valid id gets 404", async () => {
      const id = await server.submit(SLEEPING_JOB);
      const [prefix, number] = id.split("-");
      for (const similarId of ["", prefix, `${prefix}-`, `${prefix}-0${number}`, `${id}/`, `${prefix}-${2n ** 64n + BigInt(number)}`]) {
        assert.equal((await server.delete(`/jobs/${similarId}`)).status, 404, similarId);
      }
    });
  });
}

test("ids differ between workers and between servers", async (t) => {
  const ids = new Set();
  for (const server of [await startTestServer(t, ["--workers", "3"]), await startTestServer(t, ["--workers", "3"])]) {
    for (let n = 0; n < 9; n++) ids.add(await server.admin.submit(SLEEPING_JOB));
  }
  assert.equal(ids.size, 18);
});

test("the list has the running jobs and then the kept ones, newest first, across workers", async (t) => {
  const server = await startTestServer(t, ["--workers", "3"]);
  const ids = [];
  for (let n = 0; n < 12; n++) ids.push(await server.admin.submit(SLEEPING_JOB));
  assert.equal(new Set(ids.map((id) => id.split("-")[0])).size, 3);
  const endedIds = [4, 0, 11, 5, 7].map((index) => ids[index]);
  for (const id of endedIds) {
    await server.request("POST", `/jobs/${id}/cancel`);
    await waitForResult(server, id);
  }
  const expected = [...endedIds, ...ids.filter((id) => !endedIds.includes(id))].reverse();
  assert.deepEqual((await server.get("/jobs")).body.jobs.map(({ id }) => id), expected);
});

test("an unsupported query key gets 400, and the request has no effect", async (t) => {
  const server = await startTestServer(t);
  const id = await server.submit(SLEEPING_JOB);
  const invalidRequests = [
    ["POST", "/jobs?wiat=false", /"wiat".* format, trace, wait/],
    ["POST", "/jobs?format=text&tracing", /"tracing"/],
    ["POST", "/jobs?=false", /""/],
    ["POST", `/jobs?${"x".repeat(500)}=1`, /"x+"/],
    ["POST", "/jobs?wait=true&WAIT=false", /twice/],
    ["GET", "/jobs?state=failed", /"state".* sort, status/],
    ["GET", `/jobs/${id}?fromat=text`, /"fromat".* format/],
    ["DELETE", `/jobs/${id}?force=1`, /"force".* none/],
    ["POST", `/jobs/${id}/cancel?force=1`, /"force"/],
    ["GET", "/metrics?fromat=prometheus", /"fromat".* format/],
  ];
  for (const [method, target, detailPattern] of invalidRequests) {
    const { status, body } = await server.request(method, target, method === "POST" ? { body: '{"steps":[]}' } : {});
    assert.equal(status, 400, target);
    assert.match(body.detail, detailPattern);
  }
  const { jobs } = await server.metrics();
  assert.deepEqual([jobs.running, jobs.done, jobs.cancelled], [1, 0, 0]);
  for (const target of ["/jobs?_=1", "/jobs?", "/metrics?_=1&FORMAT=json&", `/jobs/${id}?format=json&format=json`, "/healthz?any=1"]) {
    assert.equal((await server.get(target)).status, 200, target);
  }
});

test("a truncated list reports how many jobs it omits", async (t) => {
  const server = await startTestServer(t);
  for (let n = 0; n < 101; n++) await Promise.all(Array.from({ length: 10 }, () => server.submit([])));
  const running = await server.submit(SLEEPING_JOB);
  const { jobs, more } = (await server.get("/jobs")).body;
  assert.deepEqual([jobs[0].id, jobs.length, more], [running, 1000, 11]);
});

test("the result of a job that got a 202 is kept until it is fetched", async (t) => {
  const server = await startTestServer(t, ["--max-memory-mb", "16"]);
  const createLargeJob = (name) => ({ name, steps: [name, "x".repeat(133_000)] }); // The string is stored three times: as source text, in the plan and as output.
  const keptIds = [];
  const isKept = async (id) => (await server.admin.request("HEAD", `/jobs/${id}`)).status === 200;

  await t.test("many synchronous jobs evict no result", async () => {
    keptIds.push(await server.submit(createLargeJob("0")));
    for (let n = 0; n < 50; n++) await Promise.all(Array.from({ length: 4 }, () => server.run(createLargeJob("flood"))));
    assert.ok(await isKept(keptIds[0]));
  });

  await t.test("once results fill the memory, new jobs get 503 and the results stay", async () => {
    let response;
    while ((response = await server.post(createLargeJob(String(keptIds.length)), "?wait=false")).status === 202) {
      assert.ok(keptIds.push(response.body.id) < 100);
    }
    assert.deepEqual([response.status, response.headers.has("retry-after"), keptIds.length > 20], [503, true, true]);
    for (const id of keptIds) assert.ok(await isKept(id));
  });

  await t.test("only fetched results are evicted", async () => {
    const fetchedIds = keptIds.slice(5, 15);
    for (const id of fetchedIds) await waitForResult(server, id);
    for (let n = 0; n < 5; n++) await server.submit(createLargeJob("new"));
    assert.ok(!(await isKept(fetchedIds[0])));
    for (const [index, id] of keptIds.entries()) {
      if (!fetchedIds.includes(id)) assert.equal((await waitForResult(server, id)).output[0], String(index));
    }
  });
});
