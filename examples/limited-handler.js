// A handler under its own load: a limiter guards a flaky backend, requests for one key share a lookup, and a failed
// lookup is tried again. Send it with ?env.limit=1 or ?env.limit=8, and see what the limiter costs or saves.
const { setTimeout: sleep } = require("node:timers/promises");

const LIMIT = Number(process.env.limit ?? 3);
const [REQUESTS, KEYS] = [40, 12];
const counts = { lookups: 0, retries: 0, shared: 0 };

/** @type {(() => void)[]} */
const waiting = [];
let active = 0;

/** @param {() => Promise<string>} task */
async function limited(task) {
  if (active < LIMIT) active++;
  else await new Promise((resolve) => waiting.push(() => resolve(undefined)));
  try {
    return await task();
  } finally {
    // The place passes straight to the next in line, so that no newcomer can take it.
    const next = waiting.shift();
    if (next) next();
    else active--;
  }
}

/** Every fifth lookup fails. @param {number} key */
async function backend(key) {
  const fails = ++counts.lookups % 5 === 0;
  await sleep(20);
  if (fails) throw new Error("the backend is busy");
  return `value ${key}`;
}

/** @param {number} key @returns {Promise<string>} */
async function lookUp(key, tries = 3, backoffMs = 10) {
  try {
    return await limited(() => backend(key));
  } catch (error) {
    if (tries === 1) throw error;
    counts.retries++;
    await sleep(backoffMs);
    return lookUp(key, tries - 1, backoffMs * 2);
  }
}

/** It holds promises and not values, so a lookup is shared while it is under way. @type {Map<number, Promise<string>>} */
const cache = new Map();

/** Gives its latency. @param {number} key */
async function handle(key) {
  const began = performance.now();
  if (cache.has(key)) counts.shared++;
  else cache.set(key, lookUp(key));
  await cache.get(key);
  return performance.now() - began;
}

const load = Array.from({ length: REQUESTS }, (_, n) => sleep(2 * n).then(() => handle(n % KEYS)));
Promise.all(load).then((latencies) => {
  latencies.sort((a, b) => a - b);
  console.log(counts);
  console.log(`p50 ${latencies[REQUESTS / 2].toFixed(0)} ms, slowest ${latencies[REQUESTS - 1].toFixed(0)} ms`);
});
