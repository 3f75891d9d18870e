// A target for load tests and alerts, which the query sets up:
//   /run/mock?env.ms=20&env.spread_ms=5&env.cpu_ms=1&env.error_rate=0.01
// It waits for ms, give or take spread_ms. Then it holds the loop for cpu_ms, and fails error_rate of the time.

/** @param {string} key */
function setting(key, most = 3_600_000) {
  const value = Number(process.env[key] ?? 0);
  if (value >= 0 && value <= most) return value;
  throw new RangeError(`env.${key} must be a number from 0 to ${most}`);
}

const delayMs = Math.max(0, Math.round(setting("ms") + setting("spread_ms") * (2 * Math.random() - 1)));
const cpuMs = setting("cpu_ms");
const errorRate = setting("error_rate", 1);

function handle() {
  if (cpuMs) for (const end = performance.now() + cpuMs; performance.now() < end; );
  if (Math.random() < errorRate) throw new Error("failed on purpose");
  console.log(`waited ${delayMs} ms, computed for ${cpuMs} ms`);
}

if (delayMs) setTimeout(handle, delayMs);
else handle();
