// What the web's classes have in common.

/** The method through which a class tells the console how to print it. */
export const INSPECT = Symbol.for('nodejs.util.inspect.custom');

/** @typedef {typeof import('./inspect.js').inspect} Inspect */

/** Converts an argument to a string that has no lone surrogates. @param {unknown} value */
export const toText = (value) => `${value}`.toWellFormed();

/** Adds the `code` that Node's error would have. @param {Error} error @param {string} code */
export const withCode = (error, code) => Object.assign(error, { code });
