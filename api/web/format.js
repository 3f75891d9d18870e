// Formats numbers, times and names for display.

const threeDigitFormat = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const oneDecimalFormat = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const integerFormat = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/** Returns a dash for NaN, which represents a value that is not yet known. @param {number} value */
export const formatCount = (value) => (Number.isNaN(value) ? "–" : (value < 10 ? oneDecimalFormat : integerFormat).format(value));

/** @param {number} value @param {string} noun */
export const formatQuantity = (value, noun) => `${formatCount(value)} ${noun}${formatCount(value) === "1" ? "" : "s"}`;

/** @param {number} share */
export function formatPercent(share) {
  if (Number.isNaN(share)) return "–";
  return share > 0 && share < 0.0005 ? "<0.1%" : `${formatCount(share * 100)}%`;
}

/** @param {number} us @param {Intl.NumberFormat} numberFormat */
export function formatDuration(us, numberFormat = threeDigitFormat) {
  if (us === 0) return "0";
  if (us < 999.5) return `${numberFormat.format(us)}\u00a0µs`;
  return us < 999_500 ? `${numberFormat.format(us / 1e3)}\u00a0ms` : `${numberFormat.format(us / 1e6)}\u00a0s`;
}

/** @param {number} us */
export function formatAge(us) {
  const seconds = Math.round(us / 1e6);
  if (seconds < 120) return `${seconds}\u00a0s ago`;
  return seconds < 7200 ? `${Math.round(seconds / 60)}\u00a0min ago` : `${formatCount(Math.round(seconds / 3600))}\u00a0h ago`;
}

/** Formats `date` in the browser's time zone. @param {Date} date */
export const formatClockTime = (date) => date.toLocaleTimeString("en-GB");

/** @param {number} size */
export function formatBytes(size) {
  if (size < 2 ** 10) return `${size} B`;
  return size < 2 ** 20 ? `${formatCount(size / 2 ** 10)} KiB` : `${formatCount(size / 2 ** 20)} MiB`;
}

/** @param {Blocker} blocker */
export const formatBlockerName = ({ job, name }) => name || job || "the server’s own work";
