import { describePath, describeType, isObject, type JsonObject } from './json.js';
import type { ObjectShape, Shape } from './manifest.js';

/** A verdict that took fewer steps is cheaper to reach again than to keep. */
const STEPS_WORTH_KEEPING = 32;

/** Where a value departs from its shape. The path is built on the way out, so a value that fits pays nothing. */
export class Misfit {
  readonly steps: (string | number)[] = [];
  readonly #expected: string;
  readonly #found: string;

  constructor(expected: string, found: string) {
    this.#expected = expected;
    this.#found = found;
  }

  under(step: string | number): this {
    this.steps.unshift(step);
    return this;
  }

  copy(): Misfit {
    const copy = new Misfit(this.#expected, this.#found);
    copy.steps.push(...this.steps);
    return copy;
  }

  get reason(): string {
    return `expected ${this.#expected}, found ${this.#found}`;
  }

  get path(): string {
    return describePath(this.steps);
  }
}

/** A field that holds a stray `null`, or a group of them that verdicts share. */
type Absent = { object: JsonObject; name: string } | Absent[];

/** Checks a value. Only if all of it fits, drops each `null` that stands for an absent optional field. */
export function conform(value: unknown, shape: Shape, named: readonly Shape[]): Misfit | undefined {
  const checker = new Checker(named);
  try {
    const misfit = checker.check(value, shape);
    if (misfit) return misfit;
  } catch (error) {
    if (error instanceof RangeError) return new Misfit('a value that can be checked', 'one nested too deeply');
    throw error;
  }
  for (let absent = checker.absent.pop(); absent; absent = checker.absent.pop()) {
    if (Array.isArray(absent)) for (const inner of absent) checker.absent.push(inner);
    else delete absent.object[absent.name];
  }
  return undefined;
}

/**
 * The branches of a union often lead to the same named shape for the same part of a value. That verdict is remembered,
 * or each level of the value would multiply the work.
 */
class Checker {
  readonly absent: Absent[] = [];
  readonly #named: readonly Shape[];
  /** By a named shape and a part of the value. Only a union comes back to a part, so they last while one is open. */
  #verdicts: (Map<unknown, Misfit | Absent[]> | undefined)[] | undefined;
  #openUnions = 0;
  #steps = 0;

  constructor(named: readonly Shape[]) {
    this.#named = named;
  }

  check(value: unknown, shape: Shape): Misfit | undefined {
    this.#steps++;
    if (typeof shape === 'string') return checkScalar(value, shape);
    if ('ref' in shape) return this.#reference(value, shape.ref);
    if ('object' in shape) return this.#object(value, shape);
    if ('union' in shape) {
      this.#openUnions++;
      const misfit = this.#union(value, shape.union);
      if (--this.#openUnions === 0) this.#verdicts = undefined;
      return misfit;
    }
    if (!Array.isArray(value)) return new Misfit('an array', describeType(value));
    if ('tuple' in shape && value.length !== shape.tuple.length) {
      return new Misfit(`${shape.tuple.length} items`, String(value.length));
    }
    for (let index = 0; index < value.length; index++) {
      const misfit = this.check(value[index], 'array' in shape ? shape.array : (shape.tuple[index] as Shape));
      if (misfit) return misfit.under(index);
    }
    return undefined;
  }

  #reference(value: unknown, index: number): Misfit | undefined {
    let verdict = this.#verdicts?.[index]?.get(value);
    if (!verdict) {
      const before = this.#steps;
      const kept = this.absent.length;
      const misfit = this.check(value, this.#named[index] ?? 'any');
      if (this.#openUnions === 0 || this.#steps - before < STEPS_WORTH_KEEPING) return misfit;
      verdict = misfit ?? this.absent.splice(kept);
      this.#verdicts ??= [];
      this.#verdicts[index] ??= new Map();
      this.#verdicts[index].set(value, verdict);
    }
    if (verdict instanceof Misfit) return verdict.copy();
    if (verdict.length > 0) this.absent.push(verdict);
    return undefined;
  }

  #object(value: unknown, { object: fields, rest }: ObjectShape): Misfit | undefined {
    if (!isObject(value)) return new Misfit('an object', describeType(value));
    for (const [name, shape, required] of fields) {
      this.#steps++;
      // Most fields are scalars that fit, and no object inherits one.
      const field = value[name];
      if (shape === 'integer' ? Number.isInteger(field) : typeof field === shape) continue;
      if (!Object.hasOwn(value, name)) {
        if (required) return new Misfit('a required field', 'nothing').under(name);
        continue;
      }
      const misfit = this.check(field, shape);
      if (!misfit) continue;
      if (required || field !== null) return misfit.under(name);
      this.absent.push({ object: value, name });
    }
    if (rest === undefined || rest === 'any') return undefined;
    for (const key of Object.keys(value)) {
      const misfit = fields.some(([name]) => name === key) ? undefined : this.check(value[key], rest);
      if (misfit) return misfit.under(key);
    }
    return undefined;
  }

  /**
   * A branch that keeps every `null` wins over one that would drop some.
   * When no branch fits, the one that got deepest is most likely the one that was meant.
   */
  #union(value: unknown, branches: Shape[]): Misfit | undefined {
    const kept = this.absent.length;
    let fitWithoutNulls: Absent[] | undefined;
    let deepest: Misfit | undefined;
    for (const branch of branches) {
      const misfit = this.check(value, branch);
      const dropped = this.absent.length > kept ? this.absent.splice(kept) : undefined;
      if (!misfit && !dropped) return undefined;
      if (!misfit) fitWithoutNulls ??= dropped;
      else if (!deepest || misfit.steps.length > deepest.steps.length) deepest = misfit;
    }
    if (!fitWithoutNulls) return deepest ?? new Misfit('no value', describeType(value));
    this.absent.push(fitWithoutNulls);
    return undefined;
  }
}

function checkScalar(value: unknown, shape: Extract<Shape, string>): Misfit | undefined {
  if (typeof value === 'bigint' && (shape === 'integer' || shape === 'number')) return undefined;
  switch (shape) {
    case 'any':
      return undefined;
    case 'null':
      return value === null ? undefined : new Misfit('null', describeType(value));
    case 'integer':
      return Number.isInteger(value) ? undefined : new Misfit('an integer', describeType(value));
    default:
      return typeof value === shape ? undefined : new Misfit(`a ${shape}`, describeType(value));
  }
}
