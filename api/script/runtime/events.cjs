// EventEmitter. Every job starts with this in its heap, so all that is rare loads on first use.
//
// Packages read `_events`: for each name it holds one function, or an array of two or more.
"use strict";

/** @typedef {string | symbol} Name */
/** @typedef {Function & { listener?: Function }} Listener `listener` is the script's own, if this wraps it */

const errorMonitor = Symbol("events.errorMonitor");
// Node.js prints these two with every emitter.
const shapeMode = Symbol("shapeMode");
const capture = Symbol("kCapture");

let defaultMaxListeners = 10;

const errors = () => require("./errors.cjs");
const reports = () => require("./events-reports.cjs");
const statics = () => require("./events-statics.cjs");

/** A function and not a class, so that an old-style subclass can call it. @type {any} */
const EventEmitter = function EventEmitter(/** @type {unknown} */ options) {
  // @ts-expect-error: any object can be made an emitter.
  /** @type {any} */ (EventEmitter).init.call(this, options);
};

/** @param {unknown} listener */
function expectListener(listener) {
  if (typeof listener !== "function") errors().expectType("listener", "function", listener);
}

/** @param {string} name @param {any} limit */
function expectLimit(name, limit) {
  if (typeof limit !== "number") errors().expectType(name, "number", limit);
  if (!(limit >= 0)) throw errors().outOfRange(name, ">= 0", limit);
}

/** @param {any} emitter */
function clear(emitter) {
  emitter._events = Object.create(null);
  emitter._eventsCount = 0;
}

/** @param {any} emitter @param {Name} name */
function forget(emitter, name) {
  if (--emitter._eventsCount === 0) clear(emitter);
  else delete emitter._events[name];
}

/** A copy, which later changes leave alone. @param {any} emitter @param {Name} name @returns {Listener[]} */
function listOf(emitter, name) {
  const held = emitter._events?.[name];
  return held === undefined ? [] : typeof held === "function" ? [held] : held.slice();
}

/** @param {Listener} listener */
const unwrap = (listener) => listener.listener ?? listener;

/** @param {any} emitter @param {Name} name @param {Listener} listener @param {"push" | "unshift"} insert */
function add(emitter, name, listener, insert) {
  expectListener(listener);
  if (emitter._events === undefined) clear(emitter);
  if (emitter._events.newListener !== undefined) emitter.emit("newListener", name, unwrap(listener));

  const events = emitter._events;
  if (events[name] === undefined) {
    events[name] = listener;
    emitter._eventsCount++;
    return emitter;
  }
  const list = typeof events[name] === "function" ? (events[name] = [events[name]]) : events[name];
  list[insert](listener);
  const limit = emitter._maxListeners ?? defaultMaxListeners;
  if (limit > 0 && list.length > limit && !list.warned) {
    list.warned = true;
    reports().warnOfLeak("emitter", emitter, name, list.length, limit);
  }
  return emitter;
}

/** @param {any} emitter @param {Name} name @param {Function} listener */
function wrapOnce(emitter, name, listener) {
  expectListener(listener);
  // An emit inside an emit can reach the wrapper twice.
  let hasFired = false;
  /** @param {unknown[]} args */
  function wrapper(...args) {
    if (hasFired) return undefined;
    hasFired = true;
    emitter.removeListener(name, wrapper);
    return Reflect.apply(listener, emitter, args);
  }
  wrapper.listener = listener;
  return wrapper;
}

/** @type {Record<Name, any> & ThisType<any>} */
const members = {
  _events: undefined,
  _eventsCount: 0,
  _maxListeners: undefined,

  setMaxListeners(/** @type {number} */ limit) {
    expectLimit("setMaxListeners", limit);
    this._maxListeners = limit;
    return this;
  },

  getMaxListeners() {
    return this._maxListeners ?? defaultMaxListeners;
  },

  /** @param {Name} name @param {unknown[]} args */
  emit(name, ...args) {
    if (name === "error") {
      if (this._events?.[errorMonitor] !== undefined) this.emit(errorMonitor, ...args);
      if (this._events?.error === undefined) throw reports().unhandled(args[0]);
    }
    const list = listOf(this, name);
    for (let i = 0; i < list.length; i++) {
      const result = Reflect.apply(list[i], this, args);
      if (result !== undefined && this[capture]) reports().captureRejection(this, capture, result, name, args);
    }
    return list.length > 0;
  },

  /** @param {Name} name @param {Listener} listener */
  addListener(name, listener) {
    return add(this, name, listener, "push");
  },
  on: undefined,

  /** @param {Name} name @param {Listener} listener */
  prependListener(name, listener) {
    return add(this, name, listener, "unshift");
  },

  /** @param {Name} name @param {Listener} listener */
  once(name, listener) {
    this.on(name, wrapOnce(this, name, listener));
    return this;
  },

  /** @param {Name} name @param {Listener} listener */
  prependOnceListener(name, listener) {
    this.prependListener(name, wrapOnce(this, name, listener));
    return this;
  },

  /** @param {Name} name @param {Listener} listener */
  removeListener(name, listener) {
    expectListener(listener);
    const events = this._events;
    const held = events?.[name];
    if (held === undefined) return this;
    const list = typeof held === "function" ? [held] : held;
    let at = list.length - 1;
    while (at >= 0 && list[at] !== listener && list[at].listener !== listener) at--;
    if (at < 0) return this;

    list.splice(at, 1);
    if (list.length === 0) forget(this, name);
    else if (list.length === 1) events[name] = list[0];
    // Node.js unwraps a once listener here only if it was the last one of its name.
    if (events.removeListener !== undefined) this.emit("removeListener", name, held.listener ?? listener);
    return this;
  },
  off: undefined,

  /** @param {Name} name */
  removeAllListeners(name) {
    const events = this._events;
    if (events === undefined) return this;
    const isWatched = events.removeListener !== undefined;
    if (arguments.length === 0) {
      if (isWatched) {
        for (const each of Reflect.ownKeys(events)) if (each !== "removeListener") this.removeAllListeners(each);
        this.removeAllListeners("removeListener");
      }
      clear(this);
    } else if (isWatched) {
      for (const listener of listOf(this, name).reverse()) this.removeListener(name, listener);
    } else if (events[name] !== undefined) {
      forget(this, name);
    }
    return this;
  },

  listeners(/** @type {Name} */ name) {
    return listOf(this, name).map(unwrap);
  },

  rawListeners(/** @type {Name} */ name) {
    return listOf(this, name);
  },

  /** @param {Name} name @param {Function} [only] */
  listenerCount(name, only) {
    const list = listOf(this, name);
    if (only === undefined || only === null) return list.length;
    return list.filter((listener) => listener === only || listener.listener === only).length;
  },

  eventNames() {
    return this._eventsCount > 0 ? Reflect.ownKeys(this._events) : [];
  },
};
members.on = members.addListener;
members.off = members.removeListener;
Object.assign(EventEmitter.prototype, members);
Object.defineProperty(EventEmitter.prototype, capture, { value: false, writable: true });

for (const name of /** @type {const} */ ([
  "addAbortListener",
  "once",
  "on",
  "getEventListeners",
  "getMaxListeners",
  "setMaxListeners",
  "listenerCount",
])) {
  EventEmitter[name] = { [name]: (/** @type {any[]} */ ...args) => Reflect.apply(statics()[name], null, args) }[name];
}

Object.defineProperties(
  EventEmitter,
  Object.getOwnPropertyDescriptors({
    EventEmitter,
    usingDomains: false,
    errorMonitor,
    captureRejectionSymbol: Symbol.for("nodejs.rejection"),

    get captureRejections() {
      return EventEmitter.prototype[capture];
    },
    set captureRejections(value) {
      errors().expectType("EventEmitter.captureRejections", "boolean", value);
      EventEmitter.prototype[capture] = value;
    },

    get defaultMaxListeners() {
      return defaultMaxListeners;
    },
    set defaultMaxListeners(limit) {
      expectLimit("defaultMaxListeners", limit);
      defaultMaxListeners = limit;
    },

    get EventEmitterAsyncResource() {
      return statics().EventEmitterAsyncResource;
    },

    /** @this {any} @param {any} options */
    init(options) {
      // A subclass whose prototype is an emitter must not share that one's listeners.
      if (this._events === undefined || this._events === Object.getPrototypeOf(this)._events) clear(this);
      this._maxListeners ||= undefined;
      this[shapeMode] = false;
      const asked = options?.captureRejections;
      if (asked) errors().expectType("options.captureRejections", "boolean", asked);
      this[capture] = asked || EventEmitter.prototype[capture];
    },
  }),
);

module.exports = EventEmitter;
