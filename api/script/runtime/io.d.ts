// The bindings for files, HTTP requests and hashes. A function that receives a task runs it with the result.

interface IoFailure {
  /** Negative, as in Node.js. If the system reported no error, it is 0 and `code` is empty. */
  errno: number;
  code: string;
  why: string;
  /** If the request is denied: the name for --ignore-unsupported, such as its HOST:PORT. */
  deniedName?: string;
}

/** The part of a response that has arrived since the task last ran. The task runs again unless `isOver` is true. */
interface ReplyPart {
  /** The status line and the headers. Only the first part has them, unless that is a failure. */
  head?: Uint8Array;
  body?: Uint8Array<ArrayBuffer>;
  isOver: boolean;
  failure?: IoFailure;
}

/** A hash or an HMAC in progress. */
interface Digest {
  readonly isDigest: unique symbol;
}

interface Host {
  // Files. A relative path is resolved against the working directory.
  readSync(path: string, isText: boolean): string | Uint8Array<ArrayBuffer> | IoFailure;
  /** The task receives what readSync would return. */
  read(task: Task, path: string, isText: boolean): void;
  /** Returns undefined if `path` exists. */
  checkExists(path: string): IoFailure | undefined;

  /**
   * Starts a GET request, or returns the reason for rejecting it. Each header is "name:value\n".
   * Each run of `task` receives a ReplyPart.
   */
  get(task: Task, url: string, headers: Uint8Array): IoFailure | undefined;
  /** Aborts the request of `task`, unless it has finished. The task does not run again. */
  abort(task: Task): void;

  // Hashes and random bytes
  /** Starts a hash, or an HMAC if `key` is passed. Returns undefined if `algorithm` is unknown. */
  digest(algorithm: string, key?: Uint8Array): Digest | undefined;
  copyDigest(digest: Digest): Digest;
  updateDigest(digest: Digest, bytes: Uint8Array): void;
  /** `digest` cannot be used afterwards. */
  finishDigest(digest: Digest): Uint8Array;
  /** These two run on the pool if `task` is defined, and otherwise return the bytes synchronously. */
  pbkdf2(
    task: Task | undefined,
    algorithm: string,
    password: Uint8Array,
    salt: Uint8Array,
    rounds: number,
    size: number,
  ): Uint8Array;
  randomBytes(task: Task | undefined, size: number): Uint8Array;
}
