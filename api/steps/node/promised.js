/**
 * A series as a promise, which never settles once the series is cleared.
 * @param {Series} how
 * @param {() => void} body
 * @returns {Promise<void>}
 */
function promised(how, body) {
  return new Promise((resolve, reject) => series(how, body, resolve, reject));
}
