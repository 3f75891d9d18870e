// The process object. It is in every job's heap, so its rarely used properties are loaded on first access.
"use strict";

const EventEmitter = require("./events.cjs");
const { lazy } = require("./lazy.cjs");

const loadRare = () => require("./process-rare.cjs");

/** @param {1 | 2} fd */
function createOutputStream(fd) {
  /** @param {unknown} chunk @param {unknown} [encoding] @param {unknown} [callback] */
  function write(chunk, encoding, callback) {
    if (typeof chunk === "string" && encoding === undefined) host.write(chunk, fd);
    else loadRare().write(fd, chunk, encoding, callback);
    return true;
  }
  return Object.assign(new EventEmitter(), { fd, write, writable: true });
}

/** @type {number | undefined} */
let exitCode;

/** @type {any} */
const process = Object.assign(new EventEmitter(), {
  stdout: createOutputStream(1),
  stderr: createOutputStream(2),
  version: "v26.15.0",
  platform: "linux",
  title: "node",
  pid: 1,
  _exiting: false,

  /** @param {() => void} callback @param {unknown[]} args */
  nextTick(callback, ...args) {
    if (typeof callback !== "function") require("./errors.cjs").expectType("callback", "function", callback);
    const run = args.length ? () => Reflect.apply(callback, undefined, args) : callback;
    if (!process._exiting) host.schedule(host.task(host.ops.nextTick, callback, run));
  },

  /** @param {unknown} [code] */
  exit(code) {
    if (code !== undefined) process.exitCode = code;
    if (!process._exiting) {
      process._exiting = true;
      process.emit("exit", exitCode ?? 0);
    }
    process.reallyExit(exitCode ?? 0);
  },

  /** @param {number} status */
  reallyExit(status) {
    if ((status & 255) === 0) host.exit();
    host.fail(status, "exit", `The script exited with code ${status & 255}.`, "");
  },
});

Object.defineProperties(process, {
  exitCode: {
    get: () => exitCode,
    set(code) {
      exitCode = loadRare().parseExitCode(code);
    },
    enumerable: true,
  },
  [Symbol.toStringTag]: { value: "process", writable: true },
});

// A script silences warnings by removing this listener, as in Node.js.
process.on("warning", (/** @type {Error} */ warning) => loadRare().printWarning(warning));

const LAZY_PROPERTIES = `arch argv argv0 cwd emitWarning env execArgv execPath getBuiltinModule hrtime mainModule ppid release
  uptime versions
  abort binding chdir cpuUsage getActiveResourcesInfo kill loadEnvFile memoryUsage resourceUsage
  setUncaughtExceptionCaptureCallback stdin umask`;
const loadProperty = (/** @type {string} */ key) => loadRare().members[key];
for (const key of LAZY_PROPERTIES.split(/\s+/)) lazy(process, key, loadProperty);

module.exports = process;
