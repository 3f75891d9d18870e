const { MessageChannel } = require("node:worker_threads");

/**
 * Opens a handle and closes it, for the sake of its close callback.
 * @param {() => void} callback
 */
function closeHandle(callback) {
  const { port1 } = new MessageChannel();
  port1.once("close", () => {
    try {
      callback();
    } catch (error) {
      // A port would rethrow this in a nextTick, and other nextTicks would run first.
      console.error(error);
      process.exit(1);
    }
  });
  port1.close();
}
