// Timers, immediates and queueMicrotask. The core owns their queues, and decides when each runs.
"use strict";

const { lazy } = require("./lazy.cjs");

const { task, schedule, cancel, isWaiting, ops } = host;
const { apply } = Reflect;

const MAX_DELAY_MS = 2 ** 31 - 1;
/** @type {unknown[]} */
const NO_ARGS = [];

/** @param {unknown} callback */
function validateCallback(callback) {
  if (typeof callback !== "function") require("./errors.cjs").expectType("callback", "function", callback);
}

/** The names of the emitted warnings that Node.js does not repeat. @type {string[]} */
const emittedWarnings = [];

/** @param {any} delay */
function normalizeDelay(delay) {
  const ms = delay === undefined ? 1 : delay * 1;
  if (ms >= 0 && ms <= MAX_DELAY_MS) return ms < 1 ? 1 : ms;
  const [name, problem] =
    ms > 0
      ? ["TimeoutOverflowWarning", "does not fit into a 32-bit signed integer"]
      : ms < 0
        ? ["TimeoutNegativeWarning", "is a negative number"]
        : ["TimeoutNaNWarning", "is not a number"];
  if (!emittedWarnings.includes(name)) {
    require("./process.cjs").emitWarning(`${ms} ${problem}.\nTimeout duration was set to 1.`, name);
  }
  if (!(ms > 0)) emittedWarnings.push(name);
  return 1;
}

// A Timeout or an Immediate is itself the core's task, and is created as a copy of a template, which halves
// the cost of a timer. Packages read the fields that begin with _, so those match Node.js.
/**
 * @typedef {Task & Timeout & { _onTimeout: Function | null | undefined, _timerArgs?: unknown[], _idleTimeout: number,
 *   _repeat: number | null, _destroyed: boolean }} TimeoutTask
 * @typedef {Task & Immediate & { _onImmediate: Function | null, _argv?: unknown[], _destroyed: boolean }} ImmediateTask
 */

/** The timers that were converted to a numeric id, which clearTimeout also accepts. @type {Record<string, TimeoutTask>} */
const timersById = Object.create(null);
/** @type {WeakMap<TimeoutTask, number> | undefined} */
let timerIds;
let lastId = 0;

/** The timer whose callback is running. @type {TimeoutTask | undefined} */
let runningTimer;

/** @param {Function} callback @param {unknown} delay @param {unknown[]} args @param {boolean} repeats */
function startTimer(callback, delay, args, repeats) {
  validateCallback(callback);
  const ms = normalizeDelay(delay);
  const timer = task(repeats ? ops.setInterval : ops.setTimeout, callback, runTimer, timerTemplate);
  timer._idleTimeout = ms;
  timer._onTimeout = callback;
  if (args.length) timer._timerArgs = args;
  if (repeats) timer._repeat = ms;
  schedule(timer, ms);
  return timer;
}

/** @this {TimeoutTask} */
function runTimer() {
  if (typeof this._onTimeout !== "function") return destroyTimer(this);
  runningTimer = this;
  try {
    apply(this._onTimeout, this, this._timerArgs ?? NO_ARGS);
  } finally {
    runningTimer = undefined;
    if (this._repeat ? this._idleTimeout < 0 : !isWaiting(this)) destroyTimer(this);
  }
}

/** @param {TimeoutTask} timer */
function destroyTimer(timer) {
  timer._destroyed = true;
  cancel(timer);
  if (timerIds) delete timersById[timerIds.get(timer) ?? 0];
}

/** @param {TimeoutTask} timer */
function closeTimer(timer) {
  timer._onTimeout = timer._timerArgs = undefined;
  if (!timer._destroyed) timer._idleTimeout = -1;
  destroyTimer(timer);
}

class Timeout {
  /** @param {Function} callback @param {unknown} delay @param {unknown[]} [args] */
  constructor(callback, delay, args, repeats = false) {
    return /** @type {any} */ (startTimer(callback, delay, args ?? NO_ARGS, repeats));
  }

  /** @this {TimeoutTask} */
  refresh() {
    // An interval is rescheduled when its callback returns, which overrides a refresh from that callback.
    if (this._idleTimeout < 0 || (runningTimer === this && this._repeat)) return this;
    /** @type {boolean} */
    this._destroyed = false;
    schedule(this, this._idleTimeout);
    return this;
  }

  /** @this {TimeoutTask} */
  unref() {
    host.ref(this, false);
    return this;
  }

  /** @this {TimeoutTask} */
  ref() {
    host.ref(this, true);
    return this;
  }

  /** @this {TimeoutTask} */
  hasRef() {
    return host.hasRef(this);
  }

  /** @this {TimeoutTask} */
  close() {
    clearTimeout(this);
    return this;
  }

  /** @this {TimeoutTask} */
  [Symbol.dispose]() {
    clearTimeout(this);
  }

  /** @this {TimeoutTask} */
  [Symbol.toPrimitive]() {
    // As in Node.js, the id is registered only on the first conversion, and is removed when the timer is destroyed.
    if (!(timerIds ??= new WeakMap()).has(this)) {
      timerIds.set(this, ++lastId);
      timersById[lastId] = this;
    }
    return timerIds.get(this);
  }
}

/** @type {TimeoutTask} */
const timerTemplate = Object.assign(Object.create(Timeout.prototype), {
  _idleTimeout: 1,
  _onTimeout: null,
  _timerArgs: undefined,
  _repeat: null,
  _destroyed: false,
});

/** @param {Function} callback @param {unknown[]} args */
function startImmediate(callback, args) {
  validateCallback(callback);
  const immediate = task(ops.setImmediate, callback, runImmediate, immediateTemplate);
  immediate._onImmediate = callback;
  if (args.length) immediate._argv = args;
  schedule(immediate);
  return immediate;
}

/** @this {ImmediateTask} */
function runImmediate() {
  this._destroyed = true;
  if (this._onImmediate) apply(this._onImmediate, this, this._argv ?? NO_ARGS);
  this._onImmediate = null;
}

class Immediate {
  /** @param {Function} callback @param {unknown[]} [args] */
  constructor(callback, args) {
    return /** @type {any} */ (startImmediate(callback, args ?? NO_ARGS));
  }

  /** @this {ImmediateTask} */
  ref() {
    host.ref(this, true);
    return this;
  }

  /** @this {ImmediateTask} */
  unref() {
    host.ref(this, false);
    return this;
  }

  /** @this {ImmediateTask} */
  hasRef() {
    return host.hasRef(this) && !this._destroyed;
  }

  /** @this {ImmediateTask} */
  [Symbol.dispose]() {
    clearImmediate(this);
  }
}

/** @type {ImmediateTask} */
const immediateTemplate = Object.assign(Object.create(Immediate.prototype), {
  _onImmediate: null,
  _argv: undefined,
  _destroyed: false,
});

/** @param {unknown} timer */
function clearTimeout(timer) {
  const timerWithId = typeof timer === "number" || typeof timer === "string" ? timersById[timer] : undefined;
  if (timerWithId) closeTimer(timerWithId);
  else if (timer instanceof Timeout && /** @type {TimeoutTask} */ (timer)._onTimeout) {
    closeTimer(/** @type {TimeoutTask} */ (timer));
  }
}

/** @param {unknown} value */
function clearImmediate(value) {
  if (!(value instanceof Immediate)) return;
  const immediate = /** @type {ImmediateTask} */ (value);
  immediate._destroyed = true;
  immediate._onImmediate = null;
  cancel(immediate);
}

/** @type {(callback: () => void) => void} */
const enqueueMicrotask = /** @type {any} */ (globalThis).queueMicrotask;

const timers = {
  /** @param {Function} callback @param {unknown} [delay] @param {unknown[]} args */
  setTimeout: (callback, delay, ...args) => startTimer(callback, delay, args, false),
  clearTimeout,
  /** @param {Function} callback @param {unknown[]} args */
  setImmediate: (callback, ...args) => startImmediate(callback, args),
  clearImmediate,
  /** @param {Function} callback @param {unknown} [delay] @param {unknown[]} args */
  setInterval: (callback, delay, ...args) => startTimer(callback, delay, args, true),
  /** @param {unknown} timer */
  clearInterval: (timer) => clearTimeout(timer),
  /** @param {() => void} callback */
  queueMicrotask(callback) {
    validateCallback(callback);
    enqueueMicrotask(callback);
  },
};

Object.defineProperty(timers, "queueMicrotask", { enumerable: false }); // it is only a global
lazy(timers, "promises", () => require("./timers-promises.cjs"));
for (const name of /** @type {const} */ (["setTimeout", "setImmediate"])) {
  const get = () => require("./timers-promises.cjs")[name];
  Object.defineProperty(timers[name], Symbol.for("nodejs.util.promisify.custom"), { get, enumerable: true });
}

module.exports = timers;
