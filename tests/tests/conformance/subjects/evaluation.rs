use statlearn::evaluation::*;
use statlearn::faer::Mat;
use statlearn::labels_from_floats;

use crate::subject::{Check, Input, Outcome, SHARED_FOLDS, Subject, Target};

/// What metrics of labels and scores are given: the first column serves as the scores, and the place
/// of each row's largest entry as its predicted class.
struct Slices<'a> {
    weights: Weighted<'a>,
    truth: Vec<String>,
    predicted: Vec<String>,
    positive: String,
    scores: Vec<f64>,
    unit: f64,
}

fn of_slices(name: &str, classes: usize, figures: fn(Slices<'_>) -> Result<Vec<f64>>) -> Subject {
    let run = move |input: Input<'_>| {
        let x = input.data.x().to_mat()?;
        let largest = |row: usize| {
            (0..x.ncols().min(classes)).max_by(|&a, &b| x[(row, a)].total_cmp(&x[(row, b)]))
        };
        Ok(Outcome::Figures(figures(Slices {
            weights: weighted(input.data.sample_weights()),
            truth: input.labelled(|data| Ok(data.y().to_vec()))?,
            predicted: (0..x.nrows())
                .map(|row| input.name_of(largest(row).unwrap_or(0) as i64))
                .collect(),
            positive: input.name_of(1),
            scores: x.col_as_slice(0).to_vec(),
            unit: input.unit,
        })?))
    };
    Subject {
        reads_matrix: false,
        ..Subject::new(name, Target::Classes(classes), run).single_pass().with_common_unit()
    }
}

/// Metrics of predicted labels alone. A score of NaN is still refused, as it would be on the way to a label.
fn of_labels(name: &str, figures: fn(Slices<'_>) -> Result<Vec<f64>>) -> Subject {
    let Subject { run, exemptions, .. } = of_slices(name, 3, figures);
    let checked = move |input: Input<'_>| input.data.x().check_finite().and_then(|()| run(input));
    Subject { reads_matrix: false, exemptions, ..Subject::new(name, Target::Classes(3), checked) }
}

fn of_clusters(name: &str, figures: fn(Input<'_>, &[i64]) -> Result<Vec<f64>>) -> Subject {
    let run = move |input: Input<'_>| {
        let clusters: Vec<i64> = labels_from_floats(input.data.y())?
            .iter()
            .map(|&code| if input.renamed { -code } else { code })
            .collect();
        Ok(Outcome::Figures(figures(input, &clusters)?))
    };
    Subject::new(name, Target::Classes(3), run).with_common_unit()
}

pub fn all() -> Vec<Subject> {
    vec![
        of_labels(
            "classification metrics",
            |Slices { weights, truth, predicted, positive, .. }| {
                let matrix = weights.confusion_matrix(&truth, &predicted)?;
                let averages = [
                    matrix.f1(Average::Macro)?,
                    matrix.f_beta(2.0, Average::Weighted)?,
                    matrix.matthews()?,
                    matrix.kappa()?,
                ];
                Ok([
                    &averages[..],
                    &[
                        matrix.accuracy(),
                        matrix.balanced_accuracy(),
                        weights.f1(&truth, &predicted, positive)?,
                    ],
                ]
                .concat())
            },
        ),
        of_labels("comparison of clusterings", |Slices { weights, truth, predicted, .. }| {
            let both = weights.compare_clusterings(&truth, &predicted)?;
            let pairs = [
                both.jaccard()?,
                both.adjusted_rand()?,
                both.fowlkes_mallows()?,
                both.matching().distance,
            ];
            Ok([
                &pairs[..],
                &[
                    both.variation_of_information(),
                    both.adjusted_mutual_information(Normalization::Arithmetic)?,
                ],
            ]
            .concat())
        }),
        of_slices("ranking metrics", 2, |Slices { weights, truth, positive, scores, .. }| {
            let (curve, auc) = (
                weights.roc(&truth, &scores, positive.clone())?,
                weights.auc(&truth, &scores, positive.clone())?,
            );
            let spread = weights.delong(&truth, &scores, positive)?.standard_error;
            Ok(vec![
                auc,
                curve.auc(),
                curve.average_precision(),
                curve.equal_error().rate,
                curve.youden().outcomes.accuracy()?,
                spread,
            ])
        }),
        of_slices("Binormal", 2, |Slices { weights, truth, positive, scores, .. }| {
            let model = weights.binormal(&truth, &scores, positive)?;
            Ok(vec![model.auc(), model.equal_error().rate])
        }),
        of_slices(
            "metrics of probabilities",
            2,
            |Slices { weights, truth, positive, scores, unit, .. }| {
                let chances: Vec<f64> =
                    scores.iter().map(|score| 0.5 + 0.3 * (score / unit).atan()).collect();
                let bins =
                    weights.calibration(&truth, &chances, positive.clone(), Binning::Uniform(4))?;
                let classes = [truth.iter().min(), truth.iter().max()]
                    .map(|class| class.cloned().unwrap_or_default());
                let both = Mat::from_fn(chances.len(), 2, |row, k| {
                    if classes[k] == positive { chances[row] } else { 1.0 - chances[row] }
                });
                let many = [
                    weights.multiclass_log_loss(&truth, &both, &classes)?,
                    weights.multiclass_auc(&truth, &both, &classes, AucAverage::OneVsOne)?,
                ];
                Ok(vec![
                    weights.log_loss(&truth, &chances, positive.clone())?,
                    weights.brier(&truth, &chances, positive)?,
                    bins.expected_error(),
                    many[0],
                    many[1],
                ])
            },
        )
        .exempt(&[Check::Shift], "a probability cannot be shifted"),
        Subject {
            reads_matrix: false,
            ..Subject::new("regression metrics", Target::None, |input| {
                let (x, weights, unit) =
                    (input.data.x().to_mat()?, weighted(input.data.sample_weights()), input.unit);
                let (truth, predicted) = (x.col_as_slice(0), x.col_as_slice(x.ncols() - 1));
                let errors =
                    [weights.rmse(truth, predicted)? / unit, weights.mae(truth, predicted)? / unit];
                Ok(Outcome::Figures(vec![
                    errors[0],
                    errors[1],
                    weights.r_squared(truth, predicted)?,
                ]))
            })
            .single_pass()
            .with_common_unit()
        },
        of_clusters("silhouette", |input, clusters| {
            let mean = |metric| Ok(silhouette_with(input.data, clusters, metric)?.mean());
            [Metric::Euclidean, Metric::Manhattan, Metric::Correlation]
                .into_iter()
                .map(mean)
                .collect()
        })
        .dense_only()
        .quadratic(),
        of_clusters("dispersion of clusters", |input, clusters| {
            let (weights, x) = (weighted(input.data.sample_weights()), input.data.x());
            let squares = weights.within_sum_of_squares(x, clusters)? / input.unit / input.unit;
            Ok(vec![
                squares,
                weights.calinski_harabasz(x, clusters)?,
                weights.davies_bouldin(x, clusters)?,
            ])
        })
        .single_pass(),
        of_clusters("description of clusters", |input, clusters| {
            let weights = weighted(input.data.sample_weights());
            let description = weights.describe_clusters(input.data.x(), clusters)?;
            let all = (0..description.sizes().len()).flat_map(|it| description.distinctions(it));
            Ok(vec![all.map(|distinction| distinction.difference.abs()).sum()])
        })
        .single_pass(),
        Subject::new("cross_validate", Target::Real, |input| {
            let (ols, splits) =
                (statlearn::linear_models::Ols::new(), KFold::new(3).split(input.data.n_rows())?);
            let scores = cross_validate(&ols, input.data, &splits, |model, test| {
                weighted(test.sample_weights()).mse(test.y(), &model.predict(test.x())?)
            })?;
            Ok(Outcome::Figures(scores.values().to_vec()))
        })
        .with_intercept_alone()
        .exempt(&[Check::SmallOnOneThread], SHARED_FOLDS)
        .exempt(
            &[Check::RowOrder, Check::WeightsAsCopies, Check::MillionRows],
            "its folds are drawn over the rows as they are given",
        ),
    ]
}
