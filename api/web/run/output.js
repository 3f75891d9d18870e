// Displays a job's output, either up to the current step or in full, and the call stack of each line.
import { createCode, createElement, getElement, setChildren } from "../dom.js";
import { formatCount, formatQuantity } from "../format.js";
import { markFrame } from "./editor.js";
import { parseScriptLocation } from "./source-location.js";

const MAX_VISIBLE_LINES = 50; // rendering more would make each step slow
const [outputList, toggleButton] = [getElement("output"), getElement("all-output")];
/** @type {Pick<Result, "output" | "output_stacks">} */
let job = { output: [] };
/** The range of output lines that the current callback wrote. The end is exclusive. */
let [currentStart, currentEnd] = [0, 0];
let showsAll = false;

/**
 * Returns the item for output line `index`. CSS generates the button's label, so that it is not copied with the output.
 * @param {number} index
 */
function createOutputLine(index) {
  const stack = job.output_stacks?.[index];
  const line = stack?.map(parseScriptLocation).find(Boolean)?.line;
  const attributes = { "data-line": index, "data-label": line ? `line ${line}` : "stack", "aria-label": `Call stack of output line ${index + 1}` };
  return createElement("li", { value: index + 1 }, createElement("bdi", {}, job.output[index]), stack && createElement("button", attributes));
}

/** @param {number} start @param {number} end */
const showLines = (start, end) =>
  setChildren(outputList, ...Array.from({ length: end - start }, (_, offset) => createOutputLine(start + offset)));

/** @param {string} frame */
const createFrameRow = (frame) =>
  createElement("li", {}, parseScriptLocation(frame) ? createElement("button", { "data-frame": frame }, frame) : createCode(frame));

/** @param {number} index the index of an output line @param {boolean} isUserSelected */
function showStack(index, isUserSelected) {
  const stack = job.output_stacks?.[index];
  getElement("stack-title").textContent = stack ? `Call stack at output line ${formatCount(index + 1)}` : "Call stack";
  const emptyMessage = index < 0 ? "No output yet." : stack ? "None of the script’s own functions was running." : "Not recorded for this line.";
  setChildren(getElement("stack"), ...(stack?.length ? stack.map(createFrameRow) : [createElement("li", { class: "hint" }, emptyMessage)]));
  outputList.querySelector("[aria-current]")?.removeAttribute("aria-current");
  outputList.querySelector(`[data-line="${index}"]`)?.setAttribute("aria-current", "true");
  markFrame(isUserSelected ? stack?.find(parseScriptLocation) : undefined, true);
}

/**
 * Highlights `lineCount` lines from `firstLine`. The range is clamped, because the server may have dropped lines.
 * @param {number} firstLine @param {number} lineCount
 */
export function showCallbackOutput(firstLine, lineCount) {
  [currentStart, currentEnd] = [firstLine, firstLine + lineCount].map((line) => Math.min(line, job.output.length));
  const start = showsAll ? 0 : Math.max(0, currentEnd - MAX_VISIBLE_LINES);
  if (!showsAll) showLines(start, currentEnd);
  [...outputList.children].forEach((item, offset) => {
    item.classList.toggle("new", start + offset >= currentStart && start + offset < currentEnd);
    item.classList.toggle("later", start + offset >= currentEnd);
  });
  const lastItem = outputList.children[currentEnd - start - 1];
  outputList.scrollTop = lastItem instanceof HTMLElement ? lastItem.offsetTop + lastItem.offsetHeight - outputList.clientHeight + 6 : 0;
  showStack(currentEnd - 1, false);
}

/** @param {boolean} showAll */
function setShowsAll(showAll) {
  showsAll = showAll;
  getElement("output-title").textContent = showAll ? "Output" : "Output so far";
  toggleButton.textContent = showAll ? "Only so far" : `Show all ${formatQuantity(job.output.length, "line")}`;
  if (showAll) showLines(0, job.output.length);
}

/** @param {Result} result @param {boolean} hasSteps */
export function loadOutput(result, hasSteps) {
  job = result;
  toggleButton.hidden = !hasSteps || result.output.length < 2;
  getElement("stack-pane").hidden = !result.output_stacks;
  setShowsAll(!hasSteps);
  if (!hasSteps) showCallbackOutput(result.output.length, 0);
}

toggleButton.onclick = () => {
  setShowsAll(!showsAll);
  showCallbackOutput(currentStart, currentEnd - currentStart);
};
getElement("output-panes").addEventListener("click", ({ target }) => {
  const { line, frame } = target instanceof HTMLElement ? target.dataset : {};
  if (line) showStack(Number(line), true);
  if (frame) markFrame(frame, true);
});
