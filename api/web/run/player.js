// Steps through a trace by button, slider, keyboard or timer.
import { getElement, queryElement } from "../dom.js";
import { formatCount } from "../format.js";

const STEP_INTERVAL_MS = 900;
const player = getElement("player");
const slider = queryElement("#position", HTMLInputElement);
/** @type {(index: number) => void} */
let onMove = () => {};
let [position, lastIndex, timer] = [0, 0, 0];

/** @param {number} index */
function moveTo(index) {
  position = slider.valueAsNumber = Math.max(0, Math.min(lastIndex, index));
  getElement("counter").textContent = `${formatCount(position + 1)} of ${formatCount(lastIndex + 1)}`;
  if (position === lastIndex) pausePlayer();
  onMove(position);
}

export function pausePlayer() {
  clearInterval(timer);
  timer = 0;
  getElement("play").textContent = "Play";
}

/** @param {number} index */
export function seekTo(index) {
  pausePlayer();
  moveTo(index);
}

function togglePlay() {
  if (timer) return pausePlayer();
  timer = setInterval(() => moveTo(position + 1), STEP_INTERVAL_MS);
  getElement("play").textContent = "Pause";
  moveTo(position === lastIndex ? 0 : position + 1);
}

/** @param {number} stepCount @param {number} startIndex @param {(index: number) => void} listener */
export function loadPlayer(stepCount, startIndex, listener) {
  lastIndex = stepCount - 1;
  slider.max = String(lastIndex);
  onMove = listener;
  seekTo(startIndex);
}

/** Focuses the Play button, where the arrow keys step and Space toggles playback. */
export const focusPlayer = () => getElement("play").focus({ preventScroll: true });

const controls = [
  { button: "first", key: "Home", action: () => seekTo(0) },
  { button: "back", key: "ArrowLeft", action: () => seekTo(position - 1) },
  { button: "play", key: " ", action: togglePlay },
  { button: "forward", key: "ArrowRight", action: () => seekTo(position + 1) },
  { button: "last", key: "End", action: () => seekTo(lastIndex) },
];

for (const { button, action } of controls) getElement(button).onclick = action;
slider.oninput = () => seekTo(slider.valueAsNumber);

getElement("result").addEventListener("click", ({ target }) => {
  const chip = target instanceof Element && target.closest("[data-index]");
  if (chip) seekTo(Number(chip.getAttribute("data-index")));
  if (chip) focusPlayer(); // seeking has removed the clicked chip
});

// A clicked button would keep the focus, and Space would activate it again. `detail` is 0 for keyboard activation.
for (const id of ["player", "timeline-card"]) {
  getElement(id).addEventListener("click", ({ target, detail }) => detail && target instanceof HTMLButtonElement && focusPlayer());
}

addEventListener("keydown", (event) => {
  const control = controls.find(({ key }) => key === event.key);
  const keyConsumerSelector = `#editor *, select, dialog *${event.key === " " ? ", button" : ""}`; // these handle the key themselves
  const isKeyReserved = event.altKey || event.ctrlKey || event.metaKey || document.activeElement?.matches(keyConsumerSelector);
  if (!control || isKeyReserved || !player.checkVisibility()) return;
  event.preventDefault();
  control.action();
});
