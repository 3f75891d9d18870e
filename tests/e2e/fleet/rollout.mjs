// Simulates a rollout of docker/kubernetes/ on loopback, in real time, which takes about three minutes. It is run
// manually, because it requires nginx 1.27.3 or later on the PATH.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import net from "node:net";
import test from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { findFreePort } from "../support/prometheus.mjs";
import { startDnsServer } from "./dns.mjs";
import { TOKEN, readDockerConfig, killReplica, startNginx, startReplica } from "./fleet.mjs";
import { DNS_CACHE_SECONDS, isPublishingAllPods, readTimings } from "./manifests.mjs";

const { readinessDelay, preStopDelay, terminationGracePeriod } = readTimings("replica");
const PROBE_PERIOD = 2;
const [port, adminPort] = [await findFreePort(), await findFreePort()];
const sleepSeconds = (count) => sleep(count * 1000);

// A deleted pod's address drops packets, whereas loopback refuses connections. A listener with a full backlog drops
// them too.
async function blackholePort(t, host, port) {
  const script = `net.createServer().listen(${JSON.stringify({ host, port, backlog: 1 })}, () => {
    fs.writeSync(1, "listening");
    process.kill(process.pid, "SIGSTOP");
  })`;
  const child = spawn(process.execPath, ["-e", script]);
  t.after(() => child.kill("SIGKILL"));
  await once(child.stdout, "data");
  const backlogSockets = [0, 1].map(() => net.connect(port, host).on("error", () => {}).unref());
  await sleepSeconds(0.5);
  if (backlogSockets.every(({ connecting }) => !connecting)) return;
  // nginx connected first and occupies a backlog slot, where it would wait forever.
  backlogSockets.forEach((socket) => socket.destroy());
  child.kill("SIGKILL");
  await once(child, "close");
  await blackholePort(t, host, port);
}

function createCluster(t) {
  const pods = new Set();
  let podCount = 0;
  return {
    resolveService: (service) => [...pods].filter((pod) => pod.isReady || isPublishingAllPods(service)).map(({ host }) => host),
    async createPod(delaySeconds) {
      const host = `127.0.0.${10 + podCount++}`;
      const pod = { host, replica: await startReplica(t, ["--host", host, "--port", port, "--admin-port", adminPort]) };
      pods.add(pod);
      await sleepSeconds(delaySeconds);
      return Object.assign(pod, { isReady: true });
    },
    async deletePod(pod) {
      pod.isReady = false;
      const killTimer = setTimeout(killReplica, terminationGracePeriod * 1000, pod.replica);
      await sleepSeconds(preStopDelay);
      pod.replica.process.kill("SIGTERM");
      await pod.replica.exited;
      clearTimeout(killTimer);
      pods.delete(pod);
      await Promise.all([blackholePort(t, pod.host, port), blackholePort(t, pod.host, adminPort)]);
    },
  };
}

async function sendRequest(nginx, target, job) {
  const options = job && { method: "POST", body: JSON.stringify(job) };
  const response = await fetch(nginx.url + target, { ...options, headers: { Authorization: `Bearer ${TOKEN}` } });
  return { code: response.status, body: await response.json() };
}

// Each mode returns "done", or a description of the failure.
const JOB = { steps: [{ op: "setTimeout", ms: 200 }] };
const getOutcome = ({ code, body }) => (code === 200 ? body.status : code);
const SUBMISSION_MODES = {
  runAndWait: async (nginx) => getOutcome(await sendRequest(nginx, "/jobs", JOB)),
  async submitAndPoll(nginx, otherNginx) {
    const accepted = await sendRequest(nginx, "/jobs?wait=false", JOB);
    if (accepted.code !== 202) return accepted.code;
    for (;;) {
      await sleepSeconds(0.3);
      const status = getOutcome(await sendRequest(otherNginx, `/jobs/${accepted.body.id}`));
      if (status !== "running") return status === "done" ? status : `202, then ${status}`;
    }
  },
};

test("a rollout loses no job", { timeout: 600_000 }, async (t) => {
  const cluster = createCluster(t);
  const oldPods = await Promise.all([cluster.createPod(0), cluster.createPod(0)]);
  const upstreams = readDockerConfig("kubernetes/upstreams.conf", {
    "kube-dns.kube-system.svc.cluster.local": await startDnsServer(t, DNS_CACHE_SECONDS, cluster.resolveService),
    ":8080": `:${port}`,
    ":8081": `:${adminPort}`,
  });
  const balancers = [await startNginx(t, upstreams), await startNginx(t, upstreams)];
  await sleepSeconds(1); // Waits for the balancers' first DNS responses.

  const jobs = [];
  const loadTimer = setInterval(() => {
    balancers.reverse();
    for (const [mode, runJob] of Object.entries(SUBMISSION_MODES)) jobs.push(runJob(...balancers).catch(String).then((result) => `${mode}: ${result}`));
  }, 200).unref();
  await sleepSeconds(3);
  // With two replicas, the default strategy adds one pod, and deletes an old one once that is ready.
  const deletions = [];
  for (const pod of oldPods) {
    await cluster.createPod(readinessDelay + PROBE_PERIOD);
    deletions.push(cluster.deletePod(pod));
  }
  await Promise.all(deletions);
  await sleepSeconds(DNS_CACHE_SECONDS + 10);
  clearInterval(loadTimer);

  const counts = {};
  for (const result of await Promise.all(jobs)) counts[result] = (counts[result] ?? 0) + 1;
  t.diagnostic(JSON.stringify(counts));
  assert.deepEqual(Object.keys(counts).sort(), ["runAndWait: done", "submitAndPoll: done"]);
});
