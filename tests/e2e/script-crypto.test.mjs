// Tests hashes, key derivation and random values in scripts.
import assert from "node:assert/strict";
import { pbkdf2Sync } from "node:crypto";
import { test } from "node:test";
import { assertOutOfMemory, assertSameOnNode, assertStops, getInconclusiveOutput, getOutput } from "./support/script-io.mjs";
import { startTestServer } from "./support/server.mjs";

const DIFFERENTIAL_SCRIPTS = {
  "hashes and HMACs match Node.js for inputs and keys around the block size and the chunk size": () => {
    const { createHash, createHmac } = require("crypto");
    for (const name of ["md5", "sha1", "SHA256", "sha512", "sha3-224", "sha512-256", "blake2b512", "RSA-SHA384"]) {
      for (const size of [0, 1, 64, 65, 128, 129, 144, 145, 65536, 200_001]) {
        const bytes = Buffer.alloc(size, "abcdefg");
        console.log(createHash(name).update(bytes).digest("hex"), createHmac(name, bytes).update(bytes).digest("hex"));
      }
    }
  },

  "a hash accepts each input type and output encoding, and can be copied": () => {
    const hash = require("crypto").createHash("sha1");
    const words = Uint16Array.of(1, 2, 3, 4);
    const texts = [["h\u00e9\ud800"], ["\u00e9", "latin1"], ["6162", "hex"]];
    for (const input of [...texts, [words.subarray(1)], [new DataView(words.buffer, 2, 3)]]) {
      hash.update(...input);
      for (const encoding of [undefined, "base64", "base64url", "nope"]) console.log(hash.copy().digest(encoding));
    }
  },

  "PBKDF2 derives the same key on the loop and on the thread pool": async () => {
    const crypto = require("crypto");
    for (const name of ["sha1", "sha256", "sha512", "sha3-256"]) {
      for (const sizes of [[0, 0, 1, 1], [6, 4, 2, 20], [200, 70_000, 300, 65], [64, 1, 1000, 200]]) {
        const args = ["p".repeat(sizes[0]), Buffer.alloc(sizes[1], "salt"), sizes[2], sizes[3], name];
        const key = await require("util").promisify(crypto.pbkdf2)(...args);
        console.log(key.toString("hex"), key.equals(crypto.pbkdf2Sync(...args)));
      }
    }
  },

  "the pbkdf2 callback runs in the poll phase": ({ printWithMarkers }) => {
    require("crypto").pbkdf2("a", "b", 1, 4, "sha1", (error, key) => {
      setTimeout(() => console.log("timeout"));
      printWithMarkers("key", error, key);
    });
    process.nextTick(() => console.log("tick"));
  },

  "invalid arguments throw Node's errors": async ({ printResult }) => {
    const { createHash, createHmac, pbkdf2, pbkdf2Sync, randomBytes, randomInt } = require("crypto");
    const [hash, hmac] = [createHash("md5"), createHmac("md5", "")];
    for (const digester of [hash, hmac]) {
      for (const method of ["update", "digest", "digest"]) await printResult(() => digester[method]());
      await printResult(() => digester.update("late"));
    }
    await printResult(() => hash.copy());
    for (const name of ["nope", 1]) await printResult(() => createHash(name));
    for (const [index, value] of [[0, 1], [1, null], [2, 0], [2, 1.5], [3, -1], [4, "nope"], [4, undefined]]) {
      const args = ["a", "b", 1, 1, "sha1"].with(index, value);
      await printResult(() => pbkdf2Sync(...args));
      await printResult(() => pbkdf2(...args, console.log));
    }
    await printResult(() => pbkdf2("a", "b", 1, 1, "sha1"));
    for (const args of [[-1], ["1"], [NaN], [2 ** 31], [1, 1]]) await printResult(() => randomBytes(...args));
    for (const args of [[0], [1.5], [3, 3], [2 ** 48 + 1]]) await printResult(() => randomInt(...args));
    for (const array of [new Float32Array(1), new Uint8Array(65537)]) {
      await printResult(() => globalThis.crypto.getRandomValues(array));
    }
  },

  "random values have the expected format, and vary": () => {
    const { randomBytes, randomInt, randomUUID } = require("crypto");
    const collectDistinct = (generateValue) => [...new Set(Array.from({ length: 300 }, generateValue))].sort();
    const uuids = [...collectDistinct(() => randomUUID()), ...collectDistinct(() => globalThis.crypto.randomUUID())];
    const uuidPattern = /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/;
    console.log(uuids.filter((id) => uuidPattern.test(id)).length);
    console.log(collectDistinct(() => randomInt(3)), collectDistinct(() => randomInt(-1, 2)));
    console.log(new Set(randomBytes(200_000).subarray(-20_000)).size);
    const words = new BigUint64Array(3);
    globalThis.crypto.getRandomValues(words.subarray(1, 2));
    console.log(words[0], words[1] > 0n, words[2]);
    randomBytes(0, (error, bytes) => console.log(error, bytes));
    randomBytes(20_000, (error, bytes) => console.log(error, Buffer.isBuffer(bytes), new Set(bytes).size));
    console.log("asked");
  },
};

test("crypto in scripts", async (t) => {
  const server = await startTestServer(t, ["--scripts", "--max-memory-mb", "64", "--pool-size", "1"]);
  for (const [name, script] of Object.entries(DIFFERENTIAL_SCRIPTS)) await t.test(name, () => assertSameOnNode(server, script));

  await t.test("crypto.hash works, and unsupported functions throw", async () => {
    const script = async ({ printResult }) => {
      const crypto = require("crypto");
      console.log(crypto.hash("md5", "a"), crypto.hash("md5", "a", "base64"), crypto.hash("md5", "a", "buffer").length);
      await printResult(() => crypto.scryptSync("a", "b", 1));
      await printResult(() => globalThis.crypto.subtle.digest("SHA-1", new Uint8Array()));
    };
    assert.deepEqual(await getInconclusiveOutput(server, script), [
      "0cc175b9c0f1b6a831c399e269772661 DMF1ucDxtqgxw5niaXcmYQ== 16",
      ...Array(2).fill("threw Error ERR_LOOPSCOPE_LACKS"),
    ]);
  });

  await t.test("the thread pool operates on copies of its inputs", async () => {
    const script = () => {
      const { pbkdf2 } = require("crypto");
      const [password, salt] = [new Uint8Array(100_000), new Uint8Array(8)];
      pbkdf2("", "", 20_000, 8, "sha1", () => {});
      pbkdf2(password, salt, 1, 8, "sha1", (_, key) => console.log(key.toString("hex")));
      password.buffer.transfer(0);
      salt.fill(1);
    };
    const key = pbkdf2Sync(new Uint8Array(100_000), new Uint8Array(8), 1, 8, "sha1");
    assert.deepEqual(await getOutput(server, script), [key.toString("hex")]);
  });

  await t.test("a wait for the thread pool is attributed to the work that occupied it", async () => {
    const source = `const { pbkdf2, randomBytes } = require("crypto");
      pbkdf2("", "", 300000, 8, "sha512", function slow() {});
      randomBytes(1, function quick() {});`;
    const [, slow, quick] = (await server.run(source)).trace;
    assert.deepEqual([slow.op, slow.function, quick.op, quick.function], ["pbkdf2", "slow", "randomBytes", "quick"]);
    assert.deepEqual([quick.blocked_by.step, quick.pool_wait_us > 0], [slow.step, true]);
  });

  await t.test("a deadline or a cancellation stops hashing", async () => {
    await assertStops(server, () => require("crypto").pbkdf2Sync("", "", 2 ** 31 - 1, 8, "sha512"));
    await assertStops(server, () => require("crypto").pbkdf2Sync("", "", 100, 4_000_000, "md5"));
    await assertStops(server, () => {
      for (let i = 0; i < 3; i++) require("crypto").pbkdf2("", "", 2 ** 31 - 1, 8, "sha512", () => {});
    });
    await assertStops(server, () => {
      for (const bytes = new Uint8Array(8_000_000); ; ) require("crypto").createHmac("sha3-512", bytes).update(bytes);
    });
    await assertStops(server, () => {
      const requestBytes = () => require("crypto").randomBytes(4_000_000, requestBytes);
      requestBytes();
    });
  });

  await t.test("keys, random bytes and libcrypto's allocations count toward the job's memory", async () => {
    await assertOutOfMemory(server, () => require("crypto").pbkdf2("", "", 1, 2 ** 30, "sha1", () => {}));
    await assertOutOfMemory(server, () => require("crypto").randomBytes(2 ** 30));
    // The engine's allocations for these objects would fit in the limit without libcrypto's.
    await assertOutOfMemory(server, () => Array.from({ length: 20_000 }, () => require("crypto").createHash("sha512")));
    const discardHashes = () => {
      for (let i = 0; i < 20_000; i++) require("crypto").createHash("sha512");
      console.log("fits");
    };
    assert.deepEqual(await getOutput(server, discardHashes), ["fits"]);
  });
});
