// Compares EventEmitter, EventTarget and AbortController in scripts with real Node.js.
import { test } from "node:test";
import { assertLikeNode } from "./support/differential.mjs";
import { startTestServer } from "./support/server.mjs";

const SCRIPTS = {
  "emit calls the listeners that were registered when it started": () => {
    const emitter = new (require("events"))();
    const onSecond = (...args) => console.log("second", args);
    emitter.on("a", function () {
      console.log("first", this === emitter);
      emitter.off("a", onSecond).on("a", () => console.log("late"));
    });
    emitter.on("a", onSecond).prependOnceListener("a", () => console.log("once", emitter.listenerCount("a")));
    console.log(emitter.emit("a", 1, 2), emitter.emit("a"), emitter.emit("b"), emitter.emit("toString"));
  },

  "a once listener runs once, even with a nested emit": () => {
    const emitter = new (require("events"))();
    emitter.once("a", () => emitter.emit("a", "inner")).once("a", console.log);
    emitter.emit("a", "outer");
  },

  "an emitter has Node's internal fields, and emits newListener and removeListener": () => {
    const emitter = new (require("events"))();
    const [f, g] = [function f() {}, function g() {}];
    const printState = () => console.log(emitter._eventsCount, typeof emitter._events.a, emitter.eventNames());
    emitter.on("removeListener", (name, listener) => console.log("-", name, (listener.listener ?? listener).name));
    emitter.on("newListener", (name, listener) => console.log("+", name, listener.name));
    printState(emitter.once("a", f));
    printState(emitter.on("a", g).on("a", f).on(Symbol("s"), g));
    console.log(emitter.listeners("a"), emitter.rawListeners("a")[0].listener, emitter.listenerCount("a", f));
    printState(emitter.off("a", f).off("a", g));
    printState(emitter.removeAllListeners());
  },

  "function-style subclasses do not share listeners": () => {
    const EventEmitter = require("events");
    function LegacyEmitter() {
      EventEmitter.call(this);
    }
    LegacyEmitter.prototype = new EventEmitter();
    const mixed = Object.assign({}, EventEmitter.prototype).on("a", console.log);
    console.log(new LegacyEmitter().on("a", console.log).emit("a", 1), new LegacyEmitter().emit("a", 2), mixed.emit("a", 3));
  },

  "an error without a listener is thrown after the errorMonitor listener runs": ({ printResult }) => {
    const EventEmitter = require("events");
    const emitter = new EventEmitter().on(EventEmitter.errorMonitor, (error) => console.log("saw", `${error}`));
    printResult(() => emitter.emit("error", new RangeError("bad")));
    printResult(() => emitter.emit("error", "text"));
    printResult(() => emitter.on("error", () => {}).emit("error", 1));
  },

  "a captured rejection is emitted one microtask and one nextTick later": ({ printTurns }) => {
    const EventEmitter = require("events");
    const plain = new EventEmitter({ captureRejections: true }).on("error", console.log);
    EventEmitter.captureRejections = true;
    const emitterWithHandler = Object.assign(new EventEmitter(), { [EventEmitter.captureRejectionSymbol]: console.log });
    for (const emitter of [plain, emitterWithHandler]) emitter.on("a", () => Promise.reject("no")).emit("a", 1);
    printTurns();
  },

  "exceeding the listener limit emits one warning": () => {
    const { EventEmitter, setMaxListeners, getMaxListeners } = require("events");
    process.emitWarning = ({ name, type, count }) => console.log(name, type, count);
    const [emitter, target] = [new EventEmitter(), new EventTarget()];
    setMaxListeners(2, emitter, target);
    for (let i = 0; i < 5; i++) emitter.on("a", () => {});
    for (let i = 0; i < 5; i++) target.addEventListener("b", () => {});
    console.log(getMaxListeners(emitter), getMaxListeners(target), EventEmitter.defaultMaxListeners);
  },

  "events.once settles in the same turn as Node's, and leaves no listener": async ({ printTurns }) => {
    const { EventEmitter, once, getEventListeners } = require("events");
    const [emitter, target, controller] = [new EventEmitter(), new EventTarget(), new AbortController()];
    const { signal } = controller;
    for (const [source, trigger] of [
      [emitter, () => emitter.emit("a", 1, 2)],
      [emitter, () => emitter.emit("error", new Error("bad"))],
      [target, () => target.dispatchEvent(new Event("a"))],
      [emitter, () => controller.abort("why")],
      [emitter, () => {}],
    ]) {
      const outcome = once(source, "a", { signal });
      outcome.then(({ length }) => console.log(length), ({ message, cause }) => console.log(message, cause));
      await null;
      trigger();
      printTurns();
      await new Promise(setImmediate);
      console.log(emitter.eventNames(), getEventListeners(target, "a"), getEventListeners(signal, "abort"));
    }
  },

  "events.on yields in the same turns as Node's": async ({ printTurns }) => {
    const { EventEmitter, on } = require("events");
    for (const finalEvent of ["error", "end", "abort", "a"]) {
      const controller = new AbortController();
      const emitter = new EventEmitter().on("abort", () => controller.abort());
      Object.assign(emitter, { pause: () => console.log("pause"), resume: () => console.log("resume") });
      const events = on(emitter, "a", { signal: controller.signal, close: ["end"], highWaterMark: 2 });
      for (const n of [1, 2, 3]) emitter.emit("a", n);
      setImmediate(() => (emitter.emit("a", 4), emitter.emit(finalEvent, "last"), printTurns()));
      printTurns();
      try {
        for await (const [value] of events) if ((console.log(value), value === "last")) break;
      } catch (error) {
        console.log("caught", error.code ?? error);
      }
      console.log(emitter.eventNames());
      await new Promise(setImmediate);
    }
  },

  "an EventTarget applies its listeners' options": () => {
    const target = new EventTarget();
    const controller = new AbortController();
    const onEvent = (event) => console.log("twice", event.eventPhase, event.currentTarget === target, event.detail);
    for (const options of [false, { capture: false }, true]) target.addEventListener("a", onEvent, options);
    target.addEventListener("a", { handleEvent: (event) => event.preventDefault() }, { once: true });
    target.addEventListener("a", (event) => event.stopImmediatePropagation(), { signal: controller.signal });
    target.addEventListener("a", () => console.log("last"));
    for (const detail of [1, 2]) {
      const event = new CustomEvent("a", { cancelable: true, detail });
      console.log(target.dispatchEvent(event), event.defaultPrevented, event.eventPhase, event.isTrusted, `${event}`);
      target.removeEventListener("a", onEvent);
      controller.abort();
    }
  },

  "random listeners that add, remove and emit run in Node's order": ({ createRandom }) => {
    const { pick, pickSeveral } = createRandom(1);
    for (let round = 0; round < 300; round++) {
      const [emitter, target, controller] = [new (require("events"))(), new EventTarget(), new AbortController()];
      const calls = [];
      const listeners = [0, 1, 2, 3].map((n) => () => calls.push(n) < 30 && runRandomActions(2));
      const addListener = (listener) => {
        emitter[pick(["on", "once", "prependListener"])]("a", listener);
        target.addEventListener("a", listener, pick([{}, { once: true }, { signal: controller.signal }]));
      };
      const removeListener = (listener) => (emitter.off("a", listener), target.removeEventListener("a", listener));
      const emitEvent = () => (round % 2 ? emitter.emit("a") : target.dispatchEvent(new Event("a")));
      const actions = [addListener, addListener, addListener, removeListener, removeListener, emitEvent, () => controller.abort()];
      const runRandomActions = (maxCount) => pickSeveral(actions, maxCount).forEach((action) => action(pick(listeners)));
      emitter.setMaxListeners(0);
      require("events").setMaxListeners(1000, controller.signal);
      runRandomActions(8);
      emitEvent();
      console.log(calls.join(""), emitter.listenerCount("a"));
    }
  },

  "an error from an EventTarget listener becomes an uncaught exception in a nextTick": ({ printTurns }) => {
    process.on("uncaughtException", (error) => console.log("uncaught", error));
    const target = new EventTarget();
    target.addEventListener("a", () => Promise.reject("rejected"));
    target.addEventListener("a", () => {
      throw "thrown";
    });
    target.addEventListener("a", () => console.log("still called"));
    target.dispatchEvent(new Event("a"));
    printTurns(2);
  },

  "a signal aborts once, and then aborts its dependent signals": ({ printResult }) => {
    const controller = new AbortController();
    const { signal } = controller;
    const inner = AbortSignal.any([signal, new AbortController().signal]);
    AbortSignal.any([inner]).onabort = () => console.log("outer");
    inner.onabort = () => console.log("inner", inner.reason.name);
    signal.onabort = () => console.log("replaced");
    signal.addEventListener("abort", (event) => (console.log("listener"), event.stopImmediatePropagation()));
    signal.onabort = (event) => console.log("handler", event.isTrusted);
    require("events").addAbortListener(signal, () => console.log("unstoppable"));
    console.log(controller);
    controller.abort();
    controller.abort("again");
    printResult(() => signal.throwIfAborted());
    console.log(signal, AbortSignal.any([AbortSignal.abort("why")]).reason);
  },

  "AbortSignal.timeout is a timer that does not keep the script alive": () => {
    setTimeout(() => console.log("before"), 1);
    const signal = AbortSignal.timeout(1);
    signal.onabort = () => console.log(signal.reason.name, signal.reason.message);
    setTimeout(() => console.log("after"), 1);
    AbortSignal.timeout(100_000).onabort = () => console.log("never");
  },

  "invalid arguments throw Node's error codes": ({ printResult }) => {
    const events = require("events");
    printResult(() => new events().on("a", 1));
    printResult(() => new events().setMaxListeners(-1));
    printResult(() => events.getEventListeners({}, "a"));
    printResult(() => events.on(new events(), "a", { signal: 1 }));
    printResult(() => new Event());
    printResult(() => new EventTarget().dispatchEvent({}));
    printResult(() => EventTarget.prototype.addEventListener.call({}, "a", () => {}));
    printResult(() => new AbortSignal());
    printResult(() => AbortSignal.timeout(-1));
    printResult(() => AbortSignal.any([1]));
  },
};

test("events in scripts", async (t) => {
  const server = await startTestServer(t, ["--scripts"]);
  for (const [name, script] of Object.entries(SCRIPTS)) await t.test(name, () => assertLikeNode(server, script));
});
