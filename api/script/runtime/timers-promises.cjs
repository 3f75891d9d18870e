// The timers/promises module. Each function takes as many microtasks as Node's does.
"use strict";

const timers = require("./timers.cjs");

const errors = () => require("./errors.cjs");

/** @typedef {{ signal?: any, ref?: boolean }} Options */

/** Throws if they are wrong, or the signal is aborted already. @param {unknown} delay @param {Options} options */
function check(delay, options) {
  if (delay !== undefined && typeof delay !== "number") errors().expectType("delay", "number", delay);
  if (typeof options !== "object" || !options) errors().expectType("options", "object", options);
  if (options.signal !== undefined) errors().expectSignal("options.signal", options.signal);
  if (options.ref !== undefined) errors().expectType("options.ref", "boolean", options.ref);
  if (options.signal?.aborted) throw abortError(options.signal);
}

/** @param {any} signal */
const abortError = (signal) => new (errors().AbortError)(signal.reason);

/** @param {any} signal @param {() => void} listener @returns {Disposable} */
const listen = (signal, listener) => require("./events.cjs").addAbortListener(signal, listener);

/**
 * @param {unknown} delay
 * @param {Options} options
 * @param {(resolve: Function) => { unref(): unknown } & Disposable} start
 */
function wait(delay, options, start) {
  try {
    check(delay, options);
  } catch (error) {
    return Promise.reject(error);
  }
  const { signal, ref = true } = options;
  const { promise, resolve, reject } = Promise.withResolvers();
  const timer = start(resolve);
  if (!ref) timer.unref();
  if (!signal) return promise;
  const listening = listen(signal, () => {
    timer[Symbol.dispose]();
    reject(abortError(signal));
  });
  return promise.then().finally(() => listening[Symbol.dispose]()).then();
}

/** @param {number} [delay] @param {unknown} [value] @param {Options} [options] */
const setTimeout = (delay, value, options = {}) =>
  wait(delay, options, (resolve) => timers.setTimeout(resolve, delay, value));

/** @param {unknown} [value] @param {Options} [options] */
const setImmediate = (value, options = {}) => wait(undefined, options, (resolve) => timers.setImmediate(resolve, value));

/** @param {number} [delay] @param {unknown} [value] @param {Options} [options] */
async function* setInterval(delay, value, options = {}) {
  check(delay, options);
  const { signal, ref = true } = options;
  let beats = 0;
  /** @type {((result?: unknown) => void) | undefined} */
  let wake;
  /** @param {unknown} [result] */
  function resume(result) {
    wake?.(result);
    wake = undefined;
  }
  const interval = timers.setInterval(() => (beats++, resume()), delay);
  if (!ref) interval.unref();
  const listening = signal && listen(signal, () => (interval.close(), wake && resume(Promise.reject(abortError(signal)))));
  try {
    while (!signal?.aborted) {
      if (beats === 0) await new Promise((resolve) => (wake = resolve));
      for (; beats > 0; beats--) yield value;
    }
    throw abortError(signal);
  } finally {
    interval.close();
    listening?.[Symbol.dispose]();
  }
}

let isMade = false;

class Scheduler {
  #isScheduler = true;

  constructor() {
    if (isMade) throw errors().coded(TypeError, "ERR_ILLEGAL_CONSTRUCTOR", "Illegal constructor");
    isMade = true;
  }

  /** @param {object} self */
  static #expect(self) {
    if (!(#isScheduler in Object(self))) require("./web.cjs").invalidThis("Scheduler");
  }

  yield() {
    Scheduler.#expect(this);
    return setImmediate();
  }

  /** @param {number} delay @param {Options} [options] */
  wait(delay, options) {
    Scheduler.#expect(this);
    return setTimeout(delay, undefined, options);
  }
}

module.exports = { setTimeout, setImmediate, setInterval, scheduler: new Scheduler() };
