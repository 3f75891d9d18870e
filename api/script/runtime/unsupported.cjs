// Errors for calls that Node.js performs and loopscope rejects. Each is recorded in the job's result when it is
// created, since the script may catch it.
"use strict";

/** @type {WeakSet<object>} */
const recordedErrors = new WeakSet();

/** The location of the static import that is being resolved, which has no stack frame. @type {(() => string) | undefined} */
let getImportLocation;

/**
 * @template {Error} T
 * @param {T} error
 * @param {string} name the API, path or host, as --ignore-unsupported takes it
 * @returns {T} `error`
 */
function recordUnsupported(error, name) {
  recordedErrors.add(error);
  host.recordUnsupported(name, error.message, getImportLocation?.() ?? "");
  return error;
}

/**
 * Calls `resolve`, and attributes the unsupported calls that it records to an import statement.
 * @template T
 * @param {() => string} getLocation returns FILE:LINE:COLUMN
 * @param {() => T} resolve
 */
function attributeToImport(getLocation, resolve) {
  getImportLocation = getLocation;
  try {
    return resolve();
  } finally {
    getImportLocation = undefined;
  }
}

/** Returns whether `error` was recorded, or wraps such an error as its cause or in an AggregateError. @param {unknown} error */
function isCausedByUnsupported(error) {
  const errors = new Set([error]);
  for (const candidate of errors) {
    if (typeof candidate !== "object" || candidate === null) continue;
    if (recordedErrors.has(candidate)) return true;
    const [cause, members] = ["cause", "errors"].map((key) => Object.getOwnPropertyDescriptor(candidate, key)?.value);
    for (const wrapped of [cause, ...(Array.isArray(members) ? members : [])]) errors.add(wrapped);
  }
  return false;
}

module.exports = { recordUnsupported, attributeToImport, isCausedByUnsupported };
