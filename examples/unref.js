// An unref'd timer runs for as long as something else keeps the script alive, and no longer.
setInterval(() => console.log("heartbeat"), 40).unref();
setTimeout(() => console.log("the work is done"), 100);
process.on("exit", () => console.log("exit"));
