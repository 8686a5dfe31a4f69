//! Any bytes as delimited text: no panic, and a table that is read survives being used.

#![no_main]

use statlearn::data::{Delimiter, Encoder, Missing, Table, TableReader};

/// The input's length picks the settings, so that every file is a seed.
fn reader(choice: usize) -> TableReader<'static> {
    let reader = TableReader::new();
    match choice % 16 {
        0 => reader.header(false).keep_empty_rows(true),
        1 => reader.header(true).row_names(true),
        2 => reader.skip_lines(1).skip_footer(1),
        3 => reader.delimiter(Delimiter::Whitespace).decimal_comma(true),
        4 => reader.encoding("windows-1252").missing_value("-9").drop_flags(true),
        5 => reader.header(false).numeric_column("column_1").day_first(true),
        6 => reader.header(false).date_format("column_1", "%d/%m/%y"),
        _ => reader,
    }
}

fn labels(table: &Table) -> Vec<Vec<Option<String>>> {
    let cells = |row| table.columns().iter().map(move |column| column.label(row).map(String::from));
    (0..table.n_rows()).map(|row| cells(row).collect()).collect()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let reader = reader(bytes.len());
    let Ok(table) = reader.read_from(bytes) else { return };
    let chunks = reader.chunks_from(bytes, 3).unwrap();
    let in_chunks: Vec<_> = chunks.flat_map(|chunk| labels(&chunk.unwrap())).collect();
    assert_eq!(in_chunks, labels(&table));

    assert!(!format!("{table}{}", table.describe()).is_empty());
    assert_eq!(table.sort_by(&table.names()).unwrap().n_rows(), table.n_rows());
    table.write_csv_to(std::io::sink()).unwrap();
    if let Ok(encoding) = Encoder::new().missing(Missing::Mean).allow_unseen(true).fit(&table) {
        assert_eq!(encoding.transform(&table).unwrap().n_rows(), table.n_rows());
        let _ = encoding.reader().read_from(bytes).map(|again| encoding.transform(&again));
    }
});
