//! Levels, knots and scalings are learnt from all chunks.

use statlearn::data::Column;
use statlearn::prelude::*;
use statlearn_tests::{assert_all_close, assert_error};

use crate::{TOLERANCE, chunks, entries, sources, table};

#[test]
fn a_formula_learns_what_it_would_in_memory() {
    let text = "~ relevel(group, ref = \"late\") + factor(firm) + scale(b) + poly(a, 3) + ns(y, df = 4) + bs(amount, df = 5) \
                + cut(a, 3) + I(a > median(a)) + I(b - mean(b)):answer + I(a / sd(a) - max(a)) + offset(scale(time))";
    let formula = Formula::new(text);
    for (table, source) in sources() {
        let streamed = formula.fit_stream(&source).unwrap();
        let expected = formula.fit(&table).unwrap();
        assert_eq!(streamed.feature_names(), expected.feature_names());
        let [streamed, expected] =
            [streamed, expected].map(|design| design.transform(&table).unwrap());
        assert_all_close(
            streamed.view().row_offsets().unwrap(),
            expected.view().row_offsets().unwrap(),
            TOLERANCE,
        );
        let [streamed, expected] =
            [streamed, expected].map(|x| entries(x.to_mat().unwrap().as_ref()));
        assert_all_close(&streamed, &expected, TOLERANCE);
    }
}

#[test]
fn one_pass_learns_every_factor() {
    let source = chunks(&table(300), 7);
    let design = Formula::new("~ group * answer + factor(firm) + a").fit_stream(&source).unwrap();
    assert_eq!(design.feature_names()[..3], ["group=late", "group=north", "group=south"]);
    assert_eq!(source.n_passes(), 1);
}

#[test]
fn an_encoder_learns_what_it_would_in_memory() {
    let n = 10_000;
    // The first chunks have no value in these columns.
    let gaps = Column::numeric(
        "gaps",
        Vec::from_iter(
            (0..n).map(|i| if i < 3000 || i % 7 == 0 { f64::NAN } else { (i as f64).sin() }),
        ),
    );
    let country = Column::textual(
        "country",
        (0..n).map(|i| (i >= 3000).then(|| if i % 997 == 0 { "FI" } else { ["DE", "FR"][i % 2] })),
    );
    let note = Column::textual(
        "note",
        (0..n).map(|i| ["good value", "poor value for money", "good"][i % 3]),
    );
    let table = Table::new(vec![gaps, country, note]).unwrap();
    for missing in [Missing::Median, Missing::Mean] {
        let encoder = Encoder::new()
            .missing(missing)
            .indicate_missing(true)
            .pool_rare(10)
            .text("note", TfIdf::new());
        let streamed = encoder.fit_stream(&chunks(&table, 1234)).unwrap();
        let expected = encoder.fit(&table).unwrap();
        assert_eq!(streamed.feature_names(), expected.feature_names());
        let [streamed, expected] = [streamed, expected]
            .map(|it| entries(it.transform(&table).unwrap().to_mat().unwrap().as_ref()));
        assert_all_close(&streamed, &expected, 1e-14);
    }
}

#[test]
fn an_identifier_is_refused() {
    let names = Vec::from_iter((0..60).map(|row| format!("case {row}")));
    let table =
        table(60).with_column(Column::textual("id", names.iter().map(String::as_str))).unwrap();
    assert_error(
        Ols::new().formula("y ~ a + id").fit_stream(&chunks(&table, 7)),
        &["\"id\"", "identifier"],
    );
}
