/** The argument that holds the position, within a tool's input. */
import { isObject, type JsonObject, pointerKeys } from '../json.js';
import { plain } from './reply.js';

export class Position {
  readonly keys: readonly string[];
  /** The argument's own name, as the conventions have it. */
  readonly name: string;

  /** `argument` is a name, or a JSON pointer. */
  constructor(argument: string) {
    this.keys = argument.startsWith('/') ? pointerKeys(argument) : [argument];
    this.name = plain(this.keys.at(-1) ?? '');
  }

  /** Undefined if the input has none. */
  in(input: JsonObject): unknown {
    const step = (holder: unknown, key: string): unknown =>
      isObject(holder) && Object.hasOwn(holder, key) ? holder[key] : undefined;
    const value = this.keys.reduce(step, input);
    return value === null || value === '' ? undefined : value;
  }

  /** A copy of the input with this position, or with none. */
  setIn(input: unknown, value: unknown, depth = 0): JsonObject {
    const key = this.keys[depth] as string;
    const holder = isObject(input) ? input : {};
    return { ...holder, [key]: depth + 1 < this.keys.length ? this.setIn(holder[key], value, depth + 1) : value };
  }
}
