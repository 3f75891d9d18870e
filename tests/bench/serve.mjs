// The peers' HTTP server, on the fastest API of each runtime.
import http from "node:http";

const headers = { "content-type": "application/json" };

// Calls `submitJob(url, body, respond)` for each request. `bodyType` is "json" or "text", and selects how the body is
// parsed. For a GET request, `body` is undefined.
export function startHttpServer(port, bodyType, submitJob) {
  async function handleRequest(request) {
    const { url } = request;
    const body = request.method === "GET" ? undefined : await request[bodyType]();
    return new Promise((resolve) => submitJob(url, body, (result) => resolve(new Response(result, { headers }))));
  }

  if (globalThis.Bun) {
    Bun.serve({ hostname: "127.0.0.1", port, fetch: handleRequest });
  } else if (globalThis.Deno) {
    Deno.serve({ hostname: "127.0.0.1", port, onListen() {} }, handleRequest);
  } else {
    http.createServer((request, response) => {
      const respond = (result) => response.writeHead(200, { ...headers, "content-length": Buffer.byteLength(result) }).end(result);
      if (request.method === "GET") return submitJob(request.url, undefined, respond);
      let text = "";
      request.setEncoding("utf8").on("data", (chunk) => (text += chunk)).on("end", () =>
        submitJob(request.url, bodyType === "json" ? JSON.parse(text) : text, respond));
    }).listen(port, "127.0.0.1", 4096);
  }
}
