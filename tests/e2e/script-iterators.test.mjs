// How asynchronous iteration obtains and closes an iterator, compared with Node.js.
import { test } from "node:test";
import { assertLikeNode } from "./support/differential.mjs";
import { startTestServer } from "./support/server.mjs";

test("Array.fromAsync reads each iterator method once, and calls it on the items", async (t) => {
  await assertLikeNode(await startTestServer(t, ["--scripts"]), async () => {
    function* method() {
      yield this.item;
    }
    for (const methods of [{ [Symbol.asyncIterator]: method }, { [Symbol.iterator]: method }, { [Symbol.iterator]: 1 }, {}]) {
      const items = new Proxy({ item: 7, ...methods }, { get: (target, key) => (console.log("get", key), target[key]) });
      console.log(await Array.fromAsync(items).catch((error) => error.name));
    }
  });
});

test("Array.fromAsync ignores a replaced global Symbol", async (t) => {
  await assertLikeNode(await startTestServer(t, ["--scripts"]), async () => {
    const original = Symbol;
    globalThis.Symbol = { iterator: "length", asyncIterator: "length" };
    const results = [Array.fromAsync({ length: 1, 0: "indexed" }), Array.fromAsync(new Set(["iterated"]))];
    globalThis.Symbol = original;
    console.log(await Promise.all(results));
  });
});

test("for await closes a synchronous iterator if Promise.resolve throws for its value", async (t) => {
  await assertLikeNode(await startTestServer(t, ["--scripts"]), async () => {
    const value = Object.defineProperty(Promise.resolve(), "constructor", { get() { throw new Error("constructor"); } });
    for (const done of [false, true]) {
      const iterator = { next: () => ({ value, done }), return: () => (console.log("closed"), {}) };
      try {
        for await (const item of { [Symbol.iterator]: () => iterator }) console.log(item);
      } catch (error) {
        console.log(done, error.message);
      }
    }
  });
});
