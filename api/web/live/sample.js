// Computes rates and time shares from two snapshots of the server's counters.

/** @typedef {ReturnType<typeof computeSample>} Sample */

/**
 * @param {Metrics | undefined} earlier if undefined, the rates and shares are NaN
 * @param {Metrics} later
 * @param {number | null} worker null for the aggregate of all loops
 */
export function computeSample(earlier, later, worker) {
  /** @param {Metrics} metrics @returns {LoopMetrics} */
  const selectLoopMetrics = (metrics) => (worker !== null && metrics.loops?.[worker]) || metrics;
  /** @param {{worker: number}} record */
  const isSelectedWorker = (record) => worker === null || record.worker === worker;
  /** @param {(metrics: LoopMetrics) => number} getCounter */
  const computeDelta = (getCounter) =>
    (earlier ? Math.max(0, getCounter(selectLoopMetrics(later)) - getCounter(selectLoopMetrics(earlier))) : NaN);
  const seconds = later.uptime_s - (earlier?.uptime_s ?? NaN);
  const loopTimeUs = computeDelta(({ loop }) => loop.active_us + loop.idle_us) || 1;
  // The server's lag metric has a 10-second window, so a chart of it would show every block as lasting 10 seconds.
  const blockDurations = [
    ...later.stalls.filter(isSelectedWorker).map(({ for_us }) => for_us),
    ...later.slow.filter((slow) => isSelectedWorker(slow) && slow.ago_us < seconds * 1e6).map(({ us }) => us),
  ];
  return {
    uptimeSeconds: later.uptime_s,
    seconds,
    metrics: selectLoopMetrics(later),
    utilization: earlier ? Math.min(1, computeDelta(({ loop }) => loop.active_us) / loopTimeUs) : selectLoopMetrics(later).loop.utilization["1s"],
    longestBlockUs: Math.max(0, ...blockDurations),
    /** @param {string} phase */
    getShare: (phase) => Math.min(1, computeDelta(({ phases }) => phases[phase].time_us) / loopTimeUs),
    /** @param {(metrics: LoopMetrics) => number} getCounter */
    getRate: (getCounter) => computeDelta(getCounter) / seconds,
  };
}
