// The properties of `process` that most scripts do not use.
"use strict";

const process = require("./process.cjs");

const loadErrors = () => require("./errors.cjs");

/** @param {unknown} code */
function parseExitCode(code) {
  if (code === undefined || code === null) return undefined;
  const number = typeof code === "string" && code !== "" && !Number.isNaN(Number(code)) ? Number(code) : code;
  if (!Number.isSafeInteger(number)) loadErrors().expectInteger("code", number, -(2 ** 53 - 1), 2 ** 53 - 1);
  return /** @type {number} */ (number) | 0;
}

/** @param {1 | 2} fd @param {any} chunk @param {any} encoding @param {any} callback */
function write(fd, chunk, encoding, callback) {
  if (typeof encoding === "function") [encoding, callback] = [undefined, encoding];
  if (typeof chunk === "string" && encoding) chunk = require("./buffer.cjs").Buffer.from(chunk, encoding);
  if (typeof chunk !== "string" && !(chunk instanceof Uint8Array)) {
    throw loadErrors().invalidType("chunk", "of type string or an instance of Buffer, TypedArray, or DataView", chunk);
  }
  if (typeof chunk === "string") host.write(chunk, fd);
  else host.writeBytes(chunk, fd);
  if (typeof callback === "function") process.nextTick(callback, null);
}

/** @param {[number, number]} [startTime] */
function hrtime(startTime = [0, 0]) {
  if (!Array.isArray(startTime)) throw loadErrors().invalidType("time", "an instance of Array", startTime);
  if (startTime.length !== 2) throw loadErrors().outOfRange("time", "2", /** @type {unknown[]} */ (startTime).length);
  const ns = Math.round(host.now() * 1e6) - startTime[0] * 1e9 - startTime[1];
  const seconds = Math.floor(ns / 1e9);
  return [seconds, ns - seconds * 1e9];
}
hrtime.bigint = () => host.nowNs();

let hasWarned = false;

/** @param {Error & { code?: string, detail?: unknown }} warning */
function printWarning(warning) {
  if (!(warning instanceof Error)) return;
  const code = warning.code ? `[${warning.code}] ` : "";
  const detail = typeof warning.detail === "string" ? `\n${warning.detail}` : "";
  const option = warning.name === "DeprecationWarning" ? "--trace-deprecation" : "--trace-warnings";
  const hint = hasWarned ? "" : `\n(Use \`node ${option} ...\` to show where the warning was created)`;
  hasWarned = true;
  process.stderr.write(`(node:${process.pid}) ${code}${warning}${detail}${hint}\n`);
}

/** @param {any} warning @param {any} [type] @param {any} [code] */
function emitWarning(warning, type, code) {
  let detail;
  if (typeof type === "object" && type !== null && !Array.isArray(type)) ({ type, code, detail } = type);
  if (typeof type === "function") type = code = undefined;
  if (typeof code === "function") code = undefined;
  if (type !== undefined) loadErrors().expectType("type", "string", type);
  if (code !== undefined) loadErrors().expectType("code", "string", code);
  if (typeof warning === "string") {
    const name = type || "Warning";
    warning = Object.assign(new Error(warning), { name }, code && { code }, typeof detail === "string" && { detail });
    /** @type {any} */ (Error).captureStackTrace(warning);
  } else if (!(warning instanceof Error)) {
    throw loadErrors().invalidType("warning", "of type string or an instance of Error", warning);
  }
  if (warning.name === "DeprecationWarning" && process.noDeprecation) return;
  process.nextTick(() => process.emit("warning", warning));
}

/** As in Node.js, assigned values are converted to strings. @param {string[]} pairs each is KEY=VALUE */
function createEnvironment(pairs) {
  const entries = pairs.map((pair) => [pair.slice(0, pair.indexOf("=")), pair.slice(pair.indexOf("=") + 1)]);
  const variables = Object.fromEntries(entries);
  // This makes util.inspect format it as a plain object, and not as a proxy.
  Object.defineProperty(variables, Symbol.for("nodejs.util.inspect.custom"), { value: () => ({ ...variables }) });
  return new Proxy(variables, { set: (env, key, value) => Reflect.set(env, key, `${value}`) });
}

/** @param {string} name */
const createUnsupportedMethod = (name) => () => {
  throw loadErrors().createUnsupportedError(`process.${name}`);
};

const { filename, workingDirectory, env, argv } = host.settings();
const UNSUPPORTED_METHODS = `abort binding chdir cpuUsage getActiveResourcesInfo kill loadEnvFile memoryUsage resourceUsage
  setUncaughtExceptionCaptureCallback umask`;

/** @type {Record<string, unknown>} */
const members = {
  get arch() {
    /** Node's architecture names, where they differ from the kernel's. @type {Record<string, string>} */
    const names = { x86_64: "x64", aarch64: "arm64", ppc64le: "ppc64", loongarch64: "loong64" };
    const machine = host.getMachine();
    return names[machine] ?? machine;
  },
  argv: ["node", filename, ...argv],
  argv0: "node",
  cwd: () => workingDirectory,
  emitWarning,
  env: createEnvironment(env),
  execArgv: [],
  execPath: "node",
  getBuiltinModule: (/** @type {string} */ name) => require("./modules.cjs").findBuiltIn(name),
  hrtime,
  get mainModule() {
    return require("./modules.cjs").mainModule();
  },
  ppid: 0,
  release: { name: "node" },
  uptime: () => host.now() / 1000,
  versions: { node: process.version.slice(1) },
  get stdin() {
    return loadErrors().createUnsupportedObject("process.stdin");
  },
};
for (const name of UNSUPPORTED_METHODS.split(/\s+/)) members[name] = createUnsupportedMethod(name);

module.exports = { parseExitCode, printWarning, write, members };
