//! The name of a stored value.

use std::fmt;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use uuid::Uuid;

const PREFIX: &str = "val_";
/// Hexadecimal digits for the time of expiry, and for the random part.
const TIME_DIGITS: usize = 12;
const RANDOM_DIGITS: usize = 32;

/// An unguessable name, which prints as `val_` and 44 hexadecimal digits, and so is safe as a key or a file's name.
///
/// It holds the time at which it expires, so an expired handle can be told from an unknown one long after its value has
/// gone. Handles sort by that time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Handle {
    /// Milliseconds since 1970.
    expires_at: u64,
    random: u128,
}

impl Handle {
    /// A new handle, which expires after `age`.
    pub fn new(age: Duration) -> Self {
        const LATEST: u128 = (1 << (4 * TIME_DIGITS)) - 1;
        let expires_at = now().saturating_add(age).as_millis().min(LATEST) as u64;
        Self { expires_at, random: Uuid::new_v4().as_u128() }
    }

    /// Reads a handle exactly as it prints. Any other text gives `None`.
    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.strip_prefix(PREFIX).filter(|digits| digits.len() == TIME_DIGITS + RANDOM_DIGITS)?;
        if !digits.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f')) {
            return None;
        }
        let (time, random) = digits.split_at(TIME_DIGITS);
        Some(Self { expires_at: u64::from_str_radix(time, 16).ok()?, random: u128::from_str_radix(random, 16).ok()? })
    }

    /// How long it is until the handle expires, or `None` if it has.
    pub fn time_left(&self) -> Option<Duration> {
        Duration::from_millis(self.expires_at).checked_sub(now()).filter(|left| !left.is_zero())
    }
}

impl fmt::Display for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{PREFIX}{:0TIME_DIGITS$x}{:0RANDOM_DIGITS$x}", self.expires_at, self.random)
    }
}

fn now() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}
