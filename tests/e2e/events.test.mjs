// Tests GET /events, and the log line for a stall.
import assert from "node:assert/strict";
import { test } from "node:test";
import { subscribeToEvents } from "./support/events.mjs";
import { connect, formatRequestHead, formatPost } from "./support/raw.mjs";
import { startTestServer, waitUntil } from "./support/server.mjs";
import { FOREVER_MS, MAY_BLOCK_FOREVER, busy, createEndlessJob, fail, immediate, timeout } from "./support/steps.mjs";
import { getAllocatedBytes, waitForMetrics } from "./support/usage.mjs";

test("the event stream", async (t) => {
  const server = await startTestServer(t, ["--workers", "2", ...MAY_BLOCK_FOREVER]);
  const readers = [await subscribeToEvents(t, server), await subscribeToEvents(t, server), await subscribeToEvents(t, server.admin)];

  await t.test("starts with a metrics event, and repeats it periodically", async () => {
    for (const reader of readers) {
      const { type, data } = await reader.next();
      assert.deepEqual([type, Object.keys(data)], ["metrics", Object.keys(await server.metrics())]);
      await reader.find("metrics", ({ uptime_s }) => uptime_s > data.uptime_s);
    }
  });

  await t.test("notifies every reader when a job that got a 202 ends, and not when another job does", async () => {
    await server.run(["ordinary"]);
    for (const [status, step] of [["done", "line"], ["failed", fail("boom")], ["cancelled", timeout(FOREVER_MS)]]) {
      const id = await server.submit(createEndlessJob(status, step));
      if (status === "cancelled") await server.delete(`/jobs/${id}`);
      for (const reader of readers) {
        const event = await reader.find("job");
        assert.deepEqual(event, { id, name: status, status, duration_us: event.duration_us });
      }
    }
  });

  await t.test("reports a stall while it is ongoing, and after it ends", async () => {
    const id = await server.admin.submit(createEndlessJob("blocker", immediate(busy(FOREVER_MS))));
    const ongoingStall = await readers[2].find("stall", ({ job, for_us }) => job === id && for_us > 200_000);
    assert.deepEqual([ongoingStall.ongoing, ongoingStall.name, ongoingStall.step, ongoingStall.phase], [true, "blocker", "/steps/0", "check"]);
    await server.admin.delete(`/jobs/${id}`);
    for (const reader of readers) {
      await reader.find("stall", ({ job, ongoing, for_us }) => job === id && !ongoing && for_us > 200_000);
    }
  });

  await t.test("reports a slow callback before the stall that follows it", async () => {
    for (let round = 0; round < 3; round++) {
      const id = await server.admin.submit(createEndlessJob("twice", immediate(busy(20), immediate(busy(FOREVER_MS)))));
      // On a busy machine the main callback, at /steps, can be slow too.
      const first = await readers[2].find("stall", ({ job, step, ongoing }) => job === id && step !== "/steps" && (!ongoing || step !== "/steps/0"));
      assert.deepEqual([first.step, first.ongoing], ["/steps/0", false]);
      await server.admin.delete(`/jobs/${id}`);
    }
  });

  await t.test("is not opened by HEAD, and is closed when its reader disconnects", async () => {
    assert.equal((await server.admin.request("HEAD", "/events")).status, 200);
    const { connections } = (await server.admin.metrics()).http;
    readers[0].close();
    await waitForMetrics(server, ({ http }) => http.connections < connections);
  });
});

test("whole events are dropped for a slow reader, so that memory stays bounded", async (t) => {
  const server = await startTestServer(t);
  const reader = await subscribeToEvents(t, server);
  const [JOB_COUNT, BATCH_SIZE] = [8000, 100]; // The events total 13 MB, which exceeds the socket buffers.
  const sender = await connect(server);
  const job = formatPost({ name: "\x01".repeat(256), steps: [] }, "?wait=false");
  for (let sentCount = 0; sentCount < JOB_COUNT; sentCount += BATCH_SIZE) {
    sender.send(job.repeat(BATCH_SIZE));
    let deleteRequests = "";
    for (let n = 0; n < BATCH_SIZE; n++) deleteRequests += formatRequestHead(`DELETE /jobs/${(await sender.readResponse()).body.id}`);
    sender.send(deleteRequests);
    for (let n = 0; n < BATCH_SIZE; n++) await sender.readResponse();
  }
  const { memory, uptime_s } = await server.admin.metrics();
  assert.ok(getAllocatedBytes(memory) < 2 ** 21, `${getAllocatedBytes(memory)} bytes`);

  let receivedCount = 0;
  for (let event; !((event = await reader.next()).data.uptime_s > uptime_s); ) receivedCount += event.type === "job";
  assert.ok(receivedCount > 0 && receivedCount < JOB_COUNT, `${receivedCount} events`);
  const id = await server.submit([]);
  assert.equal((await reader.find("job")).id, id);
});

test("the log has one line for a long stall, and one per second for many short stalls", async (t) => {
  const server = await startTestServer(t, ["--slow-ms", "200", ...MAY_BLOCK_FOREVER]);
  // The log line for this short stall must delay the line for the long stall, and not replace it.
  await server.run([busy(210)]);
  await waitUntil(() => server.log());
  const id = await server.admin.submit(createEndlessJob("blocker", immediate(busy(FOREVER_MS))));
  await waitForMetrics(server, ({ stalls }) => stalls[0]?.for_us > 2_500_000);
  await server.admin.delete(`/jobs/${id}`);
  const reader = await subscribeToEvents(t, server.admin);
  await reader.next();
  await reader.find("metrics");
  const lines = server.log().split("\n").filter((line) => line.includes(id));
  assert.equal(lines.length, 1, server.log());
  assert.match(lines[0], /^stall: .* check phase .*\/steps\/0 .*"blocker"/);

  const shortStallServer = await startTestServer(t);
  await shortStallServer.run([{ ...immediate(busy(15)), times: 100 }]);
  await waitUntil(() => /more since the last line/.test(shortStallServer.log()));
  assert.ok(shortStallServer.log().match(/^stall: /gm).length <= (await shortStallServer.metrics()).uptime_s + 1, shortStallServer.log());
});
