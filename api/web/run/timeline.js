// The timeline's viewport: zooming, panning and selection.
import { createAxis, createChart } from "../chart.js";
import { getElement, queryElement } from "../dom.js";
import { formatDuration } from "../format.js";
import { layOutLanes } from "./lanes.js";
import { LANE_LABEL_WIDTH, paintLanes, ROW_HEIGHT } from "./paint.js";
import { seekTo } from "./player.js";

/** @import { Callback } from "./trace.js" */

const [AXIS_HEIGHT, DRAG_THRESHOLD_PIXELS, MIN_SPAN_US] = [30, 4, 10];
const preciseFormat = new Intl.NumberFormat("en", { maximumFractionDigits: 6 });
const canvas = queryElement("#timeline canvas", HTMLCanvasElement);
/** @type {import("./lanes.js").Lane[]} */
let lanes = [];
/** @type {Callback | undefined} */
let current;
let [viewStartUs, viewSpanUs, totalUs] = [0, 1, 1];
/** @type {{x: number, from: number, hasMoved: boolean} | null} */
let drag = null;
/** The x coordinate of each active pointer, by pointer id. @type {Map<number, number>} */
const pointerPositions = new Map();

const chart = createChart(canvas, {
  plugins: [{ id: "lanes", afterDraw: (/** @type {ChartInstance} */ instance) => current && paintLanes(instance, lanes, current) }],
  options: {
    events: [],
    layout: { padding: { left: LANE_LABEL_WIDTH, right: 16 } },
    plugins: { legend: { display: false } },
    scales: {
      x: {
        ...createAxis((us) => formatDuration(us, preciseFormat), { includeBounds: false, autoSkipPadding: 24 }),
        position: "top",
        // Without this, the plot's edges would shift with the tick labels during a drag.
        afterFit: (/** @type {object} */ scale) => Object.assign(scale, { paddingLeft: 0, paddingRight: 0 }),
      },
      y: { display: false },
    },
  },
});

/** @param {number} start @param {number} length */
function setViewport(start, length) {
  viewSpanUs = Math.max(MIN_SPAN_US, Math.min(totalUs, length));
  viewStartUs = Math.max(0, Math.min(totalUs - viewSpanUs, start));
  Object.assign(chart.options.scales.x, { min: viewStartUs, max: viewStartUs + viewSpanUs });
  canvas.ariaLabel = `Timeline from ${formatDuration(viewStartUs)} to ${formatDuration(viewStartUs + viewSpanUs)}`;
  chart.update();
}

/** @param {number} factor @param {number} anchor the time whose x coordinate stays fixed */
function zoomViewport(factor, anchor) {
  const length = Math.max(MIN_SPAN_US, viewSpanUs * factor);
  setViewport(anchor - ((anchor - viewStartUs) * length) / viewSpanUs, length);
}

/** @param {number} time */
const isInView = (time) => time >= viewStartUs && time <= viewStartUs + viewSpanUs;

const getZoomAnchor = () => (current && isInView(current.start_us) ? current.start_us : viewStartUs + viewSpanUs / 2);

/** @param {PointerEvent} event */
function seekToNearestBar({ offsetX, offsetY }) {
  const time = chart.scales.x.getValueForPixel(offsetX);
  const row = lanes.flatMap(({ rows }) => rows)[Math.floor((offsetY - chart.chartArea.top) / ROW_HEIGHT)] ?? [];
  /** @param {import("./lanes.js").Bar} bar */
  const getDistance = (bar) => Math.max(bar.from - time, time - bar.to, 0);
  if (row.length) seekTo(row.reduce((best, bar) => (getDistance(bar) <= getDistance(best) ? bar : best)).callback.index);
}

/** Zooms around the other pointer as `pointerId` moves to `x`. @param {number} pointerId @param {number} x */
function applyPinch(pointerId, x) {
  const [[, anchorX]] = [...pointerPositions].filter(([id]) => id !== pointerId);
  const [previousDistance, nextDistance] = [pointerPositions.get(pointerId) ?? x, x].map(
    (position) => Math.max(DRAG_THRESHOLD_PIXELS, Math.abs(position - anchorX)),
  );
  pointerPositions.set(pointerId, x);
  zoomViewport(previousDistance / nextDistance, chart.scales.x.getValueForPixel(anchorX));
}

/** @param {Callback[]} trace */
export function loadTimeline(trace) {
  lanes = layOutLanes(trace);
  totalUs = Math.max(MIN_SPAN_US, trace[trace.length - 1].end_us * 1.02);
  getElement("timeline").style.height = `${lanes.flatMap(({ rows }) => rows).length * ROW_HEIGHT + AXIS_HEIGHT}px`;
  current = trace[0];
  setViewport(0, totalUs);
}

/** @param {Callback} callback */
export function selectTimelineCallback(callback) {
  current = callback;
  if (isInView(callback.start_us)) chart.draw();
  else setViewport(callback.start_us - viewSpanUs / 2, viewSpanUs);
}

getElement("zoom-in").onclick = () => zoomViewport(0.5, getZoomAnchor());
getElement("zoom-out").onclick = () => zoomViewport(2, getZoomAnchor());
getElement("zoom-all").onclick = () => setViewport(0, totalUs);
getElement("zoom-step").onclick = () => {
  if (!current) return;
  // A timer's delay is intentional, so only its lateness counts as waiting time.
  const start = current.queue === "timers" ? current.ready_us : current.scheduled_us;
  const length = Math.max(MIN_SPAN_US, current.end_us - start);
  setViewport(start - length / 2, length * 2);
};

canvas.addEventListener("wheel", (event) => {
  if (viewSpanUs === totalUs && event.deltaY > 0) return; // fully zoomed out, so the page scrolls instead
  event.preventDefault();
  zoomViewport(Math.exp(event.deltaY / 300), chart.scales.x.getValueForPixel(event.offsetX));
});
canvas.addEventListener("pointerdown", ({ pointerId, offsetX }) => {
  pointerPositions.set(pointerId, offsetX);
  drag = pointerPositions.size === 1 ? { x: offsetX, from: viewStartUs, hasMoved: false } : null;
  canvas.setPointerCapture(pointerId);
});
canvas.addEventListener("pointermove", ({ pointerId, offsetX }) => {
  if (pointerPositions.size === 2 && pointerPositions.has(pointerId)) applyPinch(pointerId, offsetX);
  if (!drag) return;
  drag.hasMoved ||= Math.abs(offsetX - drag.x) > DRAG_THRESHOLD_PIXELS;
  if (drag.hasMoved) setViewport(drag.from + ((drag.x - offsetX) * viewSpanUs) / (chart.chartArea.right - chart.chartArea.left), viewSpanUs);
});
canvas.addEventListener("pointerup", (event) => drag && !drag.hasMoved && seekToNearestBar(event));
canvas.addEventListener("lostpointercapture", ({ pointerId }) => {
  pointerPositions.delete(pointerId);
  drag = null;
});
