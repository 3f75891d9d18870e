// Renders the rows of a table that updates live. Row elements are reused across refreshes, which preserves focus and selection.
import { showToast } from "./toast.js";

const CLICK_GUARD_MS = 700; // a click this soon after a row moves was intended for the row that it displaced
const canHover = matchMedia("(hover: hover)");

/** Returns whether `element` is hovered or contains a selection, in which case its content must not move. @param {Element} element */
export function isHoveredOrSelected(element) {
  const selection = getSelection();
  const isSelected = selection !== null && !selection.isCollapsed && element.contains(selection.anchorNode);
  return isSelected || (canHover.matches && element.matches(":hover"));
}

/**
 * Orders the children of `body` as `rows`. The focused row is never moved, because it would lose the focus.
 * @param {Element} body @param {Element[]} rows
 */
function reorderRows(body, rows) {
  rows.forEach((row, index) => {
    const hasFocus = row.contains(document.activeElement);
    while (hasFocus && body.children[index] !== row) body.append(body.children[index]);
    if (body.children[index] !== row) body.insertBefore(row, body.children[index] ?? null);
  });
}

/** Removes `row`. Its focus moves to an adjacent row's link, where a repeated key press is not destructive. @param {HTMLElement} row */
function removeRow(row) {
  if (row.contains(document.activeElement)) {
    const neighbour = row.nextElementSibling ?? row.previousElementSibling;
    (neighbour?.querySelector("a") ?? row.closest("main"))?.focus({ preventScroll: true });
  }
  row.remove();
}

/**
 * Returns a function that renders items as rows of `body`. While `body` is hovered or selected, rows are updated in place,
 * and none is added, removed or moved. A row whose item is no longer listed is updated with null.
 * @template Item
 * @param {HTMLElement} body @param {(item: Item) => string} getKey
 * @param {(item: Item) => {element: HTMLElement, update: (item: Item | null) => void}} createRow
 */
export function createRowRenderer(body, getKey, createRow) {
  /** @type {Map<string, ReturnType<typeof createRow>>} */
  let rows = new Map();
  /** @type {WeakMap<Element, number>} */
  const movedAt = new WeakMap();

  /** @param {MouseEvent} event */
  function suppressAccidentalClick(event) {
    const row = /** @type {Element} */ (event.target).closest("button")?.closest("tr");
    if (!row || event.detail === 0) return; // keyboard activation targets the focused button, wherever it has moved
    const hasMoved = performance.now() - (movedAt.get(row) ?? -Infinity) < CLICK_GUARD_MS;
    if (hasMoved || event.detail > 1) event.stopPropagation();
    if (hasMoved && event.detail === 1) showToast("The list had just moved, so nothing was done.");
  }
  body.addEventListener("click", suppressAccidentalClick, { capture: true });

  /**
   * @param {Item[]} items @param {boolean} isUserInitiated if true, the rows change even while hovered or selected
   * @returns whether the rows now match `items`, in order
   */
  return function renderRows(items, isUserInitiated = false) {
    const itemsByKey = new Map(items.map((item) => [getKey(item), item]));
    if (!isUserInitiated && isHoveredOrSelected(body)) {
      rows.forEach((row, key) => row.update(itemsByKey.get(key) ?? null));
      return [...rows.keys()].join() === [...itemsByKey.keys()].join();
    }
    const previousElements = [...body.children];
    rows.forEach(({ element }, key) => itemsByKey.has(key) || removeRow(element));
    rows = new Map([...itemsByKey].map(([key, item]) => [key, rows.get(key) ?? createRow(item)]));
    rows.forEach((row, key) => row.update(itemsByKey.get(key) ?? null));
    const nextElements = [...rows.values()].map(({ element }) => element);
    reorderRows(body, nextElements);
    nextElements.forEach(
      (row, index) => isUserInitiated || !previousElements[index] || previousElements[index] === row || movedAt.set(row, performance.now()),
    );
    return true;
  };
}
