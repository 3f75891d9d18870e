// Lays out a trace as bars in rows, and rows in lanes: one lane for each phase, then the thread pool's lanes.
import { formatBlockerName } from "../format.js";
import { PHASES } from "../model.js";

/** @import { Callback } from "./trace.js" */
/** @typedef {"unready" | "ready" | "blocked" | "running"} Kind */
/** @typedef {{kind: Kind, from: number, to: number, callback: Callback, label: string}} Bar */
/** @typedef {{label: string, colourName: string, rows: Bar[][]}} Lane */

const [MAX_SPARSE_ROWS, MAX_DENSE_ROWS] = [8, 4]; // with many callbacks, more rows add no information
/** The kinds of bar, from back to front. @type {Kind[]} */
const PAINT_ORDER = ["unready", "ready", "blocked", "running"];

/** @param {Callback} callback */
const formatCallbackLabel = ({ op, outputExcerpt }) => (outputExcerpt ? `${op} ${outputExcerpt}` : op);

/** @param {Callback} callback @returns {Bar[]} */
function createLoopBars(callback) {
  const { scheduled_us, ready_us, start_us, end_us, blocked_by } = callback;
  const attribution = blocked_by && !blocked_by.in_pool ? `blocked by ${formatBlockerName(blocked_by)}` : "";
  return [
    { kind: "unready", from: scheduled_us, to: ready_us, callback, label: "" },
    { kind: attribution ? "blocked" : "ready", from: ready_us, to: start_us, callback, label: attribution },
    { kind: "running", from: start_us, to: end_us, callback, label: formatCallbackLabel(callback) },
  ];
}

/** @param {Callback} callback @returns {Bar[]} */
function createPoolQueueBars(callback) {
  const { scheduled_us: from, pool_wait_us = 0, op, blocked_by } = callback;
  const attribution = blocked_by?.in_pool ? `, behind ${formatBlockerName(blocked_by)}` : "";
  return [{ kind: attribution ? "blocked" : "ready", from, to: from + pool_wait_us, callback, label: `${op} waits for a thread${attribution}` }];
}

/** @param {Callback} callback @returns {Bar} */
function createThreadBar(callback) {
  const { ready_us: to, pool_run_us = 0, op } = callback;
  return { kind: "running", from: to - pool_run_us, to, callback, label: op };
}

/**
 * Assigns each of `groups` to the first row that is free at its start, or to a new row. At the row limit, uses the row that is free
 * earliest.
 * @param {Bar[][]} groups
 */
function packRows(groups) {
  /** @type {Bar[][]} */
  const rows = [[]];
  const freeAt = [-1];
  const maxRows = groups.length > 2 * MAX_SPARSE_ROWS ? MAX_DENSE_ROWS : MAX_SPARSE_ROWS;
  for (const group of groups) {
    let rowIndex = freeAt.findIndex((time) => time < group[0].from);
    if (rowIndex < 0) rowIndex = rows.length < maxRows ? rows.push([]) - 1 : freeAt.indexOf(Math.min(...freeAt));
    rows[rowIndex].push(...group.filter((bar) => bar.kind === "running" || bar.to > bar.from));
    freeAt[rowIndex] = Math.max(freeAt[rowIndex] ?? 0, group[group.length - 1].to);
  }
  return rows;
}

/**
 * Returns the lanes of `trace`. Each row is sorted in paint order: by kind, then by start time.
 * @param {Callback[]} trace @returns {Lane[]}
 */
export function layOutLanes(trace) {
  const phases = trace[0].phase === "script" ? [{ name: "script", label: "script" }, ...PHASES] : PHASES;
  const lanes = phases.map(({ name, label }) => ({
    label,
    colourName: name,
    rows: packRows(trace.filter(({ phase }) => phase === name).map(createLoopBars)),
  }));
  const poolCallbacks = trace.filter(({ thread }) => thread !== undefined);
  if (poolCallbacks.length) {
    lanes.push({ label: "pool queue", colourName: "thread_pool", rows: packRows(poolCallbacks.map(createPoolQueueBars)) });
  }
  for (const thread of [...new Set(poolCallbacks.map((callback) => callback.thread ?? 0))].sort((a, b) => a - b)) {
    const bars = poolCallbacks.filter((callback) => callback.thread === thread).map(createThreadBar);
    lanes.push({ label: `thread ${thread}`, colourName: "thread_pool", rows: [bars] });
  }
  for (const row of lanes.flatMap(({ rows }) => rows)) {
    row.sort((a, b) => PAINT_ORDER.indexOf(a.kind) - PAINT_ORDER.indexOf(b.kind) || a.from - b.from);
  }
  return lanes;
}
