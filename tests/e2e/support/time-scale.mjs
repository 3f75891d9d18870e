// Runs scenarios that need the real clock, because they involve several jobs, a deadline or an upstream.
import assert from "node:assert/strict";

const MAX_SCALE = 64;

// Calls `runScenario(scale)`, which multiplies its durations by `scale`, and returns its first truthy result.
// It returns false if its measurements show that the machine was too slow to set the scenario up, and `scale` then
// doubles. A failed assertion is never retried.
export async function runWithTimeScale(runScenario) {
  for (let scale = 1; scale <= MAX_SCALE; scale *= 2) {
    const result = await runScenario(scale);
    if (result) return result;
  }
  assert.fail(`the scenario's precondition did not hold at any time scale up to ${MAX_SCALE}`);
}
