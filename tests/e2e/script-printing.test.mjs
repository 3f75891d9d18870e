// Compares how scripts print values with real Node.js. To run more seeds than CI does:
//
//   PRINT_SCRIPTS=100 PRINT_SEED=1 node tests/e2e/script-printing.test.mjs
import assert from "node:assert/strict";
import { test } from "node:test";
import { PRELUDE, createValueGenerator } from "./support/random-values.mjs";
import { runOnNode, runOnServer } from "./support/scripts.mjs";
import { startTestServer } from "./support/server.mjs";

const FIRST_SEED = Number(process.env.PRINT_SEED ?? 0);
const SEEDS = Array.from({ length: process.env.PRINT_SCRIPTS ?? 4 }, (_, n) => FIRST_SEED + n);
const EXPRESSIONS_PER_SCRIPT = 250;

// The value of each expression is printed as JSON, so that it occupies one line.
const createScript = (expressions) => PRELUDE + expressions.map((expression) => `console.log(JSON.stringify(${expression}));`).join("\n");

async function assertPrintedValues(server, expressions, expected) {
  const { output, exit_code } = await runOnServer(server, createScript(expressions));
  output.forEach((line, n) => assert.equal(JSON.parse(line), expected[n], `${expressions[n]}\n${line}`));
  assert.deepEqual({ exit_code, lines: output.length }, { exit_code: 0, lines: expressions.length });
}

const EXPRESSION_GENERATORS = {
  "values print as in Node.js": (random) => `util.format(${random.value()})`,
  "inspect's options work as in Node.js": (random) => `util.inspect(${random.value()}, ${random.options()})`,
  "format strings are expanded as in Node.js": (random) => `util.format(${random.format()})`,
};

for (const [name, generateExpression] of Object.entries(EXPRESSION_GENERATORS)) {
  test(name, async (t) => {
    const server = await startTestServer(t, ["--scripts"]);
    for (const seed of SEEDS) {
      const random = createValueGenerator(seed);
      const expressions = Array.from({ length: EXPRESSIONS_PER_SCRIPT }, () => generateExpression(random));
      const { output } = await runOnNode(createScript(expressions));
      await assertPrintedValues(server, expressions, output.map((line) => JSON.parse(line)));
    }
  });
}

// Each pair is the arguments of util.inspect and the output of Node.js. The random generator covers none of these cases.
const RARE_VALUES = [
  ['{ [Symbol("k")]: 1 }', "{ Symbol(k): 1 }"],
  [
    "createInspectable(), { customInspect: false, depth: 0, breakLength: 99 }",
    "{ Symbol(nodejs.util.inspect.custom): [Function: [nodejs.util.inspect.custom]] }",
  ],
  ["new ArrayBuffer(2)", "ArrayBuffer { [Uint8Contents]: <00 00>, [byteLength]: 2 }"],
  [
    "new ArrayBuffer(3), { maxArrayLength: 1 }",
    "ArrayBuffer { [Uint8Contents]: <00 ... 2 more bytes>, [byteLength]: 3 }",
  ],
  [
    "new DataView(new ArrayBuffer(2), 1), { depth: 0 }",
    "DataView { [byteLength]: 1, [byteOffset]: 1, [buffer]: [ArrayBuffer] }",
  ],
  ["Promise.resolve(4)", "Promise { 4 }"],
  ["new Proxy({ a: 1 }, { ownKeys() { throw 1; }, get() { throw 2; } })", "Proxy({ a: 1 })"],
  ["new Proxy([1], {}), { showProxy: true }", "Proxy [ [ 1 ], {} ]"],
  ["(({ proxy, revoke }) => (revoke(), proxy))(Proxy.revocable({}, {}))", "<Revoked Proxy>"],
  ["[-1234567.12345, 1.2345e-7, 12345n], { numericSeparator: true }", "[ -1_234_567.123_45, 1.2345e-7, 12_345n ]"],
  ["{ get a() { throw 3; } }, { getters: true }", "{ a: [Getter: <Inspection threw (3)>] }"],
  ["[1], { showHidden: true }", "[ 1, [length]: 1 ]"],
  ["new (class Box { get size() { return 1; } open() {} })(), { showHidden: true }", "Box { [size]: [Getter] }"],
  [
    "{ a: 1, b: ['x', null] }, { colors: true }",
    "{ a: \x1b[33m1\x1b[39m, b: [ \x1b[32m'x'\x1b[39m, \x1b[1mnull\x1b[22m ] }",
  ],
  ["Object.assign([], { 4000000000: 1 })", "[ <4000000000 empty items>, 1 ]"],
];

test("rare values and options print as in Node.js", async (t) => {
  const server = await startTestServer(t, ["--scripts"]);
  const expressions = RARE_VALUES.map(([args]) => `util.inspect(${args})`);
  const expected = RARE_VALUES.map(([, text]) => text);
  await assertPrintedValues(server, expressions, expected);
  assert.deepEqual(runOnNode(createScript(expressions)).output.map((line) => JSON.parse(line)), expected);
});

test("a value nested too deeply for the stack is truncated", async (t) => {
  const server = await startTestServer(t, ["--scripts"]);
  const source = `
    let list = null;
    for (let n = 0; n < 20000; n++) list = { list };
    const text = require("util").inspect(list, { depth: null, compact: true, breakLength: Infinity });
    console.log(text.startsWith("{ list: { list:"), text.includes("Inspection interrupted prematurely"));`;
  assert.deepEqual((await runOnServer(server, source)).output, ["true true"]);
});

test("a module's namespace prints its exports", async (t) => {
  const server = await startTestServer(t, ["--scripts"]);
  const source = 'import("node:assert/strict").then((names) => console.dir(names, { depth: 0 }));';
  const { output } = await runOnServer(server, source);
  assert.equal(output[0], "[Module: null prototype] {");
  assert.ok(output.includes("  ok: [Function: ok],"), output.join("\n"));
});
