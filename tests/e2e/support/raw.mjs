// An HTTP client that sends the caller's bytes unmodified, and reads from the socket only on demand.
import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";

export const formatRequestHead = (line, ...headers) => [`${line} HTTP/1.1`, "Host: localhost", ...headers, "", ""].join("\r\n");

export const formatGet = (target, ...headers) => formatRequestHead(`GET ${target}`, ...headers);

// `job` is a job object, an array of steps, or the request body as a string.
export function formatPost(job, query = "", ...headers) {
  const body = typeof job === "string" ? job : JSON.stringify(Array.isArray(job) ? { steps: job } : job);
  return formatRequestHead(`POST /jobs${query}`, `Content-Length: ${Buffer.byteLength(body)}`, ...headers) + body;
}

function parseHead(text) {
  const [line, ...fields] = text.split("\r\n");
  assert.match(line, /^HTTP\/1\.1 \d{3} /);
  const headers = fields.map((field) => field.match(/^([\w-]+): (.*)$/)).map(([, name, value]) => [name.toLowerCase(), value]);
  return { status: Number(line.split(" ")[1]), headers: Object.fromEntries(headers) };
}

class Connection {
  #input = ""; // Latin-1, so each character is one byte.
  #hasEnded = false;
  #notifyReader = () => {};

  constructor(socket) {
    this.socket = socket.setEncoding("latin1");
    const onEnd = () => {
      this.#hasEnded = true;
      this.#notifyReader();
    };
    socket.on("readable", () => this.#notifyReader()).on("end", onEnd).on("close", onEnd);
    socket.on("error", (error) => (this.error = error));
  }

  // Appends the next chunk to `#input`. Returns false at the end of the stream.
  async #receive() {
    for (;;) {
      const chunk = this.socket.read();
      if (chunk !== null) return Boolean((this.#input += chunk));
      if (this.#hasEnded) return false;
      await new Promise((resolve) => (this.#notifyReader = resolve));
    }
  }

  async #receiveUntil(isComplete) {
    while (!isComplete()) {
      if (!(await this.#receive())) throw new Error(`the connection ended after "${this.#input.slice(0, 200)}"`, { cause: this.error });
    }
  }

  // Resolves when the kernel has accepted `bytes` or the write has failed.
  send(bytes) {
    return new Promise((resolve) => this.socket.write(bytes, resolve));
  }

  async read(length) {
    await this.#receiveUntil(() => this.#input.length >= length);
    const consumed = this.#input.slice(0, length);
    this.#input = this.#input.slice(length);
    return Buffer.from(consumed, "latin1").toString();
  }

  async readThrough(delimiter) {
    await this.#receiveUntil(() => this.#input.includes(delimiter));
    return this.read(this.#input.indexOf(delimiter) + delimiter.length);
  }

  async readResponseHead() {
    return parseHead((await this.readThrough("\r\n\r\n")).slice(0, -4));
  }

  async readResponse() {
    const { status, headers } = await this.readResponseHead();
    const text = await this.read(Number(headers["content-length"] ?? 0));
    return { status, headers, text, body: text && /json/.test(headers["content-type"]) ? JSON.parse(text) : undefined };
  }

  sendRequest(request) {
    this.send(request);
    return this.readResponse();
  }

  // Waits for the server to close the connection, and returns the unread input.
  async readToEnd() {
    while (await this.#receive());
    this.close();
    return this.read(this.#input.length);
  }

  halfClose() {
    this.socket.end();
  }

  close() {
    this.socket.destroy();
  }

  reset() {
    this.socket.resetAndDestroy();
  }
}

// `server` is a server from server.mjs, or its `admin` client.
export async function connect(server) {
  const socket = net.connect({ host: new URL(server.url).hostname, port: server.port, allowHalfOpen: true, noDelay: true });
  await once(socket, "connect");
  return new Connection(socket.unref()); // The server's child process keeps the test's event loop alive.
}

export const connectMany = (server, count) => Promise.all(Array.from({ length: count }, () => connect(server)));

// Sends `request` on a new connection, and returns the response.
export async function sendRawRequest(server, request) {
  const connection = await connect(server);
  try {
    return await connection.sendRequest(request);
  } finally {
    connection.close();
  }
}
