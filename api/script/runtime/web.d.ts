// The declarations that the engine and Debian's packages provide to the modules in this directory.

declare class DOMException extends Error {
  constructor(message?: string, name?: string);
  readonly code: number;
}

declare module "debian/buffer";
declare module "debian/path-browserify";
