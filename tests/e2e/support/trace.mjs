import assert from "node:assert/strict";

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

const PHASE_BY_OP = {
  setTimeout: /^timers$/,
  setInterval: /^timers$/,
  setImmediate: /^check$/,
  close: /^close$/,
  readFile: /^(poll|pending)$/,
  work: /^(poll|pending)$/,
  httpGet: /^(poll|pending)$/,
};

function checkEntry(job, entry, parent) {
  const step = entry.step.split("/").slice(1).reduce((value, key) => value[key], job);
  assert.equal(entry.op, step.op ?? ["then", "catch", "finally"].find((key) => key in step));
  if (entry.op in PHASE_BY_OP) assert.match(entry.phase, PHASE_BY_OP[entry.op]);
  else assert.deepEqual([entry.phase, entry.tick], [parent.phase, parent.tick], "the callback must run in its parent's drain");
  const scheduledUs = entry.start_us - entry.wait_us;
  assert.ok(scheduledUs >= parent.start_us - 1, "the callback must be scheduled after its parent starts");
  assert.equal("late_us" in entry, entry.phase === "timers" && entry.op in PHASE_BY_OP);
  assert.equal("pool_run_us" in entry, ["readFile", "work"].includes(entry.op));
  assert.equal("bytes" in entry, ["readFile", "httpGet"].includes(entry.op));
}

// Asserts the invariants of the complete trace of any JSON job.
export function checkTrace(job, { trace, callbacks, output, duration_us }) {
  assert.equal(trace.length, callbacks);
  assert.equal(sum(trace.map(({ logs }) => logs)), output.length);
  const phase = job.start === "script" ? "script" : "poll";
  const expectedMainEntry = { step: "/steps", op: "main", phase, tick: 0, parent: null, start_us: 0 };
  assert.deepEqual(trace[0], { ...trace[0], ...expectedMainEntry });
  assert.ok(trace[0].wait_us + trace[0].run_us <= duration_us, "duration_us must include the first entry's wait_us");
  trace.slice(1).forEach((entry, previousIndex) => {
    try {
      assert.ok(Number.isInteger(entry.parent) && entry.parent <= previousIndex, "the parent must precede the entry");
      assert.ok(entry.start_us >= trace[previousIndex].start_us + trace[previousIndex].run_us, "callbacks must not overlap");
      assert.ok(entry.tick >= trace[previousIndex].tick && entry.start_us + entry.run_us <= duration_us);
      checkEntry(job, entry, trace[entry.parent]);
    } catch (cause) {
      throw new Error(`${cause.message}\nin ${JSON.stringify(entry)}\nof ${JSON.stringify(job)}`, { cause });
    }
  });
}
