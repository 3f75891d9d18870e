// Displays a running job's progress, and then its result.
import { cancelJob } from "../actions.js";
import { createCode, createElement, createJobName, formatJobFragment, getElement, setChildren, setText, setTitle } from "../dom.js";
import { formatDuration, formatQuantity } from "../format.js";
import { createTimeBar, createTimeLegend } from "../time-bar.js";
import { clearMarks, showMarks } from "./editor.js";
import { loadOutput, showCallbackOutput } from "./output.js";
import { loadPlayer, pausePlayer } from "./player.js";
import { parseScriptLocation, setMainFile } from "./source-location.js";
import { renderStep } from "./step.js";
import { loadTimeline, selectTimelineCallback } from "./timeline.js";
import { findFailedCallback, parseTrace } from "./trace.js";

/** @import { Child } from "../dom.js" */

const cancelButton = createElement("button", { id: "cancel" }, "Cancel");
const progressMessage = createElement("p");
const summaryDetails = createElement("span", { class: "hint" });
let summaryJobId = "";

/** Clears the result, and displays `content` instead. @param {...Child} content */
export function showPlaceholder(...content) {
  pausePlayer();
  clearMarks();
  summaryJobId = "";
  for (const id of ["summary", "time", "notes"]) setChildren(getElement(id));
  for (const id of ["player", "output-panes", "step", "timeline-card", "mark-key"]) getElement(id).hidden = true;
  setChildren(getElement("placeholder"), ...content);
}

/**
 * Updates only the details if `job` is already displayed, so that a selection of its id is preserved.
 * @param {JobSummary} job @param {...(string | false)} details
 */
export function showSummary(job, ...details) {
  const { id, name, status, duration_us } = job;
  summaryDetails.textContent = [formatDuration(duration_us), ...details].filter(Boolean).join(" · ");
  if (summaryJobId === id) return;
  summaryJobId = id;
  if (location.hash === formatJobFragment(id)) setTitle(name?.trim() || id);
  setChildren(
    getElement("summary"),
    createElement("span", { class: "badge", "data-state": status }, status),
    createElement("h2", { class: "name" }, name?.trim() ? createJobName(job) : "Unnamed job"),
    summaryDetails,
    createElement("a", { href: formatJobFragment(id), title: "A link to this job" }, createCode(id)),
  );
}

/** @param {{id: string, name?: string | null}} job @param {string} message */
export function showCancelButton(job, message) {
  if (!cancelButton.isConnected) showPlaceholder(progressMessage, cancelButton);
  setText(progressMessage, message);
  cancelButton.onclick = ({ detail }) => detail > 1 || cancelJob(job);
}

/** @param {JobSummary} job */
export function showRunning(job) {
  showCancelButton(job, "The result comes when the job ends.");
  showSummary(job);
}

/** Keeps Cancel available, because the job `id` may itself be blocking the server. @param {string} id */
export const showUnresponsive = (id) =>
  showCancelButton({ id }, "The server does not answer, so the job may have ended. The page keeps asking.");

/** @param {Result} result @param {string} [replayNote] */
function showNotes({ error, trace, trace_dropped, output_dropped, virtual_us }, replayNote) {
  /** @param {...Child} content */
  const createHint = (...content) => createElement("p", { class: "hint" }, ...content);
  /** @param {number | undefined} droppedCount @param {string} noun */
  const createDroppedHint = (droppedCount, noun) =>
    Boolean(droppedCount) && createHint(`Not recorded: the last ${formatQuantity(droppedCount ?? 0, noun)}.`);
  const clockNote = virtual_us !== undefined && `Its steps are timed on the virtual clock, where it took ${formatDuration(virtual_us)}.`;
  const stack = /** @type {{stack?: string[]} | undefined} */ (error)?.stack ?? [];
  const frames = stack.length > 1 ? stack.map((frame) => createElement("code", { class: "frame" }, `at ${frame}`)) : [];
  setChildren(
    getElement("notes"),
    (replayNote || clockNote) && createHint([replayNote, clockNote].filter(Boolean).join(" ")),
    error && createElement(
      "p",
      { class: "problem" },
      createElement("b", {}, error.code),
      error.step && " at ",
      error.step && createCode(error.step),
      `: ${error.message}`,
      ...frames,
    ),
    !trace && createHint("This job ran with ", createCode("?trace=false"), ", so there are no steps to play."),
    createDroppedHint(trace_dropped, "callback"),
    createDroppedHint(output_dropped, "line"),
  );
}

/** @param {Result} result @param {Source} source @param {string} [replayNote] */
export function showResult(result, source, replayNote) {
  const trace = parseTrace(result);
  setMainFile(trace[0]?.step);
  const failedCallback = findFailedCallback(result, trace);
  const errorLocation = result.error?.step || null;
  showPlaceholder();
  showSummary(result, formatQuantity(result.callbacks, "callback"), result.seed !== undefined && `seed ${result.seed}`);
  if (result.time_us) setChildren(getElement("time"), createTimeBar(result.time_us), createTimeLegend(result.time_us));
  showNotes(result, replayNote);
  getElement("output-panes").hidden = false;
  for (const id of ["player", "step", "timeline-card", "mark-key"]) getElement(id).hidden = !trace.length;
  showMarks(source, { fault: errorLocation });
  loadOutput(result, trace.length > 0);
  if (!trace.length) return;
  const startIndex = failedCallback?.index ?? (result.error ? trace.length - 1 : 0);
  loadTimeline(trace);
  loadPlayer(trace.length, startIndex, (index) => {
    const current = trace[index];
    const isWholeScript = source.language === "javascript" && current.op === "main";
    const line = isWholeScript ? undefined : parseScriptLocation(current.step)?.line;
    setChildren(getElement("running-line"), line !== undefined && `▶ ${line}: ${source.text.split("\n", line).at(-1)?.trim()}`);
    renderStep(trace, current, failedCallback);
    selectTimelineCallback(current);
    showMarks(
      source,
      { running: isWholeScript ? "" : current.step, scheduled: current.scheduled_at, fault: index >= startIndex ? errorLocation : null },
    );
    showCallbackOutput(current.firstLine, current.logs);
  });
}
