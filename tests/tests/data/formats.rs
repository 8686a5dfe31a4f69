//! Encodings, gzip, workbooks and Parquet.

use std::fs;
use std::io::Write;

use statlearn_data::ErrorKind::*;
use statlearn_data::*;

use crate::{assert_fails, contents, kept_file, scratch_file};

#[test]
fn text_that_is_not_utf_8_asks_for_its_encoding() -> Result<()> {
    let bytes = &b"town,fee\nZ\xfcrich,3 \x80\n"[..];
    assert_fails(TableReader::new().read_from(bytes), Parse, "encoding(\"windows-1252\")");
    assert_fails(TableReader::new().encoding("utf-8").read_from(bytes), Parse, "line 2");
    assert_fails(
        TableReader::new().encoding("klingon").read_from(bytes),
        InvalidSetting,
        "encoding",
    );
    let table = TableReader::new().encoding("windows-1252").read_from(bytes)?;
    assert_eq!(
        (contents(&table).as_str(), table.column("fee")?.unit()),
        ("town=Zürich fee=3", Some("€"))
    );
    Ok(())
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn gzip_is_read_whole_and_the_limits_hold_after_it() -> Result<()> {
    let saved = |name: &str, bytes: &[u8]| {
        fs::write(scratch_file(name), bytes).unwrap();
        scratch_file(name)
    };
    let members = [gzip(b"x\n1\n"), gzip(b"2\n")].concat();
    assert_eq!(contents(&Table::read(saved("members.CSV.GZ", &members))?), "x=1|2");
    assert_fails(
        Table::read(saved("short.csv.gz", &members[..members.len() - 9])),
        Io,
        "cannot read",
    );
    assert_fails(
        Table::read(saved("bomb.csv.gz", &gzip(&[b'1'; 1 << 20]).repeat(10_000))),
        TooLarge,
        "64 MiB",
    );
    assert_eq!(LibsvmReader::new().read(saved("rows.libsvm.gz", &gzip(b"7 1:2\n")))?.y, [7.0]);
    assert_fails(Table::read(saved("old.xls", b"")), Unsupported, "xlsx");
    Ok(())
}

#[test]
fn a_sheet_is_chosen_and_read_as_people_lay_it_out() -> Result<()> {
    let path = kept_file("special/sheets.xlsx");
    assert_eq!(contents(&Table::read(&path)?), "first=1");
    let sales = TableReader::new().sheet("Sales").read(&path)?;
    assert_eq!(contents(&sales), "town=Bern|Chur share=1.125|2.25 fee=3.5|4");
    assert_eq!(sales.lines(), Some(&[4, 5][..]));
    let shares =
        TableReader::new().sheet("Sales").columns(["share"]).decimal_comma(true).read(&path)?;
    assert_eq!(contents(&shares), "share=1.125|2.25");
    assert_eq!(Encoder::new().fit(&sales)?.reader().read(&path)?, sales);
    assert_fails(
        TableReader::new().sheet("Costs").read(&path),
        InvalidSetting,
        "\"Cover\", \"Sales\"",
    );
    Ok(())
}

#[test]
fn a_workbook_that_would_unpack_past_the_limit_is_refused() {
    const ENTRY_OF_THE_DIRECTORY: &[u8] = b"PK\x01\x02";
    const UNPACKED_SIZE: usize = 24;
    let mut bytes = fs::read(kept_file("special/sheets.xlsx")).unwrap();
    for at in 0..bytes.len() {
        if bytes[at..].starts_with(ENTRY_OF_THE_DIRECTORY) {
            bytes[at + UNPACKED_SIZE..][..4].copy_from_slice(&(3_u32 << 30).to_le_bytes());
        }
    }
    fs::write(scratch_file("bomb.xlsx"), bytes).unwrap();
    assert_fails(Table::read(scratch_file("bomb.xlsx")), TooLarge, "4 GiB");
}

#[test]
fn parquet_keeps_pandas_index_and_ordered_levels() -> Result<()> {
    let table = Table::read(kept_file("special/indexed.parquet"))?;
    assert_eq!(table.row_names().unwrap(), ["w", "x", "y", "z"]);
    assert_eq!(table.column("dose")?.levels(), ["low", "mid", "high"]);
    let reader = TableReader::new().columns(["y", "year"]).text_column("year").missing_value("3");
    let chosen = reader.read(kept_file("special/indexed.parquet"))?;
    assert_eq!(
        (contents(&chosen).as_str(), chosen.columns()[1].kind()),
        ("y=1.5|2|NA|4 year=2|10|2|10", Kind::Text)
    );
    Ok(())
}

#[test]
fn a_partitioned_folder_keeps_the_columns_in_its_names() -> Result<()> {
    let table = Table::read(kept_file("special/partitioned"))?;
    assert_eq!(contents(&table), "y=1.5|3|2|4 year=2|2|10|10 town=a/b|c|c|c");
    Ok(())
}

#[test]
fn what_a_table_cannot_hold_is_named_with_its_remedy() -> Result<()> {
    let path = kept_file("special/odd.parquet");
    assert_fails(Table::read(&path), Unsupported, "column \"list\"");
    let reader = TableReader::new().skip_column("list");
    assert_fails(reader.read(&path), InvalidData, "row 1, column \"x\": inf");
    assert_eq!(contents(&reader.missing_value("inf").read(&path)?), "x=1|NA");
    Ok(())
}

#[test]
fn a_folder_of_written_files_reads_back_whole_and_in_chunks() -> Result<()> {
    let folder = scratch_file("parts");
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("_SUCCESS"), "").unwrap();
    let mut table = crate::table::of_every_kind().select_rows(&[0, 1, 2, 1].repeat(25))?;
    // More columns than there are tasks.
    for index in 0..70 {
        table = table.derive(&format!("row{index}"), |row| Ok((row.index() + index) as f64))?;
    }
    let rows = |range: std::ops::Range<usize>| table.select_rows(&Vec::from_iter(range));
    let reversed: Vec<&str> = table.names().into_iter().rev().collect();
    rows(0..40)?.write_parquet(folder.join("part-2.parquet"))?;
    rows(40..100)?.select(&reversed)?.write_parquet(folder.join("part-10.parquet"))?;
    assert_eq!(Table::read(&folder)?, table);
    let chunks: Vec<Table> = TableReader::new().chunks(&folder, 33)?.collect::<Result<_>>()?;
    assert_eq!(chunks, [rows(0..33)?, rows(33..66)?, rows(66..99)?, rows(99..100)?]);

    let odd = folder.join("part-11.parquet");
    table.drop_columns(&["x"])?.write_parquet(&odd)?;
    assert_fails(Table::read(&folder), InvalidData, "part-11.parquet");
    table.with_column(Column::textual("x", ["word"; 100]))?.write_parquet(&odd)?;
    assert_fails(Table::read(&folder), InvalidData, "part-11.parquet: column \"x\"");
    Ok(())
}

#[test]
fn a_damaged_file_is_an_error_and_no_panic() {
    for name in ["table0.pandas.parquet", "table0.polars.parquet", "table0.pandas.xlsx"] {
        let (bytes, path) = (fs::read(kept_file(name)).unwrap(), scratch_file(name));
        fs::write(&path, &bytes[..bytes.len() / 2]).unwrap();
        assert_fails(Table::read(&path), Parse, name);
        let is_refused = |&at: &usize| {
            let mut damaged = bytes.clone();
            damaged[at] ^= 1 << (at % 8);
            fs::write(&path, damaged).unwrap();
            Table::read(&path).is_err()
        };
        assert!((0..bytes.len()).step_by(11).filter(is_refused).count() > 10);
    }
}
