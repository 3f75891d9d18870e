// Reads the timings and the DNS settings from the Kubernetes manifests. All times are in seconds.
import { readDockerConfig } from "./fleet.mjs";

export const DNS_CACHE_SECONDS = 30; // This is the usual CoreDNS setting.

export const matchNumber = (text, pattern, defaultValue) => Number(text.match(pattern)?.[1] ?? defaultValue);

const documents = ["replicas", "balancer"].flatMap((name) =>
  readDockerConfig(`kubernetes/${name}.yaml`).replace(/ *#.*/g, "").split("---\n"),
);

export const findManifest = (kind, name) =>
  documents.find((text) => text.includes(`\nkind: ${kind}\nmetadata:\n  name: ${name}\n`));

export function readTimings(deployment) {
  const text = findManifest("Deployment", deployment);
  return {
    readinessDelay: matchNumber(text, /readinessProbe:\n(?: {12}.*\n)*? +initialDelaySeconds: (\d+)/, 0),
    preStopDelay: matchNumber(text, /preStop:\s+exec: { command: \[sleep, "(\d+)"\] }/, 0),
    terminationGracePeriod: matchNumber(text, /terminationGracePeriodSeconds: (\d+)/, 30),
  };
}

// Without this setting, a Service lists only the pods that are ready and not terminating.
export const isPublishingAllPods = (service) => findManifest("Service", service).includes("publishNotReadyAddresses: true");
