//! Games and policies in files.

mod export;
mod json;
mod listed;
mod policy;
mod syntax;

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;

pub use export::export;
pub use policy::{PolicyError, PolicyFile};

use crate::spec::Parameters;
use crate::{GameError, Model, repeated};

/// The version of the JSON formats.
const VERSION: u32 = 1;

/// Inside the readers an error is its message, which names the place in the file.
type Result<T, E = String> = std::result::Result<T, E>;

/// Reads a game. The `discount` serves only if the file has none.
pub(crate) fn load(
    path: &Path,
    parameters: &str,
    discount: Option<f64>,
) -> Result<Arc<dyn Model>, GameError> {
    let owner = path.display().to_string();
    let mut parameters = Parameters::parse(&owner, parameters)?;
    let model =
        read(path, discount).map_err(|cause| GameError::File { path: path.to_owned(), cause })?;
    let model = repeated::if_asked(model, &mut parameters)?;
    parameters.finish()?;
    Ok(model)
}

fn read(path: &Path, discount: Option<f64>) -> Result<Arc<dyn Model>> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    Ok(Arc::new(json::read(text(open(path)?), &name, discount)?))
}

fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => "no such file".to_owned(),
        _ => error.to_string(),
    })
}

/// The file as UTF-8, without its byte-order mark.
fn text(file: File) -> BufReader<impl Read> {
    BufReader::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file))
}

/// Sums and squares of rewards must stay finite too.
fn check_reward(reward: f64) -> Result<f64> {
    if reward.abs() <= 1e100 {
        Ok(reward)
    } else {
        Err(format!("a reward is from -1e100 to 1e100, not {reward:e}"))
    }
}
