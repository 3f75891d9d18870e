// Renders the metrics history as four charts.
import { createAxis, createChart } from "../chart.js";
import { createElement, getElement } from "../dom.js";
import { formatCount, formatDuration, formatPercent } from "../format.js";
import { PHASES } from "../model.js";
import { getThemeColour } from "../theme.js";
import { WINDOW_S } from "./history.js";

/** @import { Sample } from "./sample.js" */
/** @typedef {{label: string, colourName: string, getValue: (sample: Sample) => number}} Series */
/** @typedef {{title: string, format: (value: number) => string, scale: object, isStacked?: boolean, series: Series[]}} ChartSpec */

/** @param {string} status @param {string} colourName @returns {Series} */
const createJobRateSeries = (status, colourName) =>
  ({ label: status, colourName, getValue: (sample) => sample.getRate(({ jobs }) => jobs[status]) });

/** @type {ChartSpec[]} */
const chartSpecs = [
  {
    title: "Utilization",
    format: formatPercent,
    scale: { max: 1 },
    series: [{ label: "the share of each second spent at work", colourName: "accent", getValue: (sample) => sample.utilization }],
  },
  {
    title: "Time by phase",
    format: formatPercent,
    scale: { suggestedMax: 0.01 },
    isStacked: true,
    series: PHASES.map(({ name, label }) => ({ label, colourName: name, getValue: (sample) => sample.getShare(name) })),
  },
  {
    title: "Longest block",
    format: formatDuration,
    scale: { suggestedMax: 20_000 },
    series: [{ label: "the longest stall or slow callback of each second", colourName: "danger", getValue: (sample) => sample.longestBlockUs }],
  },
  {
    title: "Jobs each second",
    format: formatCount,
    scale: { suggestedMax: 4 },
    isStacked: true,
    series: [
      createJobRateSeries("done", "accent"),
      createJobRateSeries("failed", "danger"),
      createJobRateSeries("cancelled", "idle_prepare"),
      createJobRateSeries("rejected", "pending"),
    ],
  },
];

/** @param {number} seconds */
const formatTimeOffset = (seconds) => (seconds > -0.5 ? "now" : `−${Math.round(-seconds)} s`);

/** @param {ChartSpec} spec */
function createHistoryChart({ title, format, scale, isStacked = false, series }) {
  const canvas = createElement("canvas", { role: "img", "aria-label": `${title}, over the last minutes` });
  const legend = createElement(
    "ul",
    { class: "legend" },
    ...series.map(({ label, colourName }) => createElement("li", { "data-colour": colourName }, label)),
  );
  getElement("charts").append(
    createElement("section", { class: "card" }, createElement("h2", {}, title), createElement("div", {}, canvas), legend),
  );
  const datasets = series.map(({ label, colourName }, index) => ({
    label,
    data: [],
    fill: isStacked && index ? "-1" : "origin",
    borderWidth: isStacked ? 0 : 1.5,
    borderColor: () => getThemeColour(colourName),
    backgroundColor: () => getThemeColour(colourName).replace(")", `, ${isStacked ? 0.85 : 0.14})`),
  }));
  const callbacks = {
    title: (/** @type {{raw: {x: number}}[]} */ [item]) => formatTimeOffset(item.raw.x),
    label: (/** @type {{dataset: Series, raw: {y: number}}} */ item) => `${item.dataset.label}: ${format(item.raw.y)}`,
  };
  return createChart(canvas, {
    data: { datasets },
    options: {
      elements: { point: { radius: 0 } },
      interaction: { mode: "index", intersect: false },
      plugins: { legend: { display: false }, tooltip: { callbacks } },
      scales: {
        x: { ...createAxis(formatTimeOffset, { count: 4 }), min: -WINDOW_S, max: 0 },
        y: { ...createAxis(format, { maxTicksLimit: 5 }), min: 0, stacked: isStacked, ...scale },
      },
    },
  });
}

const charts = chartSpecs.map(createHistoryChart);

/**
 * Plots `samples`. The time axis spans 30 seconds at first, and grows with the history up to WINDOW_S.
 * @param {Sample[]} samples @param {number} now
 */
export function renderCharts(samples, now) {
  const spanSeconds = Math.min(WINDOW_S, 30 * Math.ceil((now - (samples[0]?.uptimeSeconds ?? now) + 1) / 30));
  charts.forEach((chart, index) => {
    chartSpecs[index].series.forEach(({ getValue }, seriesIndex) => {
      chart.data.datasets[seriesIndex].data = samples.map((sample) => ({ x: sample.uptimeSeconds - now, y: getValue(sample) }));
    });
    chart.options.scales.x.min = -spanSeconds;
    chart.update();
  });
}
