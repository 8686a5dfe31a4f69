//! Delimiters, titles, headers, row names and notes.

use statlearn_data::*;

use crate::{assert_asks, assert_reads, contents, parse};

#[test]
fn numbers_that_may_be_names_are_never_silently_data() -> Result<()> {
    let texts = [
        "country,1952,1957\nAlba,1.5,1.7\nBora,2.5,2.6\n",
        "country,1957,1952\nAlba,1900,2500\nBora,1800,1500\n",
        "Country,2020\nAlba,1.5\nBora,2.5\n",
        "Country;2020\nAlba;1500\nBora;2500\n",
        "sample,400,410,420\na,0.1,0.2,0.3\nb,0.2,0.1,0.5\n",
        "sample,400,410,420\na,380,900,100\nb,410,300,450\n",
        "400.5,401.2,402.3\n0.1,0.2,0.3\n0.2,0.3,0.5\n",
        "country,1952\nAlba,1900\nBora,2500\n",
        "dose,5,10\na,120,340\nb,200,560\n",
        "geo\t2019 \t2020 \nAT\t200 b\t: \nBE\t100 \t3.5 p\n",
        "dose,1,2,5\na,1.5,2.5,4.5\nb,0.5,3.5,5.5\n",
        "GDP,,\ncountry,1952,1957\nAlba,1.5,1.7\nBora,2.5,2.6\n",
        ",3,7\na,3,9\nb,2,8\n",
        "0,1\n1,0\n0,1\n1,1\n",
        "0\n3.5\n4.5\n",
    ];
    assert_asks(&texts.map(|text| (text, "header(true)")));
    let years = TableReader::new().header(true).parse(texts[0])?;
    assert_eq!(contents(&years), "country=Alba|Bora 1952=1.5|2.5 1957=1.7|2.6");
    Ok(())
}

#[test]
fn a_header_that_can_be_nothing_else_is_taken() {
    assert_reads(&[
        ("0,1\n3.5,7.5\n4.5,0.5\n", "0=3.5|4.5 1=7.5|0.5"),
        (",0,1\n0,3.5,7.5\n1,4.5,0.5\n", "0=3.5|4.5 1=7.5|0.5"),
        (",0\n0,3\n1,4\n", "0=3|4"),
        ("0,1,2,3\n0,0,5,13\n0,0,0,12\n0,0,0,4\n", "0=0|0|0 1=0|0|0 2=5|0|0 3=13|12|4"),
        ("0,1,2,3\n0,0,5,13\n", "0=0 1=0 2=5 3=13"),
        ("0,1\na,b\nc,d\n", "0=a|c 1=b|d"),
        ("0,1,y\n3.5,7.5,a\n4.5,0.5,b\n", "0=3.5|4.5 1=7.5|0.5 y=a|b"),
        ("\"land\",\"1952\"\n\"a\",1.5\n\"b\",2\n", "land=a|b 1952=1.5|2"),
        ("lat,1990,1991\n1.5,2,3\n2.5,4,5\n", "lat=1.5|2.5 1990=2|4 1991=3|5"),
        ("land,2020-01-22\na,1\nb,2\n", "land=a|b 2020-01-22=1|2"),
        ("land,1952,1957,1962\na,1.5,2,3\n", "land=a 1952=1.5 1957=2 1962=3"),
        ("a,,c\n1,2,3\n4,5,6\n", "a=1|4 column_2=2|5 c=3|6"),
        ("YR A ANOM B ANOM\n1950 1 2 3 4\n", "YR=1950 A=1 ANOM=2 B=3 ANOM_2=4"),
        ("x,x,x_2,x\n1,2,3,4\n", "x=1 x_3=2 x_2=3 x_4=4"),
    ]);
}

#[test]
fn a_first_row_like_the_others_is_data() {
    assert_reads(&[
        ("1,2\n3,4\n", "column_1=1|3 column_2=2|4"),
        ("1,2,3\n4,5,6\n", "column_1=1|4 column_2=2|5 column_3=3|6"),
        ("1952,3.5\n1953,4.5\n", "column_1=1952|1953 column_2=3.5|4.5"),
        ("a,2020\nb,2019\n", "column_1=a|b column_2=2020|2019"),
        ("y,n\nn,n\ny,y\n", "column_1=y|n|y column_2=n|n|y"),
        ("a,NA\nb,2\nc,3\n", "column_1=a|b|c column_2=NA|2|3"),
        ("a,,7\nb,5,2\nc,9,3\n", "column_1=a|b|c column_2=NA|5|9 column_3=7|2|3"),
        ("0\n1\n1\n", "column_1=0|1|1"),
        ("1.5,'-1'\n2.5,'1'\n", "column_1=1.5|2.5 column_2=-1|1"),
    ]);
}

#[test]
fn row_names_are_kept_and_are_no_column() -> Result<()> {
    for (text, columns, names) in [
        (",a\n0,1.5\n2,3\n0,2.5\n", "a=1.5|3|2.5", "0|2|0"),
        (",a\n0,x\n1,a\n", "a=x|a", "0|1"),
        ("\"\",\"a\",\"b\"\n\"1\",\"y\",\"n\"\n\"2\",\"n\",\"y\"\n", "a=y|n b=n|y", "1|2"),
        ("\"a\" \"b\"\n\"1\" \"y\" \"n\"\n\"2\" \"n\" \"y\"\n", "a=y|n b=n|y", "1|2"),
        ("\"x\"\n\"Fiat 128\" 1.5\n\"Volvo\" 2\n", "x=1.5|2", "Fiat 128|Volvo"),
        ("a\tb\ng1\t1\t2\ng2\t3\t4\n", "a=1|3 b=2|4", "g1|g2"),
    ] {
        let table = parse(text)?;
        assert_eq!(
            (contents(&table), table.row_names().unwrap().join("|")),
            (columns.into(), names.into())
        );
    }
    let message = parse(",a\nBern,1\nChur,NA\n")?.numbers("a").unwrap_err().to_string();
    assert!(message.starts_with("line 3 (\"Chur\"), column \"a\""), "{message}");
    Ok(())
}

#[test]
fn the_delimiter_is_the_one_that_explains_the_file() {
    let animals = "len=1.5|2.5 wid=20|30 label=red fox|grey owl";
    assert_reads(&[
        ("len  wid  label\n1.5  20\t\"red fox\"\n2.5  30\t\"grey owl\"\n", animals),
        ("len  wid\tlabel\n1.5  20\t\"red fox\"\n2.5  30\t\"grey owl\"\n", animals),
        ("len\twid\tlabel\n1.5\t\t20\tred fox\n2.5\t30\tgrey owl\n", animals),
        ("len\t\twid\tlabel\n1.5\t\t20\tred fox\n2.5\t30\tgrey owl\n", animals),
        ("len,\twid,\tlabel\n1.5,\t20,\tred fox\n2.5,\t30,\tgrey owl\n", animals),
        ("len | wid | label\n1.5 | 20 | red fox\n2.5 | 30 | grey owl\n", animals),
        ("sep=;\nlen;wid;label\n1,5;20;red fox\n2,5;30;grey owl\n", animals),
        ("a\tb\tc\n1\t\t3\n4\t5\t6\n", "a=1|4 b=NA|5 c=3|6"),
        ("name,tags\nx,a;b\ny,c;d\n", "name=x|y tags=a;b|c;d"),
        ("id;list\n1;a,2,3\n2;b,4,5\n", "id=1|2 list=a,2,3|b,4,5"),
        ("name,n\nA 1,3\nB 2,4\n", "name=A 1|B 2 n=3|4"),
        ("name\nGroup 1\nGroup 2\n", "name=Group 1|Group 2"),
        ("x\n1,5\n2\n3,25\n", "x=1.5|2|3.25"),
        (
            "when\n2024-01-05 10:00\n2024-01-06 11:30\n",
            "when=2024-01-05T10:00:00|2024-01-06T11:30:00",
        ),
        ("a, b\n1, \"x, y\"\n", "a=1 b=x, y"),
    ]);
    assert_asks(&[
        ("x,a|b\ny,c|d\n", "set the delimiter"),
        ("x\n1,5\n2,7\n", "set the delimiter"),
        ("a;b;c\n1,5;2;3\n4,5;6\n7,5;8;9\n", "line 3: it has 2 fields"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "line 1"),
    ]);
}

#[test]
fn quotes_are_read_as_each_program_writes_them() {
    assert_reads(&[
        (
            "\"n\" \"s\"\n\"1\" 1 \"\"\n\"2\" 2 \"say \\\"hi\\\" now\"\n",
            "n=1|2 s=NA|say \"hi\" now",
        ),
        ("n s\n1 \"a 5\\\" pipe\"\n2 \"5\\\"\"\n", "n=1|2 s=a 5\" pipe|5\""),
        ("s,n\n\"C:\\dir\\\",1\n\"x\",2\n", "s=C:\\dir\\|x n=1|2"),
        ("s,n\n\"a\\\"\"b\",1\n", "s=a\\\"b n=1"),
        ("s,n\n5\" pipe,1\n\"Big\" Joe,2\n", "s=5\" pipe|\"Big\" Joe n=1|2"),
        ("s,n\r\n\"a\r\nb\",1\r\n", "s=a\nb n=1"),
    ]);
}

#[test]
fn titles_and_notes_are_passed_over() {
    let table = "item=Income, net|Rent a=1.5|2.5 b=2|3";
    let tabs = "item\ta\tb\nIncome, net\t1.5\t2\nRent\t2.5\t3\n";
    for (above, below) in [
        ("", "\nSource: an office, 2021\n"),
        ("", "\t\t\nSource: an office, 2021\t\t\n"),
        ("", "\nFigures are in euros\n\nNote: provisional\nand rounded\n"),
        ("", "# end of export\n"),
        ("", "Source: an office, 2021\n"),
        ("```csv\n", "```\n"),
        ("Budget of 2021\n\n", ""),
        ("Exported\t2021\t\nBy\tme\t\n\t\t\n", ""),
        ("\tAmounts\t\n", ""),
    ] {
        assert_reads(&[(&format!("{above}{tabs}{below}"), table)]);
    }
    assert_reads(&[
        ("Prices, by town\n\na,b\n1,2\n3,4\n", "a=1|3 b=2|4"),
        ("a,b,c\n1,2,3\n\nSource: an office, 2021\n", "a=1 b=2 c=3"),
        ("# made by hand\n1 2.5\n3 1.5\n", "column_1=1|3 column_2=2.5|1.5"),
        ("id,a\n1,2\n3,4\n\nAll in euros,\n", "id=1|3 a=2|4"),
        ("x\n1\n2\n\nSource: an office\n", "x=1|2"),
        ("name,n\na,1\nb,\n", "name=a|b n=1|NA"),
        (
            "film,n\nAlien: Covenant,1\nRambo: First Blood,2\n",
            "film=Alien: Covenant|Rambo: First Blood n=1|2",
        ),
    ]);
}

#[test]
fn a_line_that_may_be_a_row_is_never_silently_dropped() -> Result<()> {
    assert_asks(&[
        ("name,a,b\nx,1,2\ny,3,4\n\nNew York,,\n", "skip_footer(1)"),
        ("name,a,b\nx,1,2\ny,3,4\nSource: an office,,\n", "skip_footer(1)"),
        ("name,year\nx,1\ny,3\n\nSource: an office, 2021\n", "skip_footer(1)"),
        ("name,a,b\nx,1,2\ny,3,4\n\nz,5\n", "line 5: it has 2 fields"),
        ("name\nSmith, John\nLee, Ann\n", "line 1"),
        ("x,,\ny,5,3\nz,9,1\n", "line 1"),
        ("name,price\n,USD\nx,1\ny,2\n", "line 2, column 2"),
        ("a,b\n1,2\n3,4\n\nc,d\n5,6\n", "line 5, column 1"),
    ]);
    let text = "name,n\nx,1\ny,2\nTotal,3\n\nChecked\n\n";
    assert_asks(&[(text, "skip_footer(3)")]);
    assert_eq!(contents(&TableReader::new().skip_footer(3).parse(text)?), "name=x|y n=1|2");
    assert_eq!(TableReader::new().skip_footer(0).parse("name,n\nx,1\nTotal,3\n")?.n_rows(), 2);
    Ok(())
}
