// A demo job that generates load on an idle loop.
import { requestJson } from "../api.js";
import { createJobLink } from "../dom.js";
import { showErrorToast, showToast } from "../toast.js";

const [DURATION_S, PERIOD_MS] = [20, 10];

/**
 * Returns `step` with a callback that is busy for `ms` and then runs `nextSteps`.
 * @param {object} step @param {number} ms @param {...object} nextSteps
 */
const addBusyCallback = (step, ms, ...nextSteps) => ({ ...step, do: [{ op: "busy", ms }, ...nextSteps] });

const immediateStep = addBusyCallback({ op: "setImmediate" }, 1, addBusyCallback({ op: "close" }, 0.4));
const intervalStep = addBusyCallback(
  { op: "setInterval", ms: PERIOD_MS, times: (DURATION_S * 1000) / PERIOD_MS },
  1.2,
  addBusyCallback({ op: "nextTick" }, 0.2),
  addBusyCallback({ op: "queueMicrotask" }, 0.2),
  addBusyCallback({ op: "work", ms: 25 }, 2, immediateStep),
);

export async function startDemoJob() {
  try {
    const job = await requestJson("jobs?wait=false", { method: "POST", body: JSON.stringify({ name: "some work", steps: [intervalStep] }) });
    // A load balancer may route the job to a replica other than the displayed one.
    const { jobs } = await requestJson(`jobs?search=${encodeURIComponent(job.id)}`);
    showToast("Started ", createJobLink(job), jobs.length ? `, for ${DURATION_S} seconds.` : " on another replica, so it does not show here.");
  } catch (error) {
    showErrorToast(error);
  }
}
