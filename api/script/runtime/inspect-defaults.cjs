// util.inspect.defaultOptions. The console reads them without loading inspect.
"use strict";

module.exports = Object.seal({
  showHidden: false,
  depth: /** @type {number | null} */ (2),
  colors: false,
  customInspect: true,
  showProxy: false,
  maxArrayLength: 100,
  maxStringLength: 10000,
  breakLength: 80,
  compact: /** @type {number | boolean} */ (3),
  sorted: /** @type {boolean | ((a: string, b: string) => number)} */ (false),
  getters: /** @type {boolean | "get" | "set"} */ (false),
  numericSeparator: false,
});
