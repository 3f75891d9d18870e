import { once } from "node:events";
import http from "node:http";
import https from "node:https";

// Starts a loopback server for jobs to request, and closes it when the test `t` ends. With `tls` options, it serves HTTPS.
export async function startTestUpstream(t, onRequest = (request, response) => response.end("hello"), tls = undefined) {
  const server = tls ? https.createServer(tls, onRequest) : http.createServer(onRequest);
  const received = { connections: 0, requests: [] };
  server.on("connection", () => received.connections++).on("request", (request) => received.requests.push(request));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    server.close();
    server.closeAllConnections();
  });
  const { port } = server.address();
  const host = `127.0.0.1:${port}`;
  return { port, host, url: `${tls ? "https" : "http"}://${host}`, allow: ["--allow-host", host], received };
}
