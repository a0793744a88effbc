import { describePath, describeType, isObject, type JsonObject } from './json.js';
import type { ObjectShape, Shape } from './manifest.js';

/** The outcome of a check is cached only if it took this many steps. Below that, checking again is cheaper. */
const STEPS_WORTH_KEEPING = 32;

/**
 * Where and why a value doesn't fit its shape. The path is built only after a failure, so a value that fits costs
 * nothing extra.
 */
export class ShapeMismatch {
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

  copy(): ShapeMismatch {
    const copy = new ShapeMismatch(this.#expected, this.#found);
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

/** An optional field that holds `null` although its shape allows none, or a list of such fields from a cached check. */
type StrayNull = { object: JsonObject; name: string } | StrayNull[];

/**
 * Checks a value against a shape. If the whole value fits, deletes each `null` that stands for an absent optional
 * field.
 */
export function checkShape(value: unknown, shape: Shape, named: readonly Shape[]): ShapeMismatch | undefined {
  const checker = new Checker(named);
  try {
    const mismatch = checker.check(value, shape);
    if (mismatch) return mismatch;
  } catch (error) {
    if (error instanceof RangeError) return new ShapeMismatch('a value that can be checked', 'one nested too deeply');
    throw error;
  }
  for (let stray = checker.strayNulls.pop(); stray; stray = checker.strayNulls.pop()) {
    if (Array.isArray(stray)) for (const inner of stray) checker.strayNulls.push(inner);
    else delete stray.object[stray.name];
  }
  return undefined;
}

/**
 * Checks one value. The branches of a union often check the same part of the value against the same named shape. That
 * outcome (the verdict) is cached, since the work would otherwise multiply with each level of nesting.
 */
class Checker {
  readonly strayNulls: StrayNull[] = [];
  readonly #named: readonly Shape[];
  /**
   * Cached verdicts, by named shape and then by value. Only a union checks a value twice, so they are dropped when the
   * outermost union is done.
   */
  #verdicts: (Map<unknown, ShapeMismatch | StrayNull[]> | undefined)[] | undefined;
  #openUnions = 0;
  #steps = 0;

  constructor(named: readonly Shape[]) {
    this.#named = named;
  }

  check(value: unknown, shape: Shape): ShapeMismatch | undefined {
    this.#steps++;
    if (typeof shape === 'string') return checkScalar(value, shape);
    if ('ref' in shape) return this.#reference(value, shape.ref);
    if ('object' in shape) return this.#object(value, shape);
    if ('union' in shape) {
      this.#openUnions++;
      const mismatch = this.#union(value, shape.union);
      if (--this.#openUnions === 0) this.#verdicts = undefined;
      return mismatch;
    }
    if (!Array.isArray(value)) return new ShapeMismatch('an array', describeType(value));
    if ('tuple' in shape && value.length !== shape.tuple.length) {
      return new ShapeMismatch(`${shape.tuple.length} items`, String(value.length));
    }
    for (let index = 0; index < value.length; index++) {
      const mismatch = this.check(value[index], 'array' in shape ? shape.array : (shape.tuple[index] as Shape));
      if (mismatch) return mismatch.under(index);
    }
    return undefined;
  }

  #reference(value: unknown, index: number): ShapeMismatch | undefined {
    let verdict = this.#verdicts?.[index]?.get(value);
    if (!verdict) {
      const before = this.#steps;
      const kept = this.strayNulls.length;
      const mismatch = this.check(value, this.#named[index] ?? 'any');
      if (this.#openUnions === 0 || this.#steps - before < STEPS_WORTH_KEEPING) return mismatch;
      verdict = mismatch ?? this.strayNulls.splice(kept);
      this.#verdicts ??= [];
      this.#verdicts[index] ??= new Map();
      this.#verdicts[index].set(value, verdict);
    }
    if (verdict instanceof ShapeMismatch) return verdict.copy();
    if (verdict.length > 0) this.strayNulls.push(verdict);
    return undefined;
  }

  #object(value: unknown, { object: fields, rest }: ObjectShape): ShapeMismatch | undefined {
    if (!isObject(value)) return new ShapeMismatch('an object', describeType(value));
    for (const [name, shape, required] of fields) {
      this.#steps++;
      // The quick case: a scalar of the right type. It needs no `hasOwn`, since objects inherit only functions and
      // objects.
      const field = value[name];
      if (shape === 'integer' ? Number.isInteger(field) : typeof field === shape) continue;
      if (!Object.hasOwn(value, name)) {
        if (required) return new ShapeMismatch('a required field', 'nothing').under(name);
        continue;
      }
      const mismatch = this.check(field, shape);
      if (!mismatch) continue;
      if (required || field !== null) return mismatch.under(name);
      this.strayNulls.push({ object: value, name });
    }
    if (rest === undefined || rest === 'any') return undefined;
    for (const key of Object.keys(value)) {
      const mismatch = fields.some(([name]) => name === key) ? undefined : this.check(value[key], rest);
      if (mismatch) return mismatch.under(key);
    }
    return undefined;
  }

  /**
   * A branch that keeps every `null` wins over one that would drop some.
   * When no branch fits, the one that got deepest is most likely the one that was meant.
   */
  #union(value: unknown, branches: Shape[]): ShapeMismatch | undefined {
    const kept = this.strayNulls.length;
    let fitWithoutNulls: StrayNull[] | undefined;
    let deepest: ShapeMismatch | undefined;
    for (const branch of branches) {
      const mismatch = this.check(value, branch);
      const dropped = this.strayNulls.length > kept ? this.strayNulls.splice(kept) : undefined;
      if (!mismatch && !dropped) return undefined;
      if (!mismatch) fitWithoutNulls ??= dropped;
      else if (!deepest || mismatch.steps.length > deepest.steps.length) deepest = mismatch;
    }
    if (!fitWithoutNulls) return deepest ?? new ShapeMismatch('no value', describeType(value));
    this.strayNulls.push(fitWithoutNulls);
    return undefined;
  }
}

function checkScalar(value: unknown, shape: Extract<Shape, string>): ShapeMismatch | undefined {
  if (typeof value === 'bigint' && (shape === 'integer' || shape === 'number')) return undefined;
  switch (shape) {
    case 'any':
      return undefined;
    case 'null':
      return value === null ? undefined : new ShapeMismatch('null', describeType(value));
    case 'integer':
      return Number.isInteger(value) ? undefined : new ShapeMismatch('an integer', describeType(value));
    default:
      return typeof value === shape ? undefined : new ShapeMismatch(`a ${shape}`, describeType(value));
  }
}
