// Calls each function with edge-case arguments. calls.c runs this script on loopscope, and defines the global `fixture`.
// The script may terminate in any way, and calls.c then restarts it at the next function.
/* global fixture */
"use strict";

const { host, isPublic, firstIndex, roundCount, url, reportProgress } = fixture;
delete globalThis.fixture;

// The calls may corrupt any global, so the functions that this script depends on are captured first.
const { apply, construct, ownKeys, getOwnPropertyDescriptor, getPrototypeOf } = Reflect;
const { random, floor } = Math;
const { task, schedule, ops, exit } = host;

const NODE_MODULES = `assert assert/strict async_hooks buffer child_process cluster console constants crypto dgram
  diagnostics_channel dns domain events fs fs/promises http http2 https inspector module net os path perf_hooks process
  punycode querystring readline repl stream string_decoder timers timers/promises tls tty url util util/types v8 vm
  worker_threads zlib`.split(/\s+/);

const randomBelow = (count) => floor(random() * count);
const pickRandom = (list) => list[randomBelow(list.length)];
const isObject = (value) => Object(value) === value;

function callCatching(action) {
  try {
    return action();
  } catch (error) {
    return error;
  }
}

/** Each has `name`, `call`, `getReceiver` and `acceptedGenerators`: the GENERATORS indices of its last successful call. */
const targets = [];
const visitedObjects = new Set([globalThis]);

// If `owner` is a prototype, `createInstance` returns an instance of it.
function collectTargets(owner, path, createInstance) {
  const getReceiver = createInstance ?? (() => owner);
  for (const key of ownKeys(owner)) {
    const name = `${path}.${String(key)}`;
    const { value, get, set } = getOwnPropertyDescriptor(owner, key);
    for (const call of [value, get, set]) {
      if (typeof call === "function" && key !== "constructor") targets.push({ name, call, getReceiver });
    }
    const member = createInstance ? value : callCatching(() => owner[key]);
    const constructOwner = () => callCatching(() => new owner(...(randomBelow(2) ? [] : [pickRandom(randomBelow(2) ? STRINGS : NUMBERS)])));
    if (!(member instanceof Error)) visitObject(member, name, key === "prototype" ? constructOwner : undefined);
    if (get && typeof member === "function") targets.push({ name, call: member, getReceiver });
  }
}

function visitObject(object, path, createInstance) {
  if (!isObject(object) || visitedObjects.has(object)) return;
  visitedObjects.add(object);
  collectTargets(object, path, createInstance);
  if (!createInstance) visitObject(getPrototypeOf(object), `${path}.__proto__`, () => object);
}

const NUMBERS = [0, 1, 2, 3, 8, 16, 255, -0, -1, 0.5, NaN, Infinity, -Infinity, 2 ** 31, -(2 ** 31), 2 ** 53, 1e300];
const STRINGS = [
  ...["", "a", "\0", "a\0b", "\ud800", "\udc00é😀", "\n", "%s %o %j %d", "x".repeat(5000), "é/".repeat(300)],
  ...["utf8", "hex", "base64", "utf16le", "sha256", "md5", "error", "exit", "beforeExit", "uncaughtException", "data"],
  ...["4k.txt", "/", "..", "./missing.js", "node:fs", "__proto__", "then", url, `${url}/\r\n`, "http://"],
  ...["f (a:1:1)", "(:0:0)", ":99999999999:4294967295", "return 1", "export default 1", "}); (function () {", "{}"],
];

/** Objects that earlier calls returned, such as tasks, timers and hashes. */
const results = [undefined];
const tasks = [];
const buffers = [];
let interferenceBudget = 0;

// `interfere` rarely calls these functions, since they would end the script before most other calls.
const TERMINATING_FUNCTIONS = new Set([exit, host.fail, process.exit, process.reallyExit]);

// The body of every callback, getter and proxy trap. It makes a reentrant call, resizes or detaches a buffer, throws,
// exits or returns a random value.
function interfere() {
  if (interferenceBudget-- <= 0) return undefined;
  const choice = randomBelow(100);
  const target = randomBelow(2) ? currentTarget : pickRandom(targets);
  if (choice < 50 && (randomBelow(20) === 0 || !TERMINATING_FUNCTIONS.has(target.call))) return callTarget(target);
  if (choice < 65) return callCatching(() => pickRandom(buffers).resize(randomBelow(64)));
  if (choice < 75) return callCatching(() => pickRandom(buffers).transfer());
  if (choice < 80) throw generateValue();
  return choice === 80 && randomBelow(4) === 0 ? exit() : generateValue();
}

function createBuffer() {
  const created = (buffers[randomBelow(4) % (buffers.length + 1)] = new ArrayBuffer(32, { maxByteLength: 64 }));
  new Uint8Array(created).fill(pickRandom([0, 0x61, 0xed, 0xf0, 0xff]));
  return created;
}

function invalidateView(view) {
  if (randomBelow(2)) view.buffer.transfer();
  else view.buffer.resize(randomBelow(8));
  return view;
}

function createRevokedProxy() {
  const { proxy, revoke } = Proxy.revocable(pickRandom([{}, [], interfere]), {});
  revoke();
  return proxy;
}

function createTask() {
  const created = task(randomBelow(ownKeys(ops).length), generateValue(), () => (callCatching(() => reuseTask(created)), interfere()));
  return (tasks[randomBelow(4) % (tasks.length + 1)] = created);
}

const MODULES = ["export let a = 1;", "await 0; throw 1;", "import { a } from 'a';", "export * from 'fs';"];

// module-host.d.ts requires the caller to load a module's imports before evaluating it.
function createModule() {
  const code = randomBelow(2) ? host.newModule("a", () => {}) : host.compileModule(pickRandom(MODULES), "a", "/a");
  callCatching(() => host.namespaceOf(code));
  host.loadImports(code);
  host.evaluateModule(code);
  return code;
}

// Reschedules or cancels `runningTask` from its own callback, or passes it to the current target.
function reuseTask(runningTask) {
  if (interferenceBudget-- <= 0) return;
  pickRandom([schedule, host.cancel, currentTarget.call])(runningTask, pickRandom(NUMBERS), generateValue(), generateValue());
}

const KEYS = `length signal encoding depth then toString valueOf toJSON stack name message code cause headers method
  once ref href timeout constructor 0`.split(/\s+/);

function addGetters(object) {
  for (const key of [pickRandom(KEYS), pickRandom(KEYS), pickRandom([Symbol.toPrimitive, Symbol.iterator, Symbol.toStringTag])]) {
    Reflect.defineProperty(object, key, { get: randomBelow(2) ? interfere : () => interfere, enumerable: true });
  }
  return object;
}

function createCycle() {
  const object = pickRandom([{}, [], new Error("cycle")]);
  return Object.assign(object, { cause: object, 0: object });
}

const interferingTraps = new Proxy({}, { get: (_, trap) => (interfere(), Reflect[trap]) });

// The first six generate the types that host functions require, and are picked more often.
const GENERATORS = [
  () => pickRandom(NUMBERS),
  () => pickRandom(STRINGS),
  () => randomBelow(2) === 0,
  () => () => interfere(),
  () => (randomBelow(3) ? new Uint8Array(createBuffer(), randomBelow(8)) : invalidateView(new Uint8Array(createBuffer(), 8, 8))),
  () => (isPublic ? pickRandom(results) : tasks.length && randomBelow(2) ? pickRandom(tasks) : createTask()),
  () => pickRandom([undefined, null, 2n ** 70n, Symbol.iterator]),
  () => pickRandom(results),
  () => ({ [pickRandom(KEYS)]: generateValue() }),
  () => [generateValue(), pickRandom(STRINGS)],
  () => addGetters(pickRandom([{}, [], new Error("getters"), { __proto__: null }])),
  () => new Proxy(pickRandom([{}, [1], interfere, new Uint8Array(4)]), interferingTraps),
  () => pickRandom([createBuffer(), new DataView(createBuffer()), invalidateView(new Float64Array(createBuffer())), new SharedArrayBuffer(8)]),
  () => pickRandom([new Map([[1, 2]]).entries(), new Set([1]).values(), new Map([[{}, 1]]), /a/g, new Date(NaN)]),
  () => pickRandom([Promise.resolve(1), new Promise(interfere.bind()), new AbortController().signal, Object("text")]),
  () => pickRandom([async () => interfere(), class {}, interfere.bind(), (function* () {})()]),
  () => (isPublic ? undefined : createModule()),
  createRevokedProxy,
  createCycle,
];

const pickGeneratorIndex = () => (randomBelow(4) ? randomBelow(6) : randomBelow(GENERATORS.length));
const generateValue = () => callCatching(GENERATORS[pickGeneratorIndex()]);

// Most calls with random arguments are rejected immediately, so this mutates one argument of the last accepted call.
function callTarget(target) {
  const generatorIndices = [];
  const count = target.acceptedGenerators?.length ?? (isPublic ? randomBelow(5) : target.call.length);
  for (let i = 0; i < count; i++) generatorIndices[i] = target.acceptedGenerators?.[i] ?? pickGeneratorIndex();
  if (randomBelow(2)) generatorIndices[randomBelow(count + 1)] = randomBelow(GENERATORS.length);
  const values = generatorIndices.map((generatorIndex) => callCatching(GENERATORS[generatorIndex]));
  try {
    const receiver = randomBelow(8) ? target.getReceiver() : generateValue();
    const result = isPublic && randomBelow(6) === 0 ? construct(target.call, values) : apply(target.call, receiver, values);
    if (isObject(result) && !visitedObjects.has(result)) results[randomBelow(8) % (results.length + 1)] = result;
    target.acceptedGenerators = generatorIndices;
    return result;
  } catch (error) {
    if (!isPublic && !target.acceptedGenerators) inferArgumentTypes(target, generatorIndices, error);
    return undefined;
  }
}

// A host function's error names the argument that it rejects, so the search for valid types converges quickly.
function inferArgumentTypes(target, generatorIndices, error) {
  for (let argumentNumber, remainingAttempts = 300; (argumentNumber = /^argument (\d+)/.exec(error?.message)?.[1]); ) {
    if (remainingAttempts-- === 0) return;
    generatorIndices[argumentNumber - 1] = randomBelow(GENERATORS.length);
    error = callCatching(() => void apply(target.call, undefined, generatorIndices.map((generatorIndex) => callCatching(GENERATORS[generatorIndex]))));
  }
  target.acceptedGenerators = generatorIndices;
}

let currentTarget;

function fuzzTarget(index) {
  if (index === targets.length) exit();
  currentTarget = targets[index];
  reportProgress(index, targets.length, currentTarget.name);
  // A timer between two targets lets the callbacks of the first one run.
  schedule(task(index % 8 && isPublic ? ops.setImmediate : ops.setTimeout, undefined, () => fuzzTarget(index + 1)), 1);
  for (let round = 0; round < roundCount; round++) {
    interferenceBudget = 8;
    callTarget(currentTarget);
  }
  interferenceBudget = 40;
}

if (isPublic) {
  for (const name of NODE_MODULES) {
    const exports = callCatching(() => require(name));
    if (typeof exports === "function") targets.push({ name, call: exports, getReceiver: () => undefined });
    if (!(exports instanceof Error)) visitObject(exports, name);
  }
  collectTargets(globalThis, "globalThis");
  collectTargets({ require }, "module");
  // These create instances of classes that have no public name.
  const FACTORIES = {
    timeout: () => setTimeout(interfere),
    immediate: () => setImmediate(interfere),
    hash: () => require("crypto").createHash("md5"),
    request: () => require("http").get(url).on("error", interfere),
  };
  for (const [name, createInstance] of Object.entries(FACTORIES)) {
    visitObject(getPrototypeOf(callCatching(createInstance)), name, () => callCatching(createInstance));
  }
} else {
  for (const [name, call] of Object.entries(host)) {
    if (typeof call === "function") targets.push({ name, call, getReceiver: () => host });
  }
}
if (randomBelow(8)) process.on("uncaughtException", () => {}).on("unhandledRejection", () => {});
fuzzTarget(firstIndex);
