// What the console writes before an object's braces: its class, or a summary of a function or an error.

/**
 * The name of the nearest class that the object is an instance of, or null if it has no prototype.
 * @param {object} value @param {(value: object) => string} inspect @returns {string | null}
 */
export function classOf(value, inspect) {
  for (let link = value; link; link = Object.getPrototypeOf(link)) {
    const maker = Object.getOwnPropertyDescriptor(link, 'constructor')?.value;
    if (
      typeof maker === 'function' &&
      maker.name &&
      Object.prototype.isPrototypeOf.call(maker.prototype ?? maker, value)
    )
      return String(maker.name);
  }
  const prototype = Object.getPrototypeOf(value);
  return prototype && `Object <${inspect(prototype)}>`;
}

/** ` [Tag]`, if the object has a tag that says something new. @param {object} value @param {string | null} name */
function tagOf(value, name) {
  const tag = Reflect.get(value, Symbol.toStringTag);
  const shownAsProperty = Object.prototype.propertyIsEnumerable.call(value, Symbol.toStringTag);
  return typeof tag === 'string' && tag && tag !== name && !shownAsProperty ? ` [${tag}]` : '';
}

/**
 * Such as `Map(2)`, `Stack(0) [Set]` or `[Object: null prototype]`.
 * @param {object} value @param {string | null} name @param {string} kind @param {number} [size]
 */
export function objectHeading(value, name, kind, size) {
  const count = size === undefined ? '' : `(${size})`;
  if (name !== null) return name + count + tagOf(value, name);
  if (tagOf(value, kind) === ' [Module]') return '[Module: null prototype]';
  return `[${kind}${count}: null prototype]${tagOf(value, kind)}`;
}

/** @param {Function} value @param {string | null} name @param {string} kind */
export function functionHeading(value, name, kind) {
  if (/^class\b(?!\s*\()/.test(Function.prototype.toString.call(value))) {
    const parent = Object.getPrototypeOf(value)?.name;
    return `[class ${(Object.hasOwn(value, 'name') && value.name) || '(anonymous)'}${parent ? ` extends ${parent}` : ''}]`;
  }
  const label = `${name === null ? ' (null prototype)' : ''}${value.name ? `: ${value.name}` : ' (anonymous)'}`;
  return `[${kind}${label}]${name === null || name === kind ? '' : ` ${name}`}${tagOf(value, name)}`;
}

/** The form that Node gives an error with no stack. @param {Error} error @param {string | null} name */
export function errorHeading(error, name) {
  let title = typeof error.name === 'string' ? error.name : 'Error';
  if (name !== null && title.endsWith('Error')) title = name.includes(title) ? name : `${name} [${title}]`;
  return `[${[title, error.message].filter((part) => part && typeof part === 'string').join(': ')}]`;
}
