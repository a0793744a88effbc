/** Seeded cases of `Date`'s local time. */
import { type Case, chooser, offsetIn } from './case.js';

const HOUR = 3_600_000;
const GETTERS = 'FullYear Year Month Date Day Hours Minutes Seconds Milliseconds TimezoneOffset'.split(' ');
const SETTERS = 'FullYear Year Month Date Hours Minutes Seconds Milliseconds'.split(' ');

/** For each zone, times at which its clocks were changed. */
export const CLOCK_CHANGES: Record<string, string[]> = {
  'America/New_York': ['2024-03-10T07:00Z', '2024-11-03T06:00Z'],
  'Europe/London': ['2024-03-31T01:00Z', '2024-10-27T01:00Z'],
  // By half an hour, and in the southern summer.
  'Australia/Lord_Howe': ['2024-04-06T15:00Z', '2024-10-05T15:30Z'],
  // At midnight.
  'America/Sao_Paulo': ['2017-10-15T03:00Z', '2018-02-18T02:00Z'],
  // By a whole day.
  'Pacific/Apia': ['2011-12-30T10:00Z'],
};

/** Every use of local time, around the given time. */
function usesAround(time: number, { below, pick }: ReturnType<typeof chooser>): string[] {
  const date = `new Date(${time})`;
  const iso = new Date(time).toISOString();
  const [day, clock] = iso.slice(0, -1).split('T');
  const fields = iso.match(/^-?\d+|\d+/g)?.map((field, index) => Number(field) - (index === 1 ? 1 : 0)) ?? [];
  const setter = pick(SETTERS);
  return [
    `((date) => [${GETTERS.map((getter) => `date.get${getter}()`)}])(${date})`,
    `((date) => [date.set${setter}(date.get${setter}() + ${below(5) - 2}), date])(${date})`,
    `${date}.setHours(${below(4)}, ${pick([0, 30])}, 0, 0)`,
    `new Date(${fields.slice(0, 2 + below(6))})`,
    `[Date.parse('${day}T${clock}'), Date.parse('${day}'), Date.parse('${iso}')]`,
    `[${date}.toDateString(), String(${date}).replace(/ \\(.*/, '')]`,
    `[${date}.toLocaleString(), ${date}.toLocaleDateString('en-CA')]`,
  ];
}

/** These are in the settled past, where every version of the tz database agrees. */
export function atClockChanges(zone: string): Case[] {
  const random = chooser(7);
  const times = CLOCK_CHANGES[zone].flatMap((change) =>
    // Twelve hours either way, so that the change is also met by a time that is read as local.
    Array.from({ length: 49 }, (_, step) => Date.parse(change) + ((step - 24) * HOUR) / 2 - random.below(2)),
  );
  return times
    .flatMap((time) => [
      ...usesAround(time, random),
      `new Date('${new Date(time).toISOString().slice(0, 19).replace('T', ' ')}')`,
      `new Date(new Date(${time}).toLocaleString('en-US', { timeZone: 'Asia/Tokyo' }))`,
      `new Date(String(new Date(${time})))`,
    ])
    .concat(
      'Intl.DateTimeFormat().resolvedOptions().timeZone',
      `['2024-01-15', '2024-07-15'].map((day) => new Date(day).toTimeString().endsWith(' Time)'))`,
      `[new Date(Number.NaN).getHours(), new Date(Number.NaN).setHours(1), new Date(Number.NaN).setFullYear(2024)]`,
      `[String(new Date(Number.NaN)), new Date(2024, Number.NaN), new Date(1e9, 0), new Date(0).setDate(1e12)]`,
      // The sandbox leaves these forms to its engine.
      `['Updated: Jan 15 2024', 'Updated: Jan 15 2024 10:30 PST'].map(Date.parse)`,
      // Whatever the rules for the future are, they go on for ever.
      `[0, 6].map((month) => new Set([2500, 9999, 275000].map((year) => new Date(year, month).getTimezoneOffset())).size)`,
    )
    .map((code) => ({ code }));
}

/** Times from the far past to the far future. */
export function atAnyTime(zone: string): Case[] {
  const random = chooser(11);
  const { timeIn } = random;
  const times = Array.from({ length: 12 }, () => [timeIn(-200_000, 1800), timeIn(1800, 1969), timeIn(1970, 2024)]);
  return [...times.flat(), timeIn(2040, 270_000)].flatMap((time) =>
    usesAround(time, random).map((code) => ({ code, offset: offsetIn(zone, time) })),
  );
}
