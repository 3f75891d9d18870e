// What an emitter does when something goes wrong: an unheard error, a rejected listener, a leak.
"use strict";

const { coded } = require("./errors.cjs");

/** @param {unknown} value @param {object} [options] @returns {string} */
const show = (value, options) => require("./inspect.cjs").inspect(value, options);

/** What to throw for an "error" event without a listener. @param {unknown} value */
function unhandled(value) {
  if (value instanceof Error) return value;
  let text;
  try {
    text = show(value);
  } catch {
    text = String(value);
  }
  return Object.assign(coded(Error, "ERR_UNHANDLED_ERROR", `Unhandled error. (${text})`), { context: value });
}

/**
 * Hands a listener's rejection back to its emitter, one microtask and one nextTick later.
 * @param {any} emitter
 * @param {symbol} capture the emitter's key that turns this on
 * @param {any} result what the listener returned
 * @param {string | symbol} name
 * @param {unknown[]} args
 */
function captureRejection(emitter, capture, result, name, args) {
  /** @param {unknown} error */
  function deliver(error) {
    const handler = emitter[Symbol.for("nodejs.rejection")];
    if (typeof handler === "function") return void handler.call(emitter, error, name, ...args);
    // An "error" listener that rejects would otherwise be called for ever.
    const before = emitter[capture];
    emitter[capture] = false;
    try {
      emitter.emit("error", error);
    } finally {
      emitter[capture] = before;
    }
  }
  try {
    const then = result?.then;
    if (typeof then !== "function") return;
    then.call(result, undefined, (/** @type {unknown} */ error) => require("./process.cjs").nextTick(deliver, error));
  } catch (error) {
    emitter.emit("error", error);
  }
}

/**
 * @param {"emitter" | "target"} role
 * @param {object} source
 * @param {string | symbol} type
 * @param {number} count
 * @param {number} limit
 */
function warnOfLeak(role, source, type, count, limit) {
  const [kind, owner] = role === "emitter" ? ["EventEmitter", "emitter"] : ["EventTarget", "events"];
  const warning = new Error(
    `Possible ${kind} memory leak detected. ${count} ${String(type)} listeners added to ` +
      `${show(source, { depth: -1 })}. MaxListeners is ${limit}. Use ${owner}.setMaxListeners() to increase limit`,
  );
  Object.assign(warning, { name: "MaxListenersExceededWarning", [role]: source, type, count });
  require("./process.cjs").emitWarning(warning);
}

module.exports = { unhandled, captureRejection, warnOfLeak };
