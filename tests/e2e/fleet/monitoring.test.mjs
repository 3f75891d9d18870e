// Tests real Prometheus, with docker/prometheus/ and the dashboard's queries, against two replicas.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { fileURLToPath } from "node:url";
import { startTestPrometheus } from "../support/prometheus.mjs";
import { createTempDirectory } from "../support/temp-directory.mjs";
import { waitUntil } from "../support/server.mjs";
import { DOCKER_DIR, TOKEN, readDockerConfig, mapAdminAddresses, loadDashboard, startReplicas } from "./fleet.mjs";

const JOB = { name: "load", steps: [{ op: "work", ms: 5, do: [{ op: "setImmediate" }] }] };

test("each alert fires when it should, and not before", () => {
  const casesFile = fileURLToPath(new URL("alerts.yml", import.meta.url));
  const { status, stdout, stderr, error } = spawnSync("promtool", ["test", "rules", casesFile], { encoding: "utf8" });
  assert.equal(status, 0, error ?? stdout + stderr);
});

test("Prometheus monitors the fleet", async (t) => {
  const replicas = await startReplicas(t);
  const admins = mapAdminAddresses(replicas);
  const tokenFile = path.join(createTempDirectory(), "token");
  fs.writeFileSync(tokenFile, TOKEN);
  const replacements = { ...admins, "/etc/prometheus": path.join(DOCKER_DIR, "prometheus"), "/run/secrets/token": tokenFile };
  const { api, query } = await startTestPrometheus(t, readDockerConfig("prometheus/prometheus.yml", replacements));
  const dashboard = loadDashboard(8);
  const instances = Object.values(admins).sort();

  await t.test("both replicas are scraped, with the token", async () => {
    await waitUntil(async () => (await query("up == 1")).length === 2, "two scrapes", 60_000);
    const [, metric, label] = dashboard.templating.list[0].query.match(/^label_values\((\w+), (\w+)\)$/);
    assert.deepEqual((await query(metric)).map(({ labels }) => labels[label]).sort(), instances);
  });

  await t.test("each of the dashboard's queries returns numbers and the labels of its legend", async () => {
    for (const { title, targets } of dashboard.panels) {
      for (const { expr, legendFormat } of targets) {
        const series = await waitUntil(async () => {
          await Promise.all(replicas.map((replica) => replica.run(JOB)));
          return (await query(expr)).find(({ value }) => Number.isFinite(value));
        }, `data for "${title}"`);
        for (const [, label] of legendFormat.matchAll(/{{(\w+)}}/g)) assert.ok(series.labels[label], `${title}: ${label}`);
      }
    }
  });

  await t.test("each metric that an alert names exists", async () => {
    const { groups } = await api("rules");
    const names = groups.flatMap(({ rules }) => rules).flatMap((rule) => rule.query.match(/loopscope_\w+|\bup\b/g));
    for (const name of new Set(names)) assert.notDeepEqual(await query(name), [], name);
  });

  await t.test("a stall fires its alert while it lasts, for that replica", async () => {
    const getFiringInstances = async () =>
      (await query('ALERTS{alertname="LoopscopeStalled", alertstate="firing"}')).map(({ labels }) => labels.instance);
    const [stalled] = replicas;
    assert.deepEqual(await getFiringInstances(), []);
    await stalled.admin.submit([{ op: "busy", ms: 9900 }]);
    await waitUntil(async () => (await getFiringInstances()).length, "the alert");
    assert.equal((await stalled.admin.metrics()).stalls.length, 1);
    assert.deepEqual(await getFiringInstances(), [admins["replica-1:8081"]]);
  });
});
