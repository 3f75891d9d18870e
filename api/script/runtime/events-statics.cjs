// The functions of the events module. Most take an EventEmitter or an EventTarget.
"use strict";

const EventEmitter = require("./events.cjs");
const { AbortError, expectInteger, expectSignal, expectType, invalidType, defineUnsupported } = require("./errors.cjs");

/** @typedef {string | symbol} Name */

/** An EventTarget's listeners and limit. @param {unknown} target */
function stateOf(target, name = "emitter") {
  const state = require("./event-target.cjs").stateOf(target);
  if (!state) throw invalidType(name, "an instance of EventEmitter or EventTarget", target);
  return state;
}

/** @param {any} source @param {Name} name @returns {Function[]} */
function getEventListeners(source, name) {
  if (typeof source?.listeners === "function") return source.listeners(name);
  return Array.from(stateOf(source).listeners.get(name) ?? [], (/** @type {any} */ entry) => entry.listener);
}

/** @param {any} source @param {Name} name */
function listenerCount(source, name) {
  if (typeof source?.listenerCount === "function") return source.listenerCount(name);
  return stateOf(source).listeners.get(name)?.length ?? 0;
}

/** @param {any} source */
function getMaxListeners(source) {
  if (typeof source?.getMaxListeners !== "function") return stateOf(source).limit;
  return EventEmitter.prototype.getMaxListeners.call(source);
}

/** @param {any[]} sources */
function setMaxListeners(limit = EventEmitter.defaultMaxListeners, ...sources) {
  // An emitter refuses a bad limit in the same words.
  new EventEmitter().setMaxListeners(limit);
  if (sources.length === 0) EventEmitter.defaultMaxListeners = limit;
  for (const source of sources) {
    if (typeof source?.setMaxListeners === "function") source.setMaxListeners(limit);
    else Object.assign(stateOf(source, "eventTargets"), { limit, hasWarned: false });
  }
}

/**
 * Calls `listener` when the signal aborts, even if an earlier listener stops the event.
 * @param {any} signal
 * @param {() => void} listener
 */
function addAbortListener(signal, listener) {
  expectSignal("signal", signal ?? null);
  expectType("listener", "function", listener);
  if (signal.aborted) require("./timers.cjs").queueMicrotask(() => listener());
  else signal.addEventListener("abort", listener, { once: true, [require("./event-target.cjs").unstoppable]: true });
  return { __proto__: null, [Symbol.dispose]: () => signal.removeEventListener("abort", listener) };
}

/**
 * @param {any} source
 * @param {Name} name
 * @param {(...args: any[]) => void} listener
 * @param {"on" | "once"} how
 * @returns {() => void} what removes the listener
 */
function listen(source, name, listener, how) {
  if (typeof source?.on === "function") {
    source[how](name, listener);
    return () => source.removeListener(name, listener);
  }
  if (typeof source?.addEventListener !== "function") {
    throw invalidType("emitter", "an instance of EventEmitter", source);
  }
  source.addEventListener(name, listener, { once: how === "once" });
  return () => source.removeEventListener(name, listener);
}

/** @param {any} options */
function liveSignalOf(options) {
  expectType("options", "object", options);
  const { signal } = options;
  expectSignal("options.signal", signal);
  if (signal?.aborted) throw new AbortError(signal.reason);
  return signal;
}

/**
 * Listens for `name`, and for what ends the wait for it: an error, or an abort.
 * @param {any} source
 * @param {Name} name
 * @param {any} signal
 * @param {"on" | "once"} how
 * @param {(args: unknown[]) => void} onEvent
 * @param {(error: unknown) => void} onError
 * @returns {(() => void)[]} what removes each listener
 */
function watch(source, name, signal, how, onEvent, onError) {
  const removers = [listen(source, name, (...args) => onEvent(args), how)];
  if (name !== "error" && typeof source.on === "function") removers.push(listen(source, "error", onError, how));
  if (signal) removers.push(addAbortListener(signal, () => onError(new AbortError(signal.reason)))[Symbol.dispose]);
  return removers;
}

/**
 * As in Node.js, an async function returns the promise, which makes it settle later than the event.
 * @param {any} source
 * @param {Name} name
 */
async function once(source, name, options = {}) {
  const signal = liveSignalOf(options);
  return new Promise((resolve, reject) => {
    /** @param {(outcome: unknown) => void} settle */
    const ending = (settle) => (/** @type {unknown} */ outcome) => {
      for (const remove of removers) remove();
      settle(outcome);
    };
    const removers = watch(source, name, signal, "once", ending(resolve), ending(reject));
  });
}

/** The mark at which `on` pauses or resumes its source. @param {any} options @param {"high" | "low"} which */
function waterMark(options, which, fallback = 1) {
  const mark = options[`${which}WaterMark`] ?? options[`${which}Watermark`] ?? fallback;
  expectInteger(`options.${which}WaterMark`, mark, 1, Number.MAX_SAFE_INTEGER);
  return mark;
}

const AsyncIteratorPrototype = Object.getPrototypeOf(Object.getPrototypeOf(async function* () {}).prototype);

/**
 * No async generator, which would take more microtasks for each event than Node.js does.
 * @param {any} source
 * @param {Name} name
 * @param {any} options
 */
function on(source, name, options = {}) {
  const signal = liveSignalOf(options);
  const high = waterMark(options, "high", Number.MAX_SAFE_INTEGER);
  const low = waterMark(options, "low");
  /** @type {unknown[][]} */
  const unread = [];
  /** @type {PromiseWithResolvers<unknown>[]} */
  const readers = [];
  /** @type {unknown} */
  let failure;
  let isPaused = false;
  let isClosed = false;

  /** @param {unknown[]} value */
  function push(value) {
    const reader = readers.shift();
    if (reader) return reader.resolve({ value, done: false });
    unread.push(value);
    if (!isPaused && unread.length > high) {
      isPaused = true;
      source.pause();
    }
  }

  /** @param {unknown} error */
  function fail(error) {
    const reader = readers.shift();
    if (reader) reader.reject(error);
    else failure = error;
    close();
  }

  function close() {
    isClosed = true;
    isPaused = false;
    for (const remove of removers.splice(0)) remove();
    const end = { value: undefined, done: true };
    for (const reader of readers.splice(0)) reader.resolve(end);
    return Promise.resolve(end);
  }

  function next() {
    if (unread.length > 0) {
      const value = unread.shift();
      if (isPaused && unread.length < low) {
        source.resume();
        isPaused = false;
      }
      return Promise.resolve({ value, done: false });
    }
    if (failure) {
      const rejected = Promise.reject(failure);
      failure = undefined;
      return rejected;
    }
    if (isClosed) return close();
    const reader = Promise.withResolvers();
    readers.push(reader);
    return reader.promise;
  }

  const removers = watch(source, name, signal, "on", push, fail);
  for (const closing of options.close ?? []) removers.push(listen(source, closing, close, "on"));
  return {
    __proto__: AsyncIteratorPrototype,
    next,
    return: close,
    /** @param {unknown} error */
    throw(error) {
      if (!(error instanceof Error)) throw invalidType("EventEmitter.AsyncIterator", "an instance of Error", error);
      fail(error);
    },
  };
}

module.exports = {
  addAbortListener,
  once,
  on,
  getEventListeners,
  getMaxListeners,
  setMaxListeners,
  listenerCount,
  ...defineUnsupported(/** @type {{ EventEmitterAsyncResource?: Function }} */ ({}), "events.", "EventEmitterAsyncResource"),
};
