// The reply that http.get gives. It has the common part of a readable stream, with its events in the same order.
"use strict";

const EventEmitter = require("./events.cjs");
const { Buffer } = require("./buffer.cjs");
const { findCodec, utf8, latin1 } = require("./codecs.cjs");
const { coded, createUnsupportedError, defineUnsupported } = require("./errors.cjs");
const { errorWith, nextTick } = require("./request.cjs");

/** Of these headers, only the first counts. */
const SINGLE = `age authorization content-length content-type etag expires from host if-modified-since
  if-unmodified-since last-modified location max-forwards proxy-authorization referer retry-after server user-agent`;

/** @param {[string, string][]} pairs */
function headersFrom(pairs) {
  /** @type {Map<string, any>} */
  const headers = new Map();
  for (const [name, value] of pairs) {
    const key = name.toLowerCase();
    const known = headers.get(key);
    if (key === "set-cookie") headers.set(key, [...(known ?? []), value]);
    else if (known === undefined) headers.set(key, value);
    else if (!SINGLE.split(/\s+/).includes(key)) headers.set(key, known + (key === "cookie" ? "; " : ", ") + value);
  }
  return Object.fromEntries(headers);
}

/** Holds back a character that a chunk has only begun. @param {string} encoding @returns {(chunk?: any) => string} */
function decoderFor(encoding) {
  const codec = findCodec(encoding);
  if (!codec) throw coded(TypeError, "ERR_UNKNOWN_ENCODING", `Unknown encoding: ${encoding}`);
  if (codec === latin1 || /^(ascii|hex)$/i.test(encoding)) return (chunk) => chunk?.toString(encoding) ?? "";
  if (codec !== utf8) throw createUnsupportedError(`setEncoding("${encoding}")`);
  const decoder = new (require("./encoding.cjs").TextDecoder)("utf-8", { ignoreBOM: true });
  return (chunk) => decoder.decode(chunk, { stream: chunk !== undefined });
}

/** How the request hands over a part of the body, and says whether that is the last. */
const receive = Symbol("receive");

/** @typedef {{ onEnd(): void, onDestroy(error: unknown): void }} Owner */

class IncomingMessage extends /** @type {any} */ (EventEmitter) {
  complete = false;
  aborted = false;
  destroyed = false;
  readableEnded = false;
  /** @type {boolean | null} */
  readableFlowing = null;
  /** @type {any[]} */
  #chunks = [];
  /** @type {ReturnType<typeof decoderFor> | undefined} */
  #decode;
  #isEnding = false;
  /** @type {(() => void) | undefined} */
  #wakeIterator;
  #owner;

  /** @param {import("./request.cjs").Head} head @param {Owner} owner */
  constructor({ version, status, reason, headers }, owner) {
    super();
    this.httpVersion = version;
    this.statusCode = status;
    this.statusMessage = reason;
    this.headers = headersFrom(headers);
    this.rawHeaders = headers.flat();
    this.#owner = owner;
  }

  /** @param {Uint8Array | undefined} bytes @param {boolean} isLast @param {boolean} isWithHead */
  [receive](bytes, isLast, isWithHead) {
    if (bytes) this.#chunks.push(Buffer.from(bytes.buffer));
    if (!isWithHead) this.#flow();
    this.complete = isLast;
    if (!isWithHead) this.#flow();
    if (this.#wakeIterator) nextTick(this.#wakeIterator);
  }

  /** The next chunk, if there is one. The end is queued before the last is seen. @returns {any} */
  #take() {
    if (this.destroyed || this.#isEnding) return undefined;
    let chunk = this.#chunks.shift();
    this.#isEnding = this.complete && this.#chunks.length === 0;
    if (this.#isEnding) nextTick(() => this.#end());
    if (this.#decode) chunk = (chunk ? this.#decode(chunk) : "") + (this.#isEnding ? this.#decode() : "");
    return chunk || (this.#chunks.length ? this.#take() : undefined);
  }

  #flow() {
    for (let chunk; this.readableFlowing && (chunk = this.#take()); ) this.emit("data", chunk);
  }

  #end() {
    if (this.destroyed) return;
    this.readableEnded = true;
    this.#owner.onEnd();
    this.emit("end");
    this.destroy();
  }

  /** @param {string | symbol} name @param {Function} listener */
  on(name, listener) {
    if (name === "readable") throw createUnsupportedError('the event "readable"');
    super.on(name, listener);
    if (name === "data" && this.readableFlowing !== false) this.resume();
    return this;
  }

  /** @param {string | symbol} name @param {Function} listener */
  addListener(name, listener) {
    return this.on(name, listener);
  }

  setEncoding(encoding = "utf8") {
    this.#decode = decoderFor(encoding);
    return this;
  }

  resume() {
    if (!this.readableFlowing) nextTick(() => this.#flow());
    this.readableFlowing = true;
    return this;
  }

  pause() {
    this.readableFlowing = false;
    return this;
  }

  isPaused() {
    return this.readableFlowing === false;
  }

  /** @param {unknown} [error] */
  destroy(error) {
    if (this.destroyed) return this;
    this.destroyed = true;
    this.aborted = !this.readableEnded;
    if (this.aborted) this.emit("aborted");
    if (this.aborted) this.#owner.onDestroy(error);
    nextTick(() => {
      if (error && this.listenerCount("error")) this.emit("error", error);
      this.closed = true;
      this.emit("close");
    });
    return this;
  }

  async *[Symbol.asyncIterator]() {
    let failure;
    const wake = () => this.#wakeIterator?.();
    this.on("error", (/** @type {unknown} */ error) => (failure = error)).on("close", wake);
    try {
      while (!this.closed) {
        const chunk = this.#take();
        if (chunk) yield chunk;
        else await new Promise((resolve) => (this.#wakeIterator = () => resolve(undefined)));
      }
      if (this.aborted) throw failure ?? errorWith("Premature close", "ERR_STREAM_PREMATURE_CLOSE");
    } finally {
      this.destroy();
    }
  }
}

defineUnsupported(
  IncomingMessage.prototype,
  "message.",
  `compose drop every filter find flatMap forEach iterator map pipe push read reduce setTimeout some take toArray unpipe
   unshift wrap`,
);

module.exports = { IncomingMessage, receive };
