/** The argument that holds the position, within a tool's input. */
import { isObject, type JsonObject, pointerKeys } from '../json.js';
import { normalName } from './values.js';

export class Position {
  readonly keys: readonly string[];
  /** The argument's name, normalised for comparing with the conventions. */
  readonly name: string;
  /** What a link's query may call it: `/page/offset` and `offset` are both `page[offset]`. */
  readonly queryNames: readonly string[];

  /** `argument` is a name, or a JSON pointer. */
  constructor(argument: string) {
    this.keys = argument.startsWith('/') ? pointerKeys(argument) : [argument];
    this.name = normalName(this.keys.at(-1) ?? '');
    this.queryNames = [this.name, `page${this.name}`, this.name.replace(/^page(?=.)/, '')];
  }

  /** The position in an input, or undefined if it has none. */
  in(input: JsonObject): unknown {
    const value = this.keys.reduce(step, input);
    return value === null || value === '' ? undefined : value;
  }

  /** The object that holds the position, or would. */
  holderIn(input: JsonObject): JsonObject {
    const holder = this.keys.slice(0, -1).reduce(step, input);
    return isObject(holder) ? holder : {};
  }

  /** A copy of the input with this position, or with none. */
  setIn(input: unknown, value: unknown, depth = 0): JsonObject {
    const key = this.keys[depth] as string;
    const holder = isObject(input) ? input : {};
    return { ...holder, [key]: depth + 1 < this.keys.length ? this.setIn(holder[key], value, depth + 1) : value };
  }
}

function step(holder: unknown, key: string): unknown {
  return isObject(holder) && Object.hasOwn(holder, key) ? holder[key] : undefined;
}
