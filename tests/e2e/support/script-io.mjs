// Supports tests of file reads, requests and hashes in scripts. `script` is a function, and receives `parameters` through JSON.
import assert from "node:assert/strict";
import { MIB } from "./jobs.mjs";
import { runNode } from "./program.mjs";
import { runOnServer } from "./scripts.mjs";
import { waitUntil } from "./server.mjs";
import { getAllocatedBytes } from "./usage.mjs";

// These functions are serialized into each script, so they must not refer to anything else in this file.
const SCRIPT_HELPERS = {
  /** Prints the awaited result of `action`, or the name and code of its error. */
  printResult: async (action) => {
    try {
      console.log(await action());
    } catch (error) {
      console.log("threw", error.name, error.code);
    }
  },

  /** Prints `values`, then a marker from a microtask and one from an immediate, to show which queues run before the next call. */
  printWithMarkers: (...values) => {
    console.log(...values);
    queueMicrotask(() => console.log("  microtask after", values[0]));
    setImmediate(() => console.log("  immediate after", values[0]));
  },
};

export function createSource(script, parameters = {}) {
  const helpers = Object.entries(SCRIPT_HELPERS).map(([name, helper]) => `${name}: ${helper}`);
  return `(${script})({ ...${JSON.stringify(parameters)},\n${helpers.join(",\n")} });`;
}

export async function getOutput(server, script, parameters) {
  const { output, error } = await server.run(createSource(script, parameters));
  assert.equal(error ?? undefined, undefined);
  return output;
}

// Returns the output of a script that catches the errors of unsupported calls. Its job must still fail with `unsupported`.
export async function getInconclusiveOutput(server, script, parameters) {
  const { output, error } = await server.run(createSource(script, parameters));
  assert.deepEqual([error?.code, error?.stack], ["unsupported", undefined]);
  return output;
}

// Node.js runs asynchronously, because this process may have to serve its requests.
export async function assertSameOnNode(server, script, parameters = {}, cwd = undefined) {
  const source = createSource(script, parameters);
  const { stdout, stderr, exitStatus } = await runNode(["-"], { cwd, input: source });
  assert.equal(exitStatus, 0, stderr);
  assert.deepEqual(await runOnServer(server, source), { output: stdout.slice(0, -1).split("\n"), exit_code: 0 });
}

export const waitUntilMemoryIsReleased = (server) =>
  waitUntil(async () => getAllocatedBytes((await server.metrics()).memory) < 4 * MIB, "memory to be released");

// Asserts that a deadline and a cancellation each stop `script`, which must never finish by itself. A job finishes only after the
// thread pool has released its work items.
export async function assertStops(server, script, parameters) {
  const source = createSource(script, parameters);
  const { error } = await server.run(source, "?deadline_ms=300&trace=false");
  assert.equal(error.code, "deadline");

  const { id } = (await server.post(source, "?wait=false&trace=false&deadline_ms=60000")).body;
  await new Promise((resolve) => setTimeout(resolve, 100));
  await server.admin.delete(`/jobs/${id}`);
  await waitUntil(async () => (await server.get(`/jobs/${id}`)).body.status === "cancelled", "the job to be cancelled", 5000);
  await waitUntilMemoryIsReleased(server);
}

export async function assertOutOfMemory(server, script, parameters) {
  const { error } = await server.run(createSource(script, parameters), "?trace=false");
  assert.equal(error?.code, "memory");
  await waitUntilMemoryIsReleased(server);
}
