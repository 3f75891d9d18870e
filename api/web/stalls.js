// The banner that identifies the job that blocks a loop, with a button to cancel it.
import { cancelJob } from "./actions.js";
import { createBlockerLink, createCode, getElement, setChildren, setText } from "./dom.js";
import { subscribe } from "./events.js";
import { formatDuration } from "./format.js";
import { BLOCKER_LABELS } from "./model.js";
import { isHoveredOrSelected } from "./rows.js";

/** @typedef {Stall & {receivedAt: number, hasEnded: boolean}} ObservedStall */

const MIN_STALL_US = 200_000;
const HIDE_DELAY_MS = 4000; // keeps the banner readable, and lets consecutive stalls share one banner
const MIN_DISPLAY_MS = 2500; // the minimum time for which one blocker is displayed
const CLICK_GUARD_MS = 800; // a click this soon after the blocker changes was intended for the previous one

const banner = getElement("stall");
const cancelButton = getElement("stall-cancel");
/** The latest stall of at least MIN_STALL_US, by worker index. @type {Map<number, ObservedStall>} */
const stalls = new Map();
/** @type {{stall: ObservedStall, since: number, isCancelled: boolean} | null} */
let displayed = null;
/** The element that had the focus before the banner. @type {HTMLElement | null} */
let previousFocus = null;

/** @param {ObservedStall} stall */
const getAgeMs = (stall) => performance.now() - stall.receivedAt;

/** Only a server event ends a stall. A timeout would be wrong, because a busy page receives events late. @param {ObservedStall} stall */
const isOngoing = (stall) => !stall.hasEnded;

/** Returns the ongoing stalls, longest first. */
export const listOngoingStalls = () => [...stalls.values()].filter(isOngoing).sort((a, b) => b.for_us - a.for_us);

/** Returns the stall to display. The current blocker stays while its stall is ongoing or the banner is hovered or selected. */
function selectStall() {
  const recent = [...stalls.values()].filter((stall) => getAgeMs(stall) < HIDE_DELAY_MS).sort((a, b) => getAgeMs(a) - getAgeMs(b));
  const preferred = listOngoingStalls()[0] ?? recent[0];
  if (!displayed) return preferred;
  const { job, worker } = displayed.stall;
  const latest = recent.find((stall) => stall.job === job && stall.worker === worker) ?? displayed.stall;
  const isPinned = isHoveredOrSelected(banner) && !(displayed.isCancelled && listOngoingStalls().length);
  return isOngoing(latest) || isPinned || performance.now() - displayed.since < MIN_DISPLAY_MS ? latest : preferred;
}

/** @param {ObservedStall} stall */
function renderStall(stall) {
  const { step, phase, queue, stack = [] } = stall;
  const otherStallCount = listOngoingStalls().filter(({ worker }) => worker !== stall.worker).length;
  const context = queue === "next_tick" || queue === "microtask" ? `in ${BLOCKER_LABELS[queue]}` : `in the ${phase} phase`;
  setText(getElement("stall-time"), `Loop ${isOngoing(stall) ? "" : "was "}blocked for ${formatDuration(stall.for_us)}`);
  const description = new DocumentFragment();
  description.append("by ", createBlockerLink(stall), ...(step ? [" at ", createCode(step)] : []), `, ${context}.`);
  if (otherStallCount) description.append(` Other loops that are blocked: ${otherStallCount}.`);
  // A screen reader announces an alert again on every mutation, so unchanged content is not replaced.
  const cause = getElement("stall-cause");
  if (description.textContent !== cause.textContent || cause.dataset.job !== String(stall.job)) setChildren(cause, description);
  cause.dataset.job = String(stall.job);
  setText(getElement("stall-stack"), stack.join(" ← "));
}

function hideBanner() {
  if (banner.contains(document.activeElement)) previousFocus?.focus({ preventScroll: true });
  banner.hidden = true;
  displayed = null;
}

function updateBanner() {
  const stall = selectStall();
  if (!stall) return hideBanner();
  if (displayed?.stall.job === stall.job) displayed.stall = stall;
  else displayed = { stall, since: performance.now(), isCancelled: false };
  renderStall(stall);
  cancelButton.hidden = !stall.job;
  cancelButton.ariaDisabled = String(displayed.isCancelled || performance.now() - displayed.since < CLICK_GUARD_MS);
  banner.hidden = false;
}

/** @param {Stall} stall */
function recordStall(stall) {
  const hasEnded = stall.ongoing === false;
  const previous = stalls.get(stall.worker);
  if (previous) previous.hasEnded = true;
  if (stall.for_us >= MIN_STALL_US) stalls.set(stall.worker, { ...stall, hasEnded, receivedAt: performance.now() });
}

cancelButton.onclick = async (/** @type {MouseEvent} */ { detail }) => {
  const target = displayed;
  if (!target?.stall.job || cancelButton.ariaDisabled === "true" || detail > 1) return;
  target.isCancelled = true;
  updateBanner();
  target.isCancelled = (await cancelJob({ id: target.stall.job, name: target.stall.name })) !== null;
};
banner.addEventListener("focusin", ({ relatedTarget }) => {
  if (relatedTarget instanceof HTMLElement && !banner.contains(relatedTarget)) previousFocus = relatedTarget;
});
subscribe("disconnect", () => {
  stalls.clear();
  hideBanner();
});
subscribe("metrics", (metrics) => {
  stalls.forEach((stall) => (stall.hasEnded = true));
  metrics.stalls.forEach(recordStall);
  updateBanner();
});
subscribe("stall", (stall) => {
  recordStall(stall);
  updateBanner();
});
setInterval(() => displayed && updateBanner(), 200);
