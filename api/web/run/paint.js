// Paints the timeline's lanes into a chart that supplies the time axis.
import { getThemeColour } from "../theme.js";

/** @import { Bar, Lane } from "./lanes.js" */
/** @import { Callback } from "./trace.js" */
/** @typedef {{bar: Bar, left: number, right: number}} PositionedBar */

export const [ROW_HEIGHT, LANE_LABEL_WIDTH] = [22, 88]; // pixels
const [BAR_HEIGHT, MIN_BAR_WIDTH, LABEL_PADDING] = [16, 2, 5];
const MAX_LABELLED_BARS = 200; // per row; more bars leave no space for labels
const FONT = "11px system-ui, sans-serif";

/** @param {CanvasRenderingContext2D} context @param {PositionedBar} positionedBar @param {number} centreY @param {string} colourName */
function paintBar(context, { bar: { kind }, left, right }, centreY, colourName) {
  const height = kind === "unready" ? 2 : BAR_HEIGHT;
  context.fillStyle = getThemeColour(kind === "blocked" ? "danger" : colourName);
  context.globalAlpha = { unready: 0.55, ready: 0.25, blocked: 0.16, running: 1 }[kind];
  context.fillRect(left, centreY + BAR_HEIGHT / 2 - height, right - left, height);
  context.globalAlpha = 1;
  // A dashed bottom edge identifies a blocked bar without depending on colour alone.
  for (let x = left; kind === "blocked" && x < right; x += 6) context.fillRect(x, centreY + BAR_HEIGHT / 2 - 2, Math.min(4, right - x), 3);
}

/**
 * Returns the pixel ranges of the visible bars in `row`, omitting overlaps between bars of the same kind. Running bars are
 * widened to MIN_BAR_WIDTH but kept apart, so that many short callbacks do not look like one long callback.
 * @param {ChartInstance} chart @param {Bar[]} row
 */
function positionBars({ scales: { x } }, row) {
  /** @type {PositionedBar[]} */
  const positionedBars = [];
  for (const bar of row) {
    if (bar.to < x.min || bar.from > x.max) continue;
    const previous = positionedBars.at(-1);
    const paintedTo = previous?.bar.kind === bar.kind ? previous.right : -Infinity;
    const start = Math.round(x.getPixelForValue(Math.max(bar.from, x.min)));
    const end = Math.round(x.getPixelForValue(Math.min(bar.to, x.max)));
    const isRunning = bar.kind === "running";
    const left = Math.max(start, isRunning ? paintedTo + 1 : paintedTo);
    if (end > left || (isRunning && left === start)) {
      positionedBars.push({ bar, left, right: isRunning ? Math.max(end, left + MIN_BAR_WIDTH) : end });
    }
  }
  return positionedBars;
}

/**
 * Paints each label inside its bar if it fits, or else, for a running bar, in free space next to it.
 * @param {ChartInstance} chart @param {PositionedBar[]} row @param {number} centreY
 */
function paintLabels({ ctx: context, chartArea }, row, centreY) {
  if (row.length > MAX_LABELLED_BARS) return;
  const occupiedRanges = row.filter(({ bar }) => bar.kind === "running").map(({ left, right }) => ({ left, right }));
  for (const { bar, left, right } of row.filter(({ bar }) => bar.label)) {
    const width = context.measureText(bar.label).width + 2 * LABEL_PADDING;
    const isInside = width <= right - left;
    /** @param {number} x */
    const isFree = (x) =>
      x >= chartArea.left && x + width <= chartArea.right && occupiedRanges.every((other) => other.right <= x || other.left >= x + width);
    const x = isInside ? left : bar.kind === "running" ? [right, left - width].find(isFree) : undefined;
    if (x === undefined) continue;
    occupiedRanges.push({ left: x, right: x + width });
    context.fillStyle = getThemeColour(isInside && bar.kind === "running" ? "on-colour" : "text");
    context.fillText(bar.label, x + LABEL_PADDING, centreY);
  }
}

/** @param {ChartInstance} chart @param {Lane} lane @param {number} top */
function paintLaneHeader({ ctx: context, chartArea }, { label, colourName, rows }, top) {
  context.fillStyle = getThemeColour("line");
  context.fillRect(0, top, chartArea.right, 1);
  context.fillStyle = getThemeColour(colourName);
  context.fillRect(0, top + 4, 3, rows.length * ROW_HEIGHT - 7);
  context.fillStyle = getThemeColour(rows[0].length ? "text" : "muted");
  context.fillText(label, 10, top + ROW_HEIGHT / 2 + 1);
}

/** @param {ChartInstance} chart @param {Lane[]} lanes @param {Callback} current */
export function paintLanes(chart, lanes, current) {
  const { ctx: context, chartArea, scales } = chart;
  context.save();
  context.font = FONT;
  context.textBaseline = "middle";
  context.strokeStyle = getThemeColour("text");
  context.lineWidth = 1.5;
  let top = Math.round(chartArea.top);
  for (const lane of lanes) {
    paintLaneHeader(chart, lane, top);
    for (const row of lane.rows) {
      const centreY = top + ROW_HEIGHT / 2;
      const positionedBars = positionBars(chart, row);
      for (const bar of positionedBars) paintBar(context, bar, centreY, lane.colourName);
      paintLabels(chart, positionedBars, centreY);
      for (const { left, right } of positionBars(chart, row.filter((bar) => bar.callback === current && bar.kind === "running"))) {
        context.strokeRect(left - 1.5, centreY - BAR_HEIGHT / 2 - 1.5, right - left + 3, BAR_HEIGHT + 3);
      }
      top += ROW_HEIGHT;
    }
  }
  if (current.start_us >= scales.x.min && current.start_us <= scales.x.max) {
    context.fillStyle = getThemeColour("muted");
    context.fillRect(Math.round(scales.x.getPixelForValue(current.start_us)) - 2, chartArea.top, 1, top - chartArea.top);
  }
  context.restore();
}
