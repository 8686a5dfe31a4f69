//! What a column holds: amounts, codes, booleans and dates.

use statlearn_data::ErrorKind::*;
use statlearn_data::*;

use crate::{assert_asks, assert_fails, assert_reads, contents, parse};

/// A file whose column `x` has these cells.
fn file(cells: &[&str]) -> String {
    cells.iter().fold("n\tx\n".to_owned(), |text, cell| text + "1\t" + cell + "\n")
}

fn column(cells: &[&str]) -> Result<Column> {
    parse(&file(cells))?.column("x").cloned()
}

#[test]
fn a_code_keeps_its_spelling() -> Result<()> {
    assert_eq!(parse("zip\n\"02134\"\n\"00501\"\n")?.labels("zip")?, ["02134", "00501"]);
    let codes =
        ["3.1", "3.10", "1E2", "100", "+44", "007", "123456789012345678901234567890123456789012"];
    let table = parse(&file(&codes))?;
    assert_eq!(table.labels("x")?, codes);
    assert_eq!(table.select_rows(&[5, 1])?.labels("x")?, ["007", "3.10"]);
    assert_eq!(table.group_by(&["x"])?.len(), codes.len());
    Ok(())
}

#[test]
fn large_integers_stay_exact() -> Result<()> {
    let text = file(&["9007199254740993", "9007199254740992", "18446744073709551615", "7"]);
    let table = parse(&text)?;
    let ids = table.column("x")?;
    assert_eq!(
        (ids.kind(), ids.n_distinct(), ids.integer(0)),
        (Kind::LargeInteger, 4, Some((1 << 53) + 1))
    );
    assert_eq!(table.sort_by(&["x"])?.labels("x")?[1..3], ["9007199254740992", "9007199254740993"]);
    assert_fails(table.numbers("x"), InvalidData, "one number in f64");
    assert_eq!(
        TableReader::new().numeric_column("x").parse(&text)?.numbers("x")?[0],
        9007199254740992.0
    );
    assert_eq!(parse(&file(&["12345678901234567", "5"]))?.numbers("x")?[1], 5.0);
    Ok(())
}

#[test]
fn na_among_two_letter_codes_is_not_silently_missing() -> Result<()> {
    let regions = "region\nEU\nNA\nAS\nNA\n";
    assert_asks(&[
        (regions, "code_column"),
        (&file(&["Fe", "K", "Na", "Cl"]), "code_column"),
        (&file(&["en", "na"]), "code_column"),
    ]);
    assert_eq!(
        TableReader::new().code_column("region").parse(regions)?.labels("region")?,
        ["EU", "NA", "AS", "NA"]
    );
    assert_eq!(
        TableReader::new().missing_value("NA").parse(regions)?.column("region")?.n_missing(),
        2
    );
    for cells in
        [["\"TX\"", "NA", "\"CA\""], ["Y", "NA", "N"], ["Bern", "NA", "CH"], ["10", "NA", "20"]]
    {
        assert_eq!(column(&cells)?.n_missing(), 1, "{cells:?}");
    }
    Ok(())
}

#[test]
fn what_only_resembles_numbers_or_dates_is_text() -> Result<()> {
    assert_reads(&[("age\n<25\n25-29\n30-35\n>35\n", "age=<25|25-29|30-35|>35")]);
    for cells in [
        ["<5", ">5"],
        ["18-", "65+"],
        ["1st", "2nd"],
        ["12A", "14A"],
        ["1:10", "1:20"],
        ["1.2.10", "1.3.11"],
        ["12 Main", "14 High"],
        ["+", "-"],
        ["0 daily", "11+ daily"],
        ["T", "F"],
    ] {
        assert_eq!(column(&cells)?, Column::textual("x", cells));
    }
    Ok(())
}

#[test]
fn one_error_lists_every_doubtful_column() {
    let text =
        "ticket,fine,day,size\n1234,1,05/01/2024,S\nAB 77,2,06/01/2024,s\n5678,<3,07/01/2024,M\n";
    for place in ["line 3, column 1", "line 4, column 2", "line 2, column 3", "line 3, column 4"] {
        assert_fails(parse(text), Parse, place);
    }
    assert_asks(&[
        ("ticket\n1234\nAB 77\n5678\n", "text_column"),
        (&file(&[".", ".", "1"]), "missing_value"),
    ]);
}

#[test]
fn amounts_are_numbers_with_their_unit_on_the_column() -> Result<()> {
    let cases: [(&[&str], &[f64], Option<&str>); 8] = [
        (
            &["$3.50", "\"$1,200.00\"", " $-   ", "($88.50)", "-$2", "$ (1.25)", "7"],
            &[3.5, 1200.0, 0.0, -88.5, -2.0, -1.25, 7.0],
            Some("$"),
        ),
        (&["3,5 €", "1.200,00\u{a0}€", "- €", "-2 €"], &[3.5, 1200.0, 0.0, -2.0], Some("€")),
        (&["12%", "-0.5 %"], &[12.0, -0.5], Some("%")),
        (&["(88.5)", "2.25-", "−1", "1e3"], &[-88.5, -2.25, -1.0, 1000.0], None),
        (&["5 kg", "6.5kg"], &[5.0, 6.5], Some("kg")),
        (&["CHF 1'200.50", "CHF 3"], &[1200.5, 3.0], Some("CHF")),
        (&["₹12,34,567", "₹5"], &[1234567.0, 5.0], Some("₹")),
        (&["21.5°C", "-3°C"], &[21.5, -3.0], Some("°C")),
    ];
    for (cells, numbers, unit) in cases {
        for reader in [TableReader::new(), TableReader::new().numeric_column("x")] {
            let table = reader.parse(&file(cells))?;
            assert_eq!((table.numbers("x")?, table.column("x")?.unit()), (numbers, unit));
        }
    }
    assert_reads(&[("price\n3,5 €\n4,5 €\n", "price=3.5|4.5")]);
    assert_asks(&[
        (&file(&["$3", "€4"]), "is not in \"$\""),
        (&file(&["12%", "0.5"]), "has a unit"),
        (&file(&["$1,200", "$950"]), "decimal_comma"),
    ]);
    Ok(())
}

#[test]
fn flags_ask_and_their_remedy_keeps_the_numbers() -> Result<()> {
    let text = file(&["200 b", ":", "7.5 ep", ": c", "12*", "3 "]);
    assert_asks(&[(&text, "drop_flags(true)")]);
    for reader in [TableReader::new().drop_flags(true), TableReader::new().numeric_column("x")] {
        assert_eq!(contents(&reader.parse(&text)?.select(&["x"])?), "x=200|NA|7.5|NA|12|3");
    }
    Ok(())
}

#[test]
fn a_numeric_marker_is_missing_however_it_is_written() -> Result<()> {
    let table = TableReader::new()
        .missing_value("-999")
        .parse(&file(&["-999", "-999.0", "-9.99e2", "1.5"]))?;
    assert_eq!(table.column("x")?.n_missing(), 3);
    Ok(())
}

#[test]
fn booleans_are_read_in_any_case() -> Result<()> {
    let booleans = column(&["TRUE", "false", "True", ""])?;
    assert_eq!(booleans, Column::booleans("x", [Some(true), Some(false), Some(true), None]));
    assert_eq!(booleans.levels(), ["false", "TRUE"]);
    Ok(())
}

#[test]
fn dates_and_times_are_read_as_people_write_them() -> Result<()> {
    use Kind::{Date, DateTime, Time, Timestamp};
    let cases: [(&[&str], Kind, &str); 17] = [
        (&["2024-01-05"], Date, "2024-01-05"),
        (&["2024/1/5"], Date, "2024-01-05"),
        (&["05/01/2024", "31/01/2024"], Date, "2024-01-05"),
        (&["1/5/2024", "1/31/2024"], Date, "2024-01-05"),
        (&["05.01.2024", "13.01.2024"], Date, "2024-01-05"),
        (&["5 Jan 2024", "05-FEB-2024"], Date, "2024-01-05"),
        (&["January 5, 2024"], Date, "2024-01-05"),
        (&["Fri, 5 Jan 2024", "06JAN2024"], Date, "2024-01-05"),
        (&["2024-01-05T10:00+01:00[Europe/Zurich]"], Timestamp, "2024-01-05T09:00:00Z"),
        (&["2024-01-05", "2024-01-05 10:00"], DateTime, "2024-01-05T00:00:00"),
        (&["1/13/2024 1:05 PM"], DateTime, "2024-01-13T13:05:00"),
        (&["2024-01-05 10:00:00.123456789"], DateTime, "2024-01-05T10:00:00.123456789"),
        (&["2013-01-01T05:00:00Z"], Timestamp, "2013-01-01T05:00:00Z"),
        (
            &["2013-01-01 00:30:00+01:00", "2013-07-01 00:30:00+02"],
            Timestamp,
            "2012-12-31T23:30:00Z",
        ),
        (
            &["2013-01-01 05:00:00 -0530", "2013-01-01 05:00:00 UTC"],
            Timestamp,
            "2013-01-01T10:30:00Z",
        ),
        (&["9:05", "17:30"], Time, "09:05:00"),
        (&["1:02:03"], Time, "01:02:03"),
    ];
    for (cells, kind, first) in cases {
        let column = column(cells)?;
        assert_eq!((column.kind(), column.label(0).as_deref()), (kind, Some(first)), "{cells:?}");
    }
    let day = column(&["2024-02-29", "NA"])?;
    assert_eq!((day.date(0), day.date(1)), (Some(jiff::civil::date(2024, 2, 29)), None));
    Ok(())
}

#[test]
fn a_date_that_reads_two_ways_asks() -> Result<()> {
    let doubtful = file(&["05/01/2024", "06/01/2024"]);
    assert_asks(&[
        (&doubtful, "day_first"),
        (&file(&["13/01/2024", "01/13/2024"]), "line 3"),
        (&file(&["2023-02-28", "2023-02-29", "2023-03-01"]), "is not a date"),
        (&file(&["1/5/50"]), "date_format"),
        (&file(&["2024-01-05T10:00Z", "2024-01-05T10:00"]), "time zone"),
    ]);
    assert_eq!(TableReader::new().day_first(false).parse(&doubtful)?.labels("x")?[0], "2024-05-01");
    for (format, cell, label) in [
        ("%m/%d/%y", "1/5/98", "1998-01-05"),
        ("%Y%m%d", "20240105", "2024-01-05"),
        ("%Y-%m", "2024-03", "2024-03-01"),
    ] {
        assert_eq!(
            TableReader::new().date_format("x", format).parse(&file(&[cell]))?.labels("x")?,
            [label]
        );
    }
    // The one date that shows the order comes long after the first rows.
    let late = file(&[vec!["05/01/2024"; 100_000], vec!["05/13/2024"]].concat());
    assert_eq!(parse(&late)?.column("x")?.label(0).as_deref(), Some("2024-05-01"));
    Ok(())
}
