// Renders one step of a trace: its explanation, the phase, the queues, and the callback's metrics and ancestors.
import { createBlockerLink, createCode, createDefinition, createElement, getElement, setChildren } from "../dom.js";
import { formatBytes, formatCount, formatDuration } from "../format.js";
import { QUEUE_LABELS } from "../model.js";
import { createRing } from "../ring.js";
import { describeCallback, explainOrder } from "./explanation.js";
import { getAncestorChain, getQueuesAfter, isDrained } from "./trace.js";

/** @import { Callback } from "./trace.js" */

const [MAX_QUEUED_CHIPS, MAX_CHAIN_CHIPS] = [5, 4];
const MAX_RING_NAME_LENGTH = 12; // characters that fit inside the ring
const ring = createRing("The phase in which this callback ran");
getElement("step-ring").append(ring.element);

/** Returns a button for `callback`. The player handles its click by seeking to `data-index`. @param {Callback} callback */
function createChip({ index, op, outputExcerpt, step, queue, function: name }) {
  const attributes = { class: "chip", "data-index": index, "data-colour": queue, title: step };
  return createElement("button", attributes, createElement("b", {}, op), (outputExcerpt || name) && ` ${outputExcerpt || name}`);
}

/** @param {number} hiddenCount @param {string} label */
const createOverflowHint = (hiddenCount, label) => createElement("span", { class: "hint" }, `${formatCount(hiddenCount)} ${label}`);

/** @param {string} queue @param {Callback[]} callbacks */
function createQueueRow(queue, callbacks = []) {
  const hiddenCount = callbacks.length - MAX_QUEUED_CHIPS;
  const row = createDefinition(
    QUEUE_LABELS[queue],
    ...callbacks.slice(0, MAX_QUEUED_CHIPS).map(createChip),
    hiddenCount > 0 && createOverflowHint(hiddenCount, "more"),
  );
  row.dataset.colour = queue;
  return row;
}

/** @param {Callback} callback */
function createDetailRows(callback) {
  /** @param {string} term @param {number | undefined} value @param {(value: number) => string} format */
  const createMetricRow = (term, value, format = formatDuration) => value !== undefined && createDefinition(term, format(value));
  const blocker = callback.blocked_by;
  const blockerRow = blocker && createDefinition(
    blocker.in_pool ? "pool filled by" : "blocked by",
    createBlockerLink(blocker),
    " ",
    blocker.step && createCode(blocker.step),
    ` for ${formatDuration(blocker.us)}`,
  );
  blockerRow?.classList.add("blame");
  return [
    createDefinition("step", createCode(callback.step)),
    callback.function && createDefinition("function", createCode(callback.function)),
    callback.scheduled_at && callback.op !== "main" && createDefinition("scheduled at", createCode(callback.scheduled_at)),
    createMetricRow("started at", callback.start_us),
    createMetricRow("waited", callback.wait_us),
    createMetricRow("late by", callback.late_us),
    createMetricRow("for a thread", callback.pool_wait_us),
    createMetricRow(`on thread ${callback.thread}`, callback.pool_run_us),
    createMetricRow("ran for", callback.run_us, (us) => (us ? formatDuration(us) : "under 1 µs")),
    createMetricRow("read", callback.bytes, formatBytes),
    createMetricRow("HTTP status", callback.http_status, String),
    callback.stack?.[0] && createDefinition("mostly in", createCode(callback.stack[0])),
    blockerRow,
  ];
}

/** @param {Callback[]} chain */
function createChainItems(chain) {
  const hiddenCount = chain.length - MAX_CHAIN_CHIPS - 1;
  const chips = hiddenCount > 0
    ? [createChip(chain[0]), createOverflowHint(hiddenCount, "more"), ...chain.slice(-MAX_CHAIN_CHIPS).map(createChip)]
    : chain.map(createChip);
  return chips.map((chip) => createElement("li", {}, chip));
}

/** @param {Callback[]} trace @param {Callback} current @param {Callback | undefined} failedCallback */
export function renderStep(trace, current, failedCallback) {
  const { phase, tick, op } = current;
  const centreTexts = [`tick ${formatCount(tick)}`, op, `${isDrained(current) ? "drained in" : "in"} ${phase}`];
  ring.render(centreTexts, (name) => ({ intensity: Number(name === phase) }));
  ring.element.classList.toggle("long-name", op.length > MAX_RING_NAME_LENGTH);
  const queues = getQueuesAfter(trace, current);
  const failure = current === failedCallback && createElement("b", { class: "failure" }, " The job failed here.");
  setChildren(getElement("why"), createElement("b", {}, op), ` ${describeCallback(current)} ${explainOrder(trace, current)}`, failure);
  setChildren(getElement("waiting"), ...Object.keys(QUEUE_LABELS).map((name) => createQueueRow(name, queues[name])));
  setChildren(getElement("facts"), ...createDetailRows(current));
  setChildren(getElement("chain"), ...createChainItems(getAncestorChain(trace, current)));
}
