// Asserts the invariants of the complete trace of any single-file script.
import assert from "node:assert/strict";
import { sum } from "../e2e/support/trace.mjs";

const PHASE_BY_OP = { setTimeout: "timers", setInterval: "timers", setImmediate: "check" };
const EXIT_OPS = ["beforeExit", "exit"];

function checkSourceLocation(lines, location) {
  const [, line, column] = location.match(/^main\.js:([1-9]\d*):([1-9]\d*)$/) ?? assert.fail(`${location} is not a source location`);
  const code = lines[line - 1]?.slice(column - 1);
  assert.match(code ?? "", /^\S/, `there is no code at ${location}`);
}

function checkEntry(lines, entry, parent) {
  checkSourceLocation(lines, entry.step);
  checkSourceLocation(lines, entry.scheduled_at);
  assert.equal("late_us" in entry, PHASE_BY_OP[entry.op] === "timers");
  assert.ok(entry.start_us - entry.wait_us >= parent.start_us - 1, "the callback must be scheduled after its parent starts");
  if (entry.op in PHASE_BY_OP) assert.equal(entry.phase, PHASE_BY_OP[entry.op]);
  else if (!EXIT_OPS.includes(entry.op)) {
    assert.deepEqual([entry.phase, entry.tick], [parent.phase, parent.tick], "the callback must run in its parent's drain");
  }
}

export function checkScriptTrace(source, { trace, callbacks, output, duration_us }) {
  const lines = source.split("\n");
  assert.equal(trace.length, callbacks);
  assert.equal(sum(trace.map(({ logs }) => logs)), output.length);
  assert.deepEqual(trace[0], { ...trace[0], step: "main.js:1:1", op: "main", phase: "script", tick: 0, parent: null });
  trace.slice(1).forEach((entry, previousIndex) => {
    try {
      assert.ok(Number.isInteger(entry.parent) && entry.parent <= previousIndex, "the parent must precede the entry");
      assert.ok(entry.start_us >= trace[previousIndex].start_us + trace[previousIndex].run_us, "callbacks must not overlap");
      assert.ok(entry.tick >= trace[previousIndex].tick && entry.start_us + entry.run_us <= duration_us);
      checkEntry(lines, entry, trace[entry.parent]);
    } catch (cause) {
      throw new Error(`${cause.message}\nin ${JSON.stringify(entry)}`, { cause });
    }
  });
}
