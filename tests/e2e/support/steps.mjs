// Constructors for the steps that tests use most.
export const busy = (ms) => ({ op: "busy", ms });
export const timeout = (ms, ...steps) => ({ op: "setTimeout", ms, do: steps });
export const immediate = (...steps) => ({ op: "setImmediate", do: steps });
export const repeat = (times, ...steps) => ({ op: "repeat", times, do: steps });
export const fail = (message) => ({ op: "throw", message });

// Exceeds the duration of any test, so a job that waits this long finishes only when it is stopped.
export const FOREVER_MS = 600_000;
export const createEndlessJob = (name, ...steps) => ({ name, deadline_ms: FOREVER_MS, steps });
export const MAY_BLOCK_FOREVER = ["--max-block-ms", String(FOREVER_MS)];
