/**
 * @typedef {object} Series
 * @property {(next: (error?: unknown) => void) => any} start schedules one run
 * @property {(handle: any) => void} [cancel]
 * @property {number} [times]
 * @property {boolean} [repeats] one start serves every run, as with setInterval
 * @property {string} [id]
 */

/**
 * Runs `body` so many times in a row, each time in a callback of its own.
 * @param {Series} how
 * @param {() => void} body
 * @param {() => void} [resolve] called after the last run
 * @param {(error: unknown) => void} [reject] without it, an error is uncaught
 */
function series({ start, cancel, times = 1, repeats, id }, body, resolve, reject) {
  let stopped = false;
  let handle = start(next);
  if (id !== undefined) track(id, stop, null);

  function stop() {
    stopped = true;
    cancel?.(handle);
  }

  /** @param {unknown} [failure] */
  function next(failure) {
    try {
      if (failure) throw failure;
      body();
    } catch (error) {
      if (!reject) throw error;
      stop();
      reject(error);
    }
    if (stopped) return;
    if (--times === 0) {
      stop();
      resolve?.();
    } else if (!repeats) {
      handle = start(next);
    }
  }
}
