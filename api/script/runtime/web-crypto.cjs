// The global named crypto.
"use strict";

const { defineUnsupported } = require("./errors.cjs");
const { getRandomValues, randomUUID } = require("./random.cjs");

const subtle = defineUnsupported(
  {},
  "crypto.subtle.",
  `decapsulateBits decapsulateKey decrypt deriveBits deriveKey digest encapsulateBits encapsulateKey encrypt exportKey
   generateKey getPublicKey importKey sign unwrapKey verify wrapKey`,
);

module.exports = { crypto: { getRandomValues, randomUUID, subtle } };
