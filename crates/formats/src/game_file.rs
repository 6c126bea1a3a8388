//! Choosing the reader for a game file.

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;

use sparring_core::spec::Parameters;
use sparring_game::{AnyModel, Model, repeated};

use crate::gambit::{efg, nfg};
use crate::listed::Listed;
use crate::message::counted;
use crate::payoff_matrix::Labels;
use crate::sheet::{self, Sheet};
use crate::text::{open, text, whole_text};
use crate::{LoadError, Result, json, long_table, npy, payoff_matrix};

pub struct GameFile {
    pub model: Arc<dyn AnyModel>,
    /// What the file was read as, with any assumption that was made.
    pub reading: String,
}

/// Reads a game in the format that the extension says. `discount` is used if the file has none.
pub fn load(path: &Path, parameters: &str, discount: Option<f64>) -> Result<GameFile, LoadError> {
    let owner = path.display().to_string();
    let mut parameters = Parameters::parse(&owner, parameters)?;
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let refuse = |cause| LoadError::File { path: path.to_owned(), cause };
    let file = open(path).map_err(refuse)?;
    let read = match extension.as_str() {
        "csv" | "tsv" | "txt" => {
            let labels = parameters.optional("labels", str::parse)?;
            let sheet = whole_text(file).and_then(sheet::from_csv);
            sheet.and_then(|sheet| from_sheet(&sheet, &name, labels, discount))
        }
        "xlsx" | "xlsm" => {
            let labels = parameters.optional("labels", str::parse)?;
            let sheet = sheet::from_xlsx(file, parameters.optional("sheet", Ok::<_, Infallible>)?);
            sheet.and_then(|sheet| from_sheet(&sheet, &name, labels, discount))
        }
        "npy" => npy::read(file, &name).map(|model| from_matrix(model, "in a numpy array")),
        "nfg" => whole_text(file)
            .and_then(|text| nfg::read(&text, &name))
            .map(|model| from_matrix(model, "for seat 1, in Gambit's strategic form")),
        "efg" => whole_text(file).and_then(|text| efg::read(&text, &name)),
        "gbt" => Err("export the game from Gambit as .efg or .nfg".to_owned()),
        "xls" | "xlsb" | "ods" | "numbers" => Err("save the sheet as .xlsx or .csv".to_owned()),
        "npz" => Err("save the matrix alone with `numpy.save`, as .npy".to_owned()),
        "json" => json::read(text(file), &name, discount).map(from_json),
        _ => json::read(text(file), &name, discount).map(from_json).map_err(|cause| {
            format!(
                "{cause} (read as JSON, as it is not named .csv, .tsv, .txt, .xlsx, .npy, .nfg \
                 or .efg)"
            )
        }),
    };
    let GameFile { model, reading } = read.map_err(refuse)?;
    let model = repeated::if_asked(model, &mut parameters)?;
    parameters.finish()?;
    Ok(GameFile { model, reading })
}

fn from_sheet(
    sheet: &Sheet,
    name: &str,
    labels: Option<Labels>,
    discount: Option<f64>,
) -> Result<GameFile> {
    match long_table::find_header(sheet) {
        None => payoff_matrix::read(sheet, name, labels),
        Some(header) if labels.is_none() => long_table::read(sheet, header, name, discount),
        Some(header) => Err(format!(
            "row {} heads a long table, and only a payoff matrix takes `labels`",
            sheet.row(header).number
        )),
    }
}

fn from_matrix(model: impl Model, format: &str) -> GameFile {
    let [rows, columns] = model.info().actions.each_ref().map(Vec::len);
    GameFile { model: Arc::new(model), reading: format!("{rows} × {columns} payoffs {format}") }
}

fn from_json(model: Listed) -> GameFile {
    let reading = format!("a JSON game of {}", counted(model.size().states as usize, "state"));
    GameFile { model: Arc::new(model), reading }
}
