//! What the `rooms` server controls: the meeting rooms of an imaginary building.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicU32, Ordering};
use std::time::Duration;

use tokio::sync::watch;

pub(super) const LOG_LINES: usize = 5_000;
pub(super) const REBOOT_TIME: Duration = Duration::from_secs(2);
const ROOMS: usize = 23;

pub(super) struct Building {
    pub rooms: Vec<Room>,
    /// The id of the room that is rebooting. Only one does at a time.
    pub rebooting: watch::Sender<Option<String>>,
    incidents: AtomicU32,
}

pub(super) struct Room {
    pub id: String,
    pub volume: AtomicU8,
    number: usize,
}

impl Building {
    pub(super) fn new() -> Self {
        let room = |number| Room { id: format!("room-{number:02}"), volume: 40.into(), number };
        Self {
            rooms: (1..=ROOMS).map(room).collect(),
            rebooting: watch::Sender::new(None),
            incidents: AtomicU32::new(1),
        }
    }

    pub(super) fn room(&self, id: &str) -> Result<&Room, String> {
        self.rooms.iter().find(|room| room.id == id).ok_or_else(|| {
            let known: Vec<&str> = self.rooms.iter().map(|room| room.id.as_str()).collect();
            format!("There is no room {id:?}. The rooms are {}.", known.join(", "))
        })
    }

    /// Starts a reboot, unless one is running.
    pub(super) fn reboot(self: &Arc<Self>, room: &Room) -> bool {
        let started = self.rebooting.send_if_modified(|rebooting| {
            let idle = rebooting.is_none();
            rebooting.get_or_insert_with(|| room.id.clone());
            idle
        });
        if started {
            let building = self.clone();
            tokio::spawn(async move {
                tokio::time::sleep(REBOOT_TIME).await;
                building.rebooting.send_replace(None);
            });
        }
        started
    }

    /// A new incident number. The caller is told it, and the log records it with the details.
    pub(super) fn new_incident(&self) -> String {
        format!("INC-{:04}", self.incidents.fetch_add(1, Ordering::Relaxed))
    }
}

impl Room {
    pub(super) fn floor(&self) -> usize {
        self.number.div_ceil(6)
    }

    pub(super) fn in_call(&self) -> bool {
        self.number.is_multiple_of(5)
    }

    /// The amplifier of room 13 is broken.
    pub(super) fn set_volume(&self, level: u8) -> Result<(), String> {
        if self.number == 13 {
            return Err(format!("the amplifier on bus {} did not acknowledge", self.floor()));
        }
        self.volume.store(level, Ordering::Relaxed);
        Ok(())
    }

    /// The last `lines` lines of the room's log.
    pub(super) fn log_tail(&self, lines: usize) -> String {
        let line = |index: usize| {
            let event = match (index + self.number * 7) % 97 {
                0 => "ERROR camera stopped sending frames",
                1 | 50 => "WARN  network jitter is above 30 ms",
                phase if phase.is_multiple_of(3) => "INFO  occupancy sensor was read",
                _ => "INFO  heartbeat",
            };
            let (hour, minute, second) = (index / 240, index / 4 % 60, index % 4 * 15);
            format!("{hour:02}:{minute:02}:{second:02} {} {event}", self.id)
        };
        (LOG_LINES.saturating_sub(lines)..LOG_LINES).map(line).collect::<Vec<_>>().join("\n")
    }
}
