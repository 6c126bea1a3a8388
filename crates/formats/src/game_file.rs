//! Choosing the reader for a game file.

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;

use sparring_core::spec::Parameters;
use sparring_game::{AnyModel, Model, repeated};

use crate::sheet::{self, Sheet};
use crate::text::{open, text, whole_text};
use crate::{LoadError, json, long_table, nfg, payoff_matrix};

/// Reads a game in the format that the extension says. The `discount` serves if the file has none.
pub fn load(
    path: &Path,
    parameters: &str,
    discount: Option<f64>,
) -> Result<Arc<dyn AnyModel>, LoadError> {
    let owner = path.display().to_string();
    let mut parameters = Parameters::parse(&owner, parameters)?;
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let from_sheet = |sheet: Sheet| match long_table::find_header(&sheet) {
        Some(header) => long_table::read(&sheet, header, &name, discount).map(shared),
        None => payoff_matrix::read(&sheet, &name).map(shared),
    };
    let refuse = |cause| LoadError::File { path: path.to_owned(), cause };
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

fn shared(model: impl Model) -> Arc<dyn AnyModel> {
    Arc::new(model)
}
