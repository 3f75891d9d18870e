// Actions on a job. Each reports its result in a toast that identifies the job, and never throws.
import { formatError, formatJobPath, ProblemError, requestJson, URGENT_TIMEOUTS } from "./api.js";
import { createCode, createJobName } from "./dom.js";
import { showToast } from "./toast.js";

/** @typedef {{id: string, name?: string | null}} Job */

/** Returns the job's name and id, because names are not unique. @param {Job} job */
const describeJob = (job) => (job.name?.trim() ? [createJobName(job), " (", createCode(job.id), ")"] : [createCode(job.id)]);

/** @param {string} verb @param {Job} job @param {unknown} error */
function reportFailure(verb, job, error) {
  if (error instanceof ProblemError && error.status === 404) showToast("The server no longer has ", ...describeJob(job), ".");
  else if (error instanceof ProblemError) showToast(`Could not ${verb} `, ...describeJob(job), `. ${formatError(error)}`);
  else showToast(`No answer came to the request to ${verb} `, ...describeJob(job), ".");
  return null;
}

/** Cancels `job` if it is running. Never deletes a result. @param {Job} job @returns {Promise<JobSummary | null>} null on failure */
export async function cancelJob(job) {
  try {
    /** @type {JobSummary} */
    const summary = await requestJson(`${formatJobPath(job.id)}/cancel`, { method: "POST", timeouts: URGENT_TIMEOUTS });
    if (summary.status === "cancelled") showToast("Cancelled ", ...describeJob(job), ".");
    else showToast(...describeJob(job), " had already ended.");
    return summary;
  } catch (error) {
    return reportFailure("cancel", job, error);
  }
}

/** Deletes the result of the finished `job`. @param {Job} job @returns {Promise<JobSummary | null>} null on failure */
export async function forgetJob(job) {
  try {
    /** @type {JobSummary} */
    const summary = await requestJson(formatJobPath(job.id), { method: "DELETE" });
    showToast("Forgot ", ...describeJob(job), ".");
    return summary;
  } catch (error) {
    return reportFailure("forget", job, error);
  }
}
