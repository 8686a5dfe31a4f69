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
