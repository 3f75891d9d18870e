// The request that http.get and https.get give.
"use strict";

const EventEmitter = require("./events.cjs");
const { AbortError, createUnsupportedError, defineUnsupported } = require("./errors.cjs");
const { IncomingMessage, receive } = require("./http-message.cjs");
const { readArguments } = require("./http-options.cjs");
const { errorWith, nextTick, request, requestError } = require("./request.cjs");
const { setTimeout } = require("./timers.cjs");

const AGENT_TIMEOUT_MS = 5000;

const hangUp = () => errorWith("socket hang up", "ECONNRESET");

class ClientRequest extends /** @type {any} */ (EventEmitter) {
  method = "GET";
  destroyed = false;
  /** @type {InstanceType<typeof IncomingMessage> | null} */
  res = null;
  /** Undefined until it is under way. @type {(() => void) | undefined} */
  #abort;
  #timeoutMs;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  /** @type {Disposable | undefined} */
  #listening;
  /** What it has failed with, or was destroyed with before it began. @type {unknown} */
  #error;
  #isHungUp = false;
  #isClosed = false;

  /** @param {ReturnType<typeof readArguments>} options */
  constructor(options) {
    super();
    const { target, signal, timeout = AGENT_TIMEOUT_MS, callback } = options;
    Object.assign(this, { protocol: target.protocol, host: target.hostname, path: target.path });
    this.#timeoutMs = timeout;
    if (callback) this.once("response", callback);
    const abort = () => this.destroy(new AbortError(signal.reason));
    if (signal?.aborted) abort();
    else if (signal) this.#listening = /** @type {any} */ (EventEmitter).addAbortListener(signal, abort);
    nextTick(() => this.#start(options));
  }

  /** @param {ReturnType<typeof readArguments>} options */
  #start({ target, headers, callback }) {
    if (this.destroyed) {
      this.emit("error", this.#error ?? hangUp());
      return this.#close();
    }
    const url = `${target.protocol}//${target.hostname}${target.port && ":"}${target.port}${target.path}`;
    this.#abort = () => {};
    this.setTimeout(this.#timeoutMs);
    this.#abort = request(host.ops.httpGet, callback, url, headers, ({ head, body, failure, isOver }) => {
      this.#timer?.refresh();
      if (isOver) this.#timer?.close();
      if (head) this.#respond(head);
      if (!this.res?.destroyed) /** @type {any} */ (this.res)?.[receive](body, isOver && !failure, Boolean(head));
      if (!failure || this.#isHungUp) return;
      this.#hangUp();
      // Node.js would say only "aborted", but a limit that cuts a reply short must name itself.
      if (!this.res || !failure.code) this.#error = requestError(failure, target);
      if (!this.res) this.emit("error", this.#error);
    });
  }

  /** @param {import("./request.cjs").Head} head */
  #respond(head) {
    const isKeptAlive = !head.headers.some((pair) => /^connection,close$/i.test(`${pair}`));
    const res = new IncomingMessage(head, {
      onEnd: () => (isKeptAlive ? nextTick(() => this.#close()) : this.#hangUp()),
      onDestroy: (error) => (this.#isHungUp ? this.#close() : this.#hangUp(error)),
    });
    this.res = Object.assign(res, { req: this });
    this.emit("finish");
    if (!this.emit("response", res)) res.resume();
  }

  /** Ends the connection. As with a socket, the rest follows in the close phase. @param {unknown} [error] */
  #hangUp(error) {
    if (this.#isHungUp || this.#isClosed) return;
    this.#isHungUp = true;
    this.#abort?.();
    this.#timer?.close();
    if (error) nextTick(() => this.emit("error", error));
    const onClose = () => {
      if (this.res && !this.res.complete) this.res.destroy(this.#error ?? errorWith("aborted", "ECONNRESET"));
      if (!this.res && !this.#error && !error) this.emit("error", hangUp());
      this.#close();
    };
    host.schedule(host.task(host.ops.close, undefined, onClose));
  }

  #close() {
    if (this.#isClosed) return;
    this.#isClosed = this.destroyed = true;
    this.#listening?.[Symbol.dispose]();
    this.emit("close");
  }

  /** @param {unknown} [error] */
  destroy(error) {
    if (this.destroyed) return this;
    this.destroyed = true;
    this.res?.removeAllListeners("data").resume();
    if (this.#abort) this.#hangUp(error);
    else this.#error = error;
    return this;
  }

  /** The time counts from the last sign of life. @param {number} ms @param {Function} [callback] */
  setTimeout(ms, callback) {
    if (callback) this.once("timeout", callback);
    this.#timeoutMs = ms;
    this.#timer?.close();
    const isWaiting = this.#abort && !this.#isHungUp && !this.res?.complete;
    this.#timer = isWaiting && ms > 0 ? setTimeout(() => this.#timeOut(), ms).unref() : undefined;
    return this;
  }

  #timeOut() {
    this.#timer = undefined;
    this.emit("timeout");
    this.res?.emit("timeout");
  }

  /** @param {string | symbol} name @param {Function} listener */
  on(name, listener) {
    if (name === "socket" || name === "information") throw createUnsupportedError(`the event "${name}"`);
    return super.on(name, listener);
  }

  /** `get` has done this already. */
  end() {
    return this;
  }
}

defineUnsupported(
  ClientRequest.prototype,
  "request.",
  `abort appendHeader flushHeaders getHeader getHeaderNames getHeaders hasHeader removeHeader setHeader setHeaders
   setNoDelay setSocketKeepAlive write`,
);

/** @param {string} protocol @param {unknown[]} args */
const get = (protocol, args) => new ClientRequest(readArguments(protocol, args));

module.exports = { get };
