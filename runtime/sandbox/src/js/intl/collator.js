/** `Intl.Collator` and `localeCompare`. */
import { createCollator } from 'toolbind:intl';
import { choice, readLocale, readOptions, refuseOthers, remembered, unsupported } from './options.js';

const collatorFor = remembered((locales, given) => {
  const [locale, options] = [readLocale(locales), readOptions(given)];
  // The other locales all sort in Unicode's default order.
  if (locale.id === 'sv-SE') throw unsupported('sorting in Swedish', 'leave the locale out');
  refuseOthers(options, { usage: 'sort', ignorePunctuation: false, caseFirst: 'false', collation: 'default' });
  const sensitivity = choice(options, 'sensitivity', ['base', 'accent', 'case', 'variant']) ?? 'variant';
  if (sensitivity === 'case') throw unsupported("`sensitivity: 'case'`", "use 'base', 'accent' or 'variant'");
  const numeric = Boolean(options.numeric);
  const compareTexts = createCollator(numeric, sensitivity);
  /** @param {unknown} a @param {unknown} b */
  const compare = (a, b) => compareTexts(`${a}`.toWellFormed(), `${b}`.toWellFormed());
  return { locale: locale.tag, sensitivity, numeric, compare };
});

export class Collator {
  #collator;

  /** @param {unknown} [locales] @param {unknown} [options] */
  constructor(locales, options) {
    this.#collator = collatorFor(locales, options);
  }

  /** It needs no `this`, so that it can be passed to `sort`. */
  get compare() {
    return this.#collator.compare;
  }

  resolvedOptions() {
    const { locale, sensitivity, numeric } = this.#collator;
    const fixed = { ignorePunctuation: false, collation: 'default' };
    return { locale, usage: 'sort', sensitivity, ...fixed, numeric, caseFirst: 'false' };
  }
}

/** For `String.prototype`. Each takes its `this` first. */
export const methods = {
  /** @param {unknown} text @param {unknown} other @param {unknown} locales @param {unknown} options */
  localeCompare: (text, other, locales, options) => collatorFor(locales, options).compare(text, other),
};
