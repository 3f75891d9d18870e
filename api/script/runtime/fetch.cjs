// fetch, for GET. It follows redirects itself, so that each hop is checked as a new request.
"use strict";

const { createUnsupportedError } = require("./errors.cjs");
const { Headers } = require("./headers.cjs");
const { errorWith, request, requestError } = require("./request.cjs");
const { Body, fetchedResponse } = require("./response.cjs");
const { URL } = require("./url.cjs");

const MAX_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];

/** @typedef {InstanceType<typeof URL>} Url */

/** @param {unknown} input */
function urlFrom(input) {
  let url;
  try {
    url = new URL(`${input}`);
  } catch (cause) {
    throw new TypeError(`Failed to parse URL from ${input}`, { cause });
  }
  if (url.username || url.password) {
    throw new TypeError(`Request cannot be constructed from a URL that includes credentials: ${input}`);
  }
  if (url.protocol === "data:" || url.protocol === "blob:") throw createUnsupportedError(`fetch for ${url.protocol} URLs`);
  return url;
}

/** @param {any} init */
function checkOptions(init) {
  const { method = "GET", body, redirect = "follow", signal } = init;
  if (`${method}`.toUpperCase() !== "GET") throw createUnsupportedError(`the HTTP method ${method}`);
  if (body != null) throw new TypeError("Request with GET/HEAD method cannot have body.");
  if (!["follow", "manual", "error"].includes(redirect)) throw new TypeError(`"${redirect}" is no way to redirect.`);
  if (signal != null) require("./errors.cjs").expectSignal("init.signal", signal);
  for (const name of ["dispatcher", "integrity", "referrer"]) {
    if (init[name]) throw createUnsupportedError(`the option ${name} of fetch`);
  }
}

/** @param {IoFailure} failure @param {Url} url */
const causeOf = (failure, url) =>
  failure.code === "ECONNRESET"
    ? Object.assign(errorWith("other side closed", "UND_ERR_SOCKET"), { name: "SocketError" })
    : requestError(failure, url);

class Fetch {
  #body = new Body();
  #redirects = 0;
  #hasResponded = false;
  #abortRequest = () => {};
  #headers;
  #redirect;
  #resolve;
  #reject;

  /** @param {Url} url @param {any} init @param {(response: unknown) => void} resolve @param {Function} reject */
  constructor(url, init, resolve, reject) {
    const { headers, redirect = "follow", signal } = init;
    this.#headers = new Headers(headers);
    this.#redirect = redirect;
    this.#resolve = resolve;
    this.#reject = reject;
    if (signal?.aborted) throw signal.reason;
    if (signal) this.#obey(signal);
    this.#get(url);
  }

  /** An abort also spoils a body that has come and is unread. @param {any} signal */
  #obey(signal) {
    const listening = require("./events.cjs").addAbortListener(signal, () => this.#fail(signal.reason));
    this.#body.onSpent = listening[Symbol.dispose];
  }

  /** @param {unknown} reason */
  #fail(reason) {
    this.#abortRequest();
    this.#body.end({ reason });
    if (!this.#hasResponded) this.#reject(reason);
  }

  /** @param {unknown} cause */
  #failFor(cause) {
    this.#fail(new TypeError(this.#hasResponded ? "terminated" : "fetch failed", { cause }));
  }

  /** @param {Url} url */
  #get(url) {
    if (url.protocol !== "http:" && url.protocol !== "https:") return this.#failFor(new Error("unknown scheme"));
    const [target] = url.href.split("#");
    this.#abortRequest = request(host.ops.fetch, undefined, target, this.#headers, (part) => {
      const { head, body, failure, isOver } = part;
      if (head && this.#isRedirected(head, url)) return;
      if (head) this.#respond(head, target);
      if (body) this.#body.chunks.push(body);
      if (failure) this.#failFor(causeOf(failure, url));
      else if (isOver) this.#body.end();
    });
  }

  /** @param {import("./request.cjs").Head} head @param {string} url */
  #respond(head, url) {
    this.#hasResponded = true;
    this.#resolve(fetchedResponse(head, this.#body, url, this.#redirects > 0));
  }

  /** Follows a redirect, or fails for it. @param {import("./request.cjs").Head} head @param {Url} from */
  #isRedirected({ status, headers }, from) {
    const location = headers.find(([name]) => name.toLowerCase() === "location")?.[1];
    if (!REDIRECTS.includes(status) || this.#redirect === "manual") return false;
    if (location === undefined && this.#redirect === "follow") return false;
    this.#abortRequest();
    try {
      if (this.#redirect === "error") throw new Error("unexpected redirect");
      if (++this.#redirects > MAX_REDIRECTS) throw new Error("redirect count exceeded");
      const to = new URL(`${location}`, from.href);
      if (to.username || to.password) throw new Error("a redirect may not carry credentials");
      if (to.origin !== from.origin) for (const name of ["authorization", "cookie"]) this.#headers.delete(name);
      this.#get(to);
    } catch (cause) {
      this.#failFor(cause);
    }
    return true;
  }
}

/** @param {unknown} input @param {any} [init] */
async function fetch(input, init = undefined) {
  return await new Promise((resolve, reject) => {
    const url = urlFrom(input);
    checkOptions((init ??= {}));
    new Fetch(url, init, resolve, reject);
  });
}

module.exports = { fetch };
