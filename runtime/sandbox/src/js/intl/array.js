/** `toLocaleString` for arrays and typed arrays. QuickJS's own does not pass its arguments on to the items. */

/** Each takes its `this` first. */
export const methods = {
  /** @param {ArrayLike<any>} items @param {unknown} locales @param {unknown} options */
  toLocaleString: (items, locales, options) =>
    Array.from(items, (item) => item?.toLocaleString(locales, options)).join(),
};
