// Labels and descriptions of the loop's phases and queues. page.css defines a colour for each phase and queue name.

/** The phases, in the order in which a tick runs them. @type {{name: string, label: string, description: string, queue?: string}[]} */
export const PHASES = [
  { name: "timers", label: "timers", description: "setTimeout and setInterval callbacks that are due", queue: "timers" },
  { name: "pending", label: "pending", description: "I/O results that are known without polling", queue: "pending" },
  { name: "idle_prepare", label: "idle, prepare", description: "Housekeeping before the poll, with no queue" },
  { name: "poll", label: "poll", description: "Sleeps until there is I/O, then runs its callbacks", queue: "io" },
  { name: "check", label: "check", description: "setImmediate callbacks", queue: "immediate" },
  { name: "close", label: "close", description: "Close callbacks, newest first", queue: "close" },
];

/** Each queue's label, in the order in which the loop processes the queues. @type {Record<string, string>} */
export const QUEUE_LABELS = {
  next_tick: "nextTick",
  microtask: "microtasks",
  timers: "timers",
  pending: "pending",
  thread_pool: "thread pool",
  io: "I/O",
  immediate: "immediates",
  close: "close",
};

/** The label for a callback that blocked a loop, by the name of its queue. @type {Record<string, string>} */
export const BLOCKER_LABELS = {
  next_tick: "nextTicks",
  microtask: "microtasks",
  timers: "a timer",
  pending: "a pending callback",
  io: "an I/O callback",
  immediate: "an immediate",
  close: "a close callback",
};
