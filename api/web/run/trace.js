// Derives from a trace when each callback became ready, which queue it waited in, and which callbacks scheduled it.

/** @typedef {ReturnType<typeof parseTrace>[number]} Callback */

const EXCERPT_LENGTH = 40; // characters of a callback's first output line that identify it in the UI

/**
 * An op that is not listed is a microtask. "script" marks the top-level code and `process` events, which have no queue.
 * @type {Record<string, string>}
 */
const QUEUE_BY_OP = {
  nextTick: "next_tick",
  setTimeout: "timers",
  setInterval: "timers",
  setImmediate: "immediate",
  readFile: "io",
  work: "io",
  httpGet: "io",
  fetch: "io",
  pbkdf2: "io",
  randomBytes: "io",
  close: "close",
  main: "script",
  unhandledRejection: "script",
  rejectionHandled: "script",
  beforeExit: "script",
  exit: "script",
};

/** The microtasks that only propagate a result from one promise to the next. */
const PROPAGATION_OPS = ["passThrough", "thenable", "resolve", "combinator", "afterFinally"];

/** @param {string} line */
const formatExcerpt = (line) => `“${line.length > EXCERPT_LENGTH ? `${line.slice(0, EXCERPT_LENGTH)}…` : line}”`;

/** @param {Result} result */
export function parseTrace({ trace = [], output }) {
  let lineCount = 0;
  return trace.map((entry, index) => {
    const queue = QUEUE_BY_OP[entry.op] ?? "microtask";
    const readyDurationUs = entry.late_us ?? entry.delivery_us ?? entry.delay_us ?? (queue === "io" ? 0 : entry.wait_us);
    const firstLine = lineCount;
    lineCount += entry.logs;
    return {
      ...entry,
      index,
      queue: queue === "io" && entry.phase === "pending" ? "pending" : queue,
      scheduled_us: Math.max(0, entry.start_us - entry.wait_us),
      ready_us: Math.max(0, entry.start_us - readyDurationUs),
      end_us: entry.start_us + entry.run_us,
      firstLine,
      outputExcerpt: entry.logs && firstLine < output.length ? formatExcerpt(output[firstLine]) : "",
    };
  });
}

/** @param {Callback} callback */
export const isDrained = ({ queue }) => queue === "next_tick" || queue === "microtask";

/** @param {Callback} callback */
const getPoolStartUs = ({ ready_us, pool_run_us = 0 }) => ready_us - pool_run_us;

/**
 * Returns the callbacks in each queue after `current` has run, in the order in which they are dequeued.
 * @param {Callback[]} trace @param {Callback} current
 */
export function getQueuesAfter(trace, current) {
  /** @type {Record<string, Callback[]>} */
  const queues = {};
  for (const later of trace.slice(current.index + 1)) {
    if (later.parent === null || later.parent > current.index) continue;
    const isOnPool = later.thread !== undefined && later.ready_us > current.end_us;
    (queues[isOnPool ? "thread_pool" : later.queue] ??= []).push(later);
  }
  // The pool starts work in FIFO order, but may complete it in any order.
  queues.thread_pool?.sort((a, b) => Number(a.parent) - Number(b.parent) || getPoolStartUs(a) - getPoolStartUs(b));
  return queues;
}

/** Returns the chain of parents from the top-level code to `current`, inclusive. @param {Callback[]} trace @param {Callback} current */
export function getAncestorChain(trace, current) {
  const chain = [current];
  for (let ancestor = current; ancestor.parent !== null; ) chain.push((ancestor = trace[ancestor.parent]));
  return chain.reverse();
}

/**
 * Returns the number of leading segments that two JSON Pointers share, less 0.5 unless `pointer` is a prefix of `otherPointer`.
 * @param {string} pointer @param {string} otherPointer
 */
function getCommonDepth(pointer, otherPointer) {
  const [parts, otherParts] = [pointer.split("/"), otherPointer.split("/")];
  const depth = parts.findIndex((part, index) => part !== otherParts[index]);
  return depth < 0 ? parts.length : depth - 0.5; // an ancestor step outranks its siblings
}

/**
 * Returns the callback in which the job failed, or undefined if there is none or it was not traced.
 * @param {Result} result @param {Callback[]} trace
 */
export function findFailedCallback({ error, trace_dropped }, trace) {
  const last = trace.at(-1);
  if (!error || !last || trace_dropped) return undefined;
  if (["thrown", "io", "blocked"].includes(error.code)) return last;
  if (error.code !== "unhandled_rejection") return undefined;
  // A rejection is reported only when the microtask drain ends, which may be many callbacks after the throw.
  const report = trace.findLast(({ op }) => op === "unhandledRejection");
  if (report) return getAncestorChain(trace, report).findLast((ancestor) => ancestor !== report && !PROPAGATION_OPS.includes(ancestor.op));
  const drain = trace.slice(trace.findLastIndex((callback) => !isDrained(callback)));
  return drain.reduce((best, next) => (getCommonDepth(next.step, error.step) >= getCommonDepth(best.step, error.step) ? next : best));
}
