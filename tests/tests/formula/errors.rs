//! What a formula says of a mistake, and its limits.

use proptest::prelude::*;
use statlearn::ErrorKind;
use statlearn::data::Column;
use statlearn::prelude::*;
use statlearn_tests::assert_error;

use crate::table;

fn flats() -> Table {
    table(
        "price,area,district,net income\n210,50,north,3\n260,70,south,0\n330,90,north,4\n180,40,east,NA\n",
    )
}

#[test]
fn a_parse_error_points_at_its_place() {
    let error = Formula::parse("price ~ größe + * district").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Parse);
    let expected =
        "at character 17 of the formula:\n  price ~ größe + * district\n                  ^";
    assert!(error.to_string().ends_with(expected), "{error}");
}

#[test]
fn each_mistake_names_its_cause() {
    for (text, words) in [
        ("price ~ aera", "did you mean \"area\"?"),
        ("price ~ . - Distrct", "did you mean \"district\"?"),
        ("price ~ net income", "between back-quotes"),
        ("price ~ `net income", "never closed"),
        ("price ~ log(area", "a comma or )"),
        ("price ~ sqr(area)", "did you mean sqrt?"),
        ("price ~ system('ls')", "no such function"),
        ("price ~ area > 3", "inside I(…)"),
        ("price ~ area^0.5", "inside I(…)"),
        ("price ~ I(area = 3)", "has no place"),
        ("price ~ log(district)", "district gives categories, where numbers"),
        ("price ~ log(area - 50)", "line 2: log(area - 50) is -inf"),
        ("price ~ I(sqrt(area - 45) > 1)", "line 5"),
        ("price ~ `net income`", "line 5, column \"net income\": the value is missing"),
        ("price ~ poly(area, 4)", "needs 5 distinct values"),
        ("price ~ bs(area, df = 2)", "at least 3"),
        ("price ~ ns(area, knot = 2)", "takes x, df, knots"),
        ("price ~ cut(area, c(40, 60, 90))", "line 5: area is 40, outside the breaks"),
        ("price ~ I(district == 'nord')", "no level \"nord\""),
        ("price ~ relevel(district, 'west')", "no level \"west\""),
        ("price ~ year(area)", "dates or times"),
        ("price ~ area:offset(area)", "interaction"),
        ("district ~ area", "use a classifier"),
        ("~ area", "needs a response"),
        ("price ~ area ~ district", "the end was expected"),
        ("", "a column"),
    ] {
        assert_error(Ols::new().formula(text).fit(&flats()), &[words]);
    }
    assert_error(KMeans::new(2).formula("price ~ area").fit(&flats()), &["unsupervised"]);
    assert_error(Encoder::new().then(Ols::new()).fit(&flats()), &["Encoder::target"]);
    assert_error(
        Logistic::new().formula("cbind(price, area) ~ 1").fit(&flats()),
        &["binomial Glm"],
    );
}

#[test]
fn new_rows_that_do_not_fit_are_named() {
    let fit = Ols::new().formula("price ~ area + district").fit(&flats()).unwrap();
    assert_error(fit.predict(&table("area,district\n5,north\n6,west\n")), &["line 3", "\"west\""]);
    assert_error(fit.predict(&table("area,region\n5,north\n")), &["no column \"district\""]);
    assert_error(fit.predict(&table("area,district\nbig,north\n")), &["\"area\" holds text"]);
}

#[test]
fn a_formula_past_a_limit_is_refused() {
    let columns = (0..40).map(|j| Column::integers(format!("v{j}"), 0..300));
    let wide = Table::new(columns.collect()).unwrap();
    for text in [
        format!("~ {}v0{}", "(".repeat(100_000), ")".repeat(100_000)),
        format!("~ {}v0", "-".repeat(100)),
        format!("~ v0{}", " + v0".repeat(300_000)),
        "~ .^40".to_owned(),
        "~ factor(v0):factor(v1):factor(v2)".to_owned(),
        "~ poly(v0, 1e9)".to_owned(),
        "~ ns(v0, 1e30)".to_owned(),
    ] {
        assert_eq!(
            Formula::new(&text).fit(&wide).unwrap_err().kind(),
            ErrorKind::TooLarge,
            "{:.40}",
            text
        );
    }
    let long_sum = format!("~ v0{}", " + v1".repeat(100_000));
    assert_eq!(Formula::new(long_sum).fit(&wide).unwrap().feature_names(), ["v0", "v1"]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2_000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_gives_a_finite_design_or_an_error(
        pieces in prop::collection::vec("area|district|\\.|[-+*/:^~|(),01é`']|%in%|(I|log|ns|bs|cut|poly|factor|C|c)\\(|, 3\\)", 0..9)
    ) {
        if let Ok((design, x)) = Formula::new(pieces.concat()).fit_transform(&flats()) {
            prop_assert_eq!(x.n_columns(), design.n_features());
            prop_assert!(x.view().check_finite().is_ok());
        }
    }
}
