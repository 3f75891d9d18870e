// The C bindings, which the modules in this directory receive as `host`. Scripts cannot access them.
// A host function calls no user code, unless its comment says so. It throws a TypeError for an argument
// of the wrong type, so a module validates first wherever Node.js has a specific error.

/** A callback that the core can schedule. It waits in one queue at a time. */
interface Task {
  readonly isTask: unique symbol;
}

interface Host {
  // Tasks
  /**
   * `run` is called when the task is due. The trace shows it as `op`, at the source location of
   * `subject` if that is a function in user code, and otherwise at that of the scheduling call.
   */
  task(op: number, subject: unknown, run: (result?: any) => void): Task;
  /** Creates a task that the script can access: a copy of `template`, which `run` receives as `this`. */
  task<Template>(op: number, subject: unknown, run: (this: Template & Task) => void, template: Template): Template & Task;
  readonly ops: Record<string, number>;
  /** Queues `task` according to its op: as a nextTick, an immediate, a close callback or a timer of `ms`. */
  schedule(task: Task, ms?: number): void;
  cancel(task: Task): void;
  isWaiting(task: Task): boolean;
  /** Sets whether `task` keeps the script alive while it waits. As in Node.js, a value that is not a task is ignored. */
  ref(task: Task, isRef: boolean): void;
  hasRef(task: Task): boolean;

  // The process
  write(text: string, fd: 1 | 2): void;
  /** A result stores `bytes` as UTF-8 text, but a command prints them unchanged. */
  writeBytes(bytes: Uint8Array, fd: 1 | 2): void;
  /** These two return the time since the script started, in milliseconds and in nanoseconds. */
  now(): number;
  nowNs(): bigint;
  /** Returns the next number from the job's seed, in [0, 1). */
  random(): number;
  /** The paths are absolute, and `env` has KEY=VALUE strings. See `struct source` for `isRelocated`. */
  settings(): {
    filename: string;
    root: string;
    workingDirectory: string;
    isRelocated: boolean;
    env: string[];
    argv: string[];
  };
  /** `location` is FILE:LINE:COLUMN, or empty for the script's code that made the current call. */
  recordUnsupported(name: string, message: string, location: string): void;
  /** Returns the kernel's name for the processor's architecture. */
  getMachine(): string;
  /** Returns whether output goes to a terminal or a pipe, and not into a result. */
  isPrinting(): boolean;
  /** These two terminate the script immediately. `stack` has one frame per line. */
  exit(): never;
  fail(
    status: number,
    code: "thrown" | "unhandled_rejection" | "unsupported" | "exit",
    message: string,
    stack: string,
  ): never;

  // Modules
  /** Compiles a CommonJS file to a function of exports, require, module, __filename and __dirname. */
  compile(text: string, filename: string): Function;

  // Values
  /** Returns the engine's class name, regardless of the prototype: "Map", "Error", "Set Iterator", … */
  classOf(value: object): string;
  promiseState(promise: object): [state: "pending" | "fulfilled" | "rejected", value: unknown];
  /** Returns undefined unless `value` is a proxy. Both elements are null if it is revoked. */
  proxyParts(value: unknown): [target: object | null, handler: object | null] | undefined;
  /** Returns the remaining items of a Map or Set iterator, without advancing it. An entry is [key, value]. */
  iteratorPreview(iterator: object): [items: unknown[], areEntries: boolean];
  /** Returns the own keys of an array, a typed array or a String that are not indices, symbols included. */
  namedKeys(value: object): (string | symbol)[];

  // Text. Lone surrogates and malformed bytes become U+FFFD, and a byte order mark is kept.
  encodeUtf8(text: string): Uint8Array<ArrayBuffer>;
  decodeUtf8(bytes: Uint8Array): string;
}

declare const host: Host;
