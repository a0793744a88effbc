/** What the cases have in common. Each is an expression, so that a failure can be pasted into Node and into a script. */
import { seeded } from '../../support/random.js';

export interface Case {
  code: string;
  /**
   * An expression that shows the zone's offset around the case's time. If Node and the sandbox disagree on it, their
   * tz databases differ there, and the case can't be judged.
   */
  offset?: string;
}

export const LOCALES = ['en-US', 'en-GB', 'en-CA', 'sv-SE', 'de-DE', 'fr-FR'];

/** A value as source text. */
export const literal = (value: unknown) => JSON.stringify(value) ?? 'undefined';

export const offsetIn = (timeZone: string, time: number) =>
  `new Date(${time}).toLocaleString('sv-SE', ${literal({ timeZone })})`;

export function chooser(seed: number) {
  const below = seeded(seed);
  const pick = <T>(choices: readonly T[]): T => choices[below(choices.length)];
  /** One of the choices in `percent` of the calls, and otherwise undefined. */
  const maybe = <T>(percent: number, choices: readonly T[]) => (below(100) < percent ? pick(choices) : undefined);
  /** A time in one of the years from `first` to `last`. */
  const timeIn = (first: number, last: number) =>
    new Date(0).setUTCFullYear(first + below(last - first + 1), 0, 1 + below(365)) + below(86_400_000);
  return { below, pick, maybe, timeIn };
}
