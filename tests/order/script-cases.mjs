// Regression scripts whose order once differed from Node.js, minimized from random scripts. All are race-free.
const BUSY_WAIT = "const busyWait = () => { for (const end = performance.now() + 2.1; performance.now() < end; ); };";

export const CASES = {
  "after beforeExit, the timers phase runs first": `${BUSY_WAIT}
    setImmediate(() => (setTimeout(() => {}), busyWait()));
    setTimeout(() => {}, 1e8).unref();
    process.once("beforeExit", () => {
      console.log("beforeExit");
      setImmediate(console.log, "immediate");
      setTimeout(console.log, 1, "timeout");
      busyWait();
    });`,

  "an unref'd immediate stays queued across beforeExit": `${BUSY_WAIT}
    setImmediate(() => {
      setTimeout(() => setImmediate(console.log, "unref'd").unref());
      busyWait();
    });
    process.once("beforeExit", () => {
      console.log("beforeExit");
      setTimeout(console.log, 1, "timeout");
      busyWait();
    });`,

  "the loop runs one iteration after its first timers phase": `${BUSY_WAIT}
    setTimeout(() => setImmediate(console.log, "unref'd").unref());
    busyWait();`,

  "a completed async generator settles every queued call": `
    const generator = (async function* () { await 1; })();
    for (const call of ["next", "next", "throw", "next", "return", "return", "next"]) {
      generator[call](call).then(JSON.stringify, String).then(console.log);
    }`,

  "every exit from a for await loop awaits the iterator's return()": `
    async function* source() {
      try { yield 1; } finally { await new Promise(setImmediate); console.log("closed"); }
    }
    const failing = { [Symbol.asyncIterator]: () => ({ next: () => ({}), return: () => Promise.reject("close") }) };
    const plain = { [Symbol.asyncIterator]: () => ({ next: () => ({}) }) };
    const exits = [
      async (items) => { for await (const item of items) throw "thrown"; },
      async (items) => { for await (const item of items) break; },
      async (items) => { for await (const item of items) try { return "returned"; } finally { console.log(item); } },
      async (items) => { outer: for (const n of [1]) for await (const item of items) continue outer; },
    ];
    (async () => {
      for (const exitLoop of exits) {
        for (const items of [source(), failing, plain]) console.log(await exitLoop(items).catch(String));
      }
    })();`,

  "the loop runs one more iteration after a listener handles an uncaught error": `
    process.on("uncaughtException", (error) => console.log(error.name));
    setImmediate(console.log, "unref'd").unref();
    Promise.reject(new RangeError());`,

  "the AggregateError of Promise.any is the uncaught exception": `
    process.on("uncaughtException", (error) => console.log(error.name));
    Promise.any([]);`,

  "a rejection is reported even if the listener for an earlier rejection has handled it": `
    const promises = [Promise.reject(1), Promise.reject(2)];
    process.on("unhandledRejection", (reason) => (console.log(reason), promises[1].catch(() => {})));
    process.on("rejectionHandled", () => console.log("handled late"));`,

  "a listener that handles a reported rejection does not split the batch of pending reports": `
    const [first] = [1, 2, 3].map((reason) => Promise.reject(reason));
    process.on("rejectionHandled", () => console.log("handled late"));
    process.on("unhandledRejection", (reason) => {
      console.log("unhandled", reason);
      if (reason === 1) Promise.reject(4);
      first.catch(() => console.log("caught in", reason));
    });`,

  "a rejection that a rejectionHandled listener handles is reported in the same batch": `
    const [first, second] = [1, 2].map((reason) => Promise.reject(reason));
    process.on("unhandledRejection", (reason) => console.log("unhandled", reason));
    process.on("rejectionHandled", (promise) => {
      console.log("handled late", promise === first);
      second.catch(() => console.log("caught"));
    });
    setImmediate(() => (Promise.reject(3), first.catch(() => {})));`,

  "after an unhandledRejection listener throws, the rest of its batch is never reported": `
    const promises = [1, 2, 3].map((reason) => Promise.reject(reason));
    process.on("uncaughtException", (error) => console.log("uncaught", error));
    process.on("rejectionHandled", (promise) => console.log("handled late", promises.indexOf(promise)));
    process.on("unhandledRejection", (reason) => {
      console.log("unhandled", reason);
      if (reason === 1) throw reason;
    });
    setImmediate(() => (promises.forEach((promise) => promise.catch(() => {})), Promise.reject(4)));`,

  "a timer that has fired and is then cleared by its numeric id cannot be refreshed": `
    const timer = setTimeout(() => {
      console.log("timeout");
      setImmediate(() => (clearTimeout(+timer), timer.refresh()));
    });`,

  "an interval that refreshes itself is still queued after the timers that it sets": `
    const interval = setInterval(() => {
      console.log("interval");
      interval.refresh();
      setTimeout(() => (console.log("timeout"), clearInterval(interval)));
    });`,

  "a Promise subclass observes each call of its resolving functions": `
    class LoggingPromise extends Promise {
      constructor(executor) {
        super((resolve, reject) => executor(
          (value) => (console.log("resolve", typeof value), resolve(value)),
          (reason) => (console.log("reject", reason), reject(reason))));
      }
    }
    LoggingPromise.resolve(1).then(() => LoggingPromise.reject(2)).then().catch((reason) => reason).finally(() => console.log("end"));
    (async () => console.log("awaited", await LoggingPromise.resolve(3)))();`,

  "a promise that is resolved with itself, or with a faulty thenable, is rejected": `
    const printSettlement = (name, promise) => promise.then((value) => console.log(name, value), (error) => console.log(name, error.name));
    const itself = Promise.resolve().then(() => itself);
    const own = (async () => (await 0, own))();
    printSettlement("then", itself);
    printSettlement("async", own);
    printSettlement("getter", (async () => ({ get then() { throw new RangeError(); } }))());
    printSettlement("twice", Promise.resolve().then(() => ({ then(resolve, reject) { resolve(1); reject(2); throw 3; } })));`,

  "an await handles a rejection that occurs before or after it": `
    process.on("unhandledRejection", (reason) => console.log("unhandled", reason));
    const awaitAndCatch = async (promise) => { try { await promise; } catch (reason) { console.log("caught", reason); } };
    awaitAndCatch(Promise.reject("before"));
    awaitAndCatch(new Promise((resolve, reject) => setImmediate(reject, "after")));
    Promise.reject("passed on").then(() => {});`,

  "callbacks receive the same this and arguments, and handles have the same state, as in Node.js": `
    function printCall(...args) { console.log(this?.constructor.name, this?.hasRef?.(), this?._destroyed, args); }
    process.nextTick(function () { "use strict"; console.log(this, [...arguments]); }, 1, 2, 3, 4, 5);
    const [first, second] = [setImmediate(printCall, "a"), setImmediate(printCall)];
    clearImmediate(second);
    console.log(first.hasRef(), second.hasRef(), second._destroyed, first instanceof second.constructor);
    setImmediate(() => {
      const [once, never] = [setTimeout(printCall, 1.5, "b", "c"), setInterval(printCall, 7).unref()];
      never.close();
      console.log(once._idleTimeout, once._repeat, once._timerArgs, never._repeat, never._destroyed, never.hasRef());
      setTimeout(() => console.log(once._destroyed, once.hasRef(), first._destroyed, first.hasRef()), 20);
    });`,
};
