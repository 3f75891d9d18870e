const { pbkdf2, pbkdf2Sync } = require("node:crypto");

// Node.js has no pool task of a given length, so key derivation is timed to stand in for one.
const roundsPerMs = Math.max(
  ...[1, 2, 3].map(() => {
    const start = performance.now();
    pbkdf2Sync("", "", 20000, 32, "sha256");
    return 20000 / (performance.now() - start);
  }),
);

/**
 * Takes up a pool thread.
 * @param {number} ms
 * @param {() => void} callback
 */
function work(ms, callback) {
  pbkdf2("", "", Math.ceil(ms * roundsPerMs) || 1, 32, "sha256", () => callback());
}
