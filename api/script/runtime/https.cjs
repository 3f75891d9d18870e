// The https module. A script can only make GET requests.
"use strict";

const { defineUnsupported } = require("./errors.cjs");

module.exports = defineUnsupported(
  { get: (/** @type {unknown[]} */ ...args) => require("./http-request.cjs").get("https:", args) },
  "https.",
  "createServer request Agent Server",
);
