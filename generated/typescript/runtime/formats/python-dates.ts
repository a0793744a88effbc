/** Python's dates and times, as their `isoformat()` gives them. */

const DAY = 86_400;
const LONGEST_ARGUMENTS = 300;
const UTC =
  /^(?:(?:datetime\.)?(?:timezone\.utc|UTC)|<UTC>|tzutc\(\)|TzInfo\(UTC\)|(?:[\w.]*ZoneInfo\((?:key=)?|<StaticTzInfo |tzfile\()'(?:\/usr\/share\/zoneinfo\/)?(?:Etc\/)?(?:UTC|GMT)'[)>])$/;
const TIMEDELTA =
  /^(?:(?:datetime\.)?timezone\(|psycopg2\.tz\.FixedOffsetTimezone\(offset=)(?:datetime\.)?timedelta\((?:0|(days=-1, )?seconds=(\d{1,5}))\)(?:, (?:name=)?(?:None|'[^']*'))?\)$/;
const MINUTES = /^(?:pytz\.FixedOffset\(|psycopg2\.tz\.FixedOffsetTimezone\(offset=)(-?\d{1,4})(?:, name=[^,]*)?\)$/;
const SECONDS = /^(?:tzoffset\((?:None|'[^']*'), |TzInfo\()(-?\d{1,5})\)$/;
/** pytz prints the offset that is in force. Older versions of pydantic print one in much the same way. */
const CLOCK = /^(?:<DstTzInfo '[^']*' [\w+-]*?|TzInfo\()(\+|-1 day, |-)(\d\d?):(\d\d)(?::(\d\d))?(?: STD>| DST>|\))$/;
const NAMED = /^(?:[\w.]*ZoneInfo\((?:key=)?'|(tzfile)\('(?:\/usr\/share\/zoneinfo\/)?)([A-Za-z][\w/+-]*)'\)$/;

const offsetFormats = new Map<string, Intl.DateTimeFormat>();

/** The ISO form of a call such as `datetime.date(2026, 3, 1)`. Undefined for any other, or if the offset is unsure. */
export function isoDate(name: string, inside: string): string | undefined {
  const kind = name.replace(/^datetime\./, '');
  if ((kind !== 'datetime' && kind !== 'date' && kind !== 'time') || inside.length > LONGEST_ARGUMENTS) {
    return undefined;
  }
  const unfolded = inside.replace(', fold=1', '');
  const [numbers = '', zone, extra] = unfolded.split(', tzinfo=');
  const given = numbers.split(',').map((field) => (/^ ?\d{1,6}$/.test(field) ? Number(field) : Number.NaN));
  const fields = kind === 'time' ? [1970, 1, 1, ...given] : given;
  const [year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0, micros = 0] = fields;
  if (extra !== undefined || fields.length > (kind === 'date' ? 3 : 7) || fields.some(Number.isNaN)) return undefined;

  const date = `${pad(year, 4)}-${pad(month)}-${pad(day)}`;
  const clock = `${pad(hour)}:${pad(minute)}:${pad(second)}`;
  // `Date` takes 30 February for a day in March, so a valid date is one that prints the same again.
  const local = new Date(`${date}T${clock}Z`);
  if (year === 0 || local.toJSON() !== `${date}T${clock}.000Z`) return undefined;
  if (kind === 'date') return zone === undefined ? date : undefined;

  const iso = (kind === 'time' ? clock : `${date}T${clock}`) + (micros ? `.${pad(micros, 6)}` : '');
  if (zone === undefined) return iso;
  const offset = fixedOffset(zone) ?? (kind === 'time' ? undefined : namedOffset(zone, local, unfolded !== inside));
  return offset === undefined || Math.abs(offset) >= DAY ? undefined : iso + isoOffset(offset);
}

/** In seconds east of UTC, as every offset here is. */
function fixedOffset(zone: string): number | undefined {
  if (UTC.test(zone)) return 0;
  const delta = TIMEDELTA.exec(zone);
  if (delta) return Number(delta[2] ?? 0) - (delta[1] ? DAY : 0);
  const minutes = MINUTES.exec(zone);
  if (minutes) return Number(minutes[1]) * 60;
  const seconds = SECONDS.exec(zone);
  if (seconds) return Number(seconds[1]);
  const clock = CLOCK.exec(zone);
  return clock ? signedSeconds(clock) : undefined;
}

function signedSeconds([, sign = '+', hours = '0', minutes = '0', seconds = '0']: readonly string[]): number {
  const size = Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
  if (sign === '+') return size;
  return sign === '-' ? -size : size - DAY;
}

/** The offset of a local time in a zone such as `Europe/Berlin`. */
function namedOffset(zone: string, local: Date, isFolded: boolean): number | undefined {
  const [, isDateutil, name] = NAMED.exec(zone) ?? [];
  const year = local.getUTCFullYear();
  // Builds of the zone database disagree before 1970, and dateutil knows no summer time after 2037.
  const format = name === undefined || year < 1970 || (isDateutil && year > 2037) ? undefined : offsetFormat(name);
  if (!format) return undefined;
  const offsetAt = (shift: number): number => {
    const printed = format.format(local.getTime() + shift * 1000);
    return signedSeconds(/GMT([+-])(\d\d):(\d\d)(?::(\d\d))?/.exec(printed) ?? []);
  };
  const [before, after] = [offsetAt(-DAY), offsetAt(DAY)];
  if (before === after) return before;
  const [fitsBefore, fitsAfter] = [offsetAt(-before) === before, offsetAt(-after) === after];
  if (fitsBefore !== fitsAfter) return fitsBefore ? before : after;
  // The clocks skipped or repeated this time. `zoneinfo` then goes by `fold`; dateutil has rules of its own.
  if (isDateutil) return undefined;
  return isFolded ? after : before;
}

function offsetFormat(name: string): Intl.DateTimeFormat | undefined {
  const timeZone = name.toLowerCase();
  try {
    const format =
      offsetFormats.get(timeZone) ?? new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
    offsetFormats.set(timeZone, format);
    return format;
  } catch {
    return undefined;
  }
}

function isoOffset(offset: number): string {
  const size = Math.abs(offset);
  const seconds = size % 60 ? `:${pad(size % 60)}` : '';
  return `${offset < 0 ? '-' : '+'}${pad(Math.floor(size / 3600))}:${pad(Math.floor(size / 60) % 60)}${seconds}`;
}

function pad(number: number, width = 2): string {
  return String(number).padStart(width, '0');
}
