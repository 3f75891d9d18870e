import assert from "node:assert/strict";
import { waitUntil } from "./server.mjs";

// Polls the asynchronous job `id` (accepted with status 202) until it finishes, and returns its result.
export const waitForResult = (port, id) =>
  waitUntil(async () => {
    const { status, text, body } = await port.get(`/jobs/${id}`);
    assert.equal(status, 200, text);
    return body.status !== "running" && body;
  }, `job ${id} to end`);
