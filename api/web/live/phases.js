// Renders the phase ring, with a panel for each phase and its queue, and for each queue that has no phase.
import { createBlockerLink, createDefinition, createElement, getElement, setChildren, setText } from "../dom.js";
import { formatAge, formatCount, formatDuration, formatPercent, formatQuantity } from "../format.js";
import { PHASES, QUEUE_LABELS } from "../model.js";
import { createRing } from "../ring.js";

/** @import { Sample } from "./sample.js" */

const [GAUGE_SEGMENTS, MAX_THREAD_MARKERS] = [32, 64];
const IDLE_UTILIZATION = 0.0005; // serving the page's own events keeps an idle loop below this utilization
const ring = createRing("The six phases, and the share of the time that each takes");
const NON_PHASE_QUEUES = {
  thread_pool: "",
  next_tick: "Emptied after every callback, in any phase",
  microtask: "Promise handlers, emptied after the nextTicks",
};

/**
 * Creates a panel. Its elements are reused across updates, so that a warning's link keeps the focus.
 * @param {string} name @param {string} title @param {string} description @param {string} [queue]
 */
function createPanel(name, title, description, queue) {
  const [rateElement, descriptionElement, metricsElement] = [
    createElement("span"),
    createElement("p", {}, description),
    createElement("div", queue ? { "data-queue": queue } : {}),
  ];
  const [warningText, blockerElement] = [createElement("span"), createElement("span")];
  const warning = createElement("p", { class: "warning", hidden: "" }, warningText, blockerElement);
  const element = createElement(
    "section",
    { class: "panel", "data-colour": name },
    createElement("h3", {}, title, rateElement),
    descriptionElement,
    warning,
    metricsElement,
  );
  return { name, queue, element, rateElement, descriptionElement, metricsElement, warning, warningText, blockerElement };
}

const phasePanels = PHASES.map(({ name, label, description, queue }) => createPanel(name, label, description, queue));
const queuePanels = Object.entries(NON_PHASE_QUEUES).map(([name, description]) => createPanel(name, QUEUE_LABELS[name], description, name));
const panels = [...phasePanels, ...queuePanels];
getElement("cycle").append(ring.element, ...panels.map(({ element }) => element));

/** Returns a gauge that is filled up to the queue's `depth`, and in a lighter colour up to its `peak`. @param {QueueMetrics} queue */
function createDepthGauge({ depth, peak }) {
  const itemsPerSegment = Math.max(1, Math.ceil(peak / GAUGE_SEGMENTS));
  const markers = Array.from({ length: GAUGE_SEGMENTS }, (_, index) =>
    createElement("i", { class: index * itemsPerSegment < depth ? "now" : index * itemsPerSegment < peak ? "peak" : "" }),
  );
  return createElement("div", { class: "pips", title: `One mark for ${formatQuantity(itemsPerSegment, "item")}` }, ...markers);
}

/** @param {string} term @param {Distribution} distribution */
const createQuantileRows = (term, { p50, p99, max }) => [
  createDefinition(`${term} p50`, max ? formatDuration(p50) : "–"),
  createDefinition(`${term} p99`, max ? formatDuration(p99) : "–"),
];

/** @param {Sample} sample @param {string} name */
function createQueueMetrics(sample, name) {
  const queue = sample.metrics.queues[name];
  const list = createElement(
    "dl",
    {},
    createDefinition(name === "timers" ? "armed" : "queued", formatCount(queue.depth)),
    createDefinition("peak", formatCount(queue.peak)),
    ...createQuantileRows("wait", queue.delay_us),
  );
  return [createDepthGauge(queue), list];
}

/** @param {LoopMetrics["thread_pool"]} pool */
function createThreadGauge({ size, busy }) {
  const markers = Array.from({ length: Math.min(size, MAX_THREAD_MARKERS) }, (_, index) =>
    createElement("i", { class: index < (busy * Math.min(size, MAX_THREAD_MARKERS)) / size ? "now" : "" }),
  );
  return createElement("span", { class: "threads" }, ...markers, `${busy} of ${formatQuantity(size, "thread")} at work`);
}

/** @param {Sample} sample @param {string[]} stalledPhases */
export function renderPhases(sample, stalledPhases) {
  const tickRate = sample.getRate(({ loop }) => loop.ticks);
  const activityText = sample.utilization < IDLE_UTILIZATION ? "asleep in poll" : `${formatQuantity(tickRate, "tick")}/s`;
  ring.render([stalledPhases.length ? "blocked" : "busy", formatPercent(sample.utilization), activityText], (phase) => {
    const share = sample.getShare(phase) || 0;
    return { share, intensity: Math.sqrt(share), valueLabel: formatPercent(sample.getShare(phase)), isStalled: stalledPhases.includes(phase) };
  });
  for (const { name, rateElement } of phasePanels) {
    setText(rateElement, `${formatQuantity(sample.getRate(({ phases }) => phases[name].callbacks), "callback")}/s`);
  }
  for (const { name, rateElement } of queuePanels) {
    setText(rateElement, `${formatQuantity(sample.getRate(({ queues }) => queues[name].total), "run")}/s`);
  }
  for (const { name, queue, metricsElement } of panels) {
    setChildren(
      metricsElement,
      ...(queue ? createQueueMetrics(sample, queue) : [
        createElement("dl", {}, ...createQuantileRows("time", sample.metrics.phases[name].tick_us)),
      ]),
    );
  }
  setChildren(queuePanels[0].descriptionElement, createThreadGauge(sample.metrics.thread_pool));
}

/**
 * Shows `message` with the duration and job of `delay` on the panel of `queue`. Hides the warning if `delay` is undefined.
 * @param {string} queue @param {string} message @param {Delay} [delay]
 */
export function renderWarning(queue, message, delay) {
  const panel = panels.find((candidate) => candidate.queue === queue);
  if (!panel) return;
  panel.warning.hidden = !delay;
  if (!delay) return;
  setText(panel.warningText, `${message} for ${formatDuration(delay.us)}, ${formatAge(delay.ago_us)}: `);
  if (panel.blockerElement.dataset.job !== String(delay.job)) setChildren(panel.blockerElement, createBlockerLink(delay));
  panel.blockerElement.dataset.job = String(delay.job);
}
