//! Opening a file, and reading it as text.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use sparring_core::progress::Counted;

use crate::Result;

/// The limit on a file that is read into memory. JSON is streamed, and has no such limit.
const MAX_BYTES: u64 = 512 << 20;

pub fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => "no such file".to_owned(),
        _ => error.to_string(),
    })
}

/// The file as UTF-8, without its byte-order mark.
pub fn text(file: File) -> BufReader<impl Read> {
    BufReader::new(
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(Counted(file)),
    )
}

pub fn whole_text(file: File) -> Result<String> {
    check_bytes(file.metadata().map_or(0, |metadata| metadata.len()))?;
    let text = io::read_to_string(text(file).take(MAX_BYTES + 1));
    let text = text.map_err(|error| match error.kind() {
        io::ErrorKind::InvalidData => "it is not UTF-8 text; save it as UTF-8".to_owned(),
        _ => error.to_string(),
    })?;
    check_bytes(text.len() as u64).map(|()| text)
}

pub fn check_bytes(bytes: u64) -> Result<()> {
    if bytes > MAX_BYTES {
        return Err(format!("its contents are larger than the limit of {} MiB", MAX_BYTES >> 20));
    }
    Ok(())
}
