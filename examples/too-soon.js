// An emitter calls its listeners at once, so an event from a constructor reaches no one. A nextTick fixes that.
const { EventEmitter } = require("node:events");

class Connection extends EventEmitter {
  constructor() {
    super();
    this.emit("ready", "from the constructor");
    process.nextTick(() => this.emit("ready", "from a nextTick"));
  }
}

new Connection().on("ready", (when) => console.log("ready", when));
