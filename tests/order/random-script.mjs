// Generates seeded random scripts whose output is deterministic in Node.js. As in random-job.mjs, each family combines timers and
// immediates in one race-free way. Each statement has its own lines, so a failing script can be minimized line by line.
import { createRandom } from "./random-job.mjs";

const MAX_DEPTH = 4;
const STATEMENT_BUDGET = 200;

const FAMILIES = [
  { name: "turns", hasImmediates: true },
  // A single timer list is FIFO, however its timers are distributed over timers phases. Which phase is the last one is a race, so
  // no timer in this family is unref'd.
  { name: "one timer list", hasTimers: true },
  // The script busy-waits after it sets each timer and in each phase callback, so every timer is due in the next timers phase.
  { name: "overdue timers", hasImmediates: true, hasTimers: true, hasBusyWaits: true },
];

const IMPORTS = {
  commonjs: `const { EventEmitter, once } = require("node:events");\nconst timerPromises = require("node:timers/promises");`,
  module: `import { EventEmitter, once } from "node:events";\nimport timerPromises from "node:timers/promises";`,
};

// Any construct that could repeat indefinitely calls `mayRepeat` first, which bounds the total number of repetitions.
const PRELUDE = `
const replaceError = (key, value) => (value instanceof Error ? value.name : value);
const log = (label, value) => (console.log(label, JSON.stringify(value, replaceError) ?? ""), label);
const busyWait = () => { for (const end = performance.now() + 2.1; performance.now() < end; ); };
let repeatBudget = 40;
const mayRepeat = () => repeatBudget-- > 0;
const emitter = new EventEmitter().setMaxListeners(0);
const [timers, immediates, longTimers, promises, generators] = [[], [], [], [], []];
const deferreds = [0, 1].map(() => { const it = {}; it.promise = new Promise((...resolvers) => (it.resolvers = resolvers)); return it; });
const controllers = [0, 1].map(() => new AbortController());
for (const { signal } of controllers) EventEmitter.setMaxListeners(0, signal);
log("start");
process.on("rejectionHandled", () => log("handled late"));`;

const indentLines = (lines) => lines.join("\n").replace(/^/gm, "  ");

// Returns `{ name, type, source }`.
export function generateScript(seed) {
  const random = createRandom(seed);
  const family = FAMILIES[seed % FAMILIES.length];
  const type = random.pick(["commonjs", "module"]);
  const errorEventName = random.pick([...Array(6).fill("unhandledRejection"), "uncaughtException", undefined]);
  // After a listener handles an uncaught exception, Node.js defers the pending nextTicks, and loopscope does not.
  const mayTerminate = errorEventName !== "uncaughtException" && random.drawBoolean(0.25);
  let [labelCount, statementBudget] = [0, STATEMENT_BUDGET];

  const allocateLabel = () => labelCount++;
  const pickIndex = () => random.drawBelow(2);
  const generateOneOf = (...generators) => random.pick(generators.filter(Boolean))();
  const isAtLimit = (context) => context.depth >= MAX_DEPTH || statementBudget <= 0;
  const createNestedContext = (context, overrides) => ({ ...context, depth: context.depth + 1, ...overrides });
  // In `flags`, `isCaught` means that a throw only rejects a promise, and `isPhaseCallback` that the loop calls the code
  // directly.
  const createFunctionContext = (context, flags) => ({ depth: context.depth + 1, ...flags });
  const appendBusyWait = (code) => (family.hasBusyWaits ? `${code}\nbusyWait();` : code);

  function generateBlock(context, first = [`log(${allocateLabel()});`], last = []) {
    const middle = random.generateList(0, 3, () => (isAtLimit(context) ? [] : [generateStatement(context)])).flat();
    return `{\n${indentLines([...first, ...middle, ...last])}\n}`;
  }

  function generateCallback(context, flags = {}, first = []) {
    const innerContext = createFunctionContext(context, flags);
    const last = flags.isCaught && random.drawBoolean(0.4) ? [`return ${generateValue(innerContext)};`] : [];
    return `(value) => ${generateBlock(innerContext, [...first, `log(${allocateLabel()}, value);`], last)}`;
  }

  const generateHandler = (context) => generateCallback(context, { isCaught: true });
  const generateAsyncFunction = (context) => `async ${generateCallback(context, { isCaught: true, isAsync: true })}`;
  const generatePhaseCallback = (context, first = []) =>
    generateCallback(context, { isPhaseCallback: true }, family.hasBusyWaits ? ["busyWait();", ...first] : first);
  const generateOptions = () => (random.drawBoolean(0.5) ? `{ signal: controllers[${pickIndex()}].signal }` : "{}");

  function generateThenable(context) {
    const settle = `${random.pick(["resolve", "resolve", "reject"])}(${generateValue(createFunctionContext(context))})`;
    const call = random.pick([settle, `process.nextTick(() => ${settle})`, `queueMicrotask(() => ${settle})`]);
    return `({ then: (resolve, reject) => (log(${allocateLabel()}), ${call}) })`;
  }

  function generateAsyncGenerator(context) {
    const innerContext = createFunctionContext(context, { isCaught: true, isAsync: true, isGenerator: true });
    const last = random.drawBoolean(0.3) ? [`return ${generateValue(innerContext)};`] : [];
    return `(async function* () ${generateBlock(innerContext, [`log(${allocateLabel()});`, `yield ${generateValue(innerContext)};`], last)})()`;
  }

  const generateArray = (context) => `[${random.generateList(0, 3, () => generateValue(createNestedContext(context))).join(", ")}]`;

  function generateIterable(context) {
    return generateOneOf(
      () => generateAsyncGenerator(context),
      () => generateAsyncGenerator(context),
      () => generateArray(context),
      () => `(generators[${pickIndex()}] ?? [])`,
    );
  }

  function generateChainHead(context) {
    return generateOneOf(
      () => `Promise.resolve(${generateValue(context)})`,
      () => `Promise.resolve(${generateValue(context)})`,
      () => `Promise.reject(new RangeError("no"))`,
      () => `new Promise((resolve) => resolve(${generateValue(context)}))`,
      () => `new Promise((resolve) => process.nextTick(resolve, ${allocateLabel()}))`,
      () => `Promise.${random.pick(["all", "race", "any", "allSettled"])}(${generateArray(context)})`,
      () => `(${generateAsyncFunction(context)})()`,
      () => `(${generateAsyncFunction(context)})()`,
      () => `deferreds[${pickIndex()}].promise`,
      () => `Promise.resolve(promises[${pickIndex()}])`,
      () => `once(emitter, "e${pickIndex()}", ${generateOptions()})`,
      () => `Promise.resolve(generators[${pickIndex()}]?.${random.pick(["next", "next", "return", "throw"])}(${allocateLabel()}))`,
      !family.hasBusyWaits && family.hasImmediates && (() => `timerPromises.setImmediate(${allocateLabel()}, ${generateOptions()})`),
      !family.hasBusyWaits && family.hasTimers && (() => `timerPromises.setTimeout(1, ${allocateLabel()}, ${generateOptions()})`),
    );
  }

  function generateChainLink(context) {
    return generateOneOf(
      () => `.then(${generateHandler(context)})`,
      () => `.then(${generateAsyncFunction(context)})`,
      () => `.then(${generateHandler(context)}, ${generateHandler(context)})`,
      () => `.catch(${generateHandler(context)})`,
      () => `.finally(${generateHandler(context)})`,
      () => ".then()",
    );
  }

  function generatePromise(context) {
    statementBudget--;
    const head = generateChainHead(createNestedContext(context));
    return head + random.generateList(0, 2, () => (isAtLimit(context) ? "" : `\n${generateChainLink(context)}`)).join("");
  }

  function generateValue(context) {
    if (isAtLimit(context) || random.drawBoolean(0.35)) return `${allocateLabel()}`;
    return random.drawBoolean(0.2) ? generateThenable(context) : generatePromise(context);
  }

  function generateInterval(context) {
    const name = `interval${allocateLabel()}`;
    const stop = `if (!mayRepeat() || ++${name}.callCount > ${random.drawBelow(3)}) clearInterval(${name});`;
    return `const ${name} = (timers[${pickIndex()}] = setInterval(${generatePhaseCallback(context, [stop])}, 1));\n${name}.callCount = 0;`;
  }

  function generateTimer(context) {
    const delay = random.pick([0, 1, 1.9, undefined]);
    const generateTimeout = () => `timers[${pickIndex()}] = setTimeout(${generatePhaseCallback(context)}, ${delay}, ${allocateLabel()});`;
    const generateRefresh = () => `if (mayRepeat()) timers[${pickIndex()}]?.refresh();`;
    // A refresh inside a drain is a race: Node.js still runs the next timer if it found that timer due before the drain.
    const generators = [...Array(3).fill(generateTimeout), context.isPhaseCallback && generateRefresh, () => generateInterval(context)];
    return appendBusyWait(generateOneOf(...generators));
  }

  function generateHandleCall() {
    const handle = `${random.pick(["timers", "immediates"])}[${pickIndex()}]`;
    return generateOneOf(
      () => `clearTimeout(${random.pick(["", "+"])}timers[${pickIndex()}]);`,
      () => `clearImmediate(immediates[${pickIndex()}]);`,
      () => `log(${allocateLabel()}, ${handle}?.hasRef());`,
      (() => `longTimers[${pickIndex()}] = setTimeout(log, 1e8, "never").unref();`),
      (() => `longTimers[${pickIndex()}]?.ref().refresh().${random.pick(["unref", "close"])}();`),
      ...Array(3).fill(family.hasImmediates && (() => `${handle}?.${random.pick(["unref", "unref", "ref"])}();`)),
    );
  }

  function generateEventCall(context) {
    return generateOneOf(
      () => `emitter.${random.pick(["on", "once", "prependListener"])}("e${pickIndex()}", ${generateCallback(context)});`,
      () => `emitter.on("e${pickIndex()}", ${generateAsyncFunction(context)});`,
      () => `if (mayRepeat()) emitter.emit("e${pickIndex()}", ${allocateLabel()});`,
      () => `if (mayRepeat()) emitter.emit("e${pickIndex()}", ${allocateLabel()});`,
      () => `controllers[${pickIndex()}].abort();`,
      () => `deferreds[${pickIndex()}].resolvers[${random.pick([0, 0, 1])}](${generateValue(createNestedContext(context))});`,
    );
  }

  function generateSuspension(context) {
    const innerContext = createNestedContext(context, { isPhaseCallback: false });
    const generateIntervalIterator = () => `timerPromises.setInterval(1, ${allocateLabel()}, ${generateOptions()})`;
    const generateLoop = (source, last) =>
      `for await (const item of ${source}) ${generateBlock(innerContext, [`log(${allocateLabel()}, item);`], last)}`;
    const code = generateOneOf(
      () => `log(${allocateLabel()}, await ${generateValue(innerContext)});`,
      () => `log(${allocateLabel()}, await ${generateValue(innerContext)});`,
      () => generateLoop(generateIterable(innerContext), random.drawBoolean(0.3) ? ["break;"] : []),
      family.hasTimers && !family.hasBusyWaits && random.drawBoolean(0.3) &&
        (() => generateLoop(generateIntervalIterator(), ["if (!mayRepeat()) break;"])),
      context.isGenerator && (() => `log(${allocateLabel()}, yield ${generateValue(innerContext)});`),
      context.isGenerator && (() => `log(${allocateLabel()}, yield* ${generateIterable(innerContext)});`),
    );
    if (random.drawBoolean(context.isCaught || mayTerminate ? 0.6 : 0)) return code;
    const catchClause = `catch (error) ${generateBlock(innerContext, [`log(${allocateLabel()}, error);`])}`;
    return `try {\n${indentLines([code])}\n} ${catchClause}${random.drawBoolean(0.3) ? ` finally ${generateBlock(innerContext)}` : ""}`;
  }

  function generateTermination(context) {
    if (context.isCaught) return `throw new RangeError("no");`;
    const code = random.pick([0, 3, undefined]);
    if (!mayTerminate || random.drawBoolean(0.6)) return `process.exitCode = ${code};`;
    return random.pick([`throw new RangeError("no");`, "process.exit();", "process.exit(4);"]);
  }

  function generateStatement(context) {
    statementBudget--;
    if (context.isAsync && random.drawBoolean(context.depth ? 0.5 : 0.08)) return generateSuspension(context);
    const generateCaughtPromise = () => `${generatePromise(context)}\n.catch(${generateHandler(context)});`;
    const generateImmediate = () => `immediates[${pickIndex()}] = setImmediate(${generatePhaseCallback(context)}, ${allocateLabel()});`;
    return generateOneOf(
      ...Array(2).fill(() => `process.nextTick(${generateCallback(context)}, ${allocateLabel()});`),
      () => `queueMicrotask(${generateCallback(context)});`,
      ...Array(4).fill(family.hasImmediates && generateImmediate),
      ...Array(family.hasBusyWaits ? 7 : 4).fill(family.hasTimers && (() => generateTimer(context))),
      ...Array(3).fill(generateHandleCall),
      ...Array(3).fill(generateCaughtPromise),
      () => (errorEventName || mayTerminate ? `promises[${pickIndex()}] = ${generatePromise(context)};` : generateCaughtPromise()),
      () => `promises[${pickIndex()}]?.catch(${generateHandler(context)});`,
      () => `generators[${pickIndex()}] = ${generateAsyncGenerator(context)};`,
      ...Array(3).fill(() => generateEventCall(context)),
      () => generateTermination(context),
    );
  }

  function generateListener(name, flags) {
    const body = generateBlock(createFunctionContext({ depth: 1 }, flags), [`if (${name}s++ > 2) return;`]);
    return `let ${name}s = 0;\nprocess.on("${name}", (value) => {\n  log("${name}", value);\n  ${body}\n});`;
  }

  // Returns a statement that resumes waiting code. Without such statements, much of a script would never run.
  function generateWakeUp() {
    const code = generateOneOf(
      () => `emitter.emit("e${pickIndex()}", ${allocateLabel()})`,
      () => `deferreds[${pickIndex()}].resolvers[0](${allocateLabel()})`,
      () => `generators[${pickIndex()}]?.next(${allocateLabel()}).catch(() => log(${allocateLabel()}))`,
    );
    const schedulers = ["queueMicrotask", "process.nextTick", family.hasImmediates ? "setImmediate" : "setTimeout"];
    return `${random.pick(schedulers)}(() => (${family.hasBusyWaits ? "busyWait(), " : ""}${code}));`;
  }

  const lines = [IMPORTS[type], PRELUDE];
  if (errorEventName) lines.push(generateListener(errorEventName));
  if (random.drawBoolean(0.5)) lines.push(generateListener("beforeExit", { isPhaseCallback: true }));
  if (random.drawBoolean(0.5)) lines.push(generateListener("exit"));
  const isAsync = type === "module" && !family.hasBusyWaits;
  const rootContext = { depth: 0, isAsync, isPhaseCallback: !isAsync };
  const body = [];
  while (statementBudget > 0) body.push(generateStatement(rootContext), random.drawBoolean(0.4) ? generateWakeUp() : `log(${allocateLabel()});`);
  const startsInImmediate = family.hasBusyWaits && random.drawBoolean(0.3);
  lines.push(...(startsInImmediate ? [`setImmediate(() => {\n${indentLines(body)}\n});`] : body));
  return { name: `${family.name} ${seed}`, type, source: `${lines.join("\n")}\n` };
}
