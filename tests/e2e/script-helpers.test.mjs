// Compares Buffer, path, URL, text encodings and structuredClone in scripts with real Node.js.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertLikeNode, createSource } from "./support/differential.mjs";
import { runOnServer } from "./support/scripts.mjs";
import { startTestServer } from "./support/server.mjs";

const SCRIPTS = {
  "random text and bytes convert as in Node.js in every encoding": ({ createRandom }) => {
    const { pick, pickSeveral } = createRandom(1);
    const fragments = ["a", "F", "0", "9", "YQ", "=", "-", "_", "+", "/", " ", "\n", "é", "€", "😀", "\ud800", "z"];
    const bytes = [0, 65, 0x7f, 0x80, 0x90, 0xa0, 0xbf, 0xc0, 0xc3, 0xe0, 0xe2, 0xed, 0xf0, 0xf4, 0xff, 0xd8];
    for (let i = 0; i < 500; i++) {
      const encoding = pick(["utf8", "hex", "base64", "base64url", "latin1", "ascii", "UTF-16LE"]);
      const [text, buffer, destination] = [pickSeveral(fragments, 6).join(""), Buffer.from(pickSeveral(bytes, 8)), Buffer.alloc(6)];
      const needle = Buffer.from(pickSeveral(bytes, 1));
      const offset = pick([undefined, 0, 1, 3, -2, 20]);
      const results = [
        [Buffer.from(text, encoding), Buffer.byteLength(text, encoding), destination.write(text, 1, encoding), destination],
        [buffer.toString(encoding, offset), buffer.indexOf(needle, offset), buffer.lastIndexOf(needle, offset)],
      ];
      console.log(JSON.stringify([encoding, text, buffer, offset, results]));
    }
  },

  "Buffer has the BigUint64 aliases of its BigUInt64 methods": () => {
    const buffer = Buffer.alloc(9);
    console.log(buffer.writeBigUint64LE(258n), buffer.readBigUint64BE(), buffer.writeBigUint64BE(1n, 1), buffer.readBigUint64LE());
  },

  "process describes the machine and the command": () => {
    console.log(process.platform, process.arch, process.execPath === process.argv[0], typeof process.argv0, typeof process.ppid);
  },

  "1 MiB round-trips through every encoding": () => {
    const buffer = Buffer.alloc(1 << 20, "añ€😀");
    for (const encoding of ["utf8", "hex", "base64", "base64url", "latin1", "utf16le"]) {
      const text = buffer.toString(encoding);
      console.log(encoding, text.length, Buffer.from(text, encoding).subarray(-12));
    }
  },

  "Buffers share memory, copy and print as in Node.js": () => {
    const memory = new Uint8Array([1, 2, 3, 4]).buffer;
    const [shared, copied] = [Buffer.from(memory, 1), Buffer.from(new Uint8Array(memory))];
    shared.subarray(1).fill(9).slice(1)[0] = 7;
    console.log(shared, copied, shared.map((byte) => byte + 1), Buffer.from(JSON.parse(JSON.stringify(shared))));
    console.log(Buffer.concat([shared, new Uint8Array(1)], 6), shared.copy(new Uint8Array(2)), shared.equals(copied));
    console.log(copied.compare(copied, 0, 1, 1, 2), Buffer.copyBytesFrom(new Uint16Array([1, 2]), 1), Buffer.of(1));
    console.log(Buffer.alloc(52, "ab"), { inner: Object.assign(Buffer.alloc(1), { key: 1 }) });
    const { isUtf8, isAscii } = require("buffer");
    console.log([[0xef, 0xbf, 0xbd], [0xf0, 0x90, 0x80], [65]].map(Buffer.from).map((b) => [isUtf8(b), isAscii(b)]));
  },

  "Buffer reads and writes numbers, and rejects invalid values and offsets": ({ printResult }) => {
    const buffer = Buffer.alloc(8);
    for (const kind of ["UInt8", "Int16BE", "UInt32LE", "IntBE", "FloatLE", "DoubleBE", "BigInt64LE"]) {
      for (const number of [1, -300, 2 ** 24 + 1, 2 ** 40]) {
        const value = kind.startsWith("Big") ? BigInt(number) : number;
        printResult(() => [buffer[`write${kind}`](value, 0, 3), buffer.toString("hex"), buffer[`read${kind}`](0, 3)]);
      }
      for (const offset of [-1, 0.5, 8, "0"]) printResult(() => buffer[`read${kind}`](offset, 3));
    }
  },

  "the path functions match Node.js on random paths": ({ createRandom }) => {
    const path = require("path");
    const { pickSeveral } = createRandom(2);
    for (let i = 0; i < 300; i++) {
      const [a, b] = [6, 3].map((maxCount) => pickSeveral(["/", "/", ".", "..", "a", "b.c", ".d"], maxCount).join(""));
      const results = ["normalize", "dirname", "extname", "parse", "join", "basename"].map((name) => path[name](a, b));
      results.push(path.resolve("/", a, b), path.relative(`/${a}`, `/${b}`), path.format({ name: a, ext: b }));
      console.log(JSON.stringify([a, b, results]));
    }
  },

  "random URLs parse as in Node.js": ({ printResult, createRandom }) => {
    const { pick, pickSeveral } = createRandom(3);
    const fragments = String.raw`http: file: // / / / \ . .. %2e ? # @ : :80 :65536 h Ex.COM localhost 1 0x7f 010 256
      1.2.3.4 [::1] [1:0:0:2:0:0:0:3] [::1.2.3.4] [ %41 % { ' " /x/é = & + ^`.split(/\s+/).concat(" ");
    for (let i = 0; i < 1000; i++) {
      const text = pick(["", "", "http://", "wss://h/", "file://", "a://h"]) + pickSeveral(fragments, 5).join("");
      const base = pick([undefined, "http://u:p@b:8/x/y?q#f", "file:///c:/d/e"]);
      console.log(text, base, URL.canParse(text, base));
      printResult(() => {
        const { href, origin, host, pathname, searchParams } = new URL(text, base);
        return `${href} ${origin} ${host} ${pathname} ${searchParams}`;
      });
    }
  },

  "an AsyncResource forwards this, the arguments and the result": ({ printResult }) => {
    const { AsyncResource } = require("async_hooks");
    const resource = new (class extends AsyncResource {})("task");
    function echoCall(a, b) {
      return [this, a, b];
    }
    const bound = AsyncResource.bind(echoCall);
    console.log(resource.runInAsyncScope(echoCall, { n: 1 }, 2, 3), resource.bind(echoCall, { n: 4 })(5), bound.call({ n: 6 }, 7));
    console.log(bound.length, resource.emitDestroy() === resource);
    printResult(() => new AsyncResource());
    printResult(() => resource.bind(1));
  },

  "carets, opaque paths, URL.parse and the latin1 decoder match Node.js": () => {
    console.log(new URL("http://h/^").href, new URL("a:b  #c").href, URL.parse("x"), URL.parse("x", "ws://h").href);
    console.log(new TextDecoder("latin1").decode(new Uint8Array([0x80, 0x9f])));
  },

  "a URL's setters accept valid values and ignore invalid ones": () => {
    const values = ["", "https", "file", "a b", "Host:443", "x/../y?z#w", "81x", "99999", "[::0:1]", "?q='", "#`"];
    for (const key of ["protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"]) {
      for (const value of values) {
        console.log(key, value, Object.assign(new URL("http://u:p@b:443/x/y?q#f"), { [key]: value }).href);
      }
    }
  },

  "a URL and its searchParams stay synchronized": () => {
    const url = new URL("https://example.com/?b=1&a=%C3%A9+x&b=2#top");
    const params = url.searchParams;
    params.append("c d", "&=~");
    params.set("b", 3);
    params.sort();
    console.log(url, params.keys(), params.has("b", "3"), params.getAll("a"), params.get("none"), params.size);
    url.search = "x=1&x=2&y";
    params.delete("x", "1");
    params.forEach((value, name) => console.log(name, value));
    console.log(JSON.stringify(url), new URLSearchParams({ a: [1, 2] }), new URLSearchParams(new Map([[1, 2]])));
    const { fileURLToPath, pathToFileURL } = require("url");
    console.log(pathToFileURL("/a b/../c#?%é/").href, fileURLToPath("file://localhost/a%20b"));
  },

  "random bytes decode in chunks as in Node.js": ({ printResult, createRandom }) => {
    const { pick, pickSeveral } = createRandom(4);
    const bytes = [0, 65, 65, 0x80, 0x90, 0xa0, 0xbf, 0xc3, 0xe0, 0xe2, 0xed, 0xf0, 0xf4, 0xff, 0xd8, 0xdc];
    for (let i = 0; i < 400; i++) {
      const decoder = new TextDecoder(pick(["utf-8", "utf-16le"]), { fatal: pick([true, false, false]) });
      const chunks = [3, 3, 3].map((maxCount) => new Uint8Array(pickSeveral(bytes, maxCount)));
      printResult(() => JSON.stringify([...chunks.map((c) => decoder.decode(c, { stream: true })), decoder.decode()]));
    }
  },

  "text is encoded in whole characters, and a byte order mark is dropped": () => {
    const encoder = new TextEncoder();
    for (let capacity = 0; capacity < 9; capacity++) console.log(encoder.encodeInto("a€😀", new Uint8Array(capacity)));
    const bytesWithBom = encoder.encode("\ufeffé");
    for (const ignoreBOM of [false, true]) console.log(new TextDecoder("UTF8", { ignoreBOM }).decode(bytesWithBom).length);
    console.log(new TextDecoder("latin1").decode(bytesWithBom.buffer));
  },

  "structuredClone preserves cycles, shared references and built-in classes": () => {
    const memory = new Uint8Array([1, 2, 3, 4]).buffer;
    const value = {
      views: [new Uint16Array(memory, 2), new DataView(memory)],
      boxed: [Object(1), Object("a"), Object(false), Object(1n), new Date(0), /a/gi],
      sparse: Object.assign(new Array(3), { 1: -0, key: undefined }),
      instance: new (class Point {
        x = 1;
      })(),
      parsed: JSON.parse('{"__proto__": 1}'),
    };
    value.map = new Map([[value, new Set([value])]]);
    const copy = structuredClone(value);
    console.log(copy.boxed, copy.sparse, copy.instance, Object.keys(copy.parsed), copy.views[0]);
    console.log(copy.map.get(copy).has(copy), copy.views[0].buffer === copy.views[1].buffer, copy.map === value.map);
    const error = Object.assign(new RangeError("bad", { cause: [1] }), { code: 1 });
    const errorCopy = structuredClone(error);
    console.log(errorCopy instanceof RangeError, errorCopy.message, errorCopy.cause, errorCopy.code, errorCopy.stack === error.stack);
    console.log(new Uint8Array(structuredClone(memory, { transfer: [memory] })), memory.byteLength);
  },

  "invalid arguments throw Node's error codes": ({ printResult }) => {
    for (const value of [() => {}, Symbol(), new WeakMap(), Promise.resolve(), new Proxy({}, {})]) {
      printResult(() => structuredClone({ value }));
    }
    printResult(() => Buffer.from(1));
    printResult(() => Buffer.from("a", "nothing"));
    printResult(() => Buffer.from(new ArrayBuffer(1), 2));
    printResult(() => Buffer.alloc(-1));
    printResult(() => Buffer.alloc(1, "zz", "hex"));
    printResult(() => Buffer.concat(["a"]));
    printResult(() => require("path").join("a", 1));
    printResult(() => require("url").fileURLToPath("http://a/"));
    printResult(() => new URLSearchParams([["a"]]));
    printResult(() => new TextDecoder().decode("a"));
  },

  "navigator identifies the runtime as Node.js": () => {
    console.log(/^Node\.js\/\d+$/.test(navigator.userAgent), navigator.product, navigator.language, navigator.languages);
  },

  "numbers and dates format as in Node.js in the default locale": ({ printResult, createRandom }) => {
    const { pick } = createRandom(3);
    const numbers = [0, -0, 1.0005, 0.0005, -0.0004, 999.9995, 1234567.891, 1e21, 1.5e-7, 5e-324, 2.5, NaN, -Infinity, 12345n, -(10n ** 30n)];
    for (const value of numbers) {
      for (const [minDigits, maxDigits] of [[], [2], [undefined, 0], [1, 1], [5], [2, 8], [3, 2], [-1]]) {
        const options = { minimumFractionDigits: minDigits, maximumFractionDigits: maxDigits };
        printResult(() => value.toLocaleString(pick([undefined, "en", "en-US", ["en-US"], []]), options));
      }
    }
    for (const date of [new Date(2020, 0, 5, 0, 3, 4), new Date(2027, 11, 31, 12), new Date(999, 5, 15, 21, 30), new Date(-5, 1), new Date(NaN)]) {
      console.log(date.toLocaleString(), date.toLocaleDateString("en-US"), date.toLocaleTimeString(), [1234, date].toLocaleString());
    }
  },

  "localeCompare orders letters, accents, case, punctuation and numbers": ({ createRandom }) => {
    const { pick, pickSeveral } = createRandom(5);
    const ascii = Array.from({ length: 95 }, (_, i) => String.fromCharCode(32 + i));
    const alphabets = [ascii, [..."aAáÁàâäãåąāăbB"], [..."cCçčćeéèėoőö"], [..."0019aA ."]];
    for (let round = 0; round < 400; round++) {
      const [alphabet, options] = [pick(alphabets), { numeric: pick([undefined, true]), sensitivity: pick([undefined, undefined, "base", "accent", "case"]) }];
      const words = Array.from({ length: 8 }, () => pickSeveral(alphabet, 4).join(""));
      console.log(JSON.stringify([options, words.sort((a, b) => a.localeCompare(b, undefined, options))]), words.map((word) => word.localeCompare(words[3])).join());
    }
  },
};

test("utility APIs in scripts", async (t) => {
  const server = await startTestServer(t, ["--scripts"]);
  const getOutput = async (script) => (await runOnServer(server, createSource(script))).output;
  for (const [name, script] of Object.entries(SCRIPTS)) await t.test(name, () => assertLikeNode(server, script));

  await t.test("unsupported APIs throw ERR_LOOPSCOPE_LACKS", async () => {
    const output = await getOutput(({ printResult }) => {
      printResult(() => new URL("http://bücher.example/"));
      printResult(() => URL.canParse("http://b%C3%BCcher.example/"));
      printResult(() => require("url").parse("http://h/"));
      printResult(() => new TextDecoder("shift_jis"));
      printResult(() => require("path").win32.join("a"));
      printResult(() => new (require("buffer").Blob)([]));
      printResult(() => structuredClone(new SharedArrayBuffer(1)));
      printResult(() => new (require("events").EventEmitterAsyncResource)());
      printResult(() => new (require("async_hooks").AsyncLocalStorage)());
      printResult(() => globalThis.Temporal.Now);
      printResult(() => navigator.hardwareConcurrency);
      printResult(() => new CompressionStream("gzip"));
      printResult(() => /(a)/.test("a") && RegExp.$1);
      printResult(() => /(a)/.test("ba") && RegExp.leftContext);
      printResult(() => require("http").STATUS_CODES[404]);
      printResult(() => (1.5).toLocaleString("de-DE"));
      printResult(() => (1.5).toLocaleString("en", { style: "percent" }));
      printResult(() => new Date().toLocaleTimeString(undefined, { hour12: false }));
      printResult(() => "ä".localeCompare("z", "sv"));
      printResult(() => "aø".localeCompare("az"));
    });
    assert.deepEqual(output, Array(20).fill("threw Error ERR_LOOPSCOPE_LACKS"));
  });
});
