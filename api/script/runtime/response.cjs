// The Response class of fetch.
"use strict";

const { createUnsupportedError, defineUnsupported } = require("./errors.cjs");
const { Headers, replyHeaders } = require("./headers.cjs");
const { joinChunks, nextTick } = require("./request.cjs");
const { custom, publish, showAs } = require("./web.cjs");

/** A reply's body, which is gathered whether or not the script will read it. */
class Body {
  /** @type {Uint8Array[]} */
  chunks = [];
  isUsed = false;
  isOver = false;
  /** @type {{ reason: unknown } | undefined} */
  failure;
  /** Is called once nothing can happen to it any more. */
  onSpent = () => {};
  #wake = () => {};

  /** @param {{ reason: unknown }} [failure] */
  end(failure) {
    this.isOver = true;
    this.failure ??= failure;
    if (failure) this.onSpent();
    this.#wake();
  }

  /** In Node.js, a body that has come is read in the next nextTick. @param {boolean} isFetched */
  async read(isFetched) {
    if (this.isUsed) throw new TypeError("Body is unusable: Body has already been read");
    this.isUsed = true;
    if (!this.isOver) await new Promise((resolve) => (this.#wake = () => resolve(undefined)));
    else if (isFetched && !this.failure) await new Promise(nextTick);
    this.onSpent();
    if (this.failure) throw this.failure.reason;
    return joinChunks(this.chunks.splice(0));
  }
}

/** @param {Uint8Array} bytes */
const textOf = (bytes) => host.decodeUtf8(bytes).replace(/^\ufeff/, "");

/** @type {(head: import("./request.cjs").Head, body: Body, url: string, redirected: boolean) => Response} */
let fetchedResponse;

class Response {
  #body = new Body();
  #fields;

  static {
    fetchedResponse = ({ status, reason, headers }, body, url, redirected) => {
      const response = new Response();
      response.#body = body;
      response.#fields = { status, statusText: reason, headers: replyHeaders(headers), redirected, type: "basic", url };
      return response;
    };
  }

  /** @param {unknown} [content] @param {any} [init] */
  constructor(content = null, init = {}) {
    const { status = 200, statusText = "", headers } = init ?? {};
    if (!(status >= 200 && status <= 599)) {
      throw new RangeError('init["status"] must be in the range of 200 to 599, inclusive.');
    }
    const origin = { redirected: false, type: "default", url: "" };
    this.#fields = { status: +status, statusText, headers: new Headers(headers), ...origin };
    this.#body.end();
    if (content === null) return;
    const bytes = require("./codecs.cjs").bytesOf(content);
    if (!bytes && typeof content === "object") throw createUnsupportedError("bodies other than text and bytes");
    this.#body.chunks.push(bytes?.slice() ?? host.encodeUtf8(`${content}`));
    if (!bytes && !this.headers.has("content-type")) this.headers.set("content-type", "text/plain;charset=UTF-8");
  }

  /** @param {unknown} value @param {any} [init] */
  static json(value, init) {
    const headers = new Headers(init?.headers);
    if (!headers.has("content-type")) headers.set("content-type", "application/json");
    return new Response(JSON.stringify(value), { ...init, headers });
  }

  get status() {
    return this.#fields.status;
  }

  get statusText() {
    return this.#fields.statusText;
  }

  get headers() {
    return this.#fields.headers;
  }

  get redirected() {
    return this.#fields.redirected;
  }

  get type() {
    return this.#fields.type;
  }

  get url() {
    return this.#fields.url;
  }

  get ok() {
    return this.status >= 200 && this.status <= 299;
  }

  get bodyUsed() {
    return this.#body.isUsed;
  }

  get body() {
    throw createUnsupportedError("response.body");
  }

  #read() {
    const isFetched = this.type === "basic";
    if (isFetched && /gzip|deflate|br|zstd/i.test(this.headers.get("content-encoding") ?? "")) {
      return Promise.reject(createUnsupportedError("decompression of a reply"));
    }
    return this.#body.read(isFetched);
  }

  async bytes() {
    return await this.#read();
  }

  async arrayBuffer() {
    return (await this.#read()).buffer;
  }

  async text() {
    return textOf(await this.#read());
  }

  async json() {
    return JSON.parse(textOf(await this.#read()));
  }

  /** @param {number} _ @param {unknown} options */
  [custom](_, options) {
    const { status, statusText, headers, bodyUsed, ok, redirected, type, url } = this;
    return showAs(this, { status, statusText, headers, bodyUsed, ok, redirected, type, url }, options);
  }
}

defineUnsupported(Response, "Response.", "error redirect");
defineUnsupported(Response.prototype, "response.", "blob clone formData");
publish(Response);

module.exports = { Body, Response, fetchedResponse };
