// Checks the Trace Event export with the importer of Chrome DevTools.
import assert from "node:assert/strict";
import { test } from "node:test";
import { analyzeEvents } from "@paulirish/trace_engine/analyze-trace.mjs";
import { startTestServer, waitUntil } from "../support/server.mjs";

const LINE = 'é "quoted" \\';
const JOBS = {
  script: `require("crypto").pbkdf2("a", "b", 1000, 8, "sha256", () => setTimeout(() => console.log(${JSON.stringify(LINE)})));
    Promise.resolve().then(() => {});`,
  "JSON job": [{ op: "work", ms: 1, do: [{ op: "setTimeout", do: [LINE] }] }, { op: "promise", chain: [{ then: [] }] }],
};

for (const [language, job] of Object.entries(JOBS)) {
  test(`the importer finds each callback of a ${language} on the loop's track, and its pool work on a thread's`, async (t) => {
    const server = await startTestServer(t, ["--scripts"]);
    const id = await server.submit(job);
    const trace = await waitUntil(async () => (await server.get(`/jobs/${id}`)).body.trace);
    const { parsedTrace } = await analyzeEvents((await server.get(`/jobs/${id}?format=chrome`)).body.traceEvents);
    const [process, ...otherProcesses] = parsedTrace.data.Renderer.processes.values();
    const tracks = Object.fromEntries([...process.threads.values()].map((thread) => [thread.name, thread]));
    const poolCallback = trace.find(({ thread }) => thread !== undefined);
    const [loopTrack, poolTrack] = [tracks["event loop"], tracks[`pool thread ${poolCallback.thread}`]];
    assert.deepEqual([otherProcesses.length, Object.keys(tracks).length, trace.length], [0, 2, 4]);

    assert.deepEqual(loopTrack.entries.map(({ name, ts }) => [name, Math.floor(ts)]), trace.map(({ op, start_us }) => [op, start_us]));
    assert.equal(loopTrack.tree.roots.size, trace.length, "a callback is nested in another");
    assert.deepEqual(loopTrack.entries.at(-1).args.output, [LINE]);
    assert.deepEqual(poolTrack.entries.map(({ name, dur }) => [name, Math.floor(dur)]), [[poolCallback.op, poolCallback.pool_run_us]]);
  });
}
