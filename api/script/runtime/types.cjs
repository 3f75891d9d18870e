// util.types. These ask the engine, so a prototype or a tag cannot fool them.
"use strict";

/** @param {any} value */
const kindOf = (value) => (Object(value) === value && !host.proxyParts(value) ? host.classOf(value) : "");

/** @param {string[]} kinds @returns {(value: unknown) => boolean} */
const is =
  (...kinds) =>
  (value) =>
    kinds.includes(kindOf(value));

const TYPED_ARRAYS = "Int8 Uint8 Uint8Clamped Int16 Uint16 Int32 Uint32 Float16 Float32 Float64 BigInt64 BigUint64"
  .split(" ")
  .map((element) => `${element}Array`);
const BOXES = ["Number", "String", "Boolean", "Symbol", "BigInt"];
const OTHERS = "ArrayBuffer SharedArrayBuffer DataView Date RegExp Promise Map Set WeakMap WeakSet".split(" ");

/** The engine's class for these is Object, so they are told by their marks. @param {any} value */
const isModuleNamespaceObject = (value) =>
  kindOf(value) === "Object" &&
  Object.getPrototypeOf(value) === null &&
  !Object.isExtensible(value) &&
  Object.getOwnPropertyDescriptor(value, Symbol.toStringTag)?.value === "Module";

/** @type {Record<string, (value: any) => boolean>} */
const types = {
  isAnyArrayBuffer: is("ArrayBuffer", "SharedArrayBuffer"),
  isArgumentsObject: is("Arguments"),
  isArrayBufferView: ArrayBuffer.isView,
  isAsyncFunction: is("AsyncFunction", "AsyncGeneratorFunction"),
  isBoxedPrimitive: is(...BOXES),
  isGeneratorFunction: is("GeneratorFunction", "AsyncGeneratorFunction"),
  isGeneratorObject: is("Generator", "AsyncGenerator"),
  isMapIterator: is("Map Iterator"),
  isModuleNamespaceObject,
  isNativeError: is("Error"),
  isProxy: (value) => host.proxyParts(value) !== undefined,
  isSetIterator: is("Set Iterator"),
  isTypedArray: is(...TYPED_ARRAYS),
  // A script has no way to make any of these.
  isCryptoKey: is(),
  isExternal: is(),
  isKeyObject: is(),
};
for (const kind of [...TYPED_ARRAYS, ...OTHERS]) types[`is${kind}`] = is(kind);
for (const kind of BOXES) types[`is${kind}Object`] = is(kind);

module.exports = types;
