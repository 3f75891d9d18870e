// Tests real nginx, configured from docker/nginx/, in front of two replicas.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { sendRawRequest, connect, formatGet, formatRequestHead, formatPost } from "../support/raw.mjs";
import { FILES_DIR, REPO_DIR, waitUntil } from "../support/server.mjs";
import { startTestUpstream } from "../support/upstream.mjs";
import { TOKEN, killReplica, startNginx, startReplicas, formatUpstreams } from "./fleet.mjs";

const AUTHORIZATION = `Authorization: Bearer ${TOKEN}`;
const ENDLESS_STEPS = [{ op: "setInterval", ms: 1000 }];
const MIB = 1024 * 1024;

async function startFleet(t, args = []) {
  const replicas = await startReplicas(t, args);
  const nginx = await startNginx(t, formatUpstreams(replicas));
  const getJobCounts = (key) => Promise.all(replicas.map(async ({ admin }) => (await admin.metrics()).jobs[key]));
  return {
    replicas,
    nginx,
    getJobCounts,
    getJobTotal: async (key) => (await getJobCounts(key)).reduce((a, b) => a + b),
    sendJob: (job, query = "", ...headers) => sendRawRequest(nginx, formatPost(job, query, AUTHORIZATION, ...headers)),
    sendRequest: (line) => sendRawRequest(nginx, formatRequestHead(line, AUTHORIZATION)),
  };
}

async function stallReplica(replica) {
  const id = await replica.admin.submit([{ op: "busy", ms: 9000 }]);
  await waitUntil(async () => (await replica.admin.metrics()).stalls.length);
  return id;
}

async function assertJobsRun(sendJob, count) {
  for (let i = 0; i < count; i++) assert.deepEqual((await sendJob([`job ${i}`])).body.output, [`job ${i}`]);
}

test("both replicas receive jobs", async (t) => {
  const { sendJob, getJobCounts } = await startFleet(t);
  await assertJobsRun(sendJob, 20);
  const doneCounts = await getJobCounts("done");
  assert.equal(doneCounts[0] + doneCounts[1], 20);
  assert.ok(Math.min(...doneCounts) >= 5, String(doneCounts));
});

test("a saved job runs once for each request, and cannot be changed on one replica alone", async (t) => {
  const examples = ["--jobs", path.join(REPO_DIR, "examples"), "--root", FILES_DIR];
  const { sendRequest, getJobTotal } = await startFleet(t, examples);
  for (let i = 0; i < 10; i++) assert.equal((await sendRequest("GET /run/mock?env.error_rate=1")).status, 500);
  assert.equal((await sendRequest("GET /run/mock?env.ms=5000&deadline_ms=10")).status, 504);
  assert.equal((await sendRequest("GET /run/handler?seed=1")).status, 200);
  assert.deepEqual([await getJobTotal("failed"), (await sendRequest("DELETE /saved/mock")).status], [11, 405]);
  assert.equal((await sendRequest("GET /saved/handler")).body.name, "handler");
});

test("GET and DELETE of a job id reach the replica that owns it", async (t) => {
  const { replicas, sendJob, sendRequest } = await startFleet(t);
  const accepted = await sendJob(ENDLESS_STEPS, "?wait=false");
  assert.equal(accepted.headers.location, `/jobs/${accepted.body.id}`);
  const ids = [accepted.body.id, ...(await Promise.all(replicas.map((replica) => replica.submit(ENDLESS_STEPS))))];
  for (const id of ids) {
    for (let i = 0; i < 4; i++) assert.equal((await sendRequest(`GET /jobs/${id}`)).body.status, "running");
    assert.equal((await sendRequest(`DELETE /jobs/${id}`)).status, 200);
    await waitUntil(async () => (await sendRequest(`GET /jobs/${id}`)).body.status === "cancelled");
    assert.equal((await sendRequest(`DELETE /jobs/${id}`)).status, 200);
    const notFound = await sendRequest(`GET /jobs/${id}`);
    assert.equal(notFound.status, 404);
    assert.match(notFound.body.detail, /no job with the id/);
  }
});

// Starts nginx in front of two mock replicas, each of which owns one id and drops its first `dropCount` requests.
// Returns a function that cancels an id and returns the HTTP status.
async function startCancelFixture(t, dropCount) {
  const startMockAdmin = (id, remainingDrops = dropCount) =>
    startTestUpstream(t, ({ method, url, socket }, response) => {
      if (remainingDrops-- > 0) socket.destroy();
      else response.writeHead(`${method} ${url}` === `POST /jobs/${id}/cancel` ? 200 : 404).end();
    });
  const admins = [await startMockAdmin("a-1"), await startMockAdmin("b-1")];
  const nginx = await startNginx(t, formatUpstreams(admins.map((admin) => ({ ...admin, admin }))));
  return async (id) => (await sendRawRequest(nginx, formatRequestHead(`POST /jobs/${id}/cancel`, "Content-Length: 0"))).status;
}

test("a cancel request is passed to the next replica after a 404", async (t) => {
  const cancelJob = await startCancelFixture(t, 0);
  for (const id of ["a-1", "a-1", "b-1", "b-1"]) assert.equal(await cancelJob(id), 200, id);
  assert.equal(await cancelJob("c-1"), 404);
});

test("a failed job id lookup is retried exactly once", async (t) => {
  for (const id of ["a-1", "b-1"]) assert.equal(await (await startCancelFixture(t, 1))(id), 200, id);
  assert.equal(await (await startCancelFixture(t, 2))("a-1"), 502);
});

test("a reload cancels no job that a client waits for", async (t) => {
  const { nginx, sendJob, getJobTotal } = await startFleet(t);
  const pending = sendJob({ deadline_ms: 60_000, steps: [{ op: "setTimeout", ms: 33_000, do: ["past the default deadline"] }] });
  await waitUntil(async () => (await getJobTotal("running")) === 1);
  const readWorkerPids = () => fs.readFileSync(`/proc/${nginx.process.pid}/task/${nginx.process.pid}/children`, "utf8");
  const before = readWorkerPids();
  nginx.process.kill("SIGHUP");
  await waitUntil(() => readWorkerPids() !== before, "new workers");
  assert.deepEqual((await pending).body.output, ["past the default deadline"]);
});

test("a job that responds with an error status runs once, and its response is forwarded", async (t) => {
  const { sendJob, getJobTotal } = await startFleet(t);
  const statuses = [404, 413, 429, 500, 502, 503, 504];
  for (const status of statuses) {
    const response = await sendJob(["mine", { op: "respond", status }]);
    assert.deepEqual([response.status, response.body.output], [status, ["mine"]]);
  }
  await waitUntil(async () => (await getJobTotal("running")) === 0);
  assert.equal(await getJobTotal("done"), statuses.length);
});

test("a replica is stopped under load, and no job is lost or run twice", async (t) => {
  const { replicas: [stopped, other], sendJob, sendRequest, getJobCounts } = await startFleet(t);
  const blockingJobId = await stopped.submit(ENDLESS_STEPS); // Delays the replica's exit until its jobs are counted.
  let [responseCount, isLoading] = [0, true];
  t.after(() => (isLoading = false));
  const runLoad = async () => {
    for (; isLoading; responseCount++) {
      const response = await sendJob([{ op: "setTimeout", ms: 20, do: ["ran"] }]);
      assert.deepEqual([response.status, response.body.output], [200, ["ran"]], response.text);
    }
  };
  const waitForMoreResponses = (expectedCount = responseCount + 40) => waitUntil(() => responseCount >= expectedCount);

  async function stopReplica() {
    await waitForMoreResponses();
    stopped.process.kill("SIGTERM");
    await waitUntil(async () => (await stopped.post([], "?format=node")).status === 503, "the drain delay to pass");
    await waitForMoreResponses();
    for (let i = 0; i < 4; i++) assert.equal((await sendRequest(`GET /jobs/${blockingJobId}`)).body.status, "running");
    const [stoppedDoneCount] = await getJobCounts("done");
    assert.equal((await sendRequest(`DELETE /jobs/${blockingJobId}`)).status, 200);
    await sendRequest(`DELETE /jobs/${blockingJobId}`); // Deletes the result, which would also delay the exit.
    assert.equal(await stopped.exited, 0);
    await waitForMoreResponses();
    isLoading = false;
    return stoppedDoneCount;
  }
  const [stoppedDoneCount] = await Promise.all([stopReplica(), ...Array.from({ length: 8 }, runLoad)]);
  assert.ok(stoppedDoneCount > 0);
  assert.equal(stoppedDoneCount + (await other.metrics()).jobs.done, responseCount);
});

test("the job of a replica that dies is not sent to another, and the other's ids are still found", async (t) => {
  const { replicas, sendJob, sendRequest, getJobCounts } = await startFleet(t);
  const pending = sendJob(ENDLESS_STEPS);
  const running = await waitUntil(async () => (await getJobCounts("running")).indexOf(1) + 1);
  const [dead, other] = running === 1 ? replicas : [...replicas].reverse();
  await killReplica(dead);
  const response = await pending;
  assert.equal(response.status, 502);
  assert.match(response.body.detail, /may have run/);
  await assertJobsRun(sendJob, 4);
  const { jobs } = await other.metrics();
  assert.deepEqual([jobs.running, jobs.done, jobs.cancelled], [0, 4, 0]);
  const id = await other.submit(ENDLESS_STEPS);
  for (let i = 0; i < 4; i++) assert.equal((await sendRequest(`GET /jobs/${id}`)).body.id, id);
});

test("jobs are routed around a stalled replica, and its own job can still be cancelled", async (t) => {
  const { replicas, sendJob, sendRequest, getJobCounts } = await startFleet(t);
  const id = await stallReplica(replicas[0]);
  await assertJobsRun(sendJob, 4);
  assert.deepEqual(await getJobCounts("done"), [0, 4]);
  assert.equal((await sendRequest(`DELETE /jobs/${id}`)).status, 200);
  await waitUntil(async () => (await sendRequest(`GET /jobs/${id}`)).body.status === "cancelled");
});

test("when every replica is stalled, a job waits", async (t) => {
  const { replicas, nginx, sendJob, sendRequest } = await startFleet(t);
  const ids = await Promise.all(replicas.map(stallReplica));
  const pending = sendJob(["at last"]);
  await waitUntil(() => nginx.log().match(/timed out/g)?.length === 2, "nginx to time out on both replicas");
  for (const id of ids) await sendRequest(`DELETE /jobs/${id}`);
  assert.deepEqual((await pending).body.output, ["at last"]);
});

test("a job may run longer than nginx's readiness timeout, and a client disconnect cancels it", async (t) => {
  const { nginx, sendJob, getJobTotal } = await startFleet(t);
  const connection = await connect(nginx);
  connection.send(formatPost(ENDLESS_STEPS, "", AUTHORIZATION));
  assert.equal((await sendJob([{ op: "setTimeout", ms: 1500 }])).body.status, "done");
  await waitUntil(async () => (await getJobTotal("running")) === 1);
  connection.close();
  await waitUntil(async () => (await getJobTotal("cancelled")) === 1);
});

test("the token and the Origin check are enforced behind nginx", async (t) => {
  const { nginx, sendJob } = await startFleet(t);
  for (const request of [formatPost([]), formatGet("/jobs/any-1"), formatGet("/metrics"), formatGet("/events")]) {
    assert.equal((await sendRawRequest(nginx, request)).status, 401);
  }
  assert.equal((await sendRawRequest(nginx, formatGet("/readyz"))).status, 200);
  assert.equal((await sendJob([], "", "Origin: http://elsewhere.example")).status, 403);
  const fromPage = formatPost([], "", AUTHORIZATION, "Origin: https://fleet.example:8443");
  assert.equal((await sendRawRequest(nginx, fromPage.replace("Host: localhost", "Host: fleet.example:8443"))).status, 200);
});

test("a body may be 1 MiB and the headers nearly 16 KiB, as on a replica", async (t) => {
  const { sendJob } = await startFleet(t);
  const job = '{"steps": ["large"]}';
  assert.deepEqual((await sendJob(job.padEnd(MIB), "", `Cookie: ${"c".repeat(15_000)}`)).body.output, ["large"]);
  const rejected = await sendJob(job.padEnd(MIB + 1));
  assert.deepEqual([rejected.status, rejected.body.status], [413, 413]);
});

test("a target over 16 KiB gets 414, as on a replica", async (t) => {
  const { sendRequest } = await startFleet(t);
  const rejected = await sendRequest(`GET /jobs/${"a".repeat(16 * 1024)}`);
  assert.deepEqual([rejected.status, rejected.body?.status], [414, 414]);
});

test("events are forwarded without buffering", async (t) => {
  const { replicas, nginx } = await startFleet(t);
  const connection = await connect(nginx);
  t.after(() => connection.close());
  connection.send(formatGet("/events", AUTHORIZATION));
  assert.match((await connection.readResponseHead()).headers["content-type"], /text\/event-stream/);
  await connection.readThrough("event: metrics\n");
  for (const replica of replicas) await replica.submit({ name: "watched", steps: [] });
  await connection.readThrough("event: job\n");
  assert.match(await connection.readThrough("\n\n"), /"name":"watched"/);
});
