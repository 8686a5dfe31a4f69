//! Least squares, the lasso and GLMs.

use statlearn::data::{Column, Tables};
use statlearn::formula::TableModel;
use statlearn::linear_models::{LinearModel, LogisticModel};
use statlearn::prelude::*;
use statlearn::{Class, ErrorKind};
use statlearn_tests::{assert_all_close, assert_close, assert_error, assert_relative, normal};

use crate::{MANY, TOLERANCE, chunks, entries, sources, table};

#[track_caller]
fn assert_same(streamed: &TableModel<LinearModel>, expected: &TableModel<LinearModel>) {
    assert_eq!(streamed.feature_names(), expected.feature_names());
    assert_eq!(streamed.dependent_columns(), expected.dependent_columns());
    assert_all_close(streamed.coefficients(), expected.coefficients(), TOLERANCE);
    assert_close(streamed.intercept(), expected.intercept(), TOLERANCE);
}

#[track_caller]
fn assert_same_classifier(streamed: &LogisticModel<Class>, expected: &LogisticModel<Class>) {
    assert_eq!(streamed.classes(), expected.classes());
    assert_all_close(
        &entries(streamed.coefficients()),
        &entries(expected.coefficients()),
        TOLERANCE,
    );
    assert_all_close(streamed.intercepts(), expected.intercepts(), TOLERANCE);
}

#[test]
fn least_squares_and_ridge() {
    let formulas =
        ["y ~ a * group + b", "y ~ 0 + group + a + offset(time)", "y ~ 1", "y ~ a + b + I(a + b)"];
    for (table, source) in sources() {
        for formula in formulas {
            let ols = Ols::new().formula(formula);
            assert_same(&ols.fit_stream(&source).unwrap(), &ols.fit(&table).unwrap());
            let ridge = Ridge::new(3.0).formula(formula).weights("w");
            assert_same(&ridge.fit_stream(&source).unwrap(), &ridge.fit(&table).unwrap());
        }
    }
}

#[test]
fn ill_conditioned_columns_keep_their_digits() {
    // Wampler's first problem: every coefficient is exactly 1, and the normal equations lose most digits.
    let x = Vec::from_iter((0..=20).map(f64::from));
    let y = Vec::from_iter(x.iter().map(|x| (0..=8).map(|power| x.powi(power)).sum::<f64>()));
    let table = Table::new(vec![Column::numeric("x", x), Column::numeric("y", y)]).unwrap();
    for n_rows in [1, 4, 21] {
        let source = chunks(&table, n_rows);
        let fit = Ols::new().formula("y ~ poly(x, 8, raw = TRUE)").fit_stream(&source).unwrap();
        assert_relative(fit.coefficients(), &[1.0; 8], 1e-12);
        assert!(source.n_passes() > 1);
    }
}

#[test]
fn least_squares_takes_one_pass() {
    let source = chunks(&table(300), 50);
    Ols::new().formula("y ~ a + b").fit_stream(&source).unwrap();
    assert_eq!(source.n_passes(), 1);
}

#[test]
fn sparse_designs_and_pipelines() {
    let table = table(3000);
    let source = chunks(&table, 700);
    let ols = Ols::new().formula("y ~ a + factor(firm) * factor(time)");
    let fit = ols.fit_stream(&source).unwrap();
    assert!(fit.features(&table).unwrap().view().is_sparse());
    assert_same(&fit, &ols.fit(&table).unwrap());
    let counts = Glm::new(Family::poisson()).formula("count ~ b + factor(firm) + factor(time)");
    assert_same(&counts.fit_stream(&source).unwrap(), &counts.fit(&table).unwrap());

    let steps = Standardize::new()
        .formula("answer ~ a + b + time + group")
        .then(Pca::new(3))
        .then(Logistic::new().l2(1.0));
    let [streamed, expected] = [steps.fit_stream(&source), steps.fit(&table)]
        .map(|fit| fit.unwrap().probability_of("yes", &table).unwrap());
    assert_all_close(&streamed, &expected, TOLERANCE);
}

#[test]
fn the_lasso_and_its_cross_validation() {
    let formula = "y ~ a + b + group + time";
    for (table, source) in sources() {
        let lasso =
            Lasso::new(0.05).standardize(true).tolerance(1e-10).formula(formula).weights("w");
        assert_same(&lasso.fit_stream(&source).unwrap(), &lasso.fit(&table).unwrap());
        let chosen =
            ElasticNetPath::new(0.5).tolerance(1e-10).choose_by(KFold::new(5)).formula(formula);
        assert_same(&chosen.fit_stream(&source).unwrap(), &chosen.fit(&table).unwrap());
    }
}

#[test]
fn every_family() {
    let models = [
        (Glm::new(Family::poisson()), "count ~ a + b + group + offset(log(time))"),
        (Glm::new(Family::poisson()).l2(5.0), "count ~ a + b"),
        (Glm::new(Family::poisson()), "count ~ 1"),
        (Glm::new(Family::poisson()), "count ~ a + b + I(2 * a)"),
        (Glm::new(Family::poisson()), "count ~ poly(b, 2, raw = TRUE) + a"),
        (Glm::new(Family::binomial()), "cbind(hits, 5 - hits) ~ a + b"),
        (Glm::new(Family::binomial().with_link(Link::Probit)), "answer ~ a + b"),
        (Glm::new(Family::gamma().with_link(Link::Log)), "amount ~ a + group"),
        (Glm::new(Family::gamma()), "amount ~ time"),
        (Glm::new(Family::tweedie(1.5)), "count ~ a + b"),
        (Glm::negative_binomial(), "count ~ a + b"),
    ];
    for (table, source) in sources().into_iter().skip(1) {
        for (glm, formula) in &models {
            println!("{formula}, on {} rows", table.n_rows());
            let pipeline = glm.clone().formula(*formula).weights("w");
            let streamed = pipeline.fit_stream(&source).unwrap();
            let expected = pipeline.fit(&table).unwrap();
            assert_all_close(
                &streamed.predict(&table).unwrap(),
                &expected.predict(&table).unwrap(),
                TOLERANCE,
            );
            assert_same(&streamed, &expected);
        }
    }
}

#[test]
fn a_fit_on_the_edge() {
    // Under the identity link each group's mean is fitted, and the first is 0.
    let table = TableReader::new().parse("y,x\n0,0\n0,0\n0,0\n2,1\n4,1\n").unwrap();
    let glm = Glm::new(Family::poisson().with_link(Link::Identity)).formula("y ~ x");
    let fit = glm.fit_stream(&chunks(&table, 2)).unwrap();
    assert_all_close(&[fit.intercept(), fit.coefficients()[0]], &[0.0, 3.0], TOLERANCE);
    assert_eq!(fit.report().notes(), glm.fit(&table).unwrap().report().notes());
}

#[test]
fn logistic_and_multinomial() {
    let models = [
        (Logistic::new(), "answer ~ a + b + group"),
        (Logistic::new().balanced(true), "answer ~ a + b"),
        (Logistic::new(), "choice ~ a + b + group"),
        (Logistic::new().l2(2.0), "choice ~ a + b"),
    ];
    for (table, source) in sources() {
        for (logistic, formula) in &models {
            let pipeline = logistic.clone().formula(*formula);
            assert_same_classifier(
                &pipeline.fit_stream(&source).unwrap(),
                &pipeline.fit(&table).unwrap(),
            );
        }
    }
}

#[test]
fn a_class_without_weight_is_left_out() {
    let table =
        table(300).derive("kept", |row| Ok(f64::from(row.text("choice")? != Some("car")))).unwrap();
    let pipeline = Logistic::new().formula("choice ~ a").weights("kept");
    assert_same_classifier(
        &pipeline.fit_stream(&chunks(&table, 11)).unwrap(),
        &pipeline.fit(&table).unwrap(),
    );
}

#[test]
fn logistic_regression_takes_at_most_six_passes() {
    let source = chunks(&table(4 * MANY), 10_000);
    Logistic::new().formula("answer ~ a + b + time").fit_stream(&source).unwrap();
    assert!(source.n_passes() <= 6, "{}", source.n_passes());
}

#[test]
fn separation_names_its_column() {
    for n in [300, MANY] {
        // Only the last three rows are rare, and all of them say yes.
        let rare = Vec::from_iter((0..n).map(|row| f64::from(row + 3 >= n)));
        let noise = normal(9, n);
        let answer =
            Column::booleans("answer", (0..n).map(|row| rare[row] > 0.0 || noise[row] > 0.0));
        let table = table(n)
            .with_column(answer)
            .unwrap()
            .with_column(Column::numeric("rare", rare))
            .unwrap();
        let source = chunks(&table, n / 7);
        let outcome = Logistic::new().formula("answer ~ a + rare").fit_stream(&source);
        assert_eq!(outcome.as_ref().unwrap_err().kind(), ErrorKind::Separation);
        assert_error(outcome, &["\"rare\""]);
        let complete = Logistic::new().formula("I(a > 0.5) ~ a + b").fit_stream(&source);
        assert_eq!(complete.unwrap_err().kind(), ErrorKind::Separation);
    }
}

#[test]
fn what_needs_all_rows_at_once_is_refused() {
    let source = chunks(&table(300), 50);
    assert_error(
        Ols::new().formula("y ~ a | firm").fit_stream(&source),
        &["absorbing", "in memory"],
    );
    assert_error(Logistic::new().firth(true).formula("answer ~ a").fit_stream(&source), &["firth"]);
    assert_error(
        Lasso::new(0.1).family(Family::poisson()).formula("count ~ a").fit_stream(&source),
        &["Gaussian"],
    );
    assert_error(Ols::new().formula("y ~ factor(a) * factor(firm)").fit_stream(&source), &["4096"]);
    assert_error(
        Glm::new(Family::poisson()).formula("y ~ a").fit_stream(&source),
        &["counting rows from 0 at row 0"],
    );
    assert_eq!(source.n_rows(), Ok(300));
}
