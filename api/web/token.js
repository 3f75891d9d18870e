// The bearer token, which is stored per tab in session storage.
import { getElement, queryElement } from "./dom.js";
import { loadValue, saveValue } from "./storage.js";

const dialog = queryElement("#token-dialog", HTMLDialogElement);
const input = queryElement("#token", HTMLInputElement);

/** @returns {string | null} */
export const getToken = () => loadValue("token", "session");

export const isTokenDialogOpen = () => dialog.open;

dialog.onclose = () => {
  if (dialog.returnValue) saveValue("token", input.value.trim(), "session");
  dialog.returnValue = input.value = "";
};

/**
 * Prompts for a token, and resolves when the dialog closes. Resolves immediately if `rejectedToken` has already been replaced.
 * @param {string | null} rejectedToken
 */
export async function promptForToken(rejectedToken) {
  if (rejectedToken !== getToken()) return;
  getElement("token-wrong").hidden = rejectedToken === null;
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
}
