//! The steps of a pipeline, against scikit-learn.

use statlearn::data::Column;
use statlearn::prelude::*;
use statlearn::{Axis, Compressed, Norm, Result};
use statlearn_tests::{assert_all_close, assert_error, numbers};

use crate::{first_rows, islr, reference, table};

#[test]
fn scalings_match() -> Result<()> {
    let expected = reference("pipelines.json");
    let x = Formula::new("medv ~ .").fit_transform(&islr("Boston"))?.1;
    let agree =
        |found, name| assert_all_close(&first_rows(&found, 3), &numbers(&expected[name]), 1e-13);
    agree(RobustScale::new().fit(&x)?.transform(&x)?, "robust");
    agree(MinMaxScale::new().fit(&x)?.transform(&x)?, "min_max");
    let sparse = Compressed::new(&x, Axis::Columns)?;
    for (norm, name) in [(Norm::L1, "l1"), (Norm::L2, "l2"), (Norm::Max, "max")] {
        let map = Normalize::new().norm(norm).fit(&x)?;
        agree(map.transform(&x)?, name);
        agree(map.transform(&sparse)?, name);
    }
    Ok(())
}

#[test]
fn tf_idf_matches() -> Result<()> {
    let expected = reference("pipelines.json");
    let texts = expected["texts"]
        .as_array()
        .unwrap()
        .iter()
        .map(|text| text.as_str().filter(|text| !text.is_empty()));
    let texts = Table::new(vec![Column::textual("t", texts)])?;
    for (name, tf_idf) in [
        ("words", TfIdf::new()),
        ("phrases", TfIdf::new().phrases(2).min_documents(2).sublinear(true)),
    ] {
        let encoding = Encoder::new().text("t", tf_idf).fit(&texts)?;
        let terms = expected[name]["terms"]
            .as_array()
            .unwrap()
            .iter()
            .map(|term| format!("t[{}]", term.as_str().unwrap()));
        assert_eq!(encoding.feature_names(), Vec::from_iter(terms));
        let loaded: statlearn::data::Encoding =
            statlearn::saved::from_bytes(&statlearn::saved::to_bytes(&encoding)?)?;
        let x = loaded.transform(&texts)?;
        assert!(x.view().is_sparse());
        assert_all_close(&first_rows(&x, 5), &numbers(&expected[name]["values"]), 1e-14);
    }
    Ok(())
}

#[test]
fn rare_and_new_levels_are_pooled() -> Result<()> {
    let encoding =
        Encoder::new().pool_rare(2).drop_first(false).fit(&table("g\nb\nb\nz\na\nc\nc\n"))?;
    assert_eq!(encoding.feature_names(), ["g=b", "g=c", "g=(other)"]);
    let x = encoding.transform(&table("g\nc\na\nnew\n"))?;
    assert_eq!(first_rows(&x, 3), [0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0]);
    Ok(())
}

#[test]
fn an_unseen_level_among_thousands_keeps_a_design_sparse() -> Result<()> {
    let ids = Table::new(vec![Column::integers("id", (0..20_000).map(|row| row / 2))])?;
    let encoding = Encoder::new().categorical("id").allow_unseen(true).sparse(true).fit(&ids)?;
    let row = first_rows(&encoding.transform(&table("id\n-1\n"))?, 1);
    assert!(row.iter().filter(|&&share| share > 0.0).count() <= 256);
    assert_all_close(&[row[..5_000].iter().sum(), row.iter().sum()], &[0.5, 1.0], 1.0 / 256.0);
    Ok(())
}

#[test]
fn a_step_for_some_columns_leaves_the_others() -> Result<()> {
    let data = table("a,g,b\n1,x,0\n3,y,0\n5,z,3\n");
    for sparse in [false, true] {
        let logged = ForColumns::new(["b"], Log1p::new())
            .formula("~ .")
            .sparse(sparse)
            .fit(&data)?
            .transform(&data)?;
        assert_eq!(logged.names().columns().unwrap(), ["a", "g=y", "g=z", "log1p(b)"]);
        assert_eq!(first_rows(&logged, 3)[8..], [5.0, 0.0, 1.0, 3_f64.ln_1p()]);
        let reduced = ForColumns::new(["g"], Pca::new(1))
            .formula("~ .")
            .sparse(sparse)
            .fit(&data)?
            .transform(&data)?;
        assert_eq!(reduced.names().columns().unwrap(), ["a", "b", "PC1"]);
        assert_eq!(reduced.view().is_sparse(), sparse);
        assert_all_close(&[reduced.get(2, 2).unwrap().abs()], &[0.5_f64.sqrt()], 1e-14);
    }
    assert_error(ForColumns::new(["c"], Log1p::new()).formula("~ .").fit(&data), &["\"c\""]);
    let debts = table("a\n0\n-1\n");
    assert_error(
        Log1p::new().formula("~ a").fit(&debts)?.transform(&debts),
        &["row 1, column 0 (\"a\")"],
    );
    Ok(())
}
