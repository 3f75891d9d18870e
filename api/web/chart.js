// Creates Chart.js charts that use the page's theme.
import { getThemeColour } from "./theme.js";

/** @param {(value: number) => string} formatLabel @param {object} ticks */
export const createAxis = (formatLabel, ticks) => ({
  type: "linear",
  grid: { color: () => getThemeColour("line"), drawBorder: false, tickLength: 6, tickColor: "transparent" },
  ticks: {
    callback: (/** @type {number} */ value) => formatLabel(value),
    color: () => getThemeColour("muted"),
    font: { size: 11 },
    maxRotation: 0,
    ...ticks,
  },
});

/** @param {HTMLCanvasElement} canvas @param {{options: object, data?: object, plugins?: object[]}} config */
export function createChart(canvas, config) {
  const options = { animation: false, maintainAspectRatio: false, parsing: false, ...config.options };
  const chart = new window.Chart(canvas, { type: "line", ...config, options });
  addEventListener("themechange", () => chart.update());
  return chart;
}
