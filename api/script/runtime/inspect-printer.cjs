// Walks a value for one call of inspect. Each method gets the depth and the indent of what it prints.
"use strict";

const { layOut } = require("./inspect-layout.cjs");
const { Name } = require("./inspect-name.cjs");
const { primitive, quote, escape } = require("./inspect-primitive.cjs");
const { shapeOf } = require("./inspect-shape.cjs");

/** @typedef {import("./inspect-shape.cjs").Shape} Shape */
/** @typedef {(text: string, kind: string) => string} Paint */

const CUSTOM = Symbol.for("nodejs.util.inspect.custom");
const OVERFLOW = "Maximum call stack size exceeded";
const BARE_KEY = /^[A-Za-z_]\w*$/;

/** @type {Paint} */
const unpainted = (text) => text;
const hidden = () => require("./inspect-hidden.cjs");

class Printer {
  /**
   * @param {typeof import("./inspect-defaults.cjs") & { stylize?: Paint }} options
   * @param {(value: unknown, options: object) => string} inspect is passed to custom methods
   */
  constructor(options, inspect) {
    this.options = options;
    this.inspect = inspect;
    this.maxDepth = options.depth ?? Infinity;
    /** @type {Paint} */
    this.paint = options.colors ? require("./inspect-colors.cjs").paint : (options.stylize ?? unpainted);
    /** The objects that are being printed. @type {object[]} */
    this.ancestors = [];
    /** Those that contain themselves, in the order of their numbers. @type {object[]} */
    this.circular = [];
    /** The depth of the entries of the object that was opened last. */
    this.lastDepth = 0;
  }

  /** @param {any} value @param {number} depth @param {number} indent @returns {string} */
  print(value, depth, indent) {
    if (Object(value) !== value) return primitive(value, this.options, this.paint, indent);
    // No trap of a proxy runs, since printing must not change what a script does.
    let target = value;
    let proxies = 0;
    for (let parts; (parts = host.proxyParts(target)); proxies++) {
      if (parts[0] === null) return this.inProxies(this.paint("<Revoked Proxy>", "special"), proxies);
      if (this.options.showProxy) return hidden().proxyInParts(this, parts, depth, indent);
      target = parts[0];
    }
    const method = this.options.customInspect && target[CUSTOM];
    if (typeof method === "function" && method !== this.inspect && target.constructor?.prototype !== target) {
      const depthLeft = this.options.depth === null ? null : this.maxDepth - depth;
      const result = method.call(value, depthLeft, { stylize: this.paint, ...this.options }, this.inspect);
      if (typeof result === "string") return result.replaceAll("\n", `\n${" ".repeat(indent)}`);
      if (result !== value) return this.print(result, depth, indent);
    }
    if (!this.ancestors.includes(target)) return this.inProxies(this.object(target, depth, indent), proxies);
    const number = this.circular.indexOf(target) + 1 || this.circular.push(target);
    return this.paint(`[Circular *${number}]`, "special");
  }

  /** @param {string} text @param {number} count */
  inProxies(text, count) {
    if (count === 0) return text;
    return this.paint("Proxy(", "special").repeat(count) + text + this.paint(")", "special").repeat(count);
  }

  /** @param {object} value @param {number} depth @param {number} indent */
  object(value, depth, indent) {
    const name = new Name(this, value, depth);
    const shape = shapeOf(this, value, name, indent);
    const isTooDeep = depth > this.maxDepth;
    const isEmpty = !shape.items && shape.keys.length === 0;
    if (isTooDeep && !isEmpty) {
      const kind = host.classOf(value);
      if (kind === "RegExp" && shape.lead) return this.paint(shape.lead, "regexp");
      const title = name.title(name.tag === "Module" ? name.tag : kind);
      return this.paint(name.className === null ? title : `[${title}]`, "special");
    }

    let entries;
    const level = this.ancestors.push(value) - 1;
    try {
      const showsInherited = this.options.showHidden && !isTooDeep;
      const inherited = showsInherited ? hidden().inheritedEntries(this, value, depth + 1, indent + 2) : [];
      if (isEmpty && inherited.length === 0) return shape.lead ?? shape.open + shape.close;
      this.lastDepth = depth + 1;
      entries = this.entries(value, shape, inherited, depth + 1, indent + 2);
    } catch (error) {
      if (!(error instanceof RangeError) || error.message !== OVERFLOW) throw error;
      return this.paint(`[${name.title("Object")}: Inspection interrupted prematurely. ${OVERFLOW}.]`, "special");
    } finally {
      this.ancestors.length = level;
    }

    const number = this.circular.indexOf(value) + 1;
    if (number > 0) {
      const mark = this.paint(`<ref *${number}>`, "special");
      if (this.options.compact === true) shape.open = `${mark} ${shape.open}`;
      else shape.lead = shape.lead ? `${mark} ${shape.lead}` : mark;
    }
    return this.layOut(shape, entries, depth + 1, indent);
  }

  /**
   * @param {object} value
   * @param {Shape} shape
   * @param {string[]} inherited
   * @param {number} depth
   * @param {number} indent
   */
  entries(value, shape, inherited, depth, indent) {
    const items = shape.items?.(depth, indent) ?? [];
    const properties = [];
    const keyIndent = this.options.compact === true && !shape.list ? indent + 1 : indent;
    for (const key of shape.keys) properties.push(this.property(value, key, depth, keyIndent));
    const { sorted } = this.options;
    if (!sorted) return items.concat(properties, inherited);
    const order = sorted === true ? undefined : sorted;
    if (shape.list) return items.concat(properties.sort(order), inherited);
    return items.concat(properties, inherited).sort(order);
  }

  /** @param {Shape} shape @param {string[]} entries @param {number} depth of the entries @param {number} indent */
  layOut(shape, entries, depth, indent) {
    return layOut(shape, entries, this.options, indent, this.lastDepth - depth);
  }

  /** @param {any} owner @param {string | symbol} key @param {number} depth @param {number} indent */
  property(owner, key, depth, indent, property = Object.getOwnPropertyDescriptor(owner, key) ?? { value: owner[key] }) {
    const text = this.content(owner, property, depth, indent);
    const { compact, breakLength, colors } = this.options;
    const goesBelow =
      compact === true && !Array.isArray(owner) && require("./text-width.cjs").widthOf(text, colors) > breakLength;
    return `${this.key(key, property.enumerable)}:${goesBelow ? `\n${" ".repeat(indent)}` : " "}${text}`;
  }

  /** @param {string | symbol} key @param {boolean | undefined} isEnumerable */
  key(key, isEnumerable) {
    if (key === "__proto__") return "['__proto__']";
    let text;
    if (typeof key === "symbol") text = this.paint(escape(String(key)), "symbol");
    else text = BARE_KEY.test(key) ? this.paint(key, "name") : this.paint(quote(key), "string");
    return isEnumerable ? text : `[${text}]`;
  }

  /** @param {object} owner @param {PropertyDescriptor} property @param {number} depth @param {number} indent */
  content(owner, { value, get, set }, depth, indent) {
    if (!get && !set) return this.print(value, depth, indent);
    const label = get && set ? "Getter/Setter" : get ? "Getter" : "Setter";
    const { getters } = this.options;
    if (!get || (getters !== true && getters !== (set ? "set" : "get"))) return this.paint(`[${label}]`, "special");
    return hidden().getterResult(this, label, get.bind(owner), depth, indent);
  }
}

module.exports = { Printer };
