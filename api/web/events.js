// Dispatches server-sent events to the page's modules.
import { fetchServerInfo, sleep } from "./api.js";
import { shareStream } from "./tabs.js";

const RETRY_MS = 1000;
const target = new EventTarget();

/**
 * `connect` is emitted again on reconnection after a `disconnect`. Events between the two are lost.
 * @typedef {{connect: ServerInfo, disconnect: {isSilent: boolean}, metrics: Metrics, stall: Stall, job: JobSummary}} Events
 */

/**
 * @template {keyof Events} Type
 * @param {Type} type @param {(data: Events[Type]) => void} listener @param {AddEventListenerOptions} [options]
 */
export function subscribe(type, listener, options) {
  target.addEventListener(type, (event) => listener(/** @type {CustomEvent} */ (event).detail), options);
}

/** @param {string} type @param {unknown} detail */
const emitEvent = (type, detail) => target.dispatchEvent(new CustomEvent(type, { detail }));

export async function maintainConnection() {
  // A tab must authenticate with its own token before it receives events from another tab's stream.
  while (!(await fetchServerInfo().catch(() => null))) {
    emitEvent("disconnect", { isSilent: false });
    await sleep(RETRY_MS);
  }
  shareStream(emitEvent);
}
