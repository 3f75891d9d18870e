// nginx sends a request that starts a job to at most one replica, however the connection fails.
import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import test from "node:test";
import { findFreePort } from "../support/prometheus.mjs";
import { sendRawRequest, connect, formatGet, formatRequestHead, formatPost } from "../support/raw.mjs";
import { startTestUpstream } from "../support/upstream.mjs";
import { startNginx, formatUpstreams } from "./fleet.mjs";

const JOB_REQUESTS = {
  "GET /run/job?seed=1": formatGet("/run/job?seed=1"),
  "HEAD /run/job": formatRequestHead("HEAD /run/job"),
  "POST /run/job": formatRequestHead("POST /run/job", "Content-Length: 0"),
  "POST /jobs": formatPost([]),
};

const CONNECTION_FAILURES = {
  closed: (socket) => socket.destroy(),
  reset: (socket) => socket.resetAndDestroy(),
  "closed within the response headers": (socket) => socket.end("HTTP/1.1 200 OK\r\nContent-"),
};

// Starts a mock replica that responds to /readyz with `readinessStatus`, and passes all other requests to `handleJob`.
const startMockReplica = (t, readinessStatus, handleJob) =>
  startTestUpstream(t, (request, response) => {
    if (request.url === "/readyz") response.writeHead(readinessStatus).end();
    else handleJob(request, response);
  });

const formatMockUpstreams = (replicas) => formatUpstreams(replicas.map((replica) => ({ ...replica, admin: replica })));

async function sendForStatus(nginx, request) {
  const [method, target] = request.split(" ");
  return (await (method === "HEAD" ? fetch(nginx.url + target, { method }) : sendRawRequest(nginx, request))).status;
}

for (const [state, readinessStatus] of [["ready", 200], ["unready", 503]]) {
  for (const [failure, breakConnection] of Object.entries(CONNECTION_FAILURES)) {
    test(`with ${state} replicas, a job whose connection is ${failure} is not sent again`, async (t) => {
      for (const [requestLine, request] of Object.entries(JOB_REQUESTS)) {
        const received = [];
        const handleJob = ({ method, url, socket }) => {
          received.push(`${method} ${url}`);
          breakConnection(socket);
        };
        const replicas = [await startMockReplica(t, readinessStatus, handleJob), await startMockReplica(t, readinessStatus, handleJob)];
        const status = await sendForStatus(await startNginx(t, formatMockUpstreams(replicas)), request);
        assert.deepEqual([status, received], [502, [requestLine]]);
      }
    });
  }
}

// Starts a mock replica that is never ready, and ignores `Connection: close`. It records the targets of each connection
// that receives a job in `jobConnections`, and then closes that connection.
async function startKeepAliveReplica(t, jobConnections) {
  const server = net.createServer((socket) => {
    const targets = [];
    socket.on("error", () => {}).on("data", (request) => {
      const target = String(request).split(" ")[1];
      targets.push(target);
      if (!target.startsWith("/run/")) return socket.write(`HTTP/1.1 ${target === "/readyz" ? 503 : 200} \r\nContent-Length: 0\r\n\r\n`);
      jobConnections.push(targets);
      socket.destroy();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return server.address();
}

test("a job on a reused upstream connection that breaks is not sent again", async (t) => {
  const jobConnections = [];
  const replicas = [await startKeepAliveReplica(t, jobConnections), await startKeepAliveReplica(t, jobConnections)];
  const nginx = await startNginx(t, formatMockUpstreams(replicas).replace("ip_hash;", "ip_hash; keepalive 4;"));
  const connection = await connect(nginx); // Each nginx worker has its own pool, so both requests use one client connection.
  t.after(() => connection.close());
  assert.equal((await connection.sendRequest(formatGet("/info"))).status, 200);
  assert.equal((await connection.sendRequest(formatGet("/run/job"))).status, 502);
  assert.deepEqual(jobConnections, [["/info", "/run/job"]]);
});

// Starts nginx in front of one unready replica, at `replicaIndex`, and a closed port.
async function startWithClosedPort(t, replicaIndex, handleJob) {
  const replicas = [{ port: await findFreePort() }].toSpliced(replicaIndex, 0, await startMockReplica(t, 503, handleJob));
  return startNginx(t, formatMockUpstreams(replicas));
}

test("with no replica ready, a job is retried after a refused connection and arrives intact", async (t) => {
  const echoRequest = async (request, response) => response.end(`${request.method} ${request.url} ${(await request.toArray()).join("")}`);
  const body = "0123456789".repeat(100_000);
  for (const replicaIndex of [0, 1]) {
    for (const [request, expected] of [[formatGet("/run/a%2Db?env.x=%20"), "GET /run/a%2Db?env.x=%20 "], [formatPost(body, "?seed=1"), `POST /jobs?seed=1 ${body}`]]) {
      const response = await sendRawRequest(await startWithClosedPort(t, replicaIndex, echoRequest), request);
      assert.deepEqual([response.status, response.text], [200, expected]);
    }
  }
});

test("a job that was retried after a refused connection is not sent again when the next one breaks", async (t) => {
  for (const replicaIndex of [0, 1]) {
    const jobSockets = [];
    const nginx = await startWithClosedPort(t, replicaIndex, ({ socket }) => jobSockets.push(socket.destroy()));
    assert.deepEqual([(await sendRawRequest(nginx, formatGet("/run/job"))).status, jobSockets.length], [502, 1]);
  }
});

test("a job gets 502 when every replica refuses the connection", async (t) => {
  const nginx = await startNginx(t, formatMockUpstreams([{ port: await findFreePort() }, { port: await findFreePort() }]));
  const response = await sendRawRequest(nginx, formatGet("/run/job"));
  assert.deepEqual([response.status, response.body.title], [502, "Bad Gateway"]);
});
