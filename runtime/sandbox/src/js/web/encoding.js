import { createDecoder, encodeUtf8 } from 'toolbind:web';
import { INSPECT, toText, withCode } from './interface.js';

export class TextEncoder {
  get encoding() {
    return 'utf-8';
  }

  encode(text = '') {
    return encodeUtf8(toText(text));
  }

  /** @param {string} text @param {Uint8Array} destination */
  encodeInto(text, destination) {
    let read = 0;
    let written = 0;
    for (const character of toText(text)) {
      const bytes = encodeUtf8(character);
      if (written + bytes.length > destination.length) break;
      destination.set(bytes, written);
      read += character.length;
      written += bytes.length;
    }
    return { read, written };
  }

  get [Symbol.toStringTag]() {
    return 'TextEncoder';
  }

  [INSPECT]() {
    return { encoding: this.encoding };
  }
}

/** @param {unknown} input */
function toBytes(input) {
  if (ArrayBuffer.isView(input)) return new Uint8Array(input.buffer, input.byteOffset, input.byteLength);
  if (input instanceof ArrayBuffer || input instanceof SharedArrayBuffer) return new Uint8Array(input);
  throw withCode(new TypeError('decode takes an ArrayBuffer, a typed array or a DataView'), 'ERR_INVALID_ARG_TYPE');
}

export class TextDecoder {
  #decoder;
  #fatal;
  #ignoreBOM;

  /** @param {{ fatal?: boolean, ignoreBOM?: boolean } | null} [options] */
  constructor(label = 'utf-8', options = undefined) {
    this.#fatal = Boolean(options?.fatal);
    this.#ignoreBOM = Boolean(options?.ignoreBOM);
    const decoder = createDecoder(toText(label), this.#fatal, this.#ignoreBOM);
    if (!decoder)
      throw withCode(new RangeError(`The "${label}" encoding is not supported`), 'ERR_ENCODING_NOT_SUPPORTED');
    this.#decoder = decoder;
  }

  get encoding() {
    return this.#decoder.encoding;
  }

  get fatal() {
    return this.#fatal;
  }

  get ignoreBOM() {
    return this.#ignoreBOM;
  }

  /** @param {unknown} [input] @param {{ stream?: boolean } | null} [options] */
  decode(input = new Uint8Array(), options = undefined) {
    const text = this.#decoder.decode(toBytes(input), !options?.stream);
    if (text !== undefined) return text;
    const error = new TypeError(`The encoded data was not valid for encoding ${this.encoding}`);
    throw withCode(error, 'ERR_ENCODING_INVALID_ENCODED_DATA');
  }

  get [Symbol.toStringTag]() {
    return 'TextDecoder';
  }

  /** @param {number} _depth @param {object} options @param {import('./interface.js').Inspect} inspect */
  [INSPECT](_depth, options, inspect) {
    const { encoding, fatal, ignoreBOM } = this;
    return `${this.constructor.name} ${inspect({ encoding, fatal, ignoreBOM }, options)}`;
  }
}
