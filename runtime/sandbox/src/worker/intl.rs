//! `Intl` and local time: the modules in `js/intl`, and the native functions that they import.
//!
//! `js/intl/natives.d.ts` gives each function's type as JavaScript sees it.

use icu_collator::options::{CollatorOptions, Strength};
use icu_collator::preferences::CollationNumericOrdering;
use icu_collator::{Collator, CollatorPreferences};
use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use rquickjs::{Ctx, Exception, Function, Object, Result};

use super::modules::{self, native_module};
use crate::time_zone::{database_entry, database_names};

macro_rules! sources {
    ($($file:literal),* $(,)?) => {
        &[$((concat!("intl/", $file), include_str!(concat!("../js/intl/", $file)))),*]
    };
}

/// Each module's name and source.
pub const MODULES: &[(&str, &str)] = sources![
    "array.js",
    "collator.js",
    "currencies.js",
    "date-layout.js",
    "date-locales.js",
    "date-options.js",
    "date-text.js",
    "date-time-format.js",
    "decimal.js",
    "index.js",
    "local-time.js",
    "number-format.js",
    "number-locales.js",
    "number-options.js",
    "options.js",
    "zone-aliases.js",
    "zone-name-table.js",
    "zone-names.js",
    "zones.js",
];

native_module! {
    /// The module `toolbind:intl`.
    Natives:
    "openZone" => open_zone,
    "zoneNames" => zone_names,
    "createCollator" => create_collator,
}

/// Makes `name` the script's local time zone.
pub(super) fn use_zone(ctx: &Ctx<'_>, name: &str) -> Result<()> {
    // On Linux the confined process can't read the machine's zone, so the engine's local time is already UTC.
    if name == crate::TimeZone::UTC.name() && cfg!(target_os = "linux") {
        return Ok(());
    }
    modules::load(ctx, "intl/local-time.js")?.get::<_, Function<'_>>("useZone")?.call((name,))
}

fn open_zone(ctx: Ctx<'_>, name: String) -> Result<Option<Object<'_>>> {
    let Some((name, rules)) = database_entry(&name) else { return Ok(None) };
    let zone = TimeZone::tzif(name, rules).map_err(|error| Exception::throw_range(&ctx, &error.to_string()))?;
    let (for_offsets, for_local_times) = (zone.clone(), zone.clone());
    let offset_at = move |time: f64| milliseconds(for_offsets.to_offset(timestamp(time)));
    let offset_of_local = move |time: f64| milliseconds(offset_on_clocks(&for_local_times, time));
    let is_summer_time = move |time: f64| zone.to_offset_info(timestamp(time)).dst().is_dst();

    let object = Object::new(ctx.clone())?;
    object.set("name", name)?;
    object.set("offsetAt", Function::new(ctx.clone(), offset_at)?)?;
    object.set("offsetOfLocal", Function::new(ctx.clone(), offset_of_local)?)?;
    object.set("isSummerTime", Function::new(ctx, is_summer_time)?)?;
    Ok(Some(object))
}

fn zone_names() -> Vec<&'static str> {
    database_names().collect()
}

fn offset_on_clocks(zone: &TimeZone, local_time: f64) -> Offset {
    match zone.to_ambiguous_timestamp(Offset::UTC.to_datetime(timestamp(local_time))).offset() {
        AmbiguousOffset::Unambiguous { offset } => offset,
        // This is JavaScript's rule: a skipped time moves forward, and a repeated one is the first of the two.
        AmbiguousOffset::Gap { before, .. } | AmbiguousOffset::Fold { before, .. } => before,
    }
}

/// A time at which every zone has the same offset as at a `Date`'s time, which may be far beyond jiff's 9,999 years.
fn timestamp(milliseconds: f64) -> Timestamp {
    /// The calendar repeats after 400 years, and so do the rules for summer time.
    const CYCLE: i64 = 146_097 * 86_400;
    /// In the year 3170, after every change of rules.
    const LATE: i64 = 3 * CYCLE;
    let second = (milliseconds / 1000.0).floor() as i64;
    let second = if second > LATE { LATE + second % CYCLE } else { second.max(-LATE) };
    Timestamp::from_second(second).expect("it is between the years 770 and 3570")
}

fn milliseconds(offset: Offset) -> i32 {
    offset.seconds() * 1000
}

fn create_collator(ctx: Ctx<'_>, numeric: bool, sensitivity: String) -> Result<Function<'_>> {
    let (mut preferences, mut options) = (CollatorPreferences::default(), CollatorOptions::default());
    preferences.numeric_ordering = numeric.then_some(CollationNumericOrdering::True);
    options.strength = Some(match sensitivity.as_str() {
        "base" => Strength::Primary,
        "accent" => Strength::Secondary,
        _ => Strength::Tertiary,
    });
    let collator =
        Collator::try_new(preferences, options).map_err(|error| Exception::throw_range(&ctx, &error.to_string()))?;
    Function::new(ctx, move |a: String, b: String| collator.compare(&a, &b) as i32)
}
