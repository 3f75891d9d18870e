// Runs one job at a time, and keeps the Run view's result column in sync with it.
import { formatError, ProblemError } from "../api.js";
import { createElement, getElement, queryElement } from "../dom.js";
import { formatQuantity } from "../format.js";
import { showErrorToast, showToast } from "../toast.js";
import { isInEditor, showRejection } from "./editor.js";
import { pollResult, submitJob } from "./job-client.js";
import { hideOutcomes, selectOutcome, showOutcomes } from "./outcomes.js";
import { focusPlayer } from "./player.js";
import { showCancelButton, showPlaceholder, showResult, showRunning, showSummary, showUnresponsive } from "./result.js";
import { downloadTrace } from "./share.js";
import { tabState, updateTab } from "./tab.js";

const downloadButton = queryElement("#download", HTMLButtonElement);
let pollController = new AbortController();
/** The job that the result column displays. @type {(SubmittedJob & {seed?: number}) | undefined} */
export let displayedJob;
export let isBusy = false;

export const isDraft = () => getElement("workbench").dataset.mode === "draft";

/** @param {...import("../dom.js").Child} content */
const showMessage = (...content) => showPlaceholder(createElement("p", {}, ...content));

/** Sets aria-disabled on Run and Explore, because a disabled button would lose the focus. @param {boolean} busy */
function setBusy(busy) {
  isBusy = busy;
  for (const id of ["run", "explore"]) getElement(id).ariaDisabled = String(busy);
}

/** Marks the result as stale if the editor's text differs from the text that ran. */
export function updateStaleNotice() {
  const isStale = Boolean(displayedJob && !isInEditor(displayedJob.source));
  getElement("old").hidden = !isStale;
  getElement("workbench").classList.toggle("old", isStale);
}

/**
 * Stops polling the displayed job and clears its result. Returns a signal that the next call aborts.
 * @param {SubmittedJob} [nextJob] the job to display instead
 */
export function resetResult(nextJob) {
  pollController.abort();
  pollController = new AbortController();
  displayedJob = nextJob && { ...nextJob };
  downloadButton.disabled = true;
  setBusy(Boolean(nextJob));
  if (!nextJob?.schedule) hideOutcomes();
  showPlaceholder();
  updateStaleNotice();
  return pollController.signal;
}

/** @param {Source} source @param {unknown} error */
export function reportRejection(source, error) {
  if (!(error instanceof ProblemError)) return showErrorToast(error);
  const { pointer, line, column = 1 } = error;
  showRejection(source, formatError(error), pointer ?? (line ? { line, column } : undefined));
}

/** Points the user to the job list, because the job may have reached the server and still be running. */
function reportNoResponse() {
  resetResult();
  showMessage("The job was sent, but no answer came. If it runs, it is listed under ", createElement("a", { href: "#/jobs" }, "Jobs"), ".");
}

/** @param {Exploration} exploration @param {Source} source */
const showExploration = (exploration, source) => showOutcomes(exploration, (schedule) => runJob(source, { schedule }));

/** Moves the focus to the new result, and scrolls it into view. */
function focusResult() {
  if (getElement("player").hidden) return getElement(getElement("output-panes").hidden ? "exploration" : "output").focus();
  focusPlayer();
  for (const id of ["output", "player"]) getElement(id).scrollIntoView({ block: "nearest" });
}

/** @param {SubmittedJob} job @param {Result | Exploration} result */
function showFinishedJob({ source, schedule }, result) {
  const hadFocus = document.activeElement?.matches("#run, #explore, #cancel, #outcomes *");
  if ("outcomes" in result) {
    showMessage(result.outcomes.length ? "Pick an outcome to replay it here." : "The search ended before it had an outcome.");
    showSummary(result, formatQuantity(result.runs, "run"));
    showExploration(result, source);
  } else {
    if (displayedJob) displayedJob.seed = result.seed;
    downloadButton.disabled = !result.trace;
    downloadButton.onclick = () => downloadTrace(result.id).catch(showErrorToast);
    showResult(result, source, schedule && selectOutcome(schedule, result));
  }
  if (hadFocus) focusResult();
}

/**
 * Polls `job` until it finishes, and displays its result.
 * @param {SubmittedJob} job @param {SubmittedJob} [exploration] the exploration whose outcome `job` replays
 */
export async function trackJob(job, exploration) {
  if (!job.id) return reportNoResponse();
  const signal = resetResult(job);
  const listeners = { onRunning: showRunning, onUnresponsive: showUnresponsive };
  showCancelButton({ id: job.id }, "Waiting for the server…");
  try {
    if (job.schedule && exploration?.id) {
      // The server may have deleted the exploration while it still retains the replay.
      const explorationResult = await pollResult(exploration.id, signal, listeners).catch(() => signal.throwIfAborted());
      if (explorationResult && "outcomes" in explorationResult) showExploration(explorationResult, exploration.source);
      else hideOutcomes();
    }
    showFinishedJob(job, await pollResult(job.id, signal, listeners));
    setBusy(false);
  } catch (error) {
    if (signal.aborted) return;
    if (!(error instanceof ProblemError)) throw error;
    if (tabState.job === job) updateTab({ job: undefined });
    resetResult();
    showMessage(formatError(error));
  }
}

/** @param {Source} source @param {{name?: string, explore?: "true", schedule?: string}} settings */
export async function runJob(source, settings) {
  if (isBusy) return showToast("The last job has not ended yet. Wait for it, or cancel it.");
  /** @type {SubmittedJob} */
  const job = { source, schedule: settings.schedule };
  if (isDraft()) updateTab({ job, exploration: settings.explore ? job : job.schedule ? tabState.exploration : undefined });
  const signal = resetResult(job);
  showMessage("Sent. Waiting for the server…");
  try {
    const needsStacks = source.language === "javascript" && !settings.explore;
    job.id = (await submitJob(source, needsStacks ? { ...settings, stacks: "true" } : settings)).id;
  } catch (error) {
    const wasRejected = error instanceof ProblemError && error.status !== 502 && error.status !== 504;
    if (wasRejected && tabState.job === job) updateTab({ job: undefined });
    if (signal.aborted) return;
    if (!wasRejected) return reportNoResponse();
    resetResult();
    showMessage("The job was refused, so nothing ran.");
    return reportRejection(source, error);
  }
  updateTab({}); // stores the job again, now with its id
  // The user may have navigated away from the draft and back during the request.
  if (!signal.aborted || (isDraft() && tabState.job === job)) await trackJob(job);
}
