// AbortController and AbortSignal.
/* global DOMException */
"use strict";

const { coded, expectInteger } = require("./errors.cjs");
const { EventTarget, stateOf, trustedEvent } = require("./event-target.cjs");
const { custom, invalidThis, publish, showAs } = require("./web.cjs");

/** Scripts lack this, so they cannot construct a signal. */
const permit = Symbol("permit");

/** @type {(signal: AbortSignal, reason: unknown) => void} */
let abort;

const defaultReason = () => new DOMException("This operation was aborted", "AbortError");

/** @param {string} message */
const badSignals = (message) => coded(TypeError, "ERR_INVALID_ARG_TYPE", message);

class AbortSignal extends EventTarget {
  #isAborted = false;
  /** @type {unknown} */
  #reason;
  /** What `onabort` was set to, or undefined if it never was. @type {any} */
  #handler;
  /** The signals that `any` made of this one. @type {Set<AbortSignal> | undefined} */
  #followers;
  /** For a signal from `any`: those that it follows, of which none is from `any`. @type {AbortSignal[] | undefined} */
  #sources;

  static {
    abort = (signal, reason) => {
      if (signal.#isAborted) return;
      // All of them are aborted before the first listener runs.
      const signals = [signal, ...(signal.#followers ?? [])];
      for (const each of signals) {
        each.#isAborted = true;
        each.#reason = reason;
        for (const source of each.#sources ?? []) source.#followers?.delete(each);
      }
      for (const each of signals) each.dispatchEvent(trustedEvent("abort"));
    };
  }

  /** @param {unknown} signal */
  static #own(signal) {
    return #reason in Object(signal) ? /** @type {AbortSignal} */ (signal) : invalidThis("AbortSignal");
  }

  /** @param {symbol} [key] */
  constructor(key = undefined) {
    if (key !== permit) throw coded(TypeError, "ERR_ILLEGAL_CONSTRUCTOR", "Illegal constructor");
    super();
    // Many operations may share one signal, so Node.js suspects no leak.
    Object.assign(stateOf(this) ?? {}, { limit: 0 });
  }

  /** @param {unknown} [reason] */
  static abort(reason = defaultReason()) {
    const signal = new AbortSignal(permit);
    signal.#isAborted = true;
    signal.#reason = reason;
    return signal;
  }

  /** @param {number} delay */
  static timeout(delay) {
    expectInteger("delay", delay, 0, 2 ** 32 - 1);
    const signal = new AbortSignal(permit);
    const expire = () => abort(signal, new DOMException("The operation was aborted due to timeout", "TimeoutError"));
    require("./timers.cjs").setTimeout(expire, delay).unref();
    return signal;
  }

  /** @param {Iterable<AbortSignal>} signals */
  static any(signals) {
    if (typeof signals !== "object" || typeof signals?.[Symbol.iterator] !== "function") {
      throw badSignals("signals cannot be converted to sequence.");
    }
    const list = [...signals];
    const bad = list.findIndex((each) => !(#reason in Object(each)));
    if (bad >= 0) throw badSignals(`signals[${bad}] is not of type AbortSignal.`);
    const aborted = list.find((each) => each.#isAborted);
    if (aborted) return AbortSignal.abort(aborted.#reason);

    const signal = new AbortSignal(permit);
    signal.#sources = [...new Set(list.flatMap((each) => each.#sources ?? each))];
    for (const source of signal.#sources) (source.#followers ??= new Set()).add(signal);
    return signal;
  }

  get aborted() {
    return AbortSignal.#own(this).#isAborted;
  }

  get reason() {
    return AbortSignal.#own(this).#reason;
  }

  throwIfAborted() {
    if (AbortSignal.#own(this).#isAborted) throw this.#reason;
  }

  get onabort() {
    return AbortSignal.#own(this).#handler ?? null;
  }

  set onabort(handler) {
    // The handler keeps the place among the listeners that it got when it was first set.
    if (AbortSignal.#own(this).#handler === undefined) {
      this.addEventListener("abort", (/** @type {unknown} */ event) => this.#handler?.(event));
    }
    this.#handler = typeof handler === "function" ? handler : null;
  }

  /** @param {number} depth @param {any} options */
  [custom](depth, options) {
    return depth < 0 ? "[AbortSignal]" : showAs(this, { aborted: this.aborted }, options);
  }
}

class AbortController {
  #signal = new AbortSignal(permit);

  get signal() {
    return this.#signal;
  }

  /** @param {unknown} [reason] */
  abort(reason = defaultReason()) {
    abort(this.#signal, reason);
  }

  /** @param {number} depth @param {any} options */
  [custom](depth, options) {
    return depth < 0 ? "[AbortController]" : showAs(this, { signal: this.signal }, options);
  }
}

publish(AbortSignal, AbortController);

module.exports = { AbortController, AbortSignal };
