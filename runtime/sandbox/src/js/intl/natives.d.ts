/** What worker/intl.rs provides. Every string passed in must be well-formed. */
declare module 'toolbind:intl' {
  /** A zone's rules. Times are finite, and like offsets are in milliseconds. An offset is positive east of Greenwich. */
  export interface ZoneRules {
    /** As the tz database spells it. */
    name: string;
    offsetAt(time: number): number;
    /** For a time on the zone's clocks. One that is skipped or repeated gets the offset from before the change. */
    offsetOfLocal(localTime: number): number;
    isSummerTime(time: number): boolean;
  }
  /** Takes a name in any case. Gives undefined if the tz database has no such zone. */
  export function openZone(name: string): ZoneRules | undefined;
  /** Every name in the tz database, aliases included. */
  export function zoneNames(): string[];
  export function createCollator(numeric: boolean, sensitivity: string): (a: string, b: string) => number;
}
