// Starts a real Prometheus server on a free loopback port.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { createTempDirectory } from "./temp-directory.mjs";
import { waitUntil } from "./server.mjs";

// Prometheus accepts port 0, but older versions do not report the port that they bind.
export async function findFreePort() {
  const listener = net.createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address();
  await once(listener.close(), "close");
  return port;
}

// The server runs until the test `t` ends. `config` is the text of prometheus.yml, or an equivalent object.
export async function startTestPrometheus(t, config) {
  const directory = createTempDirectory();
  const configPath = path.join(directory, "prometheus.yml");
  fs.writeFileSync(configPath, typeof config === "string" ? config : JSON.stringify(config));
  const address = `127.0.0.1:${await findFreePort()}`;
  const args = [`--config.file=${configPath}`, `--storage.tsdb.path=${directory}/data`, `--web.listen-address=${address}`];
  const child = spawn("prometheus", args, { stdio: ["ignore", "ignore", "pipe"] });
  await once(child, "spawn");
  const exited = once(child, "close");
  t.after(() => (child.kill("SIGKILL"), exited));
  let log = "";
  child.stderr.setEncoding("utf8").on("data", (text) => (log += text));

  const url = `http://${address}`;
  await waitUntil(() => {
    assert.equal(child.exitCode, null, log);
    return log.includes("Server is ready to receive web requests");
  }, "Prometheus to start", 60_000);

  // Requests /api/v1/`target`, and returns the `data` field of the response.
  async function callApi(target) {
    const response = await (await fetch(`${url}/api/v1/${target}`)).json();
    assert.equal(response.status, "success", `${target}: ${response.error}`);
    return response.data;
  }
  // Runs `expression` as an instant query, and returns each series as `{ labels, value }`.
  async function runQuery(expression) {
    const { result } = await callApi(`query?query=${encodeURIComponent(expression)}`);
    return result.map(({ metric, value }) => ({ labels: metric, value: Number(value[1]) }));
  }
  return { url, api: callApi, query: runQuery, log: () => log };
}
