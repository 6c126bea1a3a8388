//! Games and policies in files.

mod export;
mod json;
mod listed;
mod long_table;
mod nfg;
mod payoff_matrix;
mod payoffs;
mod policy;
mod sheet;
mod syntax;

use std::convert::Infallible;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;

pub use export::export;
pub use policy::{PolicyError, PolicyFile};

use self::sheet::Sheet;
use crate::spec::Parameters;
use crate::{GameError, Model, repeated};

/// The version of the JSON formats.
const VERSION: u32 = 1;

/// Inside the readers an error is its message, which names the place in the file.
type Result<T, E = String> = std::result::Result<T, E>;

/// The most bytes of a file that is read whole. JSON is read as a stream, and has no such limit.
const MAX_BYTES: u64 = 512 << 20;

/// Reads a game in the format that the extension says. The `discount` serves if the file has none.
pub(crate) fn load(
    path: &Path,
    parameters: &str,
    discount: Option<f64>,
) -> Result<Arc<dyn Model>, GameError> {
    let owner = path.display().to_string();
    let mut parameters = Parameters::parse(&owner, parameters)?;
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let from_sheet = |sheet: Sheet| match long_table::find_header(&sheet) {
        Some(header) => long_table::read(&sheet, header, &name, discount).map(shared),
        None => payoff_matrix::read(&sheet, &name).map(shared),
    };
    let refuse = |cause| GameError::File { path: path.to_owned(), cause };
    let file = open(path).map_err(refuse)?;
    let model = match extension.as_str() {
        "csv" | "tsv" | "txt" => whole_text(file).and_then(sheet::from_csv).and_then(from_sheet),
        "xlsx" | "xlsm" => {
            let chosen = parameters.optional("sheet", Ok::<_, Infallible>)?;
            sheet::from_xlsx(file, chosen).and_then(from_sheet)
        }
        "nfg" => whole_text(file).and_then(|text| nfg::read(&text, &name).map(shared)),
        "xls" | "xlsb" | "ods" | "numbers" => Err("save the sheet as .xlsx or .csv".to_owned()),
        "efg" => Err("export the game from Gambit in strategic form, as .nfg".to_owned()),
        "json" => json::read(text(file), &name, discount).map(shared),
        _ => json::read(text(file), &name, discount).map(shared).map_err(|cause| {
            format!("{cause} (read as JSON, as it is not named .csv, .tsv, .txt, .xlsx or .nfg)")
        }),
    };
    let model = repeated::if_asked(model.map_err(refuse)?, &mut parameters)?;
    parameters.finish()?;
    Ok(model)
}

/// Reads a JSON game file that is in memory.
pub(crate) fn from_json(json: &[u8]) -> Result<Arc<dyn Model>> {
    json::read(json, "", None).map(shared)
}

fn shared(model: impl Model + 'static) -> Arc<dyn Model> {
    Arc::new(model)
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

fn whole_text(file: File) -> Result<String> {
    check_bytes(file.metadata().map_or(0, |metadata| metadata.len()))?;
    let text = io::read_to_string(text(file).take(MAX_BYTES + 1));
    let text = text.map_err(|error| match error.kind() {
        io::ErrorKind::InvalidData => "it is not UTF-8 text; save it as UTF-8".to_owned(),
        _ => error.to_string(),
    })?;
    check_bytes(text.len() as u64).map(|()| text)
}

fn check_bytes(bytes: u64) -> Result<()> {
    if bytes > MAX_BYTES {
        return Err(format!("its contents are larger than the limit of {} MiB", MAX_BYTES >> 20));
    }
    Ok(())
}
