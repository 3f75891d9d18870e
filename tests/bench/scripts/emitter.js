const { EventEmitter } = require("node:events");

class Source extends EventEmitter {
  start(left) {
    setImmediate(() => {
      this.emit("data", left);
      if (left > 1) this.start(left - 1);
      else process.nextTick(() => this.emit("end"));
    });
  }
}

const source = new Source();
let sum = 0;
source.once("data", () => console.log("first chunk"));
source.on("data", (chunk) => (sum += chunk));
source.on("end", () => console.log(`sum ${sum}`));
source.start(5);
