// Stubs for the Node.js globals that loopscope does not support. If they were undefined, a script with feature detection
// would silently take a different branch than in Node.js.
"use strict";

const { createUnsupportedError, defineUnsupported, createUnsupportedObject } = require("./errors.cjs");

const NAMESPACES = ["Intl", "Temporal", "WebAssembly"];

/** @param {string} name @returns {unknown} */
const createStub = (name) =>
  NAMESPACES.includes(name) ? createUnsupportedObject(name) : Reflect.get(defineUnsupported({}, "", name), name);

function waitOnAtomic() {
  throw createUnsupportedError("Atomics.wait");
}

module.exports = { createStub, waitOnAtomic };
