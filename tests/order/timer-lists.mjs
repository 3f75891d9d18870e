// Generates seeded random jobs in which timers with the same delay are cleared from callbacks, nextTicks and microtasks, and then
// all run late. Their order relative to timers with other delays shows when the list's expiry was set.
//
// The list's timers are set `SPACING_MS` apart, and each other timer is due midway between two of them. A machine stall of half
// `SPACING_MS` can reorder them.
import { busy } from "../e2e/support/steps.mjs";
import { createRandom } from "./random-job.mjs";

const SPACING_MS = 20;
const TIMER_COUNT = 4;
const DELAY_MS = (TIMER_COUNT + 1) * SPACING_MS;

const createTimeoutStep = (ms, id, steps) => ({ op: "setTimeout", ms, id, do: [id, ...steps] });

export function generateTimerListJob(seed) {
  const random = createRandom(seed);
  const ids = Array.from({ length: TIMER_COUNT }, (_, index) => `t${index}`);
  const createClearStep = (id) => ({ op: "clear", id });
  const deferToDrain = (steps) =>
    random.pick([
      { op: "nextTick", do: steps },
      { op: "queueMicrotask", do: steps },
      { op: "promise", chain: [{ then: steps }] },
      { op: "async", do: [{ op: "await" }, ...steps] },
    ]);
  const maybeDeferToDrain = (steps) => (random.drawBoolean(0.75) ? [deferToDrain(steps)] : steps);
  const blockingStep = busy(TIMER_COUNT * SPACING_MS);

  // A timer usually clears its successor in the list, because the successor determines the list's expiry.
  const generateCallback = (index) =>
    maybeDeferToDrain([
      createClearStep(ids[random.drawBoolean(0.7) ? (index + 1) % TIMER_COUNT : random.drawBelow(TIMER_COUNT)]),
      ...(index < 2 ? [blockingStep] : []),
    ]);
  const otherTimers = [0, 1, 2]
    .filter(() => random.drawBoolean(0.8))
    .map((index) => createTimeoutStep(DELAY_MS + (index + 0.5) * SPACING_MS, `x${index}`, []));
  const listTimers = ids.map((id, index) => [
    createTimeoutStep(DELAY_MS, id, generateCallback(index)),
    ...(random.drawBoolean(0.2) ? [createClearStep(random.pick([...ids.slice(0, index + 1), "outer", "sibling"]))] : []),
    busy(SPACING_MS),
  ]);
  const setupSteps = [...otherTimers, ...listTimers.flat(), ...(random.drawBoolean(0.3) ? [busy(DELAY_MS)] : [])];

  // Half of the jobs run the setup from an "outer" timer in the same list, which may have a "sibling" timer that is also due.
  const generateNestedSetup = () => [
    createTimeoutStep(DELAY_MS, "outer", maybeDeferToDrain([...(random.drawBoolean(0.5) ? [createClearStep("sibling")] : []), ...setupSteps])),
    ...(random.drawBoolean(0.5) ? [createTimeoutStep(DELAY_MS, "sibling", []), busy(DELAY_MS + 5)] : []),
  ];
  const idDeclarations = { op: "choose", from: [{ weight: 0, do: ["outer", "sibling"].map((id) => ({ op: "setImmediate", id })) }, {}] };
  return { name: `timer lists ${seed}`, steps: [idDeclarations, ...(random.drawBoolean(0.5) ? generateNestedSetup() : setupSteps)] };
}
