// The crypto module.
"use strict";

const { defineUnsupported } = require("./errors.cjs");
const { lazy } = require("./lazy.cjs");

const crypto = { ...require("./hashes.cjs"), ...require("./random.cjs") };
lazy(crypto, "webcrypto", () => require("./web-crypto.cjs").crypto);
lazy(crypto, "subtle", () => require("./web-crypto.cjs").crypto.subtle);

module.exports = defineUnsupported(
  crypto,
  "crypto.",
  `argon2 argon2Sync checkPrime checkPrimeSync createCipheriv createDecipheriv createDiffieHellman
   createDiffieHellmanGroup createECDH createMac createPrivateKey createPublicKey createSecretKey createSign
   createVerify decapsulate diffieHellman encapsulate generateKey generateKeyPair generateKeyPairSync generateKeySync
   generatePrime generatePrimeSync getCipherInfo getCiphers getCurves getDiffieHellman getFips getHashes getMacs hkdf
   hkdfSync parsePKCS12 privateDecrypt privateEncrypt publicDecrypt publicEncrypt randomFill randomFillSync
   randomUUIDv7 scrypt scryptSync secureHeapUsed setEngine setFips sign timingSafeEqual verify
   Certificate Cipheriv Decipheriv DiffieHellman DiffieHellmanGroup ECDH Hash Hmac KeyObject Sign Verify
   X509Certificate`,
);
