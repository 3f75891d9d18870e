// EventTarget, Event and CustomEvent. As in Node.js, targets form no tree, so nothing bubbles.
"use strict";

const EventEmitter = require("./events.cjs");
const { coded, expectSignal, expectType, invalidType } = require("./errors.cjs");
const { custom, expectArguments, invalidThis, publish, showAs } = require("./web.cjs");

/**
 * @typedef {object} Entry
 * @property {any} listener a function, or an object with handleEvent
 * @property {boolean} capture
 * @property {boolean} once
 * @property {boolean} passive
 * @property {boolean} isUnstoppable
 * @property {boolean} isRemoved
 * @property {Entry} [next] kept when this one is removed, so that a dispatch can go on
 *
 * @typedef {{ listeners: Map<string | symbol, Entry[]>, limit: number, hasWarned: boolean }} TargetState
 * @typedef {ReturnType<typeof initialState>} EventState
 */

/** An option of addEventListener for our own listeners: stopImmediatePropagation does not skip them. */
const unstoppable = Symbol("unstoppable");
const PHASES = { NONE: 0, CAPTURING_PHASE: 1, AT_TARGET: 2, BUBBLING_PHASE: 3 };

/** Undefined for anything but an Event. @type {(value: any) => EventState | undefined} */
let eventStateOf;
/** Undefined for anything but an EventTarget. @type {(value: any) => TargetState | undefined} */
let stateOf;

/** @param {string} type @param {any} options */
const initialState = (type, options) => ({
  type,
  bubbles: Boolean(options?.bubbles),
  cancelable: Boolean(options?.cancelable),
  composed: Boolean(options?.composed),
  timeStamp: host.now(),
  target: /** @type {EventTarget | null} */ (null),
  isTrusted: false,
  isDispatching: false,
  isPassive: false,
  isPrevented: false,
  isStopped: false,
  isStoppedAtOnce: false,
});

/** @param {unknown} event */
const own = (event) => eventStateOf(event) ?? invalidThis("Event");

class Event {
  #state;
  static {
    eventStateOf = (value) => (Object(value) === value && #state in value ? value.#state : undefined);
  }

  /** @param {string} type @param {any} [options] */
  constructor(type, options = undefined) {
    expectArguments(arguments.length, "type");
    if (options !== undefined && options !== null) expectType("options", "object", options);
    this.#state = initialState(`${type}`, options);
  }

  /** @param {string} type */
  initEvent(type, bubbles = false, cancelable = false) {
    expectArguments(arguments.length, "type");
    if (own(this).isDispatching) return;
    Object.assign(this.#state, { type: `${type}`, bubbles: Boolean(bubbles), cancelable: Boolean(cancelable) });
  }

  stopPropagation() {
    own(this).isStopped = true;
  }

  stopImmediatePropagation() {
    own(this).isStopped = this.#state.isStoppedAtOnce = true;
  }

  preventDefault() {
    if (own(this).cancelable && !this.#state.isPassive) this.#state.isPrevented = true;
  }

  composedPath() {
    return own(this).isDispatching ? [this.#state.target] : [];
  }

  get currentTarget() {
    return own(this).isDispatching ? this.#state.target : null;
  }

  get srcElement() {
    return own(this).target;
  }

  get eventPhase() {
    return own(this).isDispatching ? PHASES.AT_TARGET : PHASES.NONE;
  }

  get defaultPrevented() {
    return own(this).isPrevented;
  }

  get returnValue() {
    return !own(this).isPrevented;
  }

  get cancelBubble() {
    return own(this).isStopped;
  }

  set cancelBubble(value) {
    own(this).isStopped ||= Boolean(value);
  }

  /** @param {number} depth @param {any} options */
  [custom](depth, options) {
    const { type, isPrevented: defaultPrevented, cancelable, timeStamp } = own(this);
    if (depth < 0) return this.constructor.name;
    return showAs(this, { type, defaultPrevented, cancelable, timeStamp }, options);
  }
}

for (const key of /** @type {const} */ ([
  "target",
  "type",
  "cancelable",
  "timeStamp",
  "bubbles",
  "composed",
  "isTrusted",
])) {
  Object.defineProperty(Event.prototype, key, {
    get() {
      return own(this)[key];
    },
    configurable: true,
  });
}
for (const [name, value] of Object.entries(PHASES)) Object.defineProperty(Event, name, { value, enumerable: true });

class CustomEvent extends Event {
  #detail;

  /** @param {string} type @param {any} [options] */
  constructor(type, options = undefined) {
    expectArguments(arguments.length, "type");
    super(type, options);
    this.#detail = options?.detail ?? null;
  }

  get detail() {
    return #detail in Object(this) ? this.#detail : invalidThis("CustomEvent");
  }
}

/** Node.js takes what a listener throws as uncaught, but lets the other listeners run first. @param {unknown} error */
function throwLater(error) {
  require("./process.cjs").nextTick(() => {
    throw error;
  });
}

/** @param {EventTarget} target @param {any} listener @param {Event} event */
function call(target, listener, event) {
  try {
    const result = typeof listener === "function" ? listener.call(target, event) : listener.handleEvent?.(event);
    // Against the standard, only the first listener in Node.js sees a currentTarget.
    own(event).isDispatching = false;
    const then = result?.then;
    if (typeof then === "function") then.call(result, undefined, throwLater);
  } catch (error) {
    throwLater(error);
  }
}

/** False for null and undefined, which the standard lets pass. @param {unknown} listener */
function isListener(listener) {
  if (listener === undefined || listener === null) return false;
  if (Object(listener) !== listener) throw invalidType("listener", "an instance of EventListener", listener);
  return true;
}

/** @param {any} options */
function listenerOptions(options) {
  if (typeof options === "boolean") return { capture: options };
  if (options !== null && typeof options !== "function") expectType("options", "object", options);
  return options ?? {};
}

/** @param {TargetState} state @param {string} type @param {unknown} listener @param {boolean} capture */
const find = (state, type, listener, capture) =>
  state.listeners.get(type)?.find((entry) => entry.listener === listener && entry.capture === capture);

/** @param {TargetState} state @param {string} type @param {Entry | undefined} entry */
function remove(state, type, entry) {
  if (!entry) return;
  const list = state.listeners.get(type) ?? [];
  const at = list.indexOf(entry);
  entry.isRemoved = true;
  if (at > 0) list[at - 1].next = entry.next;
  list.splice(at, 1);
  if (list.length === 0) state.listeners.delete(type);
}

class EventTarget {
  /** @type {TargetState} */
  #state = { listeners: new Map(), limit: EventEmitter.defaultMaxListeners, hasWarned: false };
  static {
    stateOf = (value) => (Object(value) === value && #state in value ? value.#state : undefined);
  }

  /** @param {string} type @param {unknown} listener @param {any} [options] */
  addEventListener(type, listener, options = null) {
    const state = stateOf(this) ?? invalidThis("EventTarget");
    expectArguments(arguments.length, "type", "listener");
    const { once, capture, passive, signal, [unstoppable]: isUnstoppable } = listenerOptions(options);
    expectSignal("options.signal", signal);
    if (!isListener(listener)) {
      const warning = new Error(`addEventListener called with ${listener} which has no effect.`);
      Object.assign(warning, { name: "AddEventListenerArgumentTypeWarning", target: this, type });
      return void require("./process.cjs").emitWarning(warning);
    }
    type = `${type}`;
    if (signal?.aborted) return;
    const same = () => find(state, type, listener, Boolean(capture));
    signal?.addEventListener("abort", () => remove(state, type, same()), { once: true, [unstoppable]: true });
    if (same()) return;

    const entry = { listener, capture: Boolean(capture), once, passive, isUnstoppable, isRemoved: false };
    const list = state.listeners.get(type) ?? [];
    if (list.length === 0) state.listeners.set(type, list);
    else list[list.length - 1].next = entry;
    if (list.push(entry) > state.limit && state.limit > 0 && !state.hasWarned) {
      state.hasWarned = true;
      require("./events-reports.cjs").warnOfLeak("target", this, type, list.length, state.limit);
    }
  }

  /** @param {string} type @param {unknown} listener @param {any} [options] */
  removeEventListener(type, listener, options = null) {
    const state = stateOf(this) ?? invalidThis("EventTarget");
    expectArguments(arguments.length, "type", "listener");
    const capture = options === true || options?.capture === true;
    if (isListener(listener)) remove(state, `${type}`, find(state, `${type}`, listener, capture));
  }

  /** @param {Event} event */
  dispatchEvent(event) {
    const state = stateOf(this) ?? invalidThis("EventTarget");
    expectArguments(arguments.length, "event");
    const flight = eventStateOf(event);
    if (!flight) throw invalidType("event", "an instance of Event", event);
    if (flight.isDispatching) {
      throw coded(Error, "ERR_EVENT_RECURSION", `The event "${flight.type}" is already being dispatched`);
    }
    flight.target = this;
    flight.isDispatching = true;
    // As in Node.js, a listener added meanwhile is called too, unless the last one added it.
    for (let entry = state.listeners.get(flight.type)?.[0], next; entry; entry = next) {
      next = entry.next;
      if (entry.isRemoved || (flight.isStoppedAtOnce && !entry.isUnstoppable)) continue;
      if (entry.once) remove(state, flight.type, entry);
      flight.isPassive = entry.passive;
      call(this, entry.listener, event);
    }
    flight.isDispatching = flight.isPassive = false;
    return !flight.isPrevented;
  }

  /** @param {number} depth @param {any} options */
  [custom](depth, options) {
    if (!stateOf(this)) invalidThis("EventTarget");
    return depth < 0 ? this.constructor.name : showAs(this, {}, options);
  }
}

/** An event that the runtime makes, and not the script. @param {string} type */
function trustedEvent(type) {
  const event = new Event(type);
  own(event).isTrusted = true;
  return event;
}

publish(Event, CustomEvent, EventTarget);

module.exports = { EventTarget, Event, CustomEvent, stateOf, trustedEvent, unstoppable };
