/**
 * Writes a value as JSON from which an equal value can be made again, or refuses it.
 *
 * What JSON lacks is written as `{ "$": tag, "v": contents }`. So is an object that has a `$` key of its own. Stored
 * values outlive a release, so a change here needs a new format number in `values/record.rs`.
 */
import { kindOf } from 'toolbind:web';

const DEEPEST = 1000;
const SHOWN_STEPS = 8;
const SHOWN_CHARACTERS = 40;
const STORABLE = 'a value may hold primitives, plain objects, arrays, Map, Set, Date and Uint8Array';
/** The only prototype that each kind of object may have. Any other could not be given back. @type {Record<string, object>} */
const PROTOTYPES = {
  Object: Object.prototype,
  Array: Array.prototype,
  Map: Map.prototype,
  Set: Set.prototype,
  Date: Date.prototype,
  Uint8Array: Uint8Array.prototype,
};

/** Says why a value can't be stored. */
export class Refusal extends Error {
  /** @param {string} message @param {string} help */
  constructor(message, help) {
    super(`not stored: ${message}`);
    this.help = help;
  }
}

/** @param {string} tag @param {unknown} [contents] */
const tagged = (tag, contents) => ({ $: tag, v: contents });

class Encoder {
  /** The keys that lead to the value in hand. @type {(string | number)[]} */
  #path = [];
  /** The objects that it is inside of. @type {Set<object>} */
  #holders = new Set();
  /** The JSON has at least this many characters. Counting them ends the work early on a value that is too large. */
  #size = 0;
  #largest;
  #isRounded;

  /** @param {number} largest @param {(number: number) => boolean} isRounded */
  constructor(largest, isRounded) {
    this.#largest = largest;
    this.#isRounded = isRounded;
  }

  /** @param {unknown} value */
  write(value) {
    const json = JSON.stringify(this.#encode(value));
    if (json.length > this.#largest) throw this.#tooLarge();
    return json;
  }

  /** @param {unknown} value @returns {unknown} */
  #encode(value) {
    this.#size += typeof value === 'string' ? value.length + 2 : 1;
    if (this.#size > this.#largest) throw this.#tooLarge();
    switch (typeof value) {
      case 'string':
      case 'boolean':
        return value;
      case 'number':
        return this.#number(value);
      case 'bigint':
        return tagged('BigInt', String(value));
      case 'undefined':
        return tagged('undefined');
      case 'object':
        return value === null ? null : this.#object(value);
      default:
        throw this.#refuse(`is a ${typeof value}`);
    }
  }

  /** @param {number} value */
  #number(value) {
    if (value === 0) return Object.is(value, 0) ? 0 : tagged('Number', '-0');
    if (!Number.isFinite(value)) return tagged('Number', String(value));
    return Math.abs(value) > Number.MAX_SAFE_INTEGER && this.#isRounded(value) ? tagged('Rounded', value) : value;
  }

  /** @param {object} value */
  #object(value) {
    if (this.#holders.has(value)) throw this.#refuse('contains itself', 'remove the cycle');
    if (this.#holders.size >= DEEPEST) throw this.#refuse(`is nested more than ${DEEPEST} levels deep`, 'flatten it');
    const kind = kindOf(value);
    const prototype = Object.getPrototypeOf(value);
    const isBare = kind === 'Object' && prototype === null;
    if (!isBare && prototype !== PROTOTYPES[kind]) throw this.#refuseClass(value, kind);
    if (Object.getOwnPropertySymbols(value).some((key) => Object.prototype.propertyIsEnumerable.call(value, key))) {
      throw this.#refuse('has a symbol as a key');
    }
    this.#holders.add(value);
    const encoded = kind === 'Object' ? this.#fields(value, isBare) : this.#builtIn(value, kind);
    this.#holders.delete(value);
    return encoded;
  }

  /** @param {any} value @param {boolean} isBare Whether it has no prototype, as from `Object.groupBy`. */
  #fields(value, isBare) {
    // Without a prototype, `__proto__` is a key like any other.
    const fields = Object.create(null);
    for (const key of Object.keys(value)) {
      this.#size += key.length;
      fields[key] = this.#member(key, value[key]);
    }
    if (isBare) return tagged('Bare', fields);
    return '$' in fields ? tagged('Object', fields) : fields;
  }

  /** @param {any} value @param {string} kind */
  #builtIn(value, kind) {
    if (kind === 'Uint8Array') {
      this.#size += value.length;
      if (this.#size > this.#largest) throw this.#tooLarge();
      return tagged(kind, value.toBase64());
    }
    if (kind === 'Array') return this.#items(value);
    if (Object.keys(value).length > 0) throw this.#refuse(`is a ${kind} with fields of its own`);
    return tagged(kind, kind === 'Date' ? String(value.getTime()) : this.#items([...value]));
  }

  /** @param {unknown[]} array */
  #items(array) {
    const keys = Object.keys(array);
    // Indexes come first, in rising order, so the last key shows whether all are indexes.
    if (keys.length !== array.length || (keys.length > 0 && keys.at(-1) !== String(keys.length - 1))) {
      throw this.#refuse('is an array with holes or named fields', 'copy it with `[...array]`');
    }
    return array.map((item, index) => this.#member(index, item));
  }

  /** @param {string | number} key @param {unknown} value */
  #member(key, value) {
    this.#path.push(key);
    const encoded = this.#encode(value);
    this.#path.pop();
    return encoded;
  }

  /** @param {object} value @param {string} kind */
  #refuseClass(value, kind) {
    if (value instanceof Promise) return this.#refuse('is a promise', 'await it, or use Promise.all');
    if (Symbol.asyncIterator in value) return this.#refuse('is lazy', 'read it with `await Array.fromAsync(...)`');
    if (value instanceof Error) return this.#refuse('is an error', 'store its `message`');
    const name = String(value.constructor?.name || kind).slice(0, SHOWN_CHARACTERS);
    return this.#refuse(name === 'Object' ? 'has a prototype of its own' : `is of the class ${name}`);
  }

  /** @param {string} fault */
  #refuse(fault, help = STORABLE) {
    /** @param {string | number} key */
    const step = (key) => {
      const shown = typeof key === 'string' ? key.slice(0, SHOWN_CHARACTERS) : key;
      return typeof shown === 'string' && /^[a-z_]\w*$/i.test(shown) ? `.${shown}` : `[${JSON.stringify(shown)}]`;
    };
    const steps = this.#path.slice(0, SHOWN_STEPS).map(step).join('') + (this.#path.length > SHOWN_STEPS ? '...' : '');
    return new Refusal(`${steps ? `\`value${steps}\`` : 'the value'} ${fault}`, help);
  }

  #tooLarge() {
    const help = 'store it in parts, or only the fields that you need';
    return new Refusal(`the value is past the limit of ${this.#largest} bytes of JSON`, help);
  }
}

/**
 * @param {unknown} value
 * @param {number} largest How many characters the JSON may have.
 * @param {(number: number) => boolean} isRounded Whether a number is what became of a longer integer in a reply.
 */
export function encode(value, largest, isRounded) {
  return new Encoder(largest, isRounded).write(value);
}

/** @param {string} json @param {(number: number) => void} onRounded @returns {unknown} */
export function decode(json, onRounded) {
  /** Restores each member in place. @param {any} holder */
  function members(holder) {
    for (const key of Array.isArray(holder) ? holder.keys() : Object.keys(holder)) holder[key] = restore(holder[key]);
    return holder;
  }

  /** @param {any} value @returns {unknown} */
  function restore(value) {
    if (typeof value !== 'object' || value === null) return value;
    if (!Object.hasOwn(value, '$')) return members(value);
    const { $: tag, v: contents } = value;
    switch (tag) {
      case 'undefined':
        return undefined;
      case 'Number':
        return Number(contents);
      case 'Rounded':
        onRounded(contents);
        return contents;
      case 'BigInt':
        return BigInt(contents);
      case 'Date':
        return new Date(Number(contents));
      case 'Map':
        return new Map(members(contents));
      case 'Set':
        return new Set(members(contents));
      case 'Uint8Array':
        return /** @type {any} */ (Uint8Array).fromBase64(contents);
      case 'Object':
        return members(contents);
      case 'Bare':
        return Object.setPrototypeOf(members(contents), null);
      default:
        throw new SyntaxError('it has an unknown tag');
    }
  }

  const value = JSON.parse(json);
  return json.includes('"$"') ? restore(value) : value;
}
