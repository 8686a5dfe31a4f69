use statlearn_core::saved;
use statlearn_data::ErrorKind::*;
use statlearn_data::faer::mat;
use statlearn_data::*;

use crate::assert_fails;

fn cars() -> Table {
    TableReader::new()
        .parse("doors,age,fuel,price\n02,1,gas,9\nmany,,oil,8\nmany,2,,7\nfew,9,oil,6\n")
        .unwrap()
}

#[test]
fn a_missing_value_is_filled_only_on_request() -> Result<()> {
    let (table, encoder) = (cars(), Encoder::new().columns(["age", "fuel"]));
    assert_fails(encoder.fit(&table)?.transform(&table), InvalidData, "line 3, column \"age\"");
    for (missing, age) in
        [(Missing::Mean, 4.0), (Missing::Median, 2.0), (Missing::Value(-1.0), -1.0)]
    {
        let x = encoder.clone().missing(missing).fit(&table)?.transform(&table)?;
        assert_eq!(x.to_mat()?, mat![[1.0, 0.0], [age, 1.0], [2.0, 1.0], [9.0, 1.0]]);
    }
    assert_eq!(table.drop_missing().numbers("price")?, [9.0, 6.0]);
    assert_eq!(table.drop_missing_in(&["age"])?.labels("price")?, ["9", "7", "6"]);
    assert_fails(table.features(&["doors"]), InvalidData, "holds text");
    Ok(())
}

#[test]
fn a_saved_encoding_applies_to_new_files() -> Result<()> {
    let encoder = Encoder::new().columns(["doors", "price"]).categorical("price").drop_first(false);
    let encoding: Encoding = saved::from_json(&saved::to_json(&encoder.fit(&cars())?)?)?;
    assert_eq!(encoding.feature_names()[..4], ["doors=02", "doors=few", "doors=many", "price=6"]);
    let new = encoding.reader().parse("price,extra,doors\n9,x,02\n")?;
    assert_eq!(encoding.transform(&new)?.to_mat()?, mat![[1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]]);

    let unseen = encoding.reader().parse("price,doors\n6,none\n")?;
    assert_fails(encoding.transform(&unseen), InvalidData, "line 2, column \"doors\": \"none\"");
    let lenient = encoder.allow_unseen(true).sparse(true).fit(&cars())?.transform(&unseen)?;
    assert!(
        lenient.view().is_sparse()
            && lenient.to_mat()? == mat![[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0]]
    );
    Ok(())
}

#[test]
fn identifiers_and_unknown_names_are_refused() -> Result<()> {
    let names: Vec<String> = (0..50).map(|row| format!("patient {row}")).collect();
    let table = Table::new(vec![Column::textual("id", names.iter().map(String::as_str))])?;
    assert_fails(Encoder::new().fit(&table), Degenerate, "identifier");
    assert_fails(
        Encoder::new().target("Price").fit(&cars()),
        InvalidSetting,
        "no column \"Price\"",
    );
    Ok(())
}

fn names(encoder: Encoder, text: &str) -> Result<Vec<String>> {
    Ok(encoder.fit(&crate::parse(text)?)?.feature_names())
}

#[test]
fn the_baseline_is_the_one_that_r_takes() -> Result<()> {
    let dose = Encoder::new().categorical("dose");
    assert_eq!(names(dose.clone(), "dose\n20\n5\n10\n-1\n")?, ["dose=5", "dose=10", "dose=20"]);
    assert_eq!(names(dose, "dose\nDrug A\ncontrol\n")?, ["dose=Drug A"]);
    // R's sort() in en_US.UTF-8.
    let sorted = ["_x", "10x", "a", "A", "ab", "école", "Ede", "zebra", "Zoo"];
    assert_eq!(Column::textual("x", sorted.into_iter().rev()).levels(), sorted);
    assert_eq!(Column::textual("x", ["10", "9", "1.5"]).levels(), ["1.5", "9", "10"]);
    Ok(())
}

#[test]
fn the_user_sets_the_order_of_levels_and_the_reference() -> Result<()> {
    let table = crate::parse("size,n\nS,8\nL,4\nM,6\n")?;
    let table = table.with_levels("size", &["XS", "S", "M", "L"])?.with_reference("n", "6")?;
    let encoding = Encoder::new().fit(&table)?;
    assert_eq!(encoding.feature_names(), ["size=M", "size=L", "n=4", "n=8"]);
    let new = encoding.reader().parse("size,n\nL,8.0\n")?;
    assert_eq!(encoding.transform(&new)?.to_mat()?, mat![[0.0, 1.0, 0.0, 1.0]]);
    assert_fails(
        table.with_levels("size", &["S", "M"]),
        InvalidData,
        "line 3, column \"size\": \"L\"",
    );
    assert_fails(table.with_reference("size", "XL"), InvalidSetting, "no level \"XL\"");
    Ok(())
}

#[test]
fn no_two_codes_become_one_category() -> Result<()> {
    let code = Encoder::new().categorical("code").drop_first(false);
    for codes in
        [["3.1", "3.10"], ["100", "1E2"], ["007", "7"], ["9007199254740992", "9007199254740993"]]
    {
        let text = format!("code\n{}\n", codes.join("\n"));
        assert_eq!(names(code.clone(), &text)?, codes.map(|code| format!("code={code}")));
        let encoding = code.fit(&crate::parse(&text)?)?;
        let x = encoding.transform(&encoding.reader().parse(&text)?)?;
        assert_eq!(x.to_mat()?, mat![[1.0, 0.0], [0.0, 1.0]]);
    }
    let encoding = code.fit(&crate::parse("code\n3.1\n0.50\n")?)?;
    let respelled = encoding.reader().parse("code\n3.10\n")?;
    assert_fails(encoding.transform(&respelled), InvalidData, "\"3.10\" is not a category");
    let computed = Table::new(vec![Column::numeric("code", [0.5])])?;
    assert_eq!(encoding.transform(&computed)?.to_mat()?, mat![[1.0, 0.0]]);
    Ok(())
}

#[test]
fn an_unseen_category_is_the_training_average_of_its_factor() -> Result<()> {
    let table = crate::parse("city,y\nAarau,10\nBern,20\nBern,20\nChur,70\n")?;
    for sparse in [false, true] {
        let encoding = Encoder::new().target("y").allow_unseen(true).sparse(sparse).fit(&table)?;
        let encoding: Encoding = saved::from_bytes(&saved::to_bytes(&encoding)?)?;
        let x = encoding.transform(&encoding.reader().parse("city\nZug\nAarau\n")?)?;
        assert_eq!(x.to_mat()?, mat![[0.5, 0.25], [0.0, 0.0]]);
    }
    Ok(())
}

#[test]
fn a_date_is_one_feature_in_days() -> Result<()> {
    let table = crate::parse(
        "day,at,clock,ok\n1970-01-11,1970-01-02T12:00Z,06:00,TRUE\n1969-12-31,1970-01-01T02:00+02:00,18:00,FALSE\n",
    )?;
    let encoding = Encoder::new().fit(&table)?;
    assert_eq!(encoding.feature_names(), ["day", "at", "clock", "ok=TRUE"]);
    assert_eq!(
        encoding.transform(&table)?.to_mat()?,
        mat![[10.0, 1.5, 0.25, 1.0], [-1.0, 0.0, 0.75, 0.0]]
    );
    let new = |day: &str| {
        encoding.reader().parse(&format!("day,at,clock,ok\n{day},1970-01-01T00:00Z,00:00,true\n"))
    };
    assert_eq!(
        encoding.transform(&new("1970-01-03 12:00")?)?.to_mat()?,
        mat![[2.5, 0.0, 0.0, 1.0]]
    );
    assert_fails(encoding.transform(&new("45000")?), InvalidData, "where dates");
    Ok(())
}

/// Version 1 sorted levels by their bytes, matched numbers by value, and gave zeros to the unseen.
#[test]
fn a_version_1_encoding_behaves_as_it_did() -> Result<()> {
    let encoding: Encoding =
        saved::from_json(include_str!("../../reference/encoding_of_version_1.json"))?;
    assert_eq!(encoding.feature_names(), ["dose=20", "dose=5", "arm=control", "zip=90210", "age"]);
    let new =
        encoding.reader().parse("dose,arm,zip,age\n5.00,control,02134,NA\n7,new,90210,1\n")?;
    let expected = mat![[0.0, 1.0, 1.0, 0.0, 4.0], [0.0, 0.0, 0.0, 1.0, 1.0]];
    assert_eq!(encoding.transform(&new)?.to_mat()?, expected);
    Ok(())
}
