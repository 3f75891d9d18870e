// Validates the examples and the server's actual responses against /openapi.json.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import Ajv from "ajv/dist/2020.js";
import { generateJob } from "../order/random-job.mjs";
import { subscribeToEvents } from "./support/events.mjs";
import { waitForResult } from "./support/results.mjs";
import { FILES_DIR, REPO_DIR, startTestServer } from "./support/server.mjs";
import { FOREVER_MS, MAY_BLOCK_FOREVER, busy, createEndlessJob, fail, immediate, repeat, timeout } from "./support/steps.mjs";
import { startTestUpstream } from "./support/upstream.mjs";
import { waitForMetrics } from "./support/usage.mjs";

const EXAMPLES_DIR = path.join(REPO_DIR, "examples");

const resolveReference = (document, value) =>
  value.$ref ? value.$ref.split("/").slice(1).reduce((node, key) => node[key], document) : value;

// Returns a function that returns a value's validation errors, or "" if it has none. The document allows additional
// properties in responses, but this validator rejects them.
function createValidator(document) {
  const forbidExtraProperties = (value) =>
    JSON.parse(JSON.stringify(value).replaceAll("#/components/schemas/", "schema:"), (key, node) =>
      node?.type === "object" && node.properties ? { additionalProperties: false, ...node } : node,
    );
  const ajv = new Ajv({ allowUnionTypes: true });
  for (const [name, schema] of Object.entries(document.components.schemas)) ajv.addSchema(forbidExtraProperties(schema), `schema:${name}`);
  return (schema, value) => {
    const isValid = ajv.validate(typeof schema === "string" ? `schema:${schema}` : forbidExtraProperties(schema), value);
    return isValid ? "" : `${ajv.errorsText()} in ${JSON.stringify(value).slice(0, 500)}`;
  };
}

test("the OpenAPI document", async (t) => {
  const upstream = await startTestUpstream(t);
  const options = { env: { LOOPSCOPE_TOKEN: "a token for this test" }, headers: { authorization: "Bearer a token for this test" } };
  const server = await startTestServer(t, ["--scripts", "--root", FILES_DIR, ...upstream.allow, "--workers", "2", ...MAY_BLOCK_FOREVER], options);
  const { body: document } = await server.get("/openapi.json");
  const getValidationErrors = createValidator(document);
  const testedOperations = new Set();

  // `route` is the document's path template, which differs from `target` if the path has a parameter.
  async function sendValidatedRequest(status, method, target, { route = target.split("?")[0], ...request } = {}) {
    const response = await server.admin.request(method, target, request);
    assert.equal(response.status, status, response.text);
    const { responses, operationId } = document.paths[route][method.toLowerCase()];
    const { content, headers = {} } = resolveReference(document, responses[status] ?? responses.default);
    const { schema = true } = content[response.headers.get("content-type").split(";")[0]] ?? content["*/*"];
    assert.equal(getValidationErrors(schema, response.body ?? response.text), "");
    for (const name of Object.keys(headers)) assert.ok(response.headers.has(name), name);
    testedOperations.add(operationId);
    return response;
  }
  const submitSteps = (status, steps, query = "") => sendValidatedRequest(status, "POST", `/jobs${query}`, { body: JSON.stringify({ steps }) });

  await t.test("has the server's version, and all of its references resolve", async () => {
    assert.deepEqual([document.openapi, document.info.version], ["3.1.0", (await server.get("/info")).body.version]);
    for (const [, $ref] of JSON.stringify(document).matchAll(/"\$ref":"([^"]+)"/g)) assert.ok(resolveReference(document, { $ref }), $ref);
  });

  await t.test("describes a script's result, its stall and its syntax error", async () => {
    const body = "setImmediate(function slow() { for (const end = Date.now() + 50; Date.now() < end; ); null.x })";
    const { body: result } = await sendValidatedRequest(200, "POST", "/jobs?name=a&seed=1&env.a=b", { body });
    assert.ok(result.error.stack && result.trace[1].stack);
    assert.ok((await sendValidatedRequest(200, "GET", "/metrics")).body.slow.some(({ stack }) => stack));
    assert.equal((await sendValidatedRequest(400, "POST", "/jobs", { body: "let 1" })).body.line, 1);
  });

  await t.test("describes an exploration and a replay", async () => {
    const body = "setTimeout(() => null.x); setImmediate(() => process.exit(Math.random() > 2 ? 1 : 0))";
    const { body: exploration } = await sendValidatedRequest(200, "POST", "/jobs?explore=true&runs=50&io_ms=1&jitter_ms=1", { body });
    assert.ok(exploration.outcomes.some(({ error }) => error));
    assert.ok((await sendValidatedRequest(200, "POST", `/jobs?schedule=${exploration.outcomes[1].schedule}`, { body })).body.virtual_us);
    await sendValidatedRequest(422, "POST", "/jobs?schedule=1-o0.0", { body });
  });

  const examples = fs.readdirSync(EXAMPLES_DIR).filter((name) => name.endsWith(".json"));
  assert.ok(examples.length >= 10);
  for (const name of examples) {
    await t.test(`examples/${name} matches the schema, and runs`, async () => {
      const job = JSON.parse(fs.readFileSync(path.join(EXAMPLES_DIR, name), "utf8"));
      assert.equal(getValidationErrors("Job", job), "");
      const id = await server.admin.submit({ seed: 1, ...job });
      const isLongRunning = job.deadline_ms > 60_000;
      if (isLongRunning) await server.admin.delete(`/jobs/${id}`);
      const result = await waitForResult(server.admin, id);
      assert.deepEqual([result.status, getValidationErrors("Result", result)], [isLongRunning ? "cancelled" : "done", ""]);
      if (name.startsWith("puzzle-") && /^\d/.test(result.output[0])) assert.deepEqual(result.output, [...result.output].sort());
    });
  }

  await t.test("the schema accepts random jobs, which use every op except respond", () => {
    const jobs = Array.from({ length: 100 }, (_, seed) => generateJob(seed, upstream.url, true).job);
    for (const job of jobs) assert.equal(getValidationErrors("Job", job), "");
    const text = JSON.stringify(jobs);
    const ops = Object.keys(document.components.schemas).flatMap((name) => name.match(/(?<=^op\.).*/) ?? []);
    assert.deepEqual([ops.length, ops.filter((op) => !text.includes(`"op":"${op}"`))], [19, ["respond"]]);
  });

  await t.test("the schema rejects the steps that the server rejects", async () => {
    const invalidSteps = [
      true,
      { op: "sleep" },
      { op: "busy" },
      { op: "busy", ms: -1 },
      { op: "work", ms: -1 },
      { op: "nextTick", id: "a" },
      { op: "nextTick", times: 0 },
      { op: "respond", status: 199 },
      { op: "choose", from: [] },
      { op: "promise", of: busy(1) },
      { op: "promise", of: immediate(), reject: "no" },
      { op: "promise", of: immediate(), mode: "race" },
      { op: "promise", mode: "race" },
      { op: "promise", chain: [{ then: [], catch: [] }] },
      { op: "async", do: [{ op: "await", of: [] }] },
    ];
    const acceptedSteps = [];
    for (const step of invalidSteps) {
      await submitSteps(422, [step]);
      if (!getValidationErrors("Job", { steps: [step] })) acceptedSteps.push(step);
    }
    assert.deepEqual(acceptedSteps, []);
  });

  await t.test("describes results", async () => {
    const allFieldSteps = [
      { op: "choose", from: [{}] },
      timeout(1),
      busy(20),
      { op: "readFile", path: "4k.txt" },
      { op: "httpGet", url: upstream.url, do: [repeat(10_001, "line", { op: "nextTick" }), immediate(fail("boom"))] },
    ];
    for (const query of ["", "?trace=false", "?format=text", "?format=chrome", "?format=node"]) await submitSteps(200, allFieldSteps, query);
    await submitSteps(418, [{ op: "respond", status: 418 }]);
  });

  await t.test("describes rejections", async () => {
    await submitSteps(400, [], "?format=xml");
    await submitSteps(403, [{ op: "readFile", path: "../order.json" }]);
    await sendValidatedRequest(401, "GET", "/metrics", { headers: { authorization: "" } });
    for (const method of ["GET", "DELETE"]) await sendValidatedRequest(404, method, "/jobs/none", { route: "/jobs/{id}" });
  });

  await t.test("describes long jobs, metrics and events, during and after a stall", async (t) => {
    const reader = await subscribeToEvents(t, server.admin, `Authorization: ${options.headers.authorization}`);
    const { id } = (await submitSteps(202, [timeout(FOREVER_MS)], "?wait=false")).body;
    const blockers = [];
    for (const count of [1, 2]) {
      blockers.push(await server.admin.submit(createEndlessJob("blocker", busy(FOREVER_MS))));
      await waitForMetrics(server, ({ stalls }) => stalls.filter(({ name }) => name === "blocker").length === count);
    }
    await waitForMetrics(server, ({ stalls }) => stalls.every(({ for_us }) => for_us > 1e6));
    await sendValidatedRequest(503, "GET", "/readyz");
    for (const target of ["/jobs", "/metrics", "/metrics?format=prometheus"]) await sendValidatedRequest(200, "GET", target);
    for (const blocker of blockers) await sendValidatedRequest(200, "POST", `/jobs/${blocker}/cancel`, { route: "/jobs/{id}/cancel" });
    for (const method of ["GET", "DELETE", "GET"]) await sendValidatedRequest(200, method, `/jobs/${id}`, { route: "/jobs/{id}" });
    for (const [type, schema] of Object.entries({ stall: "StallEvent", job: "Summary", metrics: "Metrics" })) {
      assert.equal(getValidationErrors(schema, await reader.find(type)), "");
    }
    testedOperations.add("getEvents");
  });

  await t.test("describes saved jobs, their executions and the job list", async () => {
    const [savedRoute, runRoute] = [{ route: "/saved/{name}" }, { route: "/run/{name}" }];
    for (const status of [201, 200]) await sendValidatedRequest(status, "PUT", "/saved/a", { ...savedRoute, body: JSON.stringify({ steps: [fail("boom")] }) });
    await sendValidatedRequest(422, "PUT", "/saved/a", { ...savedRoute, body: "[]" });
    await sendValidatedRequest(200, "GET", "/saved");
    await sendValidatedRequest(200, "GET", "/saved/a", savedRoute);
    await sendValidatedRequest(500, "GET", "/run/a", runRoute);
    await sendValidatedRequest(202, "POST", "/run/a?wait=false", runRoute);
    for (const status of [200, 404]) await sendValidatedRequest(status, "DELETE", "/saved/a", savedRoute);
    await sendValidatedRequest(404, "GET", "/run/a", runRoute);
    for (const query of ["sort=duration&limit=1", "format=text"]) await sendValidatedRequest(200, "GET", `/jobs?${query}`);
  });

  await t.test("describes the other routes, and exactly which routes require a token", async () => {
    const needsToken = async (target) => (await fetch(server.url + target, { method: "HEAD" })).status === 401;
    for (const target of ["/healthz", "/info", "/openapi.json", "/"]) await sendValidatedRequest(200, "GET", target);
    await sendValidatedRequest(200, "GET", "/web/main.js", { route: "/web/{file}" });
    for (const [route, { get, post }] of Object.entries(document.paths)) assert.equal(await needsToken(route), !(get ?? post).security, route);
  });

  await t.test("has every route of the server, and each one was tested", () => {
    const routesSource = fs.readFileSync(path.join(REPO_DIR, "api/route/router.c"), "utf8");
    const operations = Object.values(document.paths).flatMap((item) => Object.values(item).flatMap((operation) => operation.operationId ?? []));
    assert.deepEqual([...testedOperations].sort(), operations.sort());
    assert.equal(operations.length, routesSource.match(/\.(get|post|put|delete)(\.handle)? = /g).length);
  });
});
