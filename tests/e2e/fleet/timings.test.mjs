// Checks the fleet's timings against each other and against the cluster's DNS cache. rollout.mjs simulates their
// effect.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import test from "node:test";
import { BINARY } from "../support/server.mjs";
import { REPLICA_ENV, readDockerConfig } from "./fleet.mjs";
import { DNS_CACHE_SECONDS, isPublishingAllPods, findManifest, matchNumber, readTimings } from "./manifests.mjs";

const upstreams = readDockerConfig("kubernetes/upstreams.conf");
const getServiceName = (upstream) => upstreams.match(new RegExp(`upstream ${upstream} {[^}]*server ([\\w-]+)`))[1];
const maxDnsAge = DNS_CACHE_SECONDS + matchNumber(upstreams, /valid=(\d+)s/);
const replica = readTimings("replica");

const assertGreater = (seconds, lowerBound) => assert.ok(seconds > lowerBound, `${seconds} s is not greater than ${lowerBound} s`);

test("a new pod gets no job until every balancer includes it in job id lookups", () => {
  assert.deepEqual(["readiness", "admins"].map(getServiceName).map(isPublishingAllPods), [false, true]);
  assertGreater(replica.readinessDelay, maxDnsAge);
});

test("a deleted pod serves until no balancer sends it jobs", () => assertGreater(replica.preStopDelay, maxDnsAge));

test("a replica can finish its graceful shutdown before it is killed", () => {
  const FINAL_RESPONSE_SECONDS = 2;
  const shutdownSeconds = REPLICA_ENV.LOOPSCOPE_DRAIN_DELAY_MS / 1000 + REPLICA_ENV.LOOPSCOPE_GRACE_MS / 1000 + FINAL_RESPONSE_SECONDS;
  assertGreater(replica.terminationGracePeriod, replica.preStopDelay + shutdownSeconds);
  assertGreater(matchNumber(readDockerConfig("compose.yaml"), /stop_grace_period: (\d+)s/), shutdownSeconds);
});

test("a node drain evicts one replica at a time", () => {
  assert.match(findManifest("PodDisruptionBudget", "replica"), /maxUnavailable: 1\n[^]*{ app: replica }/);
});

test("a balancer that is reloaded or replaced keeps running for longer than the maximum deadline", () => {
  const help = execFileSync(BINARY, ["--help"], { encoding: "utf8" });
  const maxDeadline = matchNumber(help, /--max-deadline-ms .*default: (\d+)/) / 1000;
  const { preStopDelay, terminationGracePeriod } = readTimings("balancer");
  assertGreater(60 * matchNumber(readDockerConfig("nginx/nginx.conf"), /worker_shutdown_timeout (\d+)m/), maxDeadline);
  assertGreater(terminationGracePeriod, preStopDelay + maxDeadline);
});
