use std::fmt::Write;
use std::ops::ControlFlow;

use statlearn_data::ErrorKind::*;
use statlearn_data::*;

use crate::{assert_fails, parse};

const CLEAN: &str = "size,town,price\n1.5,Zürich,1200\n-2,New York,NA\n0.25,Zürich,7\n";

#[test]
fn files_as_people_save_them_give_the_same_table() -> Result<()> {
    let expected = Table::new(vec![
        Column::numeric("size", [1.5, -2.0, 0.25]),
        Column::textual("town", ["Zürich", "New York", "Zürich"]),
        Column::numeric("price", [1200.0, f64::NAN, 7.0]),
    ])?;
    let spaced = "size town price\na 1.5 Zürich 1200\nb  -2 \"New York\" NA\nc\t0.25 Zürich 7\n";
    let variants = [
        CLEAN.to_owned(),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().replace("NA", ""),
        format!("\"{}\"", CLEAN.trim_end().replace(',', "\",\"").replace('\n', "\"\n\"")),
        CLEAN.replace(',', " ,  ").replace("New York", "\"New York\""),
        CLEAN.replace('\n', "\n\n,,\n"),
        CLEAN.replace('\n', ",\n"),
        format!("Prices, by town\nMay 2024\n\n{CLEAN}"),
        format!("Prices,,\n# exported,today,\n{CLEAN}"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', ";").replace('.', ",").replace("1200", "1.200,0"),
        CLEAN.replace("1200", "\"1,200\"").replace('-', "−").replacen('ü', "u\u{308}", 1),
        "\"\",size,town,price\n\"1\",1.5,Zürich,1200\n\"2\",-2,New York,NA\n\"3\",0.25,Zürich,7\n"
            .to_owned(),
        spaced.to_owned(),
        spaced.replace('.', ","),
    ];
    for text in variants {
        assert_eq!(parse(&text).as_ref(), Ok(&expected), "{text}");
    }
    let utf16: Vec<u8> =
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(TableReader::new().read_from(&utf16[..])?, expected);
    Ok(())
}

#[test]
fn tables_without_a_header_or_of_one_column() -> Result<()> {
    let bare = parse(CLEAN.split_once('\n').unwrap().1)?;
    assert_eq!((bare.names(), bare.n_rows()), (vec!["column_1", "column_2", "column_3"], 3));
    assert_eq!(parse("1,5;2\n3,25;4\n")?.numbers("column_1")?, [1.5, 3.25]);
    assert_eq!(parse("x\n1\n2.5\n")?.numbers("x")?, [1.0, 2.5]);
    assert_eq!(parse("town\nNew York\nSan Juan\n")?.labels("town")?, ["New York", "San Juan"]);
    assert_eq!(parse("a;b\nx;y\nu;v\n")?.labels("b")?, ["y", "v"]);
    assert_eq!(parse("a,b\n")?.names(), ["a", "b"]);
    Ok(())
}

#[test]
fn doubts_and_faults_name_their_line() {
    for (text, words) in [
        ("a,b\n1,2\n\n3,oops\n5,6\n", "line 4, column 2 (\"b\"): \"oops\""),
        ("a,b\n1,5%\n3,0.7\n", "line 2, column 2"),
        ("a,b\n1,inf\n3,7\n", "line 2, column 2"),
        ("a;b\n1,234;2\n3;4\n", "decimal_comma"),
        ("x\n1,5\n2,5\n2,5\n", "line 1"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n9,1,2\n", "line 3: it has 2 fields"),
        ("a,b\n1,x\n2,\"y\n3,z\n", "line 3: a quote"),
        ("land,2020,2021\nx,1.5,2\ny,2,3\n", "header(true)"),
        ("name,n\nx,1\ny,2\nTotal,3\n", "line 4: this looks like a row of totals"),
        ("\n \n", "no rows"),
    ] {
        assert_fails(parse(text), Parse, words);
    }
    assert_fails(
        TableReader::new().read_from(&b"a,b\n1,Z\xfcrich\n"[..]),
        Parse,
        "line 2: this is not UTF-8",
    );
    assert_fails(parse(&",1".repeat(limits::COLUMNS)), TooLarge, "columns");
    assert_fails(TableReader::new().read_from(std::io::repeat(b'1')), TooLarge, "64 MiB");
    assert_fails(Table::read("no/such/file.csv"), Io, "no/such/file.csv");
    assert_fails(TableReader::new().text_column("city").parse(CLEAN), InvalidSetting, "\"town\"");
}

/// Several megabytes, with line breaks inside quotes, and columns that start out empty.
fn long_text(early: &str) -> String {
    (0..120_000).fold("id,note,late,word\n".to_owned(), |mut text, row| {
        let (late, word) =
            if row < 100_000 { (if row == 0 { early } else { "" }, "") } else { ("2.5", "w") };
        writeln!(text, "{row},\"say \"\"{}\"\",\nplease\",{late},{word}", row % 3).unwrap();
        text
    })
}

#[test]
fn blocks_and_chunks_do_not_show() -> Result<()> {
    let text = long_text("");
    let whole = parse(&text)?;
    assert!(whole.numbers("id")?.iter().copied().eq((0..120_000).map(f64::from)));
    assert_eq!(whole.labels("note")?[119_999], "say \"2\",\nplease");
    assert_eq!(
        (whole.column("late")?.number(100_000), whole.column("word")?.n_missing()),
        (Some(2.5), 100_000)
    );
    let chunks: Vec<Table> =
        TableReader::new().chunks_from(text.as_bytes(), 50_000)?.collect::<Result<_>>()?;
    assert_eq!(chunks.iter().map(Table::n_rows).collect::<Vec<_>>(), [50_000, 50_000, 20_000]);
    assert!(chunks[2] == whole.select_rows(&(100_000..120_000).collect::<Vec<_>>())?);

    assert_fails(parse(&format!("{text}x,,,\n")), Parse, "line 240002, column 1");
    assert_fails(parse(&long_text("stray")), Parse, "line 2, column 3");
    let stop = |progress: Progress| {
        if progress.done > 1 << 20 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    assert_fails(TableReader::new().progress(&stop).parse(&text), Cancelled, "byte");
    Ok(())
}

#[test]
fn the_samples_read_as_they_are_shipped() -> Result<()> {
    let (cancer, digits) = (samples::breast_cancer(), samples::digits());
    let table = parse(cancer.csv)?;
    assert_eq!(table.features(&cancer.feature_names)?, cancer.x);
    assert_eq!(
        table.labels("diagnosis")?.iter().filter(|label| *label == "malignant").count(),
        212
    );
    assert_eq!(parse(digits.csv)?.features(&digits.feature_names)?, digits.x);
    assert_eq!((samples::diabetes().y.len(), samples::old_faithful().x.n_rows()), (442, 272));
    Ok(())
}

#[test]
fn a_category_typed_in_two_ways_is_not_silently_two() -> Result<()> {
    for other in ["NEW york", "new york.", "new  york", "ｎｅｗ york"] {
        let text = format!("n,city\n1,paris\n2,new york\n3,paris\n4,{other}\n");
        assert_fails(parse(&text), Parse, "line 5, column 2 (\"city\")");
        assert_fails(parse(&text), Parse, "\"new york\" on line 3");
        let apart = TableReader::new().text_column("city").parse(&text)?;
        assert_eq!(apart.column("city")?.n_distinct(), 3);
    }
    let codes: String = (0..2000).map(|row| format!("{row},a{row}\n{row},A{row}\n")).collect();
    assert_eq!(parse(&format!("n,code\n{codes}"))?.column("code")?.n_distinct(), 4000);
    Ok(())
}

#[test]
fn scrambled_text_never_panics() {
    use rand::seq::IndexedRandom;
    let pieces = [
        ",", ";", "\t", " ", "\"", "\n", "\n", "\r", "1", "2.5", "1,234", "a", "NA", "#", "é", ":",
        "Total", "\u{feff}",
    ];
    let mut random = statlearn_core::random_stream(0, 0);
    let mut n_read = 0;
    for length in (0..6000).map(|case| case % 24) {
        let text: String = (0..length).map(|_| *pieces.choose(&mut random).unwrap()).collect();
        n_read += usize::from(parse(&text).is_ok_and(|table| {
            Encoder::new()
                .missing(Missing::Mean)
                .fit(&table)
                .is_ok_and(|encoding| encoding.transform(&table).is_ok())
        }));
        n_read += usize::from(LibsvmReader::new().parse(&text).is_ok());
    }
    assert!(n_read > 100);
}

#[test]
fn numbers_are_read_to_the_last_bit() -> Result<()> {
    use rand::RngExt;
    let mut random = statlearn_core::random_stream(1, 0);
    let mut number = |_| {
        let value = (random.random::<f64>() - 0.5) * 10_f64.powi(random.random_range(-8..15));
        match random.random_range(0..20) {
            0 => format!("{value:e}"),
            decimals => format!("{value:.0$}", decimals - 1),
        }
    };
    let cells: Vec<String> = (0..50_000).map(&mut number).collect();
    let expected: Vec<f64> = cells.iter().map(|cell| cell.parse().unwrap()).collect();
    let text = format!("x;y\n{};0.5\n", cells.join(";0.5\n"));
    assert!(parse(&text)?.numbers("x")? == expected);
    assert!(parse(&text.replace('.', ","))?.numbers("x")? == expected);
    Ok(())
}

#[test]
fn the_whole_column_decides_what_it_holds() -> Result<()> {
    let rows = |range: std::ops::Range<u32>, prefix: &str| -> String {
        range.map(|row| format!("{row},{prefix}{row:05}\n")).collect()
    };
    let codes = parse(&format!("n,code\n{}{}", rows(0..500, ""), rows(500..2000, "V")))?;
    assert_eq!(codes.labels("code")?[499..501], ["00499", "V00500"]);
    let numbers = format!("n,code\n{}{}", rows(0..500, "V"), rows(500..2000, ""));
    assert_fails(parse(&numbers), Parse, "line 2, column 2");
    Ok(())
}

#[test]
fn chunks_agree_with_the_whole_across_many_blocks() -> Result<()> {
    let padding = "x".repeat(400);
    let row = |row: u32| {
        let (late, day) = if row < 45_000 { ("", "") } else { ("true", "13/01/2024") };
        format!("r{row},0{row},{padding},{late},{day}\n")
    };
    let rows: String = (0..50_000).map(row).collect();
    let text = format!(",zip,note,late,day\n{rows}\nSource: an office, 2021\n");
    let whole = parse(&text)?;
    let mut start = 0;
    for chunk in TableReader::new().chunks_from(text.as_bytes(), 7001)? {
        let chunk = chunk?;
        let expected = whole.select_rows(&Vec::from_iter(start..start + chunk.n_rows()))?;
        assert!(crate::contents(&chunk) == crate::contents(&expected), "from row {start}");
        assert!(chunk.labels("zip")? == expected.labels("zip")?);
        assert!(chunk.row_names() == expected.row_names() && chunk.lines() == expected.lines());
        start += chunk.n_rows();
    }
    assert_eq!(start, 50_000);
    Ok(())
}
