// Renders one row of the job list.
import { cancelJob, forgetJob } from "../actions.js";
import { createCode, createElement, createJobLink, setChildren, setText } from "../dom.js";
import { formatClockTime, formatDuration } from "../format.js";
import { isConnected } from "../health.js";
import { createTimeBar } from "../time-bar.js";

/** @param {ListedJob} job @param {(summary: JobSummary | null) => void} onActionComplete */
export function createJobRow(job, onActionComplete) {
  const link = createJobLink(job);
  const statusBadge = createElement("span", { class: "badge" });
  const durationCell = createElement("td", { class: "number duration" });
  const breakdownCell = createElement("td", { class: "split" });
  // Each button has its own position, so that a late click on Cancel never activates Forget.
  const cancelButton = createElement("button", {}, "Cancel");
  const forgetButton = createElement("button", {}, "Forget");
  cancelButton.onclick = () => cancelJob(job).then(onActionComplete);
  let isForgotten = false;
  forgetButton.onclick = async () => {
    const summary = await forgetJob(job);
    isForgotten ||= summary !== null;
    onActionComplete(summary);
  };
  const element = createElement(
    "tr",
    {},
    createElement("td", { class: "name" }, link),
    createElement("td", { class: "id" }, createCode(job.id)),
    createElement("td", { class: "started" }, createElement("time", { datetime: job.started_at }, formatClockTime(new Date(job.started_at)))),
    createElement("td", { class: "status" }, statusBadge),
    durationCell,
    breakdownCell,
    createElement("td", { class: "number actions" }, cancelButton, " ", forgetButton),
  );

  /** @param {HTMLElement} button @param {boolean} isVisible */
  function setButtonVisible(button, isVisible) {
    if (!isVisible && button === document.activeElement) link.focus({ preventScroll: true });
    button.classList.toggle("absent", !isVisible);
  }

  /** @param {ListedJob | null} listedJob null if the job is no longer listed */
  function updateRow(listedJob) {
    const latestJob = listedJob ?? job;
    const isUnknown = latestJob.status === "running" && (!listedJob || !isConnected());
    statusBadge.dataset.state = isForgotten ? "forgotten" : isUnknown ? "unknown" : latestJob.status;
    setText(statusBadge, statusBadge.dataset.state);
    setText(durationCell, formatDuration(latestJob.duration_us));
    if (latestJob.time_us && !breakdownCell.firstChild) setChildren(breakdownCell, createTimeBar(latestJob.time_us));
    setButtonVisible(cancelButton, latestJob.status === "running");
    setButtonVisible(forgetButton, latestJob.status !== "running" && !isForgotten);
    job = latestJob;
  }
  return { element, update: updateRow };
}
