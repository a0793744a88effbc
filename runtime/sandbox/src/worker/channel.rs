//! The worker's end of its channel: standard input and output.

use std::collections::VecDeque;
use std::io::{self, BufRead, Write};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use crate::protocol::{Answer, FromWorker, Reply, Start, WAITING_REPLY_BYTES, to_line};

const READER_STACK: usize = 64 << 10;

pub(super) struct Channel {
    lines: Receiver<Vec<u8>>,
    /// Replies that arrived while the worker was blocked waiting for an [`Answer`].
    held: VecDeque<Vec<u8>>,
    /// Bytes of replies that the script has taken, and the host has not been told of.
    taken: usize,
}

impl Channel {
    /// Starts the reader thread, and waits until it runs. Starting a thread needs system calls that are about to be
    /// forbidden.
    pub fn open() -> io::Result<Self> {
        let (sender, lines) = mpsc::channel();
        std::thread::Builder::new().stack_size(READER_STACK).spawn(move || forward_input(&sender))?;
        lines.recv().map_err(io::Error::other)?;
        Ok(Self { lines, held: VecDeque::new(), taken: 0 })
    }

    pub fn start(&self) -> Option<Start> {
        serde_json::from_slice(&self.line()).ok()
    }

    pub fn answer(&mut self) -> Answer {
        loop {
            let line = self.line();
            if !line.starts_with(Reply::START) {
                return serde_json::from_slice(&line).expect("the host sends replies and answers");
            }
            self.held.push_back(line);
        }
    }

    /// The next reply, unless `patience` runs out first.
    pub fn reply(&mut self, patience: Duration) -> Option<Vec<u8>> {
        let line = self.held.pop_front().or_else(|| self.lines.recv_timeout(patience).ok())?;
        self.taken += line.len() + "\n".len();
        // Report in batches: rarely enough to cost little, but well before the host would stop sending replies.
        if self.taken >= WAITING_REPLY_BYTES / 8 {
            send(&FromWorker::Taken(std::mem::take(&mut self.taken)));
        }
        Some(line)
    }

    fn line(&self) -> Vec<u8> {
        self.lines.recv().unwrap_or_else(|_| std::process::exit(1))
    }
}

/// Reads until the host closes the channel. Reading never stops, so the host's writes never block for long.
fn forward_input(lines: &Sender<Vec<u8>>) {
    let _ = lines.send(Vec::new());
    let input = io::BufReader::with_capacity(64 << 10, io::stdin());
    for line in input.split(b'\n').map_while(Result::ok) {
        let _ = lines.send(line);
    }
    // The host is gone. Exit here, since a script in a busy loop would never notice.
    std::process::exit(1)
}

pub(super) fn send(message: &FromWorker) {
    write(&to_line(message));
}

pub(super) fn write(line: &[u8]) {
    if io::stdout().write_all(line).is_err() {
        std::process::exit(1);
    }
}

pub(super) fn exit_with(message: &FromWorker) -> ! {
    send(message);
    std::process::exit(0)
}
