// Generates the sentences that describe a callback and explain why it runs next.
import { getQueuesAfter } from "./trace.js";

/** @import { Callback } from "./trace.js" */

/** Each value completes a sentence that starts with the op's name. @type {Record<string, string>} */
const OP_DESCRIPTIONS = {
  main: "is the top-level code.",
  nextTick: "runs a callback of process.nextTick.",
  queueMicrotask: "runs a callback that was queued as a microtask.",
  then: "runs a handler, whose promise has settled.",
  catch: "runs a handler, whose promise was rejected.",
  finally: "runs a handler, whose promise has settled.",
  await: "goes on after an await, since what it waited for has settled.",
  passThrough: "hands an outcome down a chain, past a link that has no handler for it.",
  thenable: "is the first of two extra turns when a promise is resolved with another: it calls the other’s then.",
  resolve: "is the second of two extra turns when a promise is resolved with another: it takes over the other’s outcome.",
  combinator: "tells Promise.all, race, any or allSettled that one of its promises has settled.",
  afterFinally: "hands on the outcome that a finally handler held back.",
  import: "loads a module.",
  engine: "is a turn of the engine’s own, such as the one that runs a module’s body.",
  setTimeout: "is a timer that has come due.",
  setInterval: "is a repeating timer that has come due.",
  setImmediate: "is an immediate.",
  close: "is a close callback.",
  unhandledRejection: "reports a rejected promise that has no handler.",
  rejectionHandled: "reports that a rejected promise has got a handler after all.",
  beforeExit: "is the last chance to schedule more work.",
  exit: "is the script’s end.",
};

/** @type {Record<string, string>} */
const ORDER_REASON_BY_OP = {
  main: "It runs first, and no callback can interrupt it.",
  unhandledRejection: "That is checked only once no nextTick or microtask is left.",
  rejectionHandled: "That is checked only once no nextTick or microtask is left.",
  beforeExit: "It comes when nothing is left that keeps the script alive.",
  exit: "No timer or I/O can follow it.",
};

/** @type {Record<string, string>} */
const ORDER_REASON_BY_QUEUE = {
  timers: "the timers phase runs the timers that are due",
  pending: "the pending phase delivers the results that are known without polling",
  io: "the poll phase delivers the results that are ready",
  immediate: "the check phase runs the immediates that were queued before it began, oldest first",
  close: "the close phase runs the close callbacks that were queued before it began, newest first",
};

/** @param {Callback} callback */
export const describeCallback = ({ op, thread }) =>
  OP_DESCRIPTIONS[op] ?? (thread === undefined ? "takes a result of I/O." : "takes a result from the thread pool.");

/** @param {Callback} previous */
function explainNextTickOrder({ queue }) {
  if (queue === "next_tick") return "nextTicks run until none is left, and this is the oldest.";
  if (queue === "microtask") return "The microtask queue is empty now, so the nextTicks that were queued meanwhile have their turn.";
  return "The code before it has ended, and nextTicks run before microtasks and before the loop goes on.";
}

/** @param {Callback[]} trace @param {Callback} previous */
function explainMicrotaskOrder(trace, previous) {
  if (getQueuesAfter(trace, previous).next_tick) {
    return "It is the oldest microtask. That queue is emptied once it is begun, so even a nextTick waits.";
  }
  if (previous.queue === "microtask") return "Microtasks run until none is left, and this is the oldest.";
  if (previous.queue === "next_tick") return "No nextTick is left, so the microtasks run, and this is the oldest.";
  return "The code before it has ended and no nextTick waits, so the microtasks run before the loop goes on. This is the oldest.";
}

/** @param {Callback[]} trace @param {Callback} current */
export function explainOrder(trace, { index, op, queue }) {
  if (queue === "next_tick") return explainNextTickOrder(trace[index - 1]);
  if (queue === "microtask") return explainMicrotaskOrder(trace, trace[index - 1]);
  return ORDER_REASON_BY_OP[op] ?? `No nextTick or microtask is left, so the loop goes on: ${ORDER_REASON_BY_QUEUE[queue]}.`;
}
