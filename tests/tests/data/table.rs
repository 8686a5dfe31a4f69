//! Editing, summarising, printing and writing a table.

use statlearn_data::ErrorKind::*;
use statlearn_data::*;
use statlearn_tests::assert_all_close;

use crate::{assert_fails, contents, parse};

fn flats() -> Table {
    parse(",town,area,sold\na,Chur,50,2024-03-01\nb,bern,NA,2024-01-15\nc,Chur,70,\nd,,20,2023-12-31\n").unwrap()
}

#[test]
fn columns_are_added_derived_renamed_and_dropped() -> Result<()> {
    let table = flats()
        .with_column(Column::numeric("price", [100.0, 1.0, 210.0, 80.0]))?
        .derive("rate", |row| Ok(row.number("price")? / row.number("area")?))?
        .rename("rate", "per_m2")?
        .drop_columns(&["sold", "price", "area"])?
        .with_row_names("town")?;
    assert_eq!(contents(&table), "per_m2=2|NA|3|4");
    assert_eq!(table.row_names().unwrap(), ["Chur", "bern", "Chur", ""]);
    assert_fails(flats().rename("town", "area"), InvalidData, "two columns");
    assert_fails(flats().with_column(Column::numeric("x", [1.0])), Shape, "x");
    assert_fails(
        flats().derive("x", |row| Ok(1.0 / (row.number("area")? - 70.0))),
        InvalidData,
        "line 4",
    );
    assert_fails(flats().derive("x", |row| row.number("town")), InvalidData, "holds text");
    Ok(())
}

#[test]
fn rows_are_filtered_sorted_and_grouped() -> Result<()> {
    let rows = |table: Table| table.row_names().unwrap().concat();
    let new_year = Some(jiff::civil::date(2024, 1, 1));
    assert_eq!(rows(flats().filter(|row| Ok(row.number("area")? > 30.0))?), "ac");
    assert_eq!(rows(flats().filter(|row| Ok(row.date("sold")? >= new_year))?), "ab");
    assert_fails(flats().filter(|row| row.is("Town", "Chur")), InvalidSetting, "no column");
    assert_eq!(rows(flats().sort_by(&["sold"])?), "dbac");
    assert_eq!(rows(flats().sort_by(&["town"])?), "bacd");
    assert_eq!(rows(flats().sort_descending_by(&["town", "area"])?), "cabd");
    assert_eq!(flats().sort_by(&["area"])?.lines(), Some(&[5, 2, 4, 3][..]));
    let groups = flats().group_by(&["town"])?;
    let groups: Vec<_> =
        groups.iter().map(|group| (group.key[0].as_deref(), rows(group.table.clone()))).collect();
    assert_eq!(
        groups,
        [(Some("bern"), "b".into()), (Some("Chur"), "ac".into()), (None, "d".into())]
    );
    Ok(())
}

#[test]
fn describe_agrees_with_r() -> Result<()> {
    let summary = parse(samples::diabetes().csv)?.select(&["progression"])?.describe();
    let figures = ["mean", "sd", "min", "q1", "median", "q3", "max"]
        .map(|name| summary.numbers(name).unwrap()[0]);
    assert_all_close(
        &figures,
        &[152.133484162896, 77.0930045329911, 25.0, 87.0, 140.5, 211.5, 346.0],
        1e-13,
    );
    let summary = flats().describe().select(&["kind", "missing", "distinct", "note"])?;
    assert_eq!(
        contents(&summary),
        "kind=text|number|date missing=1|1|1 distinct=2|3|3 note=commonest: Chur (2)||2023-12-31 to 2024-03-01"
    );
    Ok(())
}

#[test]
fn what_is_printed_is_bounded() -> Result<()> {
    let expected = "4 rows × 3 columns
   town        area  sold
   <text>  <number>  <date>
a  Chur          50  2024-03-01
b  bern          NA  2024-01-15
c  Chur          70  NA
d  NA            20  2023-12-31";
    assert_eq!(flats().to_string(), expected);

    let words: Vec<String> =
        (0..2000).map(|row| format!("{row} {}", "long ".repeat(100))).collect();
    let column =
        |index| Column::textual(format!("{index}{}", words[0]), words.iter().map(String::as_str));
    let table = Table::new((0..30).map(column).collect())?;
    let encoder = table.names().into_iter().fold(Encoder::new(), Encoder::categorical);
    let libsvm = LibsvmReader::new().parse(&"1 1:2\n".repeat(10_000))?;
    for text in [
        format!("{table}"),
        format!("{table:#?}"),
        format!("{:#?}", table.columns()[0]),
        format!("{:#?}", encoder.fit(&table)?),
        format!("{:#?}", samples::digits()),
        format!("{libsvm:#?}"),
    ] {
        assert!(text.len() < 12_000, "{}", text.len());
    }
    Ok(())
}

pub fn of_every_kind() -> Table {
    parse(concat!(
        ",x,id,zip,fee,share,words,ok,day,clock,when,instant\n",
        "a,0.1,9007199254740993,02134,$3.50,12%,\"a, \"\"b\"\"\nc\",true,2024-01-05,10:30,2024-01-05 10:30,2024-01-05T10:30Z\n",
        "b,-1e-300,-5,90210,($2),NA,Zürich,false,1066-10-14,NA,1969-12-31 23:59:59.000000001,NA\n",
        "c,NA,NA,NA,NA,0.5%,NA,NA,NA,23:59:59.5,NA,0001-01-01T00:00Z\n",
    ))
    .unwrap()
}

#[test]
fn a_written_csv_file_reads_back_the_same() -> Result<()> {
    let (table, path) = (of_every_kind(), crate::scratch_file("every-kind.csv"));
    table.write_csv(&path)?;
    let again = Table::read(&path)?;
    assert_eq!((&again, again.row_names()), (&table, table.row_names()));
    assert_eq!(again.column("zip")?.label(0).as_deref(), Some("02134"));
    Ok(())
}

#[test]
fn text_that_a_spreadsheet_would_run_is_written_as_text() -> Result<()> {
    let table =
        Table::new(vec![Column::textual("=name", ["=1+1", "@x", "-a", "'=b", "+", "it's"])])?;
    let mut csv = Vec::new();
    table.write_csv_to(&mut csv)?;
    let csv = String::from_utf8(csv).unwrap();
    assert_eq!(csv, "\"'=name\"\n\"'=1+1\"\n\"'@x\"\n\"'-a\"\n\"''=b\"\n\"+\"\n\"it's\"\n");
    assert_eq!(parse(&csv)?, table);
    Ok(())
}
