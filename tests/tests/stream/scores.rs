//! Predictions, and their scores.

use statlearn::evaluation::{ClassScores, RegressionScores, multiclass_log_loss, weighted};
use statlearn::prelude::*;
use statlearn_tests::{assert_all_close, assert_close, assert_error};

use crate::{MANY, chunks, folder, sources, table};

#[test]
fn a_regression_scores_as_in_memory() {
    for (table, source) in sources() {
        let fit = Ols::new().formula("y ~ a + group").weights("w").fit(&table).unwrap();
        let scores = RegressionScores::of(&fit.predictions(&source).unwrap()).unwrap();
        let truth = table.numbers("y").unwrap();
        let predicted = &fit.predict(&table).unwrap();
        let by = weighted(table.numbers("w").unwrap());
        let expected =
            [by.rmse(truth, predicted), by.mae(truth, predicted), by.r_squared(truth, predicted)];
        assert_all_close(
            &[scores.rmse, scores.mae, scores.r_squared.unwrap()],
            &expected.map(Result::unwrap),
            1e-12,
        );
        assert_error(ClassScores::of(&fit.predictions(&source).unwrap()), &["RegressionScores"]);
    }
}

#[test]
fn a_classifier_scores_as_in_memory() {
    // The larger table has more distinct scores than bins. Of its 1.4e10 pairs, some 5e5 share a bin,
    // and each of those errs by ±1/2, which gives the AUC a standard deviation of 2.5e-8.
    for (table, auc_error) in [(table(300), 1e-14), (table(3 * MANY), 1.5e-7)] {
        let source = chunks(&table, table.n_rows() / 9);
        for formula in ["answer ~ a + b", "choice ~ a + b"] {
            let fit = Logistic::new().formula(formula).fit(&table).unwrap();
            let scores = ClassScores::of(&fit.predictions(&source).unwrap()).unwrap();
            let truth = fit.labels(&table).unwrap();
            assert_eq!(
                scores.confusion,
                confusion_matrix(&truth, &fit.predict(&table).unwrap()).unwrap()
            );
            let probabilities = fit.probabilities(&table).unwrap();
            let classes = fit.class_names().unwrap();
            assert_close(
                scores.log_loss,
                multiclass_log_loss(&truth, &probabilities, &classes).unwrap(),
                1e-12,
            );
            match scores.auc {
                Some(area) => assert_close(
                    area,
                    auc(&truth, probabilities.col_as_slice(1), "yes").unwrap(),
                    auc_error,
                ),
                None => assert_eq!(classes.len(), 3),
            }
        }
    }
}

#[test]
fn predictions_go_to_a_parquet_file_in_order() {
    let table = table(300);
    let folder = folder("predictions");
    let input = folder.join("in.parquet");
    let output = folder.join("out.parquet");
    table.write_parquet(&input).unwrap();
    let source = Source::new(&input).chunk_rows(7);
    let fit = Logistic::new().threshold(0.7).formula("answer ~ a + group").fit(&table).unwrap();
    assert_eq!(fit.predict_to_parquet(&source, &output, &["firm"]), Ok(300));
    let written = Table::read(&output).unwrap();
    assert_eq!(written.names(), ["firm", "prediction", "probability_no", "probability_yes"]);
    assert_eq!(written.numbers("firm"), table.numbers("firm"));
    assert_eq!(written.labels("prediction"), fit.predict(&table));
    assert_all_close(
        written.numbers("probability_yes").unwrap(),
        &fit.probability_of("yes", &table).unwrap(),
        1e-14,
    );

    // A failure in the last rows leaves the older file whole, and nothing else.
    let early =
        Ols::new().formula("y ~ group").fit(&table.select_rows(&[0, 1, 2, 3]).unwrap()).unwrap();
    assert_error(
        early.predict_to_parquet(&source, &output, &[]),
        &["in.parquet", "row 260", "\"late\""],
    );
    assert_eq!(Table::read(&output).unwrap(), written);
    assert_eq!(folder.read_dir().unwrap().count(), 2);
    assert_error(fit.predict_to_parquet(&source, &input, &[]), &["part of the source"]);
}
