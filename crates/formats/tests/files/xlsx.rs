use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::long_table::SIEGE;
use crate::payoff_matrix::SERVE;
use crate::{assert_refused, exported, load};

const SCHEMAS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

/// A workbook with these sheets, each a name and the XML of its rows.
fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    workbook_with_settings(sheets, "")
}

fn workbook_with_settings(sheets: &[(&str, &str)], settings: &str) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |path: &str, xml: String| {
        zip.start_file(path, SimpleFileOptions::default()).unwrap();
        zip.write_all(xml.as_bytes()).unwrap();
    };
    let link = |id: &str, kind: &str, target: &str| {
        format!(r#"<Relationship Id="{id}" Type="{SCHEMAS}/{kind}" Target="{target}"/>"#)
    };
    let (mut listed, mut links) = (String::new(), String::new());
    for (name, rows) in sheets {
        add(
            &format!("xl/worksheets/{name}.xml"),
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        );
        listed += &format!(r#"<sheet name="{name}" r:id="{name}"/>"#);
        links += &link(name, "worksheet", &format!("worksheets/{name}.xml"));
    }
    add(
        "xl/workbook.xml",
        format!(r#"<workbook xmlns:r="{SCHEMAS}"><sheets>{listed}</sheets>{settings}</workbook>"#),
    );
    add("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>"));
    let root = link("book", "officeDocument", "xl/workbook.xml");
    add("_rels/.rels", format!("<Relationships>{root}</Relationships>"));
    zip.finish().unwrap().into_inner()
}

fn rows(csv: &str) -> String {
    let cell = |text: &str| match text.parse::<f64>() {
        Ok(number) => format!("<c><v>{number}</v></c>"),
        Err(_) => format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#),
    };
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(csv.as_bytes());
    let row = |record: csv::StringRecord| {
        format!("<row>{}</row>", String::from_iter(record.iter().map(cell)))
    };
    reader.records().map(Result::unwrap).map(row).collect()
}

#[test]
fn a_workbook_is_the_game_that_its_csv_is() {
    for csv in [SERVE, SIEGE] {
        let book = workbook(&[("Notes", &rows("Read me")), ("Game", &rows(csv))]);
        assert_eq!(exported(load("game.xlsx", book)), exported(load("game.csv", csv)));
    }
}

#[test]
fn one_of_several_games_must_be_chosen() {
    let book = workbook(&[("Serve", &rows(SERVE)), ("Siege", &rows(SIEGE))]);
    assert_refused(load("game.xlsx", &book), "`Serve` and `Siege` both hold numbers");
    assert_refused(load("game.xlsx:sheet=Duel", &book), "its sheets are `Serve`, `Siege`");
    assert_eq!(exported(load("game.xlsx:sheet=siege", &book)), exported(load("game.csv", SIEGE)));
}

#[test]
fn a_formula_counts_as_its_saved_result() {
    let book = |cell: &str| load("game.xlsx", workbook(&[("Game", &format!("<row>{cell}</row>"))]));
    assert_eq!(book("<c><f>1+1</f><v>2</v></c>").unwrap().table().unwrap().rewards(), [2.0]);
    assert!(book(r#"<c><v>2</v></c><c t="str"><f>""</f><v></v></c>"#).is_ok());
    assert_refused(book("<c><f>1+1</f><v></v></c>"), "cell A1: the formula has no saved result");
    assert_refused(book(r#"<c t="e"><f>1/0</f><v>#DIV/0!</v></c>"#), "cell A1: `#DIV/0!`");
}

#[test]
fn placeholder_results_of_formulas_are_refused() {
    let book = |result: u8, settings| {
        let row = format!("<row><c><v>3</v></c><c><f>A1/3</f><v>{result}</v></c></row>");
        load("game.xlsx", workbook_with_settings(&[("Game", &row)], settings))
    };
    let uncalculated = r#"<calcPr fullCalcOnLoad="1"/>"#;
    assert_refused(book(0, uncalculated), "cell B1: the formula has no saved result");
    assert!(book(1, uncalculated).is_ok() && book(0, "").is_ok());
}

#[test]
fn a_plain_number_among_cells_formatted_as_percentages_is_refused() {
    let book = |format: &str, corner: &str| {
        let [a, b, c] = [0.62, 0.38, 0.5].map(|number| format!(r#"<c s="1"><v>{number}</v></c>"#));
        let rows = format!("<row><c><v>{corner}</v></c>{a}</row><row>{b}{c}</row>");
        let mut zip = ZipWriter::new_append(Cursor::new(workbook(&[("Game", &rows)]))).unwrap();
        zip.start_file("xl/styles.xml", SimpleFileOptions::default()).unwrap();
        write!(
            zip,
            r#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="0&quot;%&quot;"/></numFmts>
            <cellXfs><xf numFmtId="0"/><xf numFmtId="{format}"/></cellXfs></styleSheet>"#
        )
        .unwrap();
        load("game.xlsx", zip.finish().unwrap().into_inner())
    };
    let (percentage, literal_sign) = ("9", "164");
    assert_refused(book(percentage, "50"), "cell A1: `50` stands among percentages such as `62%`");
    assert!(book(percentage, "0.5").is_ok() && book(literal_sign, "50").is_ok());
}

#[test]
fn a_date_is_not_taken_for_a_label() {
    let dates = r#"<row><c t="d"><v>2024-01-02</v></c><c t="d"><v>2024-03-04</v></c></row>"#;
    let book = workbook(&[("Game", &(dates.to_owned() + &rows("1,0")))]);
    assert_refused(load("game.xlsx", book), "cell A1: `2024-01-02` is a date");
}

#[test]
fn a_cell_in_the_far_corner_costs_nothing() {
    let far = rows(SERVE) + r#"<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>"#;
    assert_refused(
        load("game.xlsx", workbook(&[("Game", &far)])),
        "cell XFD1048576: `1` is outside",
    );
}

#[test]
fn a_part_is_never_unpacked_beyond_the_limit_or_its_stated_size() {
    let stating = |size: u32| {
        let mut book = workbook(&[("Game", &rows(&"1,2\n".repeat(2000)))]);
        let directory = book.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
        book[directory + 24..][..4].copy_from_slice(&size.to_le_bytes());
        load("game.xlsx", book)
    };
    assert_refused(stating(600 << 20), "512 MiB");
    assert_refused(stating(100), "damaged");
    assert_refused(load("game.xlsx", SERVE), "no .xlsx workbook");
}

#[test]
fn a_flood_of_styles_is_refused() {
    let mut zip = ZipWriter::new_append(Cursor::new(workbook(&[("Game", &rows(SERVE))]))).unwrap();
    let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    zip.start_file("xl/styles.xml", stored).unwrap();
    zip.write_all("<xf/>".repeat(4 << 20).as_bytes()).unwrap();
    assert_refused(load("game.xlsx", zip.finish().unwrap().into_inner()), "16 MiB");
}
