//! Searches as estimators, several metrics, calibration, boxes and config files.

use statlearn::evaluation::random_candidates;
use statlearn::linear_models::LinearModel;
use statlearn::prelude::*;
use statlearn::{BoxedPredictor, Error, ErrorKind, Result, saved};
use statlearn_tests::{assert_all_close, assert_error, assert_relative, numbers};

use crate::{folds_in_turn, islr, reference};

#[test]
fn nested_cross_validation_matches_scikit_learn() -> Result<()> {
    let expected = numbers(&reference("pipelines.json")["nested"]);
    let boston = islr("Boston");
    let outer = KFold::new(4).shuffle(false).split(506)?;
    let inner = KFold::new(3).shuffle(false);
    let search = GridSearch::minimize([0.1, 30.0, 3000.0]);

    let of_features = search.clone().estimator(
        |&lambda| Ridge::new(lambda),
        |train: Data<'_, f64>| inner.split(train.n_rows()),
        |model, test| mse(test.y(), &model.predict(test.x())?),
    );
    let scores = cross_validate(
        &of_features.clone().formula("medv ~ ."),
        &boston,
        &outer,
        |model, test| mse(test.numbers("medv")?, &model.predict(test)?),
    )?;
    assert_relative(scores.values(), &expected, 1e-9);

    let of_tables = search.table_estimator(
        |&lambda| Ridge::new(lambda).formula("medv ~ ."),
        |train: &Table| inner.split(train.n_rows()),
        |model, test| mse(test.numbers("medv")?, &model.predict(test)?),
    );
    let scores = cross_validate(&of_tables, &boston, &outer, |model, test| {
        mse(test.numbers("medv")?, &model.predict(test)?)
    })?;
    assert_relative(scores.values(), &expected, 1e-9);

    let tuned = of_features.formula("medv ~ 0 + .").fit(&boston)?;
    let loaded: statlearn::formula::TableModel<LinearModel> =
        saved::from_bytes(&saved::to_bytes(&tuned)?)?;
    assert_eq!((loaded.intercept(), loaded.predict(&boston)?), (0.0, tuned.predict(&boston)?));
    Ok(())
}

#[test]
fn a_candidate_that_fails_is_reported_and_the_search_goes_on() -> Result<()> {
    let auto = islr("Auto");
    let search = |degrees: &[usize]| {
        GridSearch::minimize(degrees.to_vec()).fit(
            |degree| Ols::new().formula(format!("mpg ~ poly(horsepower, {degree})")),
            &auto,
            &folds_in_turn(&auto, 10),
            |model, test| mse(test.numbers("mpg")?, &model.predict(test)?),
        )
    };
    let result = search(&[99, 1, 2])?;
    assert_eq!((*result.best(), result.results().len()), (2, 2));
    assert_relative(
        &[result.best_scores().mean()],
        &numbers(&reference("islr.json")["ten_fold"])[1..2],
        1e-10,
    );
    let (candidate, error) = result.failures().next().unwrap();
    assert_eq!((*candidate, error.kind()), (99, ErrorKind::Degenerate));
    assert!(result.to_string().starts_with("failed  99: fold 0"));
    assert_error(search(&[0, 99]), &["every candidate failed", "whole number"]);
    Ok(())
}

#[test]
fn random_candidates_follow_their_distributions() {
    let draws =
        random_candidates(4_000, 1, |draw| (draw.log_uniform(0.01, 100.0), draw.integer(1, 4)));
    let share =
        |holds: fn(&&(f64, usize)) -> bool| draws.iter().filter(holds).count() as f64 / 4_000.0;
    assert_all_close(&[share(|draw| draw.0 < 0.1), share(|draw| draw.1 == 4)], &[0.25, 0.25], 0.03);
}

#[test]
fn several_metrics_come_from_one_run() -> Result<()> {
    let auto = islr("Auto");
    let model = Ols::new().formula("mpg ~ horsepower");
    let metrics = cross_validate_metrics(
        &model,
        &auto,
        &folds_in_turn(&auto, 10),
        ["rows", "mse"],
        |fit, test| Ok([test.n_rows() as f64, mse(&fit.response(test)?, &fit.predict(test)?)?]),
    )?;
    let means = [metrics.get("rows")?.mean(), metrics.get("mse")?.mean()];
    assert_relative(&means, &[39.2, numbers(&reference("islr.json")["ten_fold"])[0]], 1e-10);
    assert_error(metrics.get("auc"), &["\"rows\", \"mse\""]);
    Ok(())
}

#[test]
fn a_scorer_can_fail_with_its_own_error() {
    let auto = islr("Auto");
    let model = Ols::new().formula("mpg ~ horsepower");
    let error = cross_validate(&model, &auto, &folds_in_turn(&auto, 2), |_, _| {
        "?".parse().map_err(Error::other)
    })
    .unwrap_err();
    assert_eq!(error.downcast_ref(), "?".parse::<f64>().err().as_ref());
    assert_eq!(error.kind(), ErrorKind::Other);
}

#[test]
fn time_series_splits_match_scikit_learn() -> Result<()> {
    let splits = TimeSeriesSplit::new(3).gap(2).max_train_size(6).split(23)?;
    let found = Vec::from_iter(splits.iter().map(|split| [split.train, split.test]));
    assert_eq!(serde_json::json!(found), reference("pipelines.json")["windows"]);
    let last = TimeSeriesSplit::new(2).by_time(&[2022, 2020, 2021, 2022, 2020])?.get(1).unwrap();
    assert_eq!((last.train, last.test), (vec![1, 2, 4], vec![0, 3]));
    assert_error(TimeSeriesSplit::new(3).split(3), &["3 distinct times", "at least 4"]);
    Ok(())
}

#[test]
fn calibrated_probabilities_match_scikit_learn() -> Result<()> {
    let boston = islr("Boston").select_rows(&Vec::from_iter(0..150))?;
    let iris = crate::table(statlearn::data::samples::iris().csv);
    let sepals = format!("{} ~ `{}` + `{}`", iris.names()[4], iris.names()[0], iris.names()[1]);
    for (name, formula, data) in
        [("two", "medv > 22 ~ rm + lstat", &boston), ("three", &sepals, &iris)]
    {
        let calibrated = Calibrated::new(Logistic::new().l2(1.0)).folds(150);
        let probabilities = calibrated.formula(formula).fit(data)?.probabilities(data)?;
        let found =
            Vec::from_iter(probabilities.row_iter().take(4).flat_map(|row| row.iter().copied()));
        // scikit-learn fits its sigmoids to about five digits.
        assert_all_close(&found, &numbers(&reference("pipelines.json")[name]), 1e-4);
    }
    Ok(())
}

#[test]
fn calibration_couples_pairs_and_takes_a_class_of_one_row() -> Result<()> {
    let x = [[0.0], [0.5], [1.0], [1.5], [5.0], [5.5], [6.0], [6.5], [20.0]];
    let y = ["a", "a", "a", "a", "b", "b", "b", "b", "c"];
    let model = Calibrated::new(Svc::new().kernel(Kernel::linear())).fit(&x, &y)?;
    assert_eq!(model.predict(&[[0.5], [6.0], [30.0]])?, ["a", "b", "c"]);
    Ok(())
}

#[test]
fn boxed_estimators_compete_in_one_search() -> Result<()> {
    let auto = islr("Auto");
    let candidates = [BoxedPredictor::<f64>::new(Ridge::new(1e9)), BoxedPredictor::new(Ols::new())];
    let search = GridSearch::minimize(candidates).fit(
        |estimator| estimator.clone().formula("mpg ~ horsepower"),
        &auto,
        &folds_in_turn(&auto, 10),
        |model, test| mse(test.numbers("mpg")?, &model.predict(test)?),
    )?;
    assert!(format!("{:?}", search.best()).starts_with("Ols"));
    assert_relative(
        &[search.best_scores().mean()],
        &numbers(&reference("islr.json")["ten_fold"])[..1],
        1e-10,
    );
    Ok(())
}

#[test]
fn a_whole_pipeline_is_read_from_a_config_file() -> Result<()> {
    #[derive(serde::Deserialize)]
    #[serde(tag = "estimator", rename_all = "snake_case")]
    enum Choice {
        Ridge(Ridge),
        Lasso(Lasso),
    }
    let json = r#"[{"columns": ["Salary", "Years", "League"], "target": "Hits", "indicate_missing": true},
                   {"center": true}, {"estimator": "ridge", "lambda": 10}]"#;
    let (encoder, scaling, choice): (Encoder, Standardize, Choice) =
        serde_json::from_str(json).unwrap();
    let estimator = match choice {
        Choice::Ridge(ridge) => BoxedPredictor::<f64>::new(ridge),
        Choice::Lasso(lasso) => BoxedPredictor::new(lasso),
    };
    let hitters = islr("Hitters");
    let pipeline = encoder.then(scaling).then(estimator);
    let scores =
        cross_validate(&pipeline, &hitters, &folds_in_turn(&hitters, 5), |model, test| {
            mse(test.numbers("Hits")?, &model.predict(test)?)
        })?;
    assert_relative(scores.values(), &numbers(&reference("pipelines.json")["filled"]), 1e-10);
    let slip = serde_json::from_str::<Ridge>(r#"{"lambda": 1, "intercpt": false}"#).unwrap_err();
    assert!(slip.to_string().contains("intercpt"), "{slip}");
    Ok(())
}
