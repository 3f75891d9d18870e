// Renders a job's time breakdown as a stacked bar.
import { createElement } from "./dom.js";
import { formatDuration } from "./format.js";

/** @type {{key: keyof TimeBreakdown, label: string, colourName: string}[]} */
const CATEGORIES = [
  { key: "running", label: "running", colourName: "check" },
  { key: "loop_wait", label: "waiting for the loop", colourName: "danger" },
  { key: "timers", label: "waiting for timers", colourName: "idle_prepare" },
  { key: "pool_wait", label: "waiting for a pool thread", colourName: "timers" },
  { key: "pool_run", label: "on a pool thread", colourName: "thread_pool" },
  { key: "upstream", label: "waiting for another server", colourName: "poll" },
];

/** @param {TimeBreakdown} breakdown */
export function createTimeBar(breakdown) {
  const categories = CATEGORIES.filter(({ key }) => breakdown[key] > 0);
  const labels = categories.map(({ key, label }) => `${formatDuration(breakdown[key])} ${label}`);
  const segments = categories.map(({ key, colourName }) => {
    const segment = createElement("i", { "data-colour": colourName, "data-part": key });
    segment.style.flexGrow = String(breakdown[key]);
    return segment;
  });
  return createElement(
    "span",
    { class: "time-bar", role: "img", "aria-label": labels.join(", ") || "no time", title: labels.join("\n") },
    ...segments,
  );
}

/**
 * Returns the colour legend. With `breakdown`, it lists only the nonzero categories, with their durations.
 * @param {TimeBreakdown} [breakdown]
 */
export function createTimeLegend(breakdown) {
  const items = CATEGORIES.filter(({ key }) => !breakdown || breakdown[key] > 0).map(({ key, label, colourName }) =>
    createElement("li", { "data-colour": colourName }, breakdown ? `${formatDuration(breakdown[key])} ${label}` : label),
  );
  return createElement("ul", { class: "legend" }, ...items);
}
