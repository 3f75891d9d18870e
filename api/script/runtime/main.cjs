// Defines the globals while the heap snapshot is built. The C code calls the exports through call_hook.
"use strict";

require("./globals.cjs");
const process = require("./process.cjs");
const modules = require("./modules.cjs");

const loadFailures = () => require("./failures.cjs");

/** The main module's evaluation, unless it was fulfilled synchronously. @type {Promise<unknown> | undefined} */
let evaluation;
/** The exit code to use if an exit listener unsets `process.exitCode`. */
let defaultExitCode = 0;

module.exports = {
  prepareMain: modules.prepareMain,
  resolveImport: modules.resolveImport,
  loadImport: modules.loadImport,
  fillImportMeta: modules.fillImportMeta,

  /**
   * @param {Promise<unknown>} promise
   * @param {number} microtaskCount the number of microtasks by which to delay reporting its rejection
   * @param {() => void} onDone
   */
  watchMain(promise, microtaskCount, onDone) {
    if (host.promiseState(promise)[0] === "fulfilled") return;
    evaluation = promise;
    promise.then(onDone, (error) => loadFailures().reportModuleError(error, microtaskCount));
  },

  /** @param {unknown} error */
  onUncaughtException: (error) => loadFailures().handleUncaughtException(error, "thrown"),
  /** @param {Promise<unknown>} promise @param {unknown} reason */
  onUnhandledRejection: (promise, reason) => loadFailures().reportUnhandledRejection(promise, reason),
  /** @param {Promise<unknown>} promise */
  onRejectionHandled: (promise) => loadFailures().reportLateHandler(promise),

  // shutdown.c calls these when no task keeps the script alive. An unsettled top-level await counts as an exit listener,
  // since its warning needs the trace entry of emitExit.
  getListenerMask: () => (process._events?.beforeExit ? 1 : 0) | (process._events?.exit || isUnsettled() ? 2 : 0),
  emitBeforeExit: () => void process.emit("beforeExit", process.exitCode ?? 0),
  emitExit() {
    if (isUnsettled()) {
      process.stderr.write("Warning: Detected unsettled top-level await\n");
      process.exitCode = 13;
    }
    process._exiting = true;
    defaultExitCode = process.exitCode ?? 0;
    process.emit("exit", defaultExitCode);
  },
  exitProcess: () => process.reallyExit(process.exitCode ?? defaultExitCode),
};

function isUnsettled() {
  return evaluation !== undefined && !process.exitCode && host.promiseState(evaluation)[0] === "pending";
}
