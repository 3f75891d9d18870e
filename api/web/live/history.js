// The metrics snapshots of the last WINDOW_S seconds, all from one server process.

export const WINDOW_S = 180;
const MIN_SAMPLE_INTERVAL_S = 0.5; // the snapshot sent on connection can arrive just before a periodic one
const REORDER_TOLERANCE_S = 3; // snapshots can arrive out of order when another tab becomes the leader

/** The snapshots, oldest first. @type {Metrics[]} */
export let history = [];
let lastReceivedAt = 0;

/**
 * Returns whether `next` is from a different process than `last`. Metrics have no process id, but uptime and counters are monotonic.
 * @param {Metrics} last @param {Metrics} next @param {boolean} isFirstInStream
 */
function isAnotherProcess(last, next, isFirstInStream) {
  const startedWhileDisconnected = isFirstInStream && next.uptime_s < (performance.now() - lastReceivedAt) / 1000;
  const hasRegressed = next.uptime_s > last.uptime_s ? next.loop.ticks < last.loop.ticks : next.uptime_s < last.uptime_s - REORDER_TOLERANCE_S;
  return startedWhileDisconnected || hasRegressed || next.workers !== last.workers;
}

/** @param {Metrics} metrics @param {boolean} isFirstInStream @returns whether the process changed, which resets the history */
export function recordMetrics(metrics, isFirstInStream) {
  const last = history.at(-1);
  const hasRestarted = last !== undefined && isAnotherProcess(last, metrics, isFirstInStream);
  lastReceivedAt = performance.now();
  if (!last || hasRestarted) history = [metrics];
  else if (metrics.uptime_s - last.uptime_s >= MIN_SAMPLE_INTERVAL_S) {
    history = [...history.filter(({ uptime_s }) => metrics.uptime_s - uptime_s <= WINDOW_S + 1), metrics];
  }
  return hasRestarted;
}
