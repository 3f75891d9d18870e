// Formats numbers and dates as Node.js does in its default locale, en-US. The engine's methods ignore their arguments.
"use strict";

const { createUnsupportedError } = require("./errors.cjs");

/** @param {string} method @param {unknown} locales @param {object} options @param {string[]} [supportedOptions] */
function requireEnglishLocale(method, locales, options, supportedOptions = []) {
  const [locale = "en"] = [locales].flat();
  if (!/^en(?:-US)?$/i.test(`${locale}`)) throw createUnsupportedError(`${method} for the locale ${locale}`);
  const [key] = Object.entries(options).find(([key, value]) => value !== undefined && !supportedOptions.includes(key)) ?? [];
  if (key) throw createUnsupportedError(`${method} with the option ${key}`);
}

/**
 * Returns `magnitude` * 10 ** `decimals`, rounded from its shortest decimal representation and not from its binary value.
 * @param {number} magnitude @param {number} decimals
 */
function roundToScaledInteger(magnitude, decimals) {
  const [mantissa, exponent] = magnitude.toExponential().split("e");
  const digits = mantissa.replace(".", "");
  const shift = Number(exponent) + 1 - digits.length + decimals;
  const unit = 10n ** BigInt(Math.abs(shift));
  return shift >= 0 ? BigInt(digits) * unit : (BigInt(digits) + unit / 2n) / unit;
}

/** @param {number | bigint} value @param {unknown} locales @param {Intl.NumberFormatOptions} options */
function formatNumber(value, locales, options) {
  requireEnglishLocale("toLocaleString", locales, options, ["minimumFractionDigits", "maximumFractionDigits"]);
  const minDigits = Math.floor(options.minimumFractionDigits ?? 0);
  const maxDigits = Math.floor(options.maximumFractionDigits ?? Math.max(minDigits, 3));
  if (!(minDigits >= 0 && minDigits <= maxDigits && maxDigits <= 100)) {
    throw new RangeError("The number of fraction digits is out of range.");
  }
  const sign = value < 0 || Object.is(value, -0) ? "-" : "";
  const magnitude = sign ? -value : value;
  if (typeof magnitude === "number" && !Number.isFinite(magnitude)) return Number.isNaN(magnitude) ? "NaN" : `${sign}∞`;
  const scaled =
    typeof magnitude === "number" ? roundToScaledInteger(magnitude, maxDigits) : magnitude * 10n ** BigInt(maxDigits);
  const digits = `${scaled}`.padStart(maxDigits + 1, "0");
  const pointIndex = digits.length - maxDigits;
  const integerPart = digits
    .slice(0, pointIndex)
    .replace(/\d/g, (digit, index) => (index && (pointIndex - index) % 3 === 0 ? `,${digit}` : digit));
  const fraction = digits.slice(pointIndex).replace(/0+$/, "").padEnd(minDigits, "0");
  return `${sign}${integerPart}${fraction && "."}${fraction}`;
}

/** @param {Date} date */
function formatDate(date) {
  const year = date.getFullYear();
  return `${date.getMonth() + 1}/${date.getDate()}/${year > 0 ? year : 1 - year}`;
}

/** @param {Date} date */
function formatTime(date) {
  const [minutes, seconds] = [date.getMinutes(), date.getSeconds()].map((count) => `${count}`.padStart(2, "0"));
  return `${date.getHours() % 12 || 12}:${minutes}:${seconds} ${date.getHours() < 12 ? "AM" : "PM"}`;
}

/** @param {string} name @param {((date: Date) => string)[]} formatters */
const createDateMethod = (name, ...formatters) =>
  /** @this {Date} @param {unknown} [locales] */
  function (locales, options = {}) {
    if (Number.isNaN(Date.prototype.getTime.call(this))) return "Invalid Date";
    requireEnglishLocale(name, locales, options);
    return formatters.map((format) => format(this)).join(", ");
  };

module.exports = {
  requireEnglishLocale,
  /** @this {number | bigint} @param {unknown} [locales] */
  numberToLocaleString(locales, options = {}) {
    return formatNumber(this.valueOf(), locales, options);
  },
  toLocaleString: createDateMethod("toLocaleString", formatDate, formatTime),
  toLocaleDateString: createDateMethod("toLocaleDateString", formatDate),
  toLocaleTimeString: createDateMethod("toLocaleTimeString", formatTime),
};
