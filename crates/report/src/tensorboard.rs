//! A copy of the metrics, as TensorBoard's scalar events.
//!
//! TensorBoard follows a file by its offset, and moves on to files whose names sort later. So a run
//! that goes back to a checkpoint begins a new file, which holds all that it keeps.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use prost::Message;
use sparring_eval::{Column, Metrics};
use sparring_run::FolderError;

/// The fields that we use of TensorBoard's `event.proto` and `summary.proto`.
#[derive(Message)]
struct Event {
    #[prost(double, tag = "1")]
    wall_time: f64,
    #[prost(uint64, tag = "2")]
    step: u64,
    #[prost(string, optional, tag = "3")]
    file_version: Option<String>,
    #[prost(message, optional, tag = "5")]
    summary: Option<Summary>,
    #[prost(message, optional, tag = "7")]
    session_log: Option<SessionLog>,
}

#[derive(Message)]
struct Summary {
    #[prost(message, repeated, tag = "1")]
    values: Vec<Scalar>,
}

#[derive(Message)]
struct Scalar {
    #[prost(string, tag = "1")]
    tag: String,
    /// Part of a `oneof`, so a 0 must be written too.
    #[prost(float, optional, tag = "2")]
    simple_value: Option<f32>,
}

#[derive(Message)]
struct SessionLog {
    #[prost(int32, tag = "1")]
    status: i32,
}

/// Tells a reader to forget all that it has from this event's step on.
const START: SessionLog = SessionLog { status: 1 };

/// Begins a file with the evaluations that are `kept`, and empties the one before. Deleting that
/// would strand a TensorBoard that is following it.
pub fn restart(folder: &Path, kept: &[Metrics]) -> Result<(), FolderError> {
    let (earlier, now) = (files(folder), now());
    let began = now - kept.last().map_or(0.0, |last| last.seconds);
    let blank = || Event { wall_time: began, ..Event::default() };
    let opening = [
        Event { file_version: Some("brain.Event:2".to_owned()), ..blank() },
        Event { session_log: Some(START), ..blank() },
    ];
    let events = kept.iter().map(|metrics| scalars(metrics, began + metrics.seconds));
    let records: Vec<u8> = opening.into_iter().chain(events).flat_map(record).collect();
    let replace = || {
        if earlier > 0 {
            File::create(file(folder, earlier))?;
        }
        File::create(file(folder, earlier + 1))?.write_all(&records)
    };
    replace().map_err(FolderError::unwritable(folder))
}

pub fn append(folder: &Path, metrics: &Metrics) -> Result<(), FolderError> {
    let path = file(folder, files(folder).max(1));
    let append = || -> io::Result<()> {
        let mut file = File::options().append(true).create(true).open(&path)?;
        file.write_all(&record(scalars(metrics, now())))
    };
    append().map_err(FolderError::unwritable(&path))
}

fn file(folder: &Path, number: usize) -> PathBuf {
    folder.join(format!("events.out.tfevents.sparring.{number:06}"))
}

fn files(folder: &Path) -> usize {
    (1..).take_while(|&number| file(folder, number).exists()).count()
}

fn now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}

fn scalars(metrics: &Metrics, wall_time: f64) -> Event {
    let scalar = |Column { name, value, estimated }| {
        let tag = if estimated { format!("estimate/{name}") } else { name };
        Scalar { tag, simple_value: Some(value as f32) }
    };
    let summary = Summary { values: metrics.columns().into_iter().map(scalar).collect() };
    Event { wall_time, step: metrics.steps, summary: Some(summary), ..Event::default() }
}

/// A TFRecord: the length and the event, each followed by its masked CRC-32C.
fn record(event: Event) -> Vec<u8> {
    let body = event.encode_to_vec();
    let length = (body.len() as u64).to_le_bytes();
    let sum = |part| crc32c::crc32c(part).rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes();
    [&length[..], &sum(&length), &body, &sum(&body)].concat()
}
