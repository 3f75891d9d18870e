/** @type {Map<string, (() => void)[]>} */
const stoppers = new Map();

/**
 * Remembers how to cancel something, for clear(id).
 * @template Handle
 * @param {string} id
 * @param {(handle: Handle) => void} cancel
 * @param {Handle} handle
 */
function track(id, cancel, handle) {
  if (!stoppers.has(id)) stoppers.set(id, []);
  stoppers.get(id)?.push(() => cancel(handle));
}

/** @param {string} id */
function clear(id) {
  for (const stop of stoppers.get(id)?.splice(0) ?? []) stop();
}
