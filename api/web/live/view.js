// The Live view, which displays the metrics history of all loops or of one.
import { createDefinition, createElement, getElement, queryElement, setChildren, setText } from "../dom.js";
import { subscribe } from "../events.js";
import { formatBytes, formatClockTime, formatCount, formatDuration } from "../format.js";
import { listOngoingStalls } from "../stalls.js";
import { showToast } from "../toast.js";
import { renderBlockers } from "./blockers.js";
import { renderCharts } from "./charts.js";
import { startDemoJob } from "./demo.js";
import { history, recordMetrics } from "./history.js";
import { renderPhases } from "./phases.js";
import { computeSample } from "./sample.js";

const workerSelect = queryElement("#worker", HTMLSelectElement);
let isNewStream = false;
let animationFrameId = 0;

/** @param {string} term @param {string} value @param {string} period */
const createHeadline = (term, value, period) =>
  createDefinition(term, createElement("b", {}, value), createElement("span", { class: "hint" }, period));

/** @param {import("./sample.js").Sample} sample @param {Metrics} metrics @param {string} period */
function renderHeadlines({ metrics: loopMetrics, getRate }, { memory, workers }, period) {
  setChildren(
    getElement("headlines"),
    createHeadline("Jobs each second", formatCount(getRate(({ jobs }) => jobs.done + jobs.failed + jobs.cancelled)), period),
    createHeadline("Jobs running", formatCount(loopMetrics.jobs.running), "now"),
    createHeadline("Loop lag, p99", formatDuration(loopMetrics.loop.lag_us.p99), "last 10 s"),
    createHeadline("Reply time, p99", formatDuration(loopMetrics.http.latency_us.p99), "last 10 s"),
    createHeadline("Connections", formatCount(loopMetrics.http.connections), "now, main port"),
    createHeadline("Job memory", formatBytes(memory.used_bytes), workers > 1 ? "now, all loops" : "now"),
  );
}

/** @param {number} workerCount */
function updateWorkerSelect(workerCount) {
  workerSelect.hidden = workerCount === 1;
  getElement("live").classList.toggle("one-loop", workerCount === 1);
  if (workerSelect.length === workerCount + 1) return;
  const options = Array.from({ length: workerCount }, (_, index) => new Option(`Loop ${index}`, String(index)));
  setChildren(workerSelect, new Option(`All ${workerCount} loops`, ""), ...options);
}

/** @param {boolean} isUserInitiated */
function renderView(isUserInitiated) {
  const latest = history.at(-1);
  if (!latest || getElement("live").hidden) return;
  updateWorkerSelect(latest.workers);
  const worker = workerSelect.value ? Number(workerSelect.value) : null;
  const samples = history.map((metrics, index) => computeSample(history[index - 1], metrics, worker));
  const sample = samples[samples.length - 1];
  const stalls = listOngoingStalls().filter((stall) => worker === null || stall.worker === worker);
  // The interval between snapshots is longer if the loop that sends them was blocked.
  const period = sample.seconds > 1.6 ? `last ${Math.round(sample.seconds)} s` : "last second";
  setText(getElement("cycle-title"), `${latest.workers === 1 ? "The loop" : workerSelect.selectedOptions[0].text}, in the ${period}`);
  renderHeadlines(sample, latest, period);
  renderPhases(sample, stalls.map((stall) => stall.phase));
  renderBlockers(history, worker, sample.metrics, isUserInitiated);
  renderCharts(samples.slice(1), latest.uptime_s);
}

export const openLive = () => renderView(true);

function reportRestart() {
  const message = `Since ${formatClockTime(new Date())} a new process answers: the server has restarted, or this is another replica.`;
  setText(getElement("restart"), `${message} The figures and charts start again.`);
  getElement("restart").hidden = false;
  if (getElement("live").hidden) showToast(message);
}

workerSelect.onchange = openLive;
getElement("demo").onclick = ({ detail }) => {
  if (detail > 1) return;
  workerSelect.value = ""; // the server selects the loop that runs the job
  openLive();
  startDemoJob();
};
subscribe("connect", (info) => {
  isNewStream = true;
  for (const element of document.querySelectorAll(".slow-ms")) setText(element, `${formatCount(info.slow_ms)}\u00a0ms`);
});
subscribe("metrics", (metrics) => {
  if (recordMetrics(metrics, isNewStream)) reportRestart();
  isNewStream = false;
  cancelAnimationFrame(animationFrameId);
  animationFrameId = requestAnimationFrame(() => renderView(false));
});
