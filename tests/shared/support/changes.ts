/** Compares a value with what came back. It reads only the schema to decide which keys may be missing. */
import type { Schema } from './samples.js';

const isObject = (value: unknown): value is Schema =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const entries = (value: unknown) => (isObject(value) ? Object.entries(value) : []);
const objectsIn = (value: unknown): Schema[] =>
  typeof value === 'object' && value ? [...[value].filter(isObject), ...Object.values(value).flatMap(objectsIn)] : [];

/**
 * The places where `back` differs from `sent`, apart from dropped keys that the schema never mentions.
 *
 * Every subschema that could apply at a place counts, whether or not the value matches it. That errs towards
 * reporting a change.
 */
export function changes(root: Schema, sent: unknown, back: unknown): string[] {
  const found: string[] = [];
  const compare = (schemas: unknown[], sent: unknown, back: unknown, place: string): void => {
    const applying = inPlace(root, schemas);
    if (Array.isArray(sent) && Array.isArray(back) && sent.length === back.length) {
      for (const [at, item] of sent.entries()) compare(ofItem(applying, at), item, back[at], `${place}/${at}`);
    } else if (isObject(sent) && isObject(back)) {
      // Where no property is named, the keys are data.
      const isFreeForm = !applying.some((schema) => schema.properties || schema.additionalProperties === false);
      for (const key of new Set([...Object.keys(sent), ...Object.keys(back)])) {
        const within = ofKey(applying, key);
        if (!Object.hasOwn(sent, key)) found.push(`${place}/${key} was added`);
        else if (Object.hasOwn(back, key)) compare(within, sent[key], back[key], `${place}/${key}`);
        else if (isFreeForm || within.length || isListed(applying, key)) found.push(`${place}/${key} was dropped`);
      }
    } else if (sent !== back) {
      found.push(`${place} was ${JSON.stringify(sent)} and is ${JSON.stringify(back)}`);
    }
  };
  compare([root], sent, back, '');
  return found;
}

/** The schemas, and all that they apply to the same value. */
function inPlace(root: Schema, schemas: unknown[]): Schema[] {
  const all = new Set(schemas.filter(isObject));
  for (const schema of all) {
    const next = [
      ...['allOf', 'anyOf', 'oneOf', 'if', 'then', 'else'].flatMap((keyword) => schema[keyword]),
      ...[schema.dependentSchemas, schema.dependencies].flatMap(entries).map(([, dependent]) => dependent),
      ...[schema.$ref, schema.$dynamicRef].flatMap((ref) => (typeof ref === 'string' ? targets(root, ref) : [])),
    ];
    for (const subschema of next.filter(isObject)) all.add(subschema);
  }
  return [...all];
}

/** What a reference could mean. Unless it is a plain pointer from the root, that is any part of the schema. */
function targets(root: Schema, ref: string): unknown[] {
  if (!/^#(\/|$)/.test(ref)) return objectsIn(root);
  const steps = decodeURIComponent(ref).split('/').slice(1);
  const step = (node: unknown, key: string) => (node as Schema)?.[key.replaceAll('~1', '/').replaceAll('~0', '~')];
  const target = steps.reduce(step, root);
  return target === undefined ? objectsIn(root) : [target];
}

function ofItem(schemas: Schema[], at: number): unknown[] {
  return schemas.flatMap((schema) =>
    ['prefixItems', 'items', 'additionalItems', 'unevaluatedItems', 'contains'].map((keyword) => {
      const items = schema[keyword];
      return Array.isArray(items) ? items[at] : items;
    }),
  );
}

/** The subschemas that speak of a key's value: by its name, by a pattern, or as one of the other keys. */
function ofKey(schemas: Schema[], key: string): unknown[] {
  return schemas.flatMap((schema) => {
    const named = entries(schema.properties).filter(([name]) => name === key);
    const matched = entries(schema.patternProperties).filter(([pattern]) => new RegExp(pattern, 'u').test(key));
    const own = [...named, ...matched].map(([, subschema]) => subschema);
    return own.length ? own : [schema.additionalProperties, schema.unevaluatedProperties].filter(Boolean);
  });
}

/** Whether a keyword names the key without giving it a schema. */
function isListed(schemas: Schema[], key: string): boolean {
  return schemas.some((schema) => {
    const dependents = [schema.dependentRequired, schema.dependentSchemas, schema.dependencies].flatMap(entries);
    const constants = [schema.const, schema.enum].flat().flatMap(entries);
    return [schema.required, dependents, constants.map(([name]) => name)].flat(3).includes(key);
  });
}
