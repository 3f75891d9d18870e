// Handles uncaught exceptions and unhandled rejections as Node.js does.
"use strict";

const process = require("./process.cjs");
const { queueMicrotask, setImmediate } = require("./timers.cjs");

/** @typedef {"thrown" | "unhandled_rejection"} FailureCode */

/** The error of Promise.any has no `stack` in this engine. @param {unknown} value @returns {value is Error} */
const isErrorLike = (value) =>
  typeof value === "object" && value !== null && (Object.hasOwn(value, "stack") || host.classOf(value) === "Error");

/** @param {unknown} value */
const formatValue = (value) => (typeof value === "string" ? value : require("./inspect.cjs").inspect(value));

/** Returns "" if `getValue` throws, as a getter of a thrown value may. @param {() => string} getValue */
function tryStringify(getValue) {
  try {
    return `${getValue()}`;
  } catch {
    return "";
  }
}

/** @param {number} status @param {FailureCode} code @param {unknown} error @returns {never} */
function failScript(status, code, error) {
  if (host.isPrinting()) host.write(`Uncaught ${tryStringify(() => formatValue(error))}\n`, 2);
  if ((status & 255) === 0) host.exit();
  const message = tryStringify(() => (isErrorLike(error) ? Error.prototype.toString.call(error) : formatValue(error)));
  const stack = tryStringify(() => {
    const frames = isErrorLike(error) ? String(error.stack).matchAll(/^ {4}at (.*)/gm) : [];
    return Array.from(frames, (frame) => frame[1]).join("\n");
  });
  const isUnsupported = tryStringify(() => (require("./unsupported.cjs").isCausedByUnsupported(error) ? "yes" : ""));
  host.fail(status, isUnsupported ? "unsupported" : code, message, stack);
}

/**
 * @param {unknown} error
 * @param {FailureCode} code
 * @param {boolean} [isFromPromise]
 */
function handleUncaughtException(error, code, isFromPromise = code !== "thrown") {
  const origin = isFromPromise ? "unhandledRejection" : "uncaughtException";
  try {
    process.emit("uncaughtExceptionMonitor", error, origin);
    // Node.js then schedules an immediate of its own, so its loop runs one more iteration.
    if (process.emit("uncaughtException", error, origin)) return void setImmediate(() => {});
  } catch (listenerError) {
    failScript(7, "thrown", listenerError);
  }
  if (!process._exiting) {
    process._exiting = true;
    process.exitCode = 1;
    tryStringify(() => process.emit("exit", 1));
  }
  failScript(process.exitCode ?? 1, code, error);
}

/**
 * Reports `error` after `microtaskCount` microtasks, which is how long it takes to propagate through Node's loader.
 * @param {unknown} error @param {number} microtaskCount
 */
function reportModuleError(error, microtaskCount) {
  queueMicrotask(() =>
    microtaskCount > 1 ? reportModuleError(error, microtaskCount - 1) : handleUncaughtException(error, "thrown", true),
  );
}

/** The id of each unhandled rejection, for the warning of reportLateHandler. @type {WeakMap<object, number>} */
const rejectionIds = new WeakMap();
let lastId = 0;

/** @param {Promise<unknown>} promise @param {unknown} reason */
function reportUnhandledRejection(promise, reason) {
  rejectionIds.set(promise, ++lastId);
  if (process.emit("unhandledRejection", reason, promise)) return;
  if (isErrorLike(reason)) return handleUncaughtException(reason, "unhandled_rejection");
  const message = `A promise was rejected with the reason "${tryStringify(() => formatValue(reason))}", and nothing handled it.`;
  const error = Object.assign(new Error(message), { code: "ERR_UNHANDLED_REJECTION" });
  Object.defineProperty(error, "name", { value: "UnhandledPromiseRejection", writable: true, configurable: true });
  error.stack = String(error);
  handleUncaughtException(error, "unhandled_rejection");
}

/** @param {Promise<unknown>} promise */
function reportLateHandler(promise) {
  if (process.emit("rejectionHandled", promise)) return;
  const message = `Promise rejection was handled asynchronously (rejection id: ${rejectionIds.get(promise)})`;
  process.emitWarning(message, "PromiseRejectionHandledWarning");
}

module.exports = { handleUncaughtException, reportModuleError, reportUnhandledRejection, reportLateHandler };
