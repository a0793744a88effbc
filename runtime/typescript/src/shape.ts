import { describePath, describeType, isObject, type JsonObject } from './json.js';
import type { ObjectShape, Shape } from './manifest.js';

/** Where a value departs from its shape. The path is built on the way out, so a value that fits pays nothing. */
export class Misfit {
  readonly steps: (string | number)[] = [];
  readonly reason: string;

  constructor(expected: string, found: string) {
    this.reason = `expected ${expected}, found ${found}`;
  }

  under(step: string | number): this {
    this.steps.unshift(step);
    return this;
  }

  get path(): string {
    return describePath(this.steps);
  }
}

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
  for (const [object, name] of checker.absent) delete object[name];
  return undefined;
}

class Checker {
  readonly absent: [JsonObject, string][] = [];
  readonly #named: readonly Shape[];

  constructor(named: readonly Shape[]) {
    this.#named = named;
  }

  check(value: unknown, shape: Shape): Misfit | undefined {
    if (typeof shape === 'string') return checkScalar(value, shape);
    if ('ref' in shape) return this.check(value, this.#named[shape.ref] ?? 'any');
    if ('object' in shape) return this.#object(value, shape);
    if ('union' in shape) return this.#union(value, shape.union);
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

  #object(value: unknown, { object: fields, rest }: ObjectShape): Misfit | undefined {
    if (!isObject(value)) return new Misfit('an object', describeType(value));
    for (const [name, shape, required] of fields) {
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
      this.absent.push([value, name]);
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
    let fitWithoutNulls: Checker['absent'] | undefined;
    let deepest: Misfit | undefined;
    for (const branch of branches) {
      const misfit = this.check(value, branch);
      const dropped = this.absent.length > kept ? this.absent.splice(kept) : undefined;
      if (!misfit && !dropped) return undefined;
      if (!misfit) fitWithoutNulls ??= dropped;
      else if (!deepest || misfit.steps.length > deepest.steps.length) deepest = misfit;
    }
    if (!fitWithoutNulls) return deepest ?? new Misfit('no value', describeType(value));
    for (const field of fitWithoutNulls) this.absent.push(field);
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
