// Generates seeded random jobs whose callback order is deterministic in Node.js.
//
// nextTicks, microtasks and promises can be combined with anything. Timers, immediates and I/O race with each other, so each
// family of jobs combines them in one race-free way.

const IDS = ["a", "b", "c"];
const MAX_DEPTH = 5;
const DEFAULT_STEP_BUDGET = 70;
const ONE_MS_DELAYS = [0, 1, 1.9, -3, 2 ** 31]; // All of these delays use the 1 ms timer list.
const BUSY_WAIT_STEP = { op: "busy", ms: 2.1 };

const pickImmediateOrClose = (random) => random.pick([{ op: "setImmediate" }, { op: "setImmediate" }, { op: "close" }]);

// A family's `generatePhaseStep` returns a step that runs in a loop phase, or a falsy value if `context` allows none.
const FAMILIES = {
  turns: () => ({ generatePhaseStep: pickImmediateOrClose }),

  // A single timer list is FIFO, however its timers are distributed over timers phases.
  "one timer list": () => ({
    generatePhaseStep: (random) => ({ op: random.pick(["setTimeout", "setInterval"]), ms: random.pick(ONE_MS_DELAYS) }),
  }),

  // The job busy-waits after it sets each timer and in each phase callback, so every timer is due in the next timers phase.
  "overdue timers": () => ({
    hasBusyWaits: true,
    generatePhaseStep: (random, { isAwaited }) =>
      random.drawBoolean(0.5) && !isAwaited
        ? { op: "setTimeout", ms: random.pick(ONE_MS_DELAYS), times: 1 }
        : pickImmediateOrClose(random),
  }),

  // Any two distinct sums of these delays differ by at least 30 ms. A machine stall of that length can reorder the timers.
  "distant timers": () => {
    const delays = [30, 60, 120];
    return {
      isTimingSensitive: true,
      size: 20,
      generatePhaseStep: (random, { isRepeated }) => !isRepeated && delays.length > 0 && { op: "setTimeout", ms: random.pickAndRemove(delays), times: 1 },
    };
  },

  "one I/O": (url) => {
    let isUsed = false;
    return {
      generatePhaseStep(random, { isRepeated }) {
        if (isRepeated || isUsed) return undefined;
        isUsed = true;
        return random.pick([
          { op: "readFile", path: "4k.txt" },
          { op: "readFile", path: "missing.txt", willFail: true },
          { op: "work", ms: 1 },
          { op: "httpGet", url },
        ]);
      },
    };
  },
};

export function createRandom(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1) || 1;
  function drawFraction() {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  }
  const drawBelow = (count) => Math.floor(drawFraction() * count);
  return {
    drawBelow,
    drawBoolean: (probability) => drawFraction() < probability,
    pick: (list) => list[drawBelow(list.length)],
    pickAndRemove: (list) => list.splice(drawBelow(list.length), 1)[0],
    generateList: (minCount, maxCount, generateItem) => Array.from({ length: minCount + drawBelow(maxCount - minCount + 1) }, generateItem),
  };
}

// `url` is the target of httpGet steps. Each `choose` step has only one possible branch, unless `hasRandomBranches` is true.
export function generateJob(seed, url, hasRandomBranches = false) {
  const random = createRandom(seed);
  const familyName = Object.keys(FAMILIES)[seed % Object.keys(FAMILIES).length];
  const family = FAMILIES[familyName](url);
  const mayFail = random.drawBoolean(0.25);
  let [lineCount, stepBudget] = [0, family.size ?? DEFAULT_STEP_BUDGET];

  const generateLogStep = () => String(lineCount++);
  const createNestedContext = (context, overrides) => ({ ...context, depth: context.depth + 1, ...overrides });
  const createCallbackContext = (context, overrides) => createNestedContext(context, { mayAwait: false, isCaught: false, ...overrides });
  const isAtLimit = (context) => context.depth >= MAX_DEPTH || stepBudget <= 0;
  const generateBlock = (context) => [
    generateLogStep(),
    ...random.generateList(0, 3, () => (isAtLimit(context) ? [] : generateStatements(context))).flat(),
  ];

  function generateDeferredStep(context, isAwaited) {
    const drainStep = { op: random.pick(["nextTick", "queueMicrotask"]) };
    const { willFail, ...step } = (random.drawBoolean(0.6) && family.generatePhaseStep(random, { ...context, isAwaited })) || drainStep;
    if (willFail && !isAwaited && !mayFail) return drainStep;
    step.times ??= random.pick([1, 1, 1, 2, 3]);
    if (/^(set|http)/.test(step.op) && random.drawBoolean(0.4)) step.id = random.pick(IDS);
    const runsInDrain = step.op === drainStep.op;
    step.do = generateBlock(
      createCallbackContext(context, {
        isCaught: isAwaited,
        isRepeated: context.isRepeated || step.times > 1,
        // to-node.mjs emulates a close callback in a way that defers an uncaught error by one nextTick.
        mustNotThrow: step.op === "close" && !isAwaited,
      }),
    );
    if (family.hasBusyWaits && !runsInDrain) step.do.unshift(BUSY_WAIT_STEP);
    if (step.op === "setInterval" && step.id && random.drawBoolean(0.3)) {
      delete step.times;
      step.do.push({ op: "clear", id: step.id });
    }
    return step;
  }

  const generateOptionalReturn = (context) => (random.drawBoolean(0.3) && !isAtLimit(context) ? { return: generateAwaitable(context) } : {});

  function generateChainLink(context) {
    const innerContext = createCallbackContext(context, { isCaught: true, mustNotThrow: false });
    return { [random.pick(["then", "then", "catch", "finally"])]: generateBlock(innerContext), ...generateOptionalReturn(innerContext) };
  }

  function generatePromise(context) {
    const innerContext = createNestedContext(context);
    const generateHead = random.pick([
      () => ({}),
      () => ({ reject: "no" }),
      () => ({ of: generateAwaitable(innerContext) }),
      () => ({ of: random.generateList(0, 3, () => generateAwaitable(innerContext)), mode: random.pick(["all", "race", "any", "allSettled"]) }),
    ]);
    return { op: "promise", ...(isAtLimit(context) ? {} : generateHead()), chain: random.generateList(0, 3, () => generateChainLink(context)) };
  }

  function generateAsyncCall(context) {
    const innerContext = createCallbackContext(context, { mayAwait: true, isCaught: true, mustNotThrow: false });
    return { op: "async", do: generateBlock(innerContext), ...generateOptionalReturn(innerContext) };
  }

  function generateAwaitable(context) {
    stepBudget--;
    const generateAwaitedStep = () => generateDeferredStep(context, true);
    return random.pick([generatePromise, generateAsyncCall, generateAwaitedStep, generateAwaitedStep])(context);
  }

  function generateChoose(context) {
    const from = random.generateList(1, 3, () => ({
      weight: hasRandomBranches ? random.drawBelow(4) / 2 : 0,
      do: generateBlock(createNestedContext(context)),
    }));
    random.pick(from).weight = 1;
    return { op: "choose", from };
  }

  function generateFailure(context) {
    if (context.mustNotThrow || !(context.isCaught || (mayFail && random.drawBoolean(0.2)))) return generateLogStep();
    return random.pick([{ op: "throw", message: "boom" }, { op: "readFileSync", path: "missing.txt" }]);
  }

  function addRejectionHandler(step) {
    if (mayFail && random.drawBoolean(0.2)) return step;
    const catchLink = { catch: [generateLogStep()] };
    return step.chain ? { ...step, chain: [...step.chain, catchLink] } : { op: "promise", of: step, chain: [catchLink] };
  }

  function generateStatements(context) {
    stepBudget--;
    if (context.mayAwait && random.drawBoolean(0.4)) {
      return [{ op: "await", ...(random.drawBoolean(0.7) && { of: generateAwaitable(createNestedContext(context)) }) }, generateLogStep()];
    }
    const step = random.pick([
      ...Array(5).fill(() => generateDeferredStep(context, false)),
      ...Array(3).fill(() => addRejectionHandler(generatePromise(context))),
      ...Array(2).fill(() => addRejectionHandler(generateAsyncCall(context))),
      () => ({ op: "repeat", times: 1 + random.drawBelow(3), do: generateBlock(createNestedContext(context, { isRepeated: true })) }),
      () => generateChoose(context),
      () => ({ op: "clear", id: random.pick(IDS) }),
      () => generateFailure(context),
      () => ({ op: "readFileSync", path: "4k.txt" }),
    ])();
    return family.hasBusyWaits && step.op === "setTimeout" ? [step, BUSY_WAIT_STEP] : [step, generateLogStep()];
  }

  const rootContext = { depth: 0 };
  let steps = [];
  while (stepBudget > 0) steps.push(...generateStatements(rootContext));
  // Every id that a `clear` step can name must be declared by some step.
  steps.push({ op: "choose", from: [{ weight: 0, do: IDS.map((id) => ({ op: "setImmediate", id })) }, {}] });
  if (random.drawBoolean(0.2)) steps = [{ op: "readFile", path: "4k.txt", do: steps }];
  const job = { name: `${familyName} ${seed}`, start: random.pick(["request", "script"]), seed, steps };
  return { job, isTimingSensitive: Boolean(family.isTimingSensitive) };
}
