//! The calls that wait to be sent: a line for each server, in the order in which the script made them.

use std::collections::VecDeque;

pub(super) struct Queue {
    /// Each call's place among all calls, and its request's number.
    lines: Vec<VecDeque<(u64, u64)>>,
    last_place: u64,
}

impl Queue {
    pub fn new(lines: usize) -> Self {
        Self { lines: vec![VecDeque::new(); lines], last_place: 0 }
    }

    pub fn push(&mut self, line: usize, id: u64) {
        self.last_place += 1;
        self.lines[line].push_back((self.last_place, id));
    }

    pub fn remove(&mut self, line: usize, id: u64) {
        let line = &mut self.lines[line];
        if let Some(index) = line.iter().position(|(_, other)| *other == id) {
            line.remove(index);
        }
    }

    pub fn is_empty(&self, line: usize) -> bool {
        self.lines[line].is_empty()
    }

    /// Moves the first call of a line to the end of another. It keeps its place among all calls.
    pub fn move_first(&mut self, from: usize, to: usize) {
        let first = self.lines[from].pop_front();
        self.lines[to].extend(first);
    }

    /// The earliest call that is first in its line, and `can_start`. One that can't holds up only its own line.
    pub fn earliest(&self, can_start: impl Fn(u64) -> bool) -> Option<u64> {
        self.lines.iter().filter_map(VecDeque::front).filter(|(_, id)| can_start(*id)).min().map(|(_, id)| *id)
    }
}
