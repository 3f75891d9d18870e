// Jobs for tests of limits and failures.
import { busy, createEndlessJob, FOREVER_MS, repeat, timeout } from "./steps.mjs";

export const MIB = 1024 * 1024;

// Both jobs run until they are cancelled. The first waits on a timer, and the second blocks its loop.
export const WAITING_JOB = createEndlessJob("waiting", timeout(FOREVER_MS));
export const BLOCKING_JOB = createEndlessJob("blocking", busy(FOREVER_MS));

// Returns a job that responds and then keeps `timerCount` timers allocated.
export const createTimerJob = (timerCount) => ({ ...WAITING_JOB, steps: [repeat(timerCount, timeout(FOREVER_MS)), { op: "respond" }] });

// The steps of a small job whose response is about 1 MB.
export const LARGE_OUTPUT_STEPS = [repeat(1000, "x".repeat(1000))];

// Returns a request body of exactly `byteCount` bytes, for a job that logs "padded".
export const createPaddedJob = (byteCount) => '{"steps": ["padded"]}'.padStart(byteCount);
