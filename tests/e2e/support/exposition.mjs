// Parses the Prometheus text exposition format, and checks the invariants that promtool does not check.
import assert from "node:assert/strict";

// Returns a map from each series (its name and labels, verbatim) to its value.
export function parseExposition(text) {
  const samples = new Map();
  for (const line of text.split("\n").filter((line) => line && !line.startsWith("#"))) {
    const [, series, value] = line.match(/^(\w+(?:\{.*\})?) (\d+(?:\.\d+)?)$/s) ?? assert.fail(line);
    assert.ok(!samples.has(series), `${series} is duplicated`);
    samples.set(series, Number(value));
  }
  return samples;
}

// Asserts that each histogram's bounds increase to +Inf, that its buckets are cumulative, and that the last equals its `_count`.
export function checkHistograms(samples) {
  let [previousBound, previousCount] = [0, 0];
  for (const [series, value] of samples) {
    const [, name, labels, le] = series.match(/^(\w+)_bucket\{(.*?),?le="([^"]+)"\}$/s) ?? [];
    if (!name) continue;
    assert.ok(
      (le === "+Inf" || Number(le) > previousBound) && value >= previousCount,
      `${series} ${value} is out of order; the previous bucket has ${previousCount}`,
    );
    [previousBound, previousCount] = le === "+Inf" ? [0, 0] : [Number(le), value];
    if (le === "+Inf") assert.equal(samples.get(`${name}_count${labels && `{${labels}}`}`), value, series);
  }
  assert.equal(previousBound, 0);
}

export async function scrapeMetrics(port) {
  const { text } = await port.get("/metrics?format=prometheus");
  const samples = parseExposition(text);
  checkHistograms(samples);
  return samples;
}
