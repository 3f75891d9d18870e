// Runs the fleet of docker/compose.yaml on loopback, from the same files with other addresses and paths.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { findFreePort } from "../support/prometheus.mjs";
import { createTempDirectory } from "../support/temp-directory.mjs";
import { REPO_DIR, startServer, waitUntil } from "../support/server.mjs";

export const DOCKER_DIR = path.join(REPO_DIR, "docker");
export const TOKEN = "the fleet's token";

// Returns the text of `file` in docker/, with each key of `replacements` replaced by its value.
export function readDockerConfig(file, replacements = {}) {
  let text = fs.readFileSync(path.join(DOCKER_DIR, file), "utf8");
  for (const [from, to] of Object.entries(replacements)) {
    assert.ok(text.includes(from), `${file} has no ${from}`);
    text = text.replaceAll(from, to);
  }
  return text;
}

// Returns the dashboard, with its variables substituted as Grafana would for a rate window of `windowSeconds`.
export const loadDashboard = (windowSeconds) =>
  JSON.parse(
    readDockerConfig("grafana/dashboard.json", { $instance: ".+" })
      .replaceAll("$__rate_interval_ms", windowSeconds * 1000)
      .replaceAll("$__rate_interval", `${windowSeconds}s`),
  );

export const REPLICA_ENV = Object.fromEntries([...readDockerConfig("replica.env").matchAll(/^(\w+)=(.*)$/gm)].map((match) => match.slice(1)));

export async function startReplica(t, args = []) {
  const replica = await startServer(args, {
    env: { ...REPLICA_ENV, LOOPSCOPE_TOKEN: TOKEN },
    headers: { Authorization: `Bearer ${TOKEN}` },
  });
  t.after(() => killReplica(replica));
  return replica;
}

export const startReplicas = async (t, args = []) => [await startReplica(t, args), await startReplica(t, args)];

export function killReplica(replica) {
  replica.process.kill("SIGKILL");
  return replica.exited;
}

// Maps each replica's Compose address at `port` to the loopback address of its listener.
export const mapAddresses = (port, listeners) =>
  Object.fromEntries(listeners.map((listener, i) => [`replica-${i + 1}:${port}`, `127.0.0.1:${listener.port}`]));

export const mapAdminAddresses = (replicas) => mapAddresses(8081, replicas.map(({ admin }) => admin));

export const formatUpstreams = (replicas) =>
  readDockerConfig("nginx/upstreams.conf", { ...mapAddresses(8080, replicas), ...mapAdminAddresses(replicas) });

// `upstreams` is the text of upstreams.conf.
export async function startNginx(t, upstreams) {
  const directory = createTempDirectory();
  fs.chmodSync(directory, 0o755); // When root starts nginx, its workers run as nobody.
  const port = await findFreePort();
  const replacements = { "/tmp/": `${directory}/`, "listen 8080": `listen 127.0.0.1:${port}` };
  fs.writeFileSync(path.join(directory, "nginx.conf"), readDockerConfig("nginx/nginx.conf", replacements));
  fs.writeFileSync(path.join(directory, "upstreams.conf"), upstreams);

  const child = spawn("nginx", ["-c", path.join(directory, "nginx.conf"), "-g", "daemon off; user nobody nogroup;"], {
    env: { PATH: `${process.env.PATH}:/usr/sbin` },
  });
  await once(child, "spawn");
  const exited = once(child, "close");
  t.after(() => (child.kill("SIGTERM"), exited));
  let log = "";
  child.stderr.setEncoding("utf8").on("data", (text) => (log += text));
  await waitUntil(() => {
    assert.equal(child.exitCode, null, log);
    return fs.existsSync(path.join(directory, "nginx.pid"));
  }, "nginx to listen");
  return { url: `http://127.0.0.1:${port}`, port, process: child, log: () => log };
}
