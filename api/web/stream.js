// Reads the server's event stream with fetch, because EventSource cannot send an Authorization header.
import { fetchServerInfo, isTimeout, sendRequest, sleep, URGENT_TIMEOUTS } from "./api.js";

/** @typedef {(type: string, data: unknown) => void} Emit */

const IDLE_TIMEOUT_MS = 2500; // the server sends metrics every second
const RETRY_MS = 500;

/** @param {Emit} emit @param {AbortSignal} signal */
async function readUntilClosed(emit, signal) {
  const info = await fetchServerInfo({ timeouts: URGENT_TIMEOUTS, signal });
  const decoder = new TextDecoder();
  let partialEvent = "";
  let isOpen = false;
  /** @param {Uint8Array} chunk */
  function onChunk(chunk) {
    if (!isOpen) emit("connect", info);
    isOpen = true;
    const events = (partialEvent + decoder.decode(chunk, { stream: true })).split("\n\n");
    partialEvent = events.pop() ?? "";
    for (const event of events) {
      const match = /^event: (\w+)\ndata: (.*)$/s.exec(event);
      if (match) emit(match[1], JSON.parse(match[2]));
    }
  }
  await sendRequest("events", { timeouts: [IDLE_TIMEOUT_MS], onChunk, signal });
}

/** Reads the stream, and reconnects whenever it ends or times out, until `signal` aborts. @param {Emit} emit @param {AbortSignal} signal */
export async function readStream(emit, signal) {
  for (;;) {
    const isSilent = await readUntilClosed(emit, signal).then(() => false, isTimeout);
    if (signal.aborted) return;
    emit("disconnect", { isSilent });
    if (!isSilent) await sleep(RETRY_MS);
  }
}
