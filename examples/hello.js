// A promise's handler runs as soon as the script's own code has ended. A zero timeout waits for the loop.
console.log("start");
setTimeout(() => console.log("timeout"), 0);
Promise.resolve().then(() => console.log("promise"));
console.log("end");
