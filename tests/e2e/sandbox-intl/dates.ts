/** Seeded cases of `Intl.DateTimeFormat` and the `toLocale…` methods of `Date`. */
import { type Case, chooser, LOCALES, literal, offsetIn } from './case.js';

const DIGITS = ['numeric', '2-digit'];
const NAMES = ['long', 'short', 'narrow'];
const STYLES = ['full', 'long', 'medium', 'short'];
const ZONES = Intl.supportedValuesOf('timeZone');
const USUAL_ZONES = ['UTC', 'America/New_York', 'Europe/London', 'Europe/Berlin', 'Asia/Kolkata', 'Etc/GMT+5'];

export function randomDates(seed: number, count: number): Case[] {
  const { below, pick, maybe, timeIn } = chooser(seed);
  const date = (percent: number) => ({
    weekday: maybe(percent / 2, NAMES),
    year: maybe(percent, DIGITS),
    month: maybe(percent, [...DIGITS, ...NAMES]),
    day: maybe(percent, DIGITS),
  });
  const clock = (percent: number) => ({
    hour: maybe(percent, DIGITS),
    minute: maybe(percent, DIGITS),
    second: maybe(percent / 2, DIGITS),
    fractionalSecondDigits: maybe(5, [1, 2, 3]),
    timeZoneName: maybe(25, ['short', 'long', 'shortOffset', 'longOffset']),
  });
  const fields = [
    () => date(70),
    () => clock(80),
    () => ({ ...date(85), ...clock(90) }),
    () => ({ ...date(30), ...clock(40) }),
    () => ({ dateStyle: maybe(75, STYLES), timeStyle: maybe(75, STYLES) }),
  ];
  const usualCycles = [{ hour12: true }, { hour12: false }, { hourCycle: 'h12' }, { hourCycle: 'h23' }];
  const allCycles = [...usualCycles, { hourCycle: 'h11' }, { hourCycle: 'h24' }];
  const times = [
    () => timeIn(2015, 2024),
    () => timeIn(1970, 2024),
    () => Date.UTC(2024, below(12), 1 + below(28), pick([0, 5, 12]), pick([0, 7])),
    () => pick([timeIn(1800, 1969), timeIn(2025, 2500), timeIn(-300, 1600), timeIn(9000, 270_000), -8.64e15, 8.64e15]),
  ];
  return Array.from({ length: count }, () => {
    const [time, timeZone] = [pick(times)(), pick(pick([ZONES, USUAL_ZONES]))];
    const asked: Record<string, unknown> = pick(fields)();
    // Unlike Node 20, Node 22 ignores the two rare cycles for an hour that was not asked for.
    const cycle = maybe(40, asked.hour || asked.timeStyle ? allCycles : usualCycles);
    const given = `'${pick(LOCALES)}', ${literal({ timeZone, ...asked, ...cycle })}`;
    const code = pick([
      `new Date(${time}).toLocale${pick(['', '', 'Date', 'Time'])}String(${given})`,
      `new Intl.DateTimeFormat(${given}).${pick([`format(${time})`, `formatToParts(${time})`, 'resolvedOptions()'])}`,
    ]);
    return { code, offset: offsetIn(timeZone, time) };
  });
}

/** The names of every zone that Node lists, in winter and in summer. */
export const ZONE_NAMES: Case[] = ZONES.flatMap((timeZone, index) =>
  [Date.UTC(2025, 0, 15), Date.UTC(2025, 6, 15)].flatMap((time) =>
    [
      `'en-US', ${literal({ timeZone, timeZoneName: 'long' })}`,
      `'${LOCALES[index % LOCALES.length]}', ${literal({ timeZone, timeZoneName: 'short' })}`,
    ].map((given) => ({ code: `new Date(${time}).toLocaleTimeString(${given})`, offset: offsetIn(timeZone, time) })),
  ),
);
