import assert from "node:assert/strict";
import { connect, formatGet } from "./raw.mjs";

// Subscribes to /events until the test `t` ends. The subscription reads from the socket only inside `next` and `find`.
export async function subscribeToEvents(t, port, ...requestHeaders) {
  const connection = await connect(port);
  t.after(() => connection.close());
  connection.send(formatGet("/events", ...requestHeaders));
  const { status, headers } = await connection.readResponseHead();
  assert.deepEqual([status, headers["content-type"]], [200, "text/event-stream"]);
  async function readNextEvent() {
    const text = await connection.readThrough("\n\n");
    const [, type, json] = text.match(/^event: (\w+)\ndata: ([^\r\n]+)\n\n$/) ?? assert.fail(`expected exactly one event, got: ${text}`);
    return { type, data: JSON.parse(json) };
  }
  // Skips events until one has `expectedType` and data that satisfies `predicate`, and returns that data.
  async function findEvent(expectedType, predicate = () => true) {
    for (const deadline = Date.now() + 30_000; Date.now() < deadline; ) {
      const { type, data } = await readNextEvent();
      if (type === expectedType && predicate(data)) return data;
    }
    throw new Error(`timed out waiting for a ${expectedType} event that satisfies ${predicate}`);
  }
  return { next: readNextEvent, find: findEvent, close: () => connection.close() };
}
