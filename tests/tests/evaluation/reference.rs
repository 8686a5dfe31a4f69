//! Against scikit-learn, SciPy and pROC.

use serde_json::Value;
use statlearn_data::samples;
use statlearn_evaluation::*;
use statlearn_tests::{assert_all_close, assert_relative, numbers};

fn stored(name: &str) -> Value {
    serde_json::from_str::<Value>(include_str!("../../reference/evaluation.json")).unwrap()[name]
        .take()
}

/// Checks `values(case, truth, weights)` for each case of a family.
fn compare(
    family: &str,
    tolerance: f64,
    values: impl Fn(&Value, &[i64], Weighted<'_>) -> Result<Vec<f64>>,
) {
    for case in stored(family).as_array().unwrap() {
        let actual = values(case, &labels(&case["y"]), weighted(&numbers(&case["w"]))).unwrap();
        assert_all_close(&actual, &numbers(&case["values"]), tolerance);
    }
}

fn labels(value: &Value) -> Vec<i64> {
    numbers(value).iter().map(|&label| label as i64).collect()
}

#[test]
fn metrics_of_labels_and_probabilities_match_scikit_learn() {
    compare("classification", 1e-12, |case, y, w| {
        let (guess, p) = (labels(&case["guess"]), numbers(&case["p"]));
        let classes: Vec<i64> = (0..(p.len() / y.len()) as i64).collect();
        let (table, p) = (w.confusion_matrix(y, &guess)?, Features::row_major(&p, classes.len())?);
        let mut values = vec![
            w.accuracy(y, &guess)?,
            table.balanced_accuracy(),
            table.matthews()?,
            table.kappa()?,
        ];
        for average in [Average::Macro, Average::Micro, Average::Weighted] {
            values.push(table.average(average, Outcomes::precision)?);
            values.extend([table.average(average, Outcomes::recall)?, table.f_beta(2.0, average)?]);
        }
        values
            .extend([w.multiclass_log_loss(y, p, &classes)?, w.multiclass_brier(y, p, &classes)?]);
        use AucAverage::*;
        for average in [OneVsRest, OneVsRestWeighted, OneVsOne, OneVsOneWeighted] {
            values
                .extend((classes.len() > 2).then_some(w.multiclass_auc(y, p, &classes, average)?));
        }
        Ok(values)
    });
}

#[test]
fn curves_with_ties_match_scikit_learn() {
    compare("ranking", 1e-12, |case, y, w| {
        let scores = numbers(&case["s"]);
        let curve = w.roc(y, &scores, 1)?;
        let check = |name: &str, parts: &[Vec<f64>]| {
            assert_all_close(&parts.concat(), &numbers(&case[name]), 1e-12)
        };
        check("roc", &[curve.false_positive_rates(), curve.true_positive_rates()]);
        check(
            "precision_recall",
            &[curve.precision_recall().precision, curve.precision_recall().recall],
        );
        let mut points = Vec::new();
        for binning in [Binning::Uniform(4), Binning::Quantile(4)] {
            let bins = w.calibration(y, &scores, 1, binning)?.bins;
            points.extend(
                bins.iter().map(|bin| bin.observed).chain(bins.iter().map(|bin| bin.predicted)),
            );
        }
        check("calibration", &[points]);
        assert_all_close(&[curve.auc()], &[w.auc(y, &scores, 1)?], 1e-14);
        Ok(vec![
            curve.auc(),
            curve.average_precision(),
            w.log_loss(y, &scores, 1)?,
            w.brier(y, &scores, 1)?,
        ])
    });
}

#[test]
fn regression_errors_match_scikit_learn() -> Result<()> {
    for case in stored("regression").as_array().unwrap() {
        let [y, guess, weights] = ["y", "guess", "w"].map(|name| numbers(&case[name]));
        let w = weighted(&weights);
        let values =
            [w.mse(&y, &guess)?, w.rmse(&y, &guess)?, w.mae(&y, &guess)?, w.r_squared(&y, &guess)?];
        assert_relative(&values, &numbers(&case["values"]), 1e-10);
    }
    Ok(())
}

#[test]
fn comparisons_of_clusterings_match_scikit_learn() {
    compare("comparison", 1e-10, |case, y, w| {
        let both = w.compare_clusterings(y, &labels(&case["other"]))?;
        let mut values = vec![both.rand()?, both.adjusted_rand()?, both.fowlkes_mallows()?];
        values.extend([both.mutual_information(), both.matching().distance]);
        use Normalization::*;
        for mean in [Min, Geometric, Arithmetic, Max] {
            values.extend([
                both.normalized_mutual_information(mean)?,
                both.adjusted_mutual_information(mean)?,
            ]);
        }
        Ok(values)
    });
}

fn cluster_scores(data: Data<'_>, clusters: &Assignments) -> Result<Vec<f64>> {
    let (w, mut values) = (weighted(data.sample_weights()), Vec::new());
    for metric in [Metric::Euclidean, Metric::Manhattan, Metric::Cosine, Metric::Correlation] {
        values.push(silhouette_with(data, clusters, metric)?.mean());
        let given = w.silhouette_of_distances(&Distances::new(data.x(), metric)?, clusters)?;
        assert_all_close(&[given.mean()], &values[values.len() - 1..], 1e-12);
    }
    values
        .extend([w.calinski_harabasz(data.x(), clusters)?, w.davies_bouldin(data.x(), clusters)?]);
    Ok(values)
}

#[test]
fn scores_of_a_clustering_match_scikit_learn() -> Result<()> {
    // scikit-learn expands the squares in the Davies-Bouldin index, which costs it digits.
    compare("clustering", 1e-8, |case, y, _| {
        let (x, weights) = (numbers(&case["x"]), numbers(&case["w"]));
        cluster_scores(
            Data::unlabeled(Features::row_major(&x, x.len() / y.len())?).weights(&weights),
            &y.into(),
        )
    });
    for (name, sample) in [("wine", samples::wine()), ("digits", samples::digits())] {
        let values = cluster_scores(Data::unlabeled(&sample.x), &(&sample.y).into())?;
        assert_all_close(&values, &numbers(&stored(name)), 1e-11);
    }
    Ok(())
}

#[test]
fn delong_and_youden_match_proc() -> Result<()> {
    let cases: Vec<Value> =
        serde_json::from_str(include_str!("../../reference/evaluation_proc.json")).unwrap();
    let cancer = samples::breast_cancer();
    for case in cases {
        let truth = &cancer.y[..numbers(&case["rows"])[0] as usize];
        let [first, second] = [0, 1].map(|which| -> Vec<f64> {
            let column = numbers(&case["columns"])[which] as usize;
            (0..truth.len()).filter_map(|row| cancer.x.get(row, column)).collect()
        });
        let (alone, test) = (
            delong(truth, &first, "malignant")?,
            delong_test(truth, &first, &second, "malignant")?,
        );
        let ((low, high), difference) = (alone.interval(0.9)?, test.interval(0.95)?);
        let best = roc(truth, &first, "malignant")?.youden().outcomes.balanced_accuracy()? * 2.0;
        let values = [
            low,
            alone.auc,
            high,
            alone.standard_error,
            test.z,
            test.p_value,
            difference.0,
            difference.1,
            best,
        ];
        assert_all_close(&values, &numbers(&case["values"]), 1e-10);
    }
    Ok(())
}
