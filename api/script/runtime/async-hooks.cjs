// The async_hooks module. Packages such as p-queue wrap their callbacks in an AsyncResource, to keep the caller's
// AsyncLocalStorage. No script can have one of those here, so there is no context to keep.
"use strict";

const { expectType, defineUnsupported } = require("./errors.cjs");

class AsyncResource {
  /** @param {unknown} type */
  constructor(type) {
    expectType("type", "string", type);
  }

  /** @param {Function} callback @param {unknown} [receiver] @param {unknown[]} args */
  runInAsyncScope(callback, receiver, ...args) {
    return Reflect.apply(callback, receiver, args);
  }

  /** @param {Function} callback @param {unknown} [receiver] if undefined, that of each call */
  bind(callback, receiver) {
    expectType("fn", "function", callback);
    /** @this {unknown} @param {unknown[]} args */
    function bound(...args) {
      return Reflect.apply(callback, receiver === undefined ? this : receiver, args);
    }
    return Object.defineProperty(bound, "length", { value: callback.length });
  }

  emitDestroy() {
    return this;
  }

  /** @param {Function} callback @param {string} [type] @param {unknown} [receiver] */
  static bind(callback, type, receiver) {
    return new AsyncResource(type || "bound").bind(callback, receiver);
  }
}

defineUnsupported(AsyncResource.prototype, "AsyncResource.", "asyncId triggerAsyncId");

module.exports = defineUnsupported(
  { AsyncResource },
  "async_hooks.",
  "AsyncLocalStorage createHook executionAsyncId executionAsyncResource triggerAsyncId",
);
