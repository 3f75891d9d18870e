// Generates random JavaScript values as source text.
import { createRandom } from "../../order/random-job.mjs";

// The declarations that the generated source refers to. Errors get a fixed stack, because a real stack contains the file name.
export const PRELUDE = `
  const util = require("util");
  class Point {}
  class Shape extends Point { get [Symbol.toStringTag]() { return "Drawn"; } }
  class List extends Array {}
  class Cache extends Map {}
  class HttpError extends Error {}
  class CustomTypeError extends TypeError {}
  const removePrototype = (value) => Object.setPrototypeOf(value, null);
  const setStack = (error, count) => {
    const frames = Array.from({ length: count }, (_, n) => "\\n    at step" + n + " (main.js:1:2)");
    return Object.assign(error, { stack: String(error) + frames.join("") });
  };
  const addCycle = (value, key, wrap) => Object.assign(value, { [key]: wrap(value) });
  const createRejected = (reason) => { const promise = Promise.reject(reason); promise.catch(() => {}); return promise; };
  const advanceIterator = (iterator) => (iterator.next(), iterator);
  const createInspectable = (result) => ({ [util.inspect.custom]: (depth) => result ?? "depth " + depth });
`;

const NUMBERS = ["0", "-0", "NaN", "-Infinity", "1e21", "1.5e-7", "0.1", "-12.75", "123456789", "2n ** 70n", "-5n"];
const WORDS = ["a", "to", "loop", "timer ", "immediate", "it's", '"', "`", "${", "\\", "\n", "\t", "%s", "%"];
const SPECIAL_CHARACTERS = ["\x00", "\x1b", "\x7f", "\x9f", "é", "e\u0301", "日本", "한", "😀", "\ud800", "\u200b"];
const KEYS = ["a", "b", "id", "name", "_x1", "$", "a-b", "two words", "7", "0", "it's", "é", "", "aRatherLongKeyName"];
const LEAVES = [
  ...["null", "undefined", "true", "false", "Symbol()", 'Symbol("s")', "Symbol.iterator", "{}", "[]"],
  ...["() => {}", "function named() {}", "async function wait() {}", "function* each() {}", "async function* all() {}"],
  ...["Point", "Shape", "class {}", "Map", "Math.max", "(function f() {}).bind(null)", "removePrototype(function f() {})"],
  ...["new Date(1e12)", "new Date(NaN)", "/a+[/]\\d/gi", "new Number(-0)", "new Boolean(true)", "Object(1n)"],
  ...['new String("ab")', "Object(Symbol())", "new WeakMap()", "new WeakSet()", "new Promise(() => {})"],
  ...["Math", "[].values()", "(function* () {})()", "Object.create(removePrototype({}))", "removePrototype(new Date(0))", "createInspectable()"],
].map((source) => `(${source})`);

const OPTIONS = {
  depth: [0, 1, 4, null],
  compact: [true, false, 1, 2, 5],
  breakLength: [20, 60, 120, 1e9],
  maxArrayLength: [0, 1, 8, null],
  maxStringLength: [0, 5, null],
  sorted: [true],
  getters: [true, "get", "set"],
};

export function createValueGenerator(seed) {
  const { drawBelow, drawBoolean, pick } = createRandom(seed);
  const generateList = (count, generateItem) => Array.from({ length: count }, generateItem).join(", ");
  const generateInteger = (digitCount = 1 + drawBelow(6)) => String(drawBelow(10 ** digitCount));
  const generateNumber = () => (drawBoolean(0.8) ? generateInteger() : pick(NUMBERS));
  const generateWord = () => pick(drawBoolean(0.9) ? WORDS : SPECIAL_CHARACTERS);
  const generateString = (lengthLimit = pick([2, 5, 40])) => JSON.stringify(Array.from({ length: drawBelow(lengthLimit) }, generateWord).join(""));
  const generateLeaf = () => pick([generateNumber, generateNumber, generateString, () => pick(LEAVES)])();

  const generateItems = (depth) => generateList(drawBelow(pick([3, 5, 10])), () => generateValue(depth));
  const generatePairs = (depth) => generateList(drawBelow(4), () => `[${generateValue(depth)}, ${generateValue(depth)}]`);
  const generateLongList = (generateItem) => generateList(5 + drawBelow(pick([10, 30, 130])), generateItem);
  function generateProperty(depth, keys) {
    const key = JSON.stringify(pick(keys));
    if (drawBoolean(0.92)) return `${key}: ${generateValue(depth)}`;
    const [getter, setter] = [`get ${key}() { return ${pick([generateNumber, () => "{ a: [1] }"])()}; }`, `set ${key}(_) {}`];
    return pick([getter, setter, `${getter}, ${setter}`]);
  }
  const generateObject = (depth, keys = KEYS) => `{ ${generateList(drawBelow(pick([3, 7])), () => generateProperty(depth, keys))} }`;
  const addProperties = (source, depth) => `Object.assign(${source}, ${generateObject(depth, ["a", "code", "two words"])})`;
  function generateError(depth) {
    const className = pick(["Error", "RangeError", "HttpError", "CustomTypeError"]);
    const cause = drawBoolean(0.3) ? `, { cause: ${depth > 0 && drawBoolean(0.5) ? generateError(depth - 1) : generateValue(depth)} }` : "";
    const construction = drawBoolean(0.85)
      ? `new ${className}(${generateString(5)}${cause})`
      : `new AggregateError([${generateItems(depth)}], "all")`;
    return `setStack(${construction}, ${drawBelow(7)})`;
  }

  const COMPOUND_GENERATORS = [
    ...Array(5).fill((depth) => `(${generateObject(depth)})`),
    ...Array(3).fill((depth) => `[${generateItems(depth)}]`),
    (depth) => `[${generateList(1 + drawBelow(12), () => (drawBoolean(0.5) ? "" : generateValue(depth)))}]`,
    () => `[${generateLongList(pick([generateNumber, () => generateInteger(2), () => generateString(3), generateLeaf]))}]`,
    () => `new ${pick(["Uint8", "Int32", "Float64"])}Array([${generateLongList(() => generateInteger())}])`,
    (depth) => `new ${pick(["Map", "Cache"])}([${generatePairs(depth)}])`,
    (depth) => `new Set([${generateItems(depth)}])`,
    (depth) => `advanceIterator(new Map([${generatePairs(depth)}]).${pick(["keys", "values"])}())`,
    (depth) => `new Map([[1, 2], ${generatePairs(depth)}]).entries()`,
    (depth) => `new Set([1, ${generateItems(depth)}]).${pick(["values", "entries"])}()`,
    (depth) => `List.of(${generateItems(depth)})`,
    (depth) => `Object.assign(new ${pick(["Point", "Shape"])}(), ${generateObject(depth)})`,
    (depth) => `removePrototype(${pick([generateObject(depth), `[${generateItems(depth)}]`, "new Set()"])})`,
    (depth) => addProperties(pick([`[${generateItems(depth)}]`, "new Set([1])", "function f() {}", "new Date(0)"]), depth),
    (depth) => addProperties(pick(['new String("ab")', "class Kept {}", "new Uint8Array(2)", generateError(depth)]), depth),
    generateError,
    (depth) => `${pick(["Promise.resolve", "createRejected"])}([${generateItems(depth)}])`,
    (depth) => `(function () { return arguments; })(${generateItems(depth)})`,
    (depth) => `addCycle({ a: ${generateValue(depth)} }, "self", (self) => ${pick(["self", "[self]", "new Set([self])"])})`,
    (depth) => `createInspectable(${pick(['"two\\nlines"', `[${generateItems(depth)}]`])})`,
  ];

  function generateValue(depth) {
    return depth <= 0 || drawBoolean(0.45) ? generateLeaf() : pick(COMPOUND_GENERATORS)(depth - 1);
  }

  return {
    value: () => pick(COMPOUND_GENERATORS)(drawBelow(4)),
    options() {
      const chosen = Object.entries(OPTIONS).filter(() => drawBoolean(0.25));
      return JSON.stringify(Object.fromEntries(chosen.map(([name, choices]) => [name, pick(choices)])));
    },
    format() {
      const template = Array.from({ length: drawBelow(5) }, () => pick([..."sdifjO%cx"].map((letter) => ` %${letter}`)));
      const generateNonString = () => pick(["-0", "1.5", '"12px"', "null", "true", "[1, [2]]", "({ a: { b: 1 } })", "Symbol()"]);
      const generateArgument = () => pick([generateInteger, generateString, generateNonString])();
      return `${JSON.stringify(template.join(""))}, ${generateList(drawBelow(5), generateArgument)}`;
    },
  };
}
