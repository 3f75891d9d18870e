// The soak test's client actions. Each function performs one iteration of a client. If the server accepted a job from
// it, it returns that job's expected final status.
import assert from "node:assert/strict";
import { randomInt } from "node:crypto";
import { LARGE_OUTPUT_STEPS, createPaddedJob, WAITING_JOB } from "../e2e/support/jobs.mjs";
import { connect, formatGet, formatRequestHead, formatPost } from "../e2e/support/raw.mjs";
import { waitUntil } from "../e2e/support/server.mjs";
import { busy, createEndlessJob, fail, FOREVER_MS, immediate, repeat, timeout } from "../e2e/support/steps.mjs";
import { ENDLESS_SCRIPT, OUT_OF_MEMORY_SCRIPT, createScripts } from "./scripts.mjs";

const pickRandom = (list) => list[randomInt(list.length)];

async function expectStatus(connection, request, status = 200) {
  const response = await connection.sendRequest(request);
  assert.equal(response.status, status, response.text);
  return response.body;
}

// Each action is called with its client's own connection, to either port.
export function createClientActions(server, upstream) {
  const httpGetStep = { op: "httpGet", url: upstream.url };
  const jobs = [
    ["done", ["start", timeout(0, "timeout"), immediate("immediate"), { op: "nextTick" }, { op: "close" }]],
    ["done", [repeat(100, timeout(2, { op: "promise", chain: [{ then: ["link"] }] }))]],
    ["done", [{ op: "setInterval", ms: 1, times: 5, do: [busy(0.1)] }]],
    ["done", [{ op: "promise", of: [{ op: "readFile", path: "4k.txt" }, { op: "work", ms: 2 }, httpGetStep] }]],
    ["done", [{ op: "async", do: [repeat(20, { op: "await", of: { op: "queueMicrotask" } })] }]],
    ["done", createPaddedJob(100_000)],
    ["failed", [timeout(FOREVER_MS), { op: "work", ms: FOREVER_MS }, immediate(fail("oops"))]],
    ["failed", [{ op: "promise", reject: "unheard" }]],
    ["failed", [{ op: "readFile", path: "missing" }]],
    ["failed", { deadline_ms: 5, steps: [{ op: "setInterval" }] }],
  ];
  const scripts = createScripts(upstream.url);

  async function withNewConnection(callback) {
    const connection = await connect(pickRandom([server, server.admin]));
    const status = await callback(connection);
    connection[pickRandom(["close", "reset"])]();
    return status;
  }

  async function runJob(connection) {
    const [status, job] = pickRandom(jobs);
    assert.equal((await expectStatus(connection, formatPost(job, pickRandom(["", "?trace=false"])))).status, status);
    return status;
  }

  async function runScript(connection, { source, code, query = "" }) {
    const request = formatPost(source, `?trace=${pickRandom([true, false])}${query}`);
    // A short deadline also limits compilation, which can take that long under a sanitizer. No job is created then.
    const { status, text, body: result } = await waitUntil(async () => {
      const response = await connection.sendRequest(request);
      return !/^The script takes over 5 ms to compile/.test(response.body.detail) && response;
    }, `${source} to be compiled`);
    assert.equal(status, 200, text);
    assert.equal(result.error?.code, code, `${source}: ${result.error?.message}`);
    return result.status;
  }

  async function runInBackground(connection, job, onSubmitted = () => {}) {
    const target = `/jobs/${(await expectStatus(connection, formatPost(job, "?wait=false"), 202)).id}`;
    await onSubmitted(target);
    await waitUntil(async () => (await expectStatus(connection, formatGet(target))).status !== "running");
    await expectStatus(connection, formatGet(`${target}?format=${pickRandom(["text", "chrome", "node"])}`));
    return (await expectStatus(connection, formatRequestHead(`DELETE ${target}`))).status;
  }

  return {
    runJob,
    runRandomScript: (connection) => runScript(connection, pickRandom(scripts)),
    runOutOfMemoryScript: (connection) => runScript(connection, { source: OUT_OF_MEMORY_SCRIPT, code: "memory" }),
    async submitJob(connection) {
      const [status, job] = pickRandom(jobs);
      assert.equal(await runInBackground(connection, job), status);
      return status;
    },
    async cancelJob(connection) {
      const job = pickRandom([WAITING_JOB, ENDLESS_SCRIPT]);
      await runInBackground(connection, job, (target) => expectStatus(connection, formatRequestHead(`DELETE ${target}`)));
      return "cancelled";
    },
    async scrapeMetrics(connection) {
      await expectStatus(connection, formatGet(pickRandom(["/metrics", "/metrics?format=prometheus", "/jobs"])));
    },
    async sendInvalidRequest(connection) {
      const invalidRequests = [[formatPost('{"steps": [,]}'), 400], [formatPost("let = ;"), 400], [formatPost([{ op: "setTimeut" }]), 422]];
      await expectStatus(connection, ...pickRandom([...invalidRequests, [formatGet("/nothing"), 404]]));
    },
    disconnectWhileWaiting: () =>
      withNewConnection(async (connection) => {
        const { url, requestArrived } = upstream.createHangingUrl();
        connection.send(formatPost(createEndlessJob("left", { op: "httpGet", url }, { op: "work", ms: FOREVER_MS })));
        await requestArrived;
        return "cancelled";
      }),
    disconnectWhileReading: () =>
      withNewConnection(async (connection) => {
        connection.send(formatPost(LARGE_OUTPUT_STEPS));
        assert.equal((await connection.readResponseHead()).status, 200);
        return "done";
      }),
    disconnectWhileSending: () => withNewConnection((connection) => connection.send(formatPost(createPaddedJob(20_000)).slice(0, -1)).then(() => {})),
    readEventStream: () =>
      withNewConnection(async (connection) => {
        connection.send(formatGet("/events"));
        for (let eventCount = 0; eventCount < 3; eventCount++) await connection.readThrough("\n\n");
      }),
  };
}
