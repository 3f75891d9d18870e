// Renders the six phases as a ring of arrows, with a dial inside it and three lines of text in the centre.
import { createSvgElement } from "./dom.js";
import { PHASES } from "./model.js";

const [OUTER_RADIUS, MIDDLE_RADIUS, INNER_RADIUS, DIAL_RADIUS] = [198, 159, 120, 101];
const [SECTOR_DEGREES, GAP_DEGREES, TIP_DEGREES] = [360 / PHASES.length, 1, 7];

/** Returns the [x, y] at `radius` and `degrees`, measured clockwise from the top. @param {number} radius @param {number} degrees */
function computePoint(radius, degrees) {
  const angle = (degrees * Math.PI) / 180;
  return [radius * Math.sin(angle), -radius * Math.cos(angle)];
}

/** @param {number} from @param {number} to */
const formatArrowPath = (from, to) =>
  `M${computePoint(OUTER_RADIUS, from)} A${OUTER_RADIUS},${OUTER_RADIUS} 0 0 1 ${computePoint(OUTER_RADIUS, to)} ` +
  `L${computePoint(MIDDLE_RADIUS, to + TIP_DEGREES)} L${computePoint(INNER_RADIUS, to)} ` +
  `A${INNER_RADIUS},${INNER_RADIUS} 0 0 0 ${computePoint(INNER_RADIUS, from)} L${computePoint(MIDDLE_RADIUS, from + TIP_DEGREES)} Z`;

/** @param {{name: string, label: string}} phase @param {number} index */
function createSector({ name, label }, index) {
  const start = index * SECTOR_DEGREES - TIP_DEGREES / 2;
  const [x, y] = computePoint(MIDDLE_RADIUS, (index + 0.5) * SECTOR_DEGREES + 1);
  const valueLabel = createSvgElement("text", { x, y, class: "figure" });
  const shape = createSvgElement("path", { d: formatArrowPath(start + GAP_DEGREES, start + SECTOR_DEGREES - GAP_DEGREES) });
  const caption = createSvgElement("text", { x, y, class: "caption" }, label.replace("idle, ", ""));
  const group = createSvgElement("g", { "data-colour": name }, shape, caption, valueLabel);
  const arc = createSvgElement("circle", { r: DIAL_RADIUS, pathLength: 1, class: "arc", "data-colour": name });
  return { name, group, valueLabel, arc };
}

/** @param {string} label */
export function createRing(label) {
  const sectors = PHASES.map(createSector);
  const lines = ["above", "headline", "below"].map((className) => createSvgElement("text", { class: className }));
  const element = createSvgElement(
    "svg",
    { viewBox: "-200 -200 400 400", class: "ring", role: "group", "aria-label": label },
    createSvgElement("circle", { r: DIAL_RADIUS, class: "dial" }),
    ...sectors.flatMap(({ group, arc }) => [group, arc]),
    ...lines,
  );
  return {
    element,
    /**
     * A phase's `intensity`, from 0 to 1, sets the opacity of its colour. Its `share` is its fraction of the dial.
     * @param {string[]} centreTexts
     * @param {(phase: string) => {intensity: number, share?: number, valueLabel?: string, isStalled?: boolean}} getPhaseState
     */
    render(centreTexts, getPhaseState) {
      lines.forEach((line, index) => (line.textContent = centreTexts[index]));
      let cumulativeShare = 0;
      for (const sector of sectors) {
        const { intensity, share = 0, valueLabel = "", isStalled = false } = getPhaseState(sector.name);
        sector.group.style.setProperty("--intensity", String(intensity));
        sector.group.classList.toggle("stalled", isStalled);
        sector.valueLabel.textContent = valueLabel;
        sector.arc.style.strokeDasharray = `${share} 2`;
        sector.arc.style.strokeDashoffset = String(-cumulativeShare);
        cumulativeShare += share;
      }
    },
  };
}
