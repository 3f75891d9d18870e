// The http module. A script can only make GET requests.
"use strict";

const { defineUnsupported, createUnsupportedObject } = require("./errors.cjs");

module.exports = defineUnsupported(
  {
    get: (/** @type {unknown[]} */ ...args) => require("./http-request.cjs").get("http:", args),
    METHODS: createUnsupportedObject("http.METHODS"),
    STATUS_CODES: createUnsupportedObject("http.STATUS_CODES"),
  },
  "http.",
  `createServer isValidHeaderName isValidHeaderValue request setGlobalProxyFromEnv setMaxIdleHTTPParsers
   validateHeaderName validateHeaderValue
   Agent ClientRequest CloseEvent IncomingMessage MessageEvent OutgoingMessage Server ServerResponse WebSocket`,
);
