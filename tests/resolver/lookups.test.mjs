// libcurl blocks if a request is removed during its DNS lookup. These tests check that the loop does not block.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { waitForResult } from "../e2e/support/results.mjs";
import { BUILD_DIR, startTestServer, waitUntil } from "../e2e/support/server.mjs";
import { timeout } from "../e2e/support/steps.mjs";
import { startTestUpstream } from "../e2e/support/upstream.mjs";

const command = [path.join(BUILD_DIR, "tests/resolver/loopscope-slow-resolver")];
// A 64-byte label does not fit in a DNS query, so even the real resolver would send no query.
const DOMAIN = `test.${"x".repeat(64)}`;
const NAMES = ["found", "unknown", "cleared", "late", "cancelled", "stuck"];

test("a slow name lookup", { timeout: 60_000 }, async (t) => {
  const upstream = await startTestUpstream(t);
  const formatHost = (name) => `${name}.${DOMAIN}:${upstream.port}`;
  const server = await startTestServer(t, NAMES.flatMap((name) => ["--allow-host", formatHost(name)]), { command });
  const createGetStep = (name) => ({ op: "httpGet", url: `http://${formatHost(name)}/`, id: "call", do: ["answered"] });
  const sendLookupResults = (bytes) => server.process.stdin.write(bytes);
  async function startLookup(name, jobOverrides = {}) {
    const id = await server.submit({ steps: [createGetStep(name)], ...jobOverrides });
    await waitUntil(() => server.log().includes(`looking up ${name}.test`));
    return id;
  }

  await t.test("does not block other jobs, and the request proceeds once the name resolves", async () => {
    const id = await startLookup("found");
    assert.equal((await server.run([timeout(1)])).status, "done");
    sendLookupResults("y");
    assert.deepEqual((await waitForResult(server, id)).output, ["answered"]);
  });

  await t.test("is an io error that names the host, if it fails", async () => {
    const id = await startLookup("unknown");
    sendLookupResults("n");
    const { error } = await waitForResult(server, id);
    assert.deepEqual([error.code, /resolve.*unknown\.test/.test(error.message)], ["io", true]);
  });

  await t.test("does not delay a clear, a deadline or a cancellation, and their requests are never sent", async () => {
    const ids = [
      await startLookup("cleared", { steps: [createGetStep("cleared"), timeout(500, { op: "clear", id: "call" })] }),
      await startLookup("late", { deadline_ms: 500 }),
      await startLookup("cancelled"),
    ];
    await server.delete(`/jobs/${ids[2]}`);
    const results = await Promise.all(ids.map((id) => waitForResult(server, id)));
    assert.deepEqual(results.map(({ status }) => status), ["done", "failed", "cancelled"]);

    sendLookupResults("yyy");
    await server.run([timeout(500)]);
    assert.deepEqual([upstream.received.connections, upstream.received.requests.length], [1, 1]);
  });

  await t.test("does not delay the server's exit", async () => {
    await startLookup("stuck");
    await server.stop();
  });
});
