// The global navigator. Packages read it to learn whether they run in a browser.
"use strict";

const { createUnsupportedError } = require("./errors.cjs");
const process = require("./process.cjs");

class Navigator {
  get userAgent() {
    return `Node.js/${parseInt(process.version.slice(1))}`;
  }

  get language() {
    return "en-US";
  }

  get languages() {
    return [this.language];
  }
}

for (const name of ["hardwareConcurrency", "locks", "platform"]) {
  Object.defineProperty(Navigator.prototype, name, {
    get() {
      throw createUnsupportedError(`navigator.${name}`);
    },
  });
}

module.exports = { navigator: new Navigator() };
