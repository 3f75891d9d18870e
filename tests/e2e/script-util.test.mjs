// Tests console, util and assert in scripts. Each script is written as a function so that the linter checks it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { runOnNode, runOnServer } from "./support/scripts.mjs";
import { startTestServer } from "./support/server.mjs";

/* global util, printOutcome */
const PRELUDE = `
  const util = require("util");
  const assert = require("assert");
  const printOutcome = (action) => {
    try {
      action();
      console.log("passes");
    } catch (error) {
      console.log(JSON.stringify([error.code, error.operator, error.generatedMessage, error.message]));
    }
  };`;

async function getOutput(t, script, expectedExitCode = 0) {
  const { output, exit_code } = await runOnServer(await startTestServer(t, ["--scripts"]), `${PRELUDE}(${script})();`);
  assert.equal(exit_code, expectedExitCode, output.join("\n"));
  return output;
}

function testAgainstNode(name, script) {
  test(name, async (t) => {
    const { output } = await runOnNode(`${PRELUDE}(${script})();`);
    assert.notDeepEqual(output, []);
    assert.deepEqual(await getOutput(t, script), output);
  });
}

testAgainstNode("the console prints simple values, even when its methods are detached", () => {
  const { log, info, debug } = console;
  log();
  log("100%", "");
  log("%% alone");
  log("%d%% of %s", 5, "all", "and more");
  info(1, -0, NaN, true, null, undefined, "%s", 2n, Symbol("s"));
  debug("two\nlines", ["two\nlines"]);
  Promise.resolve({ a: 1 }).then(log);
  util.inspect.defaultOptions = { numericSeparator: true, depth: 0 };
  log(1234567);
  log([[1]]);
});

testAgainstNode("each console method calls its stream's write, even if the script has replaced it", () => {
  const written = [];
  const originals = [process.stdout.write, process.stderr.write];
  for (const name of ["stdout", "stderr"]) process[name].write = (text) => written.push([name, text]);
  for (const name of ["log", "info", "debug", "warn", "error", "dir", "dirxml", "table", "count"]) console[name](name);
  console.assert(true, "unseen");
  console.assert(false);
  console.assert(0, "%d left", 3);
  [process.stdout.write, process.stderr.write] = originals;
  console.log(written);
});

testAgainstNode("the console prints counters, groups and tables", () => {
  console.count();
  console.count("a");
  console.count();
  console.countReset();
  console.count();
  console.group("outer %d", 1);
  console.groupCollapsed();
  console.log("two\nlines");
  console.dir({ a: { b: { c: 1 } } }, { depth: 0 });
  console.groupEnd();
  console.table([{ a: 1, b: "日本" }, 5, { a: [1, 2, 3, 4], c: { d: 1, e: 2, f: 3 } }]);
  console.groupEnd();
  console.groupEnd();
  console.table({ x: { a: 1, b: 2 }, y: 3 }, ["b", "z"]);
  console.table(new Map([["k", { v: 1 }]]));
  console.table(new Set("ab"));
  console.table(new Map([[1, 2]]).entries());
  console.table([]);
});

testAgainstNode("an error prints with the name that its constructor assigned", () => {
  Error.stackTraceLimit = 0;
  class Invalid extends Error {
    constructor(message) {
      super(message);
      this.name = "Invalid";
      this.field = "age";
    }
  }
  console.log(new Invalid("too low"));
  console.log([Object.assign(new Error(), { name: "TimeoutError" })]);
});

test("the console prints timers and stack traces, and warns about unknown labels", async (t) => {
  const output = await getOutput(t, () => {
    console.time("job");
    console.timeLog("job", { step: 1 });
    console.timeEnd("job");
    console.timeEnd("job");
    (function inner() {
      console.trace("at %d", 1);
    })();
  });
  assert.match(output[0], /^job: [\d.]+m?s \{ step: 1 \}$/);
  assert.match(output[1], /^job: [\d.]+m?s$/);
  assert.equal(output[2], "Trace: at 1");
  assert.match(output[3], /^ {4}at inner \(.*main\.js:\d+:\d+\)$/);
  assert.match(output.join("\n"), /Warning: No such label 'job' for console\.timeEnd\(\)/);
});

testAgainstNode("promisify and callbackify preserve results, receivers and Node's order", async () => {
  const store = {
    base: 10,
    add(n, callback) {
      callback(n < 0 ? "negative" : null, this.base + n);
    },
  };
  const add = util.promisify(store.add);
  console.log(add.name, add.length, util.promisify(add) === add, await add.call(store, 1));
  await add.call(store, -1).catch(console.log);
  const withCustom = Object.assign(() => {}, { [Symbol.for("nodejs.util.promisify.custom")]: Math.max });
  console.log(util.promisify(withCustom)(1, 2));
  printOutcome(() => util.promisify("add"));

  const half = util.callbackify(async function half(n) {
    return n ? n / 2 : Promise.reject(n);
  });
  console.log(half.name, half.length);
  half(4, console.log);
  half(0, (error) => console.log(error.code, error.reason));
  Promise.resolve().then(() => {}).then(() => console.log("a later microtask"));
  printOutcome(() => half(1, 2));
});

testAgainstNode("util's remaining helpers work as in Node.js", () => {
  function Parent() {}
  function Child() {}
  util.inherits(Child, Parent);
  console.log(new Child() instanceof Parent, Child.super_, new Child());
  printOutcome(() => util.inherits(Child));
  console.log(util.stripVTControlCharacters("\x1b[1;31mred\x1b[0m \x1b]8;;http://a/\x07link\x1b]8;;\x07"));
  console.log(util.formatWithOptions({ depth: 0 }, "%O", [[1]], [[2]]));
  console.log(new util.TextDecoder().decode(new util.TextEncoder().encode("é")), util.debuglog("app").enabled);
  util.debuglog("app")("unseen");
  util.format = () => "replaced";
  console.log(util.format());

  const warnings = [];
  process.emitWarning = (...args) => warnings.push(args.slice(0, 3));
  const deprecatedFunctions = [util.deprecate(Math.abs, "old", "DEP_A"), util.deprecate(Math.abs, "older", "DEP_A")];
  console.log([...deprecatedFunctions, ...deprecatedFunctions].map((deprecated) => deprecated(-1)), warnings);
});

test("debuglog prints the sections that NODE_DEBUG names", async (t) => {
  const server = await startTestServer(t, ["--scripts"]);
  const source = 'for (const name of ["db-pool", "web", "webs"]) require("util").debuglog(name)("%d open", 2);';
  const { output } = await server.run(source, "?env.NODE_DEBUG=db*,WEB");
  assert.deepEqual(output.map((line) => line.replace(/ \d+:/, " PID:")), ["DB-POOL PID: 2 open", "WEB PID: 2 open"]);
});

testAgainstNode("util.types checks the internal type, not the prototype", () => {
  const values = [1, null, [], new Map(), new Set().values(), new Map().keys(), new WeakSet(), new Date(), /a/];
  values.push(Object.create(Map.prototype), new Proxy(new Map(), {}), new TypeError(), Promise.resolve());
  values.push(Object(1), Object(""), Object(1n), new Uint8Array(), new DataView(new ArrayBuffer()), new ArrayBuffer());
  values.push(async () => {}, async function* () {}, (function* () {})(), (function () { return arguments; })());
  values.push(Object.setPrototypeOf(new Set(), null), { [Symbol.toStringTag]: "Date" });
  for (const value of values) console.log(Object.keys(util.types).filter((name) => util.types[name](value)).sort());
});

testAgainstNode("strict and loose deep equality match Node.js", () => {
  const symbol = Symbol();
  const createValues = () => {
    const cycle = { a: 1 };
    cycle.self = cycle;
    return [
      ...[0, -0, "0", NaN, null, undefined, "", symbol, Math.abs, cycle, {}, [], [0], ["0"], [undefined], Array(1)],
      ...[{ a: 1 }, { a: "1" }, { a: undefined }, { b: undefined }, { 0: 0 }, { [symbol]: 1 }, Object.create(null)],
      ...[new Date(0), new Date(1), /a/, /a/g, new Error("a"), new Error("b"), new TypeError("a")],
      ...[new Set([1, 2]), new Set([2, 1]), new Set(["1", 2]), new Set([{}, { a: 1 }]), new Set([{ a: 1 }, {}])],
      ...[new Set([{}, {}]), new Map([[1, {}]]), new Map([["1", {}]]), new Map([[{}, 1]]), new Map([[{}, 2]])],
      ...[Uint8Array.of(0), Uint8Array.of(1), Int8Array.of(0), Float32Array.of(0), Float32Array.of(-0)],
      ...[new ArrayBuffer(1), new ArrayBuffer(2), Object.assign([0], { a: 1 }), new Proxy([0], {})],
      ...[Object(1), Object(2)],
    ];
  };
  const isLooselyEqual = (a, b) => {
    try {
      assert.deepEqual(a, b, "differ");
      return true;
    } catch {
      return false;
    }
  };
  const others = createValues();
  for (const a of createValues()) {
    console.log(others.map((b) => Number(isLooselyEqual(a, b)) + 2 * util.isDeepStrictEqual(a, b)).join(""));
  }
});

testAgainstNode("assert's failures have Node's messages and fields", () => {
  const { strict } = assert;
  printOutcome(() => assert(1));
  printOutcome(() => assert());
  printOutcome(() => assert.ok(0, "mine"));
  printOutcome(() => assert.ok(0, new RangeError("mine")));
  printOutcome(() => assert.equal(1, "1"));
  printOutcome(() => assert.equal(1, 2));
  printOutcome(() => assert.equal(1));
  printOutcome(() => assert.notEqual(1, "1"));
  printOutcome(() => strict.equal(1, "1"));
  printOutcome(() => strict.equal({}, {}));
  printOutcome(() => strict.notEqual(1, 1));
  printOutcome(() => strict.notDeepEqual([1], [1]));
  printOutcome(() => assert.deepEqual([1], [2]));
  printOutcome(() => assert.notDeepEqual([1], ["1"]));
  printOutcome(() => assert.fail());
  printOutcome(() => assert.fail("mine"));
  printOutcome(() => assert.ifError(null));
  printOutcome(() => assert.ifError(new Error("late")));
  printOutcome(() => assert.match("abc", /b/));
  printOutcome(() => assert.match("abc", /d/));
  printOutcome(() => assert.match(1, /1/));
  printOutcome(() => assert.doesNotMatch("abc", /b/));
  try {
    strict.deepEqual([1], [2]);
  } catch (error) {
    console.log(error instanceof assert.AssertionError, error.name, error.actual, error.expected);
    console.log(error.stack.split("\n")[0], error.stack.startsWith(`${error}\n    at `));
  }
});

testAgainstNode("assert validates thrown errors and rejections", async () => {
  const throwError = () => {
    throw Object.assign(new TypeError("bad"), { code: "BAD" });
  };
  const matchingExpectations = [undefined, TypeError, /bad/, { code: "BAD", message: /^b/ }, new TypeError("bad"), () => true];
  for (const expected of [...matchingExpectations, RangeError, /good/, () => 1, {}, 5, "bad"]) {
    printOutcome(() => assert.throws(throwError, expected));
  }
  printOutcome(() => assert.throws(throwError, { code: "GOOD" }, "mine"));
  printOutcome(() => assert.throws(() => {}, TypeError, "mine"));
  printOutcome(() => assert.doesNotThrow(throwError));
  printOutcome(() => assert.doesNotThrow(throwError, RangeError));
  const printSettlement = (promise) => promise.then(() => console.log("passes"), (error) => console.log(error.message));
  await printSettlement(assert.rejects(async () => throwError(), TypeError));
  await printSettlement(assert.rejects(Promise.resolve()));
  await printSettlement(assert.rejects(throwError));
  await printSettlement(assert.rejects(1));
  await printSettlement(assert.doesNotReject(async () => throwError()));
  printSettlement(assert.rejects(Promise.reject(1)));
  for (let turn = 0; turn < 5; turn++) console.log(await turn);
});

test("assert prints diffs as Node.js does", async (t) => {
  const script = () => {
    const createRange = (count) => Array.from({ length: count }, (_, n) => n);
    printOutcome(() => assert.deepStrictEqual({ b: [1, 2, 3], a: 1 }, { a: 2, b: [1, 2] }));
    printOutcome(() => assert.deepStrictEqual([...createRange(9), 1], [...createRange(9), 2]));
    printOutcome(() => assert.strictEqual("hello world", "hello there"));
    printOutcome(() => assert.strictEqual(1, 2, "run %d", 7));
    printOutcome(() => assert.throws(() => JSON.parse("{"), { name: "TypeError" }));
  };
  const output = await getOutput(t, script);
  assert.deepEqual(output, runOnNode(`${PRELUDE}(${script})();`).output);
  const deepEqualHeader = "Expected values to be strictly deep-equal:\n+ actual - expected\n";
  assert.deepEqual(
    output.map((line) => JSON.parse(line).at(-1)),
    [
      `${deepEqualHeader}\n  {\n+   a: 1,\n-   a: 2,\n    b: [\n      1,\n      2,\n+     3\n    ]\n  }\n`,
      `${deepEqualHeader}... Skipped lines\n\n  [\n    0,\n    1,\n    2,\n    3,\n...\n    8,\n+   1\n-   2\n  ]\n`,
      "Expected values to be strictly equal:\n+ actual - expected\n\n+ 'hello world'\n- 'hello there'\n         ^\n",
      "run 7\n\n1 !== 2\n",
      `${deepEqualHeader}\n  Comparison {\n+   name: 'SyntaxError'\n-   name: 'TypeError'\n  }\n`,
    ],
  );
});

test("a very long diff includes every line", async (t) => {
  const [line] = await getOutput(t, () => {
    const createRange = (start) => Array.from({ length: 2000 }, (_, n) => start + n);
    printOutcome(() => assert.deepStrictEqual(createRange(0), createRange(5000)));
  });
  const message = JSON.parse(line).at(-1);
  assert.equal(message.match(/^\+ +\d/gm).length, 2000);
  assert.equal(message.match(/^- +\d/gm).length, 2000);
});

test("unsupported APIs throw an error that names them", async (t) => {
  const script = () => {
    printOutcome(() => util.parseArgs());
    printOutcome(() => assert.strict.partialDeepStrictEqual({}, {}));
    printOutcome(() => new console.Console(process.stdout));
  };
  const output = await getOutput(t, script, 3);
  assert.deepEqual(
    output.map((line) => JSON.parse(line).at(-1)),
    ["util.parseArgs", "assert.partialDeepStrictEqual", "console.Console"].map((name) => `loopscope lacks ${name}`),
  );
});
