// Stores JSON values in Web Storage. If it is denied or full, `saveValue` keeps them in memory until the page is unloaded.

/** @typedef {"local" | "session"} Area */

/** The values that the storage rejected. @type {Record<Area, Map<string, unknown>>} */
const unsavedValues = { local: new Map(), session: new Map() };

/** Throws if storage is denied, because reading the global already does. @param {Area} area */
const getStorage = (area) => (area === "local" ? localStorage : sessionStorage);

/** Reads `key` without the in-memory fallback. @param {string} key @param {Area} area @returns {any} null if there is no readable value */
export function readStored(key, area) {
  try {
    return JSON.parse(getStorage(area).getItem(key) ?? "null");
  } catch {
    return null;
  }
}

/**
 * Writes `key` without the in-memory fallback. A null `value` removes the key.
 * @param {string} key @param {unknown} value @param {Area} area @returns whether it succeeded
 */
export function writeStored(key, value, area) {
  try {
    if (value === null || value === undefined) getStorage(area).removeItem(key);
    else getStorage(area).setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/** @param {string} key @param {Area} area @returns {any} null if `key` has no value */
export const loadValue = (key, area = "local") => (unsavedValues[area].has(key) ? unsavedValues[area].get(key) : readStored(key, area));

/** A null `value` removes the key. @param {string} key @param {unknown} value @param {Area} area */
export function saveValue(key, value, area = "local") {
  if (writeStored(key, value, area)) unsavedValues[area].delete(key);
  else unsavedValues[area].set(key, value ?? null);
}
