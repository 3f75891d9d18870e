// Compares with real Node.js the microtask in which each step of an asynchronous language feature runs.
// Every construct is combined with every kind of value. docs/scripts.md lists the few combinations that differ.
import { test } from "node:test";
import { assertLikeNode } from "./support/differential.mjs";
import { startTestServer } from "./support/server.mjs";

async function runAllCombinations() {
  let recordEvent;
  const createResolved = (value) => Promise.resolve(value);
  class ConstructorSpy extends Promise {
    constructor(executor) {
      super(executor);
      recordEvent("constructor");
    }
  }
  class ThenSpy extends Promise {
    then(...handlers) {
      recordEvent("then");
      return super.then(...handlers);
    }
  }

  const fulfillingValues = {
    plain: () => 1,
    fulfilled: () => createResolved(2),
    pending: () => createResolved().then().then(() => 3),
    thenable: () => ({ get then() { recordEvent("get"); return (resolve, reject) => (resolve(4), reject(5)); } }),
    subclass: () => ConstructorSpy.resolve(6),
    watched: () => ThenSpy.resolve(7),
    "own then": () => Object.assign(createResolved(8), { then: (resolve) => resolve(9) }),
  };
  const allValues = {
    ...fulfillingValues,
    rejected: () => Promise.reject(10),
    "rejected subclass": () => ConstructorSpy.reject(11),
    "throwing getter": () => ({ get then() { throw 12; } }),
    "throwing then": () => ({ then() { throw 13; } }),
  };

  const createIterable = (key, methods) => ({ [key]: () => ({ count: 0, ...methods }) });
  const createAsyncIterable = (value, methods) => createIterable(Symbol.asyncIterator, {
    next() { recordEvent("next"); return this.count++ < 2 ? createResolved({ value: value() }) : { done: true }; },
    return() { recordEvent("return"); return createResolved(value()).then(() => ({})); },
    ...methods,
  });
  const createSyncIterable = (value, methods) => createIterable(Symbol.iterator, {
    next() { recordEvent("next"); return { value: value(), done: this.count++ >= 2 }; },
    return() { recordEvent("return"); return { value: value(), done: true }; },
    ...methods,
  });
  const sources = {
    async *"async generator"(value) { try { yield value(); yield value(); } finally { recordEvent("closed"); } },
    *generator(value) { try { yield value(); yield value(); } finally { recordEvent("closed"); } },
  };
  for (const [kind, createSource] of Object.entries({ async: createAsyncIterable, sync: createSyncIterable })) {
    Object.assign(sources, {
      [kind]: createSource,
      [`${kind} with no return`]: (value) => createSource(value, { return: undefined }),
      [`${kind} with throw`]: (value) => createSource(value, { throw: () => (recordEvent("throw"), { value: value(), done: true }) }),
      [`${kind} whose return returns the value`]: (value) => createSource(fulfillingValues.plain, { return: value }),
      [`${kind} whose next returns the value`]: (value) => createSource(value, { next() { return this.count++ ? { done: true } : value(); } }),
      [`${kind} whose next throws`]: (value) => createSource(value, { next() { throw 14; } }),
    });
  }

  async function callMethods(generator, ...calls) {
    for (const call of calls) generator[call](call).then(({ done }) => recordEvent(call, done), (error) => recordEvent(call, "threw", error));
  }
  const constructs = {
    await: async (value) => { try { return await value(); } finally { recordEvent("finally"); } },
    return: async (value) => value(),
    resolve: (value) => new Promise((resolve) => resolve(value())),
    then: (value) => createResolved().then(value),
    finally: (value) => Promise.reject(0).finally(value),
    "finally of a subclass": (value) => ConstructorSpy.resolve(0).finally(value),
    try: (value) => Promise.try(value),
    ...Object.fromEntries(["all", "race", "any", "allSettled"].map((name) => [name, (value) => Promise[name](createSyncIterable(value))])),
    "fromAsync of an iterator": (value) => Array.fromAsync(createAsyncIterable(value)),
    "fromAsync of an object": (value) => Array.fromAsync({ length: 2, 0: value() }),
    "fromAsync that maps": (value) => Array.fromAsync(createAsyncIterable(fulfillingValues.plain), value),
    "fromAsync that maps an array": (value) => Array.fromAsync([1, 2], value),
    "await using": async (value) => { await using resource = { [Symbol.asyncDispose]: value }; recordEvent(resource); },
    "generator's return": (value) => callMethods((async function* () { yield 1; return value(); })(), "next", "next", "next"),
    "yield in finally": (value) => callMethods((async function* () { try { yield 1; } finally { yield value(); } })(), "next", "return", "next", "throw"),
    "return before the start": (value) => (async function* () {})().return(value()),
  };
  for (const [name, source] of Object.entries(sources)) {
    const yieldInLoop = async function* (value) { for await (const item of source(value)) yield item; };
    const delegateToSource = async function* (value) { yield* source(value); };
    Object.assign(constructs, {
      [`for await, ${name}`]: async (value) => { for await (const item of source(value)) recordEvent(item); },
      [`break, ${name}`]: async (value) => { for await (const item of source(value)) { recordEvent(item); break; } },
      [`return, ${name}`]: async (value) => { for await (const item of source(value)) return item; },
      [`throw, ${name}`]: async (value) => { for await (const item of source(value)) throw item; },
      [`continue outside, ${name}`]: async (value) => {
        outer: for (const round of [1, 2]) for await (const item of source(value)) { recordEvent(round, item); continue outer; }
      },
      [`a binding that throws, ${name}`]: async (value) => { for await (const [item] of source(value)) recordEvent(item); },
    });
    for (const call of ["next", "return", "throw"]) {
      constructs[`${call} in a loop, ${name}`] = (value) => callMethods(yieldInLoop(value), "next", call, "next");
      constructs[`${call} in yield*, ${name}`] = (value) => callMethods(delegateToSource(value), "next", call, "next");
    }
  }
  const fulfillingOnlyConstructs = {
    "fromAsync of a generator": (value) => Array.fromAsync(sources["async generator"](value)),
    "fromAsync of an array": (value) => Array.fromAsync([value(), value()]),
  };

  const formatValue = (value) => (value instanceof Error ? value.name : typeof value === "object" ? typeof value : value);
  process.on("unhandledRejection", () => recordEvent("unhandled"));
  for (const [constructGroup, values] of [[constructs, allValues], [fulfillingOnlyConstructs, fulfillingValues]]) {
    for (const [constructName, construct] of Object.entries(constructGroup)) {
      for (const [valueName, value] of Object.entries(values)) {
        const events = [];
        let turn = 0;
        const countTurn = () => ++turn < 24 && queueMicrotask(countTurn);
        recordEvent = (...parts) => events.push(`${turn}:${parts.map(formatValue)}`);
        queueMicrotask(countTurn);
        Promise.prototype.then.call(construct(value), (result) => recordEvent("returned", result), (error) => recordEvent("threw", error));
        await new Promise(setImmediate);
        console.log(constructName, "/", valueName, "/", ...events);
      }
    }
  }
}

test("each use of a promise, a thenable or an iterator takes the same number of microtask turns as in Node.js", async (t) => {
  await assertLikeNode(await startTestServer(t, ["--scripts"]), runAllCombinations);
});

test("for await supports every binding form, and closes its iterator if the binding throws", async (t) => {
  await assertLikeNode(await startTestServer(t, ["--scripts"]), async () => {
    const heads = ["const { a = await 5, ...rest }", "let [a, b = () => a]", "var a", "a", "box.a", "box[yield 0]", "[a = yield 1]", "{ a: box.a }",
      "const { a: { b } }", "frozen", "using a", "await using a"];
    for (const head of heads) {
      for (const item of ["[1]", "({ a: {} })", "null", "({ [Symbol.dispose]: () => console.log('disposed') })"]) {
        const loop = (0, eval)(`(async function* () {
          const [box, frozen] = [{}, 0];
          var a;
          async function* source() { try { yield ${item}; yield ${item}; } finally { await 0; console.log("closed"); } }
          try { for await (${head} of source()) console.log(typeof a, box); } catch (error) { console.log(error.name); }
        })`);
        console.log(head, item, await Array.fromAsync(loop()));
      }
    }
  });
});

test("Array.fromAsync accepts the same arguments as in Node.js", async (t) => {
  await assertLikeNode(await startTestServer(t, ["--scripts"]), async () => {
    class List extends Array {}
    const self = { factor: 3 };
    const calls = [
      () => Array.fromAsync("ab"),
      () => Array.fromAsync({ length: "2.5", 1: Promise.resolve(1) }),
      () => Array.fromAsync({ length: -1 }),
      () => Array.fromAsync(new Set([1, 2]), function (item, index) { return item * this.factor + index; }, self),
      () => List.fromAsync([1]),
      () => Array.fromAsync.call(() => {}, [1]),
      () => Array.fromAsync(undefined),
      () => Array.fromAsync([], null),
    ];
    console.log(Array.fromAsync.name, Array.fromAsync.length, Object.keys(Array));
    for (const call of calls) console.log(await call().catch((error) => error.name));
  });
});
