// Lists the jobs that blocked a loop or saturated a thread pool.
import { createBlockerLink, createCode, createElement, getElement, setText } from "../dom.js";
import { formatAge, formatDuration } from "../format.js";
import { BLOCKER_LABELS } from "../model.js";
import { createRowRenderer } from "../rows.js";
import { renderWarning } from "./phases.js";

const [MAX_ROWS, LONGEST_ROW_COUNT] = [8, 3];
const RETENTION_US = 60e6;

/** @param {Delay} delay */
const getKey = (delay) => String(delay.key);

/**
 * Returns `delays` with a unique `key` each. A record has no id, and two records can be identical to the microsecond.
 * @template {Delay} T @param {T[]} delays
 */
function assignKeys(delays) {
  const occurrences = new Map();
  return delays.map((delay) => {
    const fingerprint = `${delay.worker} ${delay.job} ${delay.step} ${delay.us}`;
    occurrences.set(fingerprint, (occurrences.get(fingerprint) ?? 0) + 1);
    return { ...delay, key: `${fingerprint} ${occurrences.get(fingerprint)}` };
  });
}

/**
 * Merges the records of the last minute's snapshots in `history`. Apart from the longest, the server lists only its latest records, which a
 * busy loop replaces within a second.
 * @template {Delay} T
 * @param {Metrics[]} history @param {(metrics: Metrics) => T[]} getDelays @param {number | null} worker
 * @returns {T[]} newest first
 */
function collectDelays(history, getDelays, worker) {
  const latest = history[history.length - 1].uptime_s;
  /** @type {Map<string, T>} */
  const delaysByKey = new Map();
  for (const metrics of history) {
    const ageUs = (latest - metrics.uptime_s) * 1e6;
    if (ageUs > RETENTION_US) continue;
    for (const delay of assignKeys(getDelays(metrics))) delaysByKey.set(delay.key, { ...delay, ago_us: delay.ago_us + ageUs });
  }
  return [...delaysByKey.values()].filter((delay) => worker === null || delay.worker === worker).sort((a, b) => a.ago_us - b.ago_us);
}

/** Returns the `delays` of the last minute, longest first. @template {Delay} T @param {T[]} delays */
const sortRecentByDuration = (delays) => delays.filter(({ ago_us }) => ago_us < RETENTION_US).sort((a, b) => b.us - a.us);

/** Returns the LONGEST_ROW_COUNT longest `delays` and the latest ones, up to MAX_ROWS in total. @template {Delay} T @param {T[]} delays */
function selectDelays(delays) {
  const selected = new Set([...new Set([...sortRecentByDuration(delays).slice(0, LONGEST_ROW_COUNT), ...delays])].slice(0, MAX_ROWS));
  return delays.filter((delay) => selected.has(delay));
}

/** @param {Delay} delay @param {...import("../dom.js").Child} locationContent */
function createRow(delay, ...locationContent) {
  const ageCell = createElement("td", { class: "number ended" });
  const loopLabel = createElement("span", { class: "hint of-loop" }, ` on loop ${delay.worker}`);
  const element = createElement(
    "tr",
    {},
    createElement("td", { class: "name" }, createBlockerLink(delay), createElement("div", {}, delay.job && createCode(delay.job), loopLabel)),
    createElement("td", { class: "place" }, ...locationContent),
    createElement("td", { class: "number length" }, formatDuration(delay.us)),
    ageCell,
  );
  return { element, update: (/** @type {Delay | null} */ latest) => setText(ageCell, latest ? formatAge(latest.ago_us) : "earlier") };
}

/** @param {SlowCallback} callback */
function createSlowCallbackRow(callback) {
  const { queue, phase, step, stack = [], job } = callback;
  const label = queue ? BLOCKER_LABELS[queue] : job ? "top-level code" : `the ${phase} phase`;
  const chip = createElement("span", { class: "chip", "data-colour": queue ?? phase, title: `In the ${phase} phase` }, label);
  const frames = createElement(
    "ol",
    { class: "frames", "aria-label": "Call stack" },
    ...stack.map((frame) => createElement("li", {}, createCode(frame))),
  );
  return createRow(callback, chip, " ", step && createCode(step), stack.length > 0 && frames);
}

const renderSlowCallbacks = createRowRenderer(getElement("slow"), getKey, createSlowCallbackRow);
const renderPoolWaits = createRowRenderer(getElement("pool-waits"), getKey, (wait) => createRow(wait, wait.step && createCode(wait.step)));

/** @param {Metrics[]} history @param {number | null} worker @param {LoopMetrics} loopMetrics @param {boolean} isUserInitiated */
export function renderBlockers(history, worker, { thread_pool }, isUserInitiated) {
  const slowCallbacks = collectDelays(history, (metrics) => metrics.slow, worker);
  const waits = collectDelays(history, (metrics) => metrics.pool_waits, worker);
  renderSlowCallbacks(selectDelays(slowCallbacks), isUserInitiated);
  renderPoolWaits(selectDelays(waits), isUserInitiated);
  getElement("no-slow").hidden = slowCallbacks.length > 0;
  getElement("no-pool-waits").hidden = waits.length > 0;
  const saturationText = thread_pool.full_us
    ? `Every thread of a pool has been busy for ${formatDuration(thread_pool.full_us)} in all`
    : "No pool has been full";
  setText(getElement("pool-full"), `${worker === null ? saturationText : `${saturationText} on this loop`} since the server started.`);

  const longestFirst = sortRecentByDuration(slowCallbacks);
  for (const queue of Object.keys(BLOCKER_LABELS)) {
    renderWarning(queue, "Held the loop", longestFirst.find((callback) => callback.queue === queue));
  }
  renderWarning("thread_pool", "Was full, and work waited", sortRecentByDuration(waits)[0]);
}
