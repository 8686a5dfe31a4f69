use statlearn_evaluation::ErrorKind::*;
use statlearn_evaluation::*;
use statlearn_tests::{assert_all_close, assert_close, normal};

use crate::assert_fails;

#[test]
fn two_classifiers_with_ties() -> Result<()> {
    let truth = [0, 0, 1, 1, 0, 1, 0, 1, 1, 0];
    let first = [0.38, 0.28, 0.67, 0.38, 0.11, 0.43, 0.88, 0.54, 0.29, 0.75];
    let second = [0.19, 0.89, 0.47, 0.89, 0.95, 0.49, 0.23, 0.66, 0.15, 0.66];
    for (scores, threshold, expected) in [
        (first, 0.3, [0.54, 2.0, 3.0, 1.0, 4.0, 2.0 / 3.0]),
        (second, 0.5, [0.4, 2.0, 3.0, 3.0, 2.0, 0.4]),
    ] {
        let at = confusion_at(&truth, &scores, 1, threshold)?;
        let values = [
            auc(&truth, &scores, 1)?,
            at.true_negatives,
            at.false_positives,
            at.false_negatives,
            at.true_positives,
            at.f1()?,
        ];
        assert_all_close(&values, &expected, 1e-15);
        assert_eq!(roc(&truth, &scores, 1)?.at(threshold)?, at);
    }
    Ok(())
}

#[test]
fn two_normal_classes_follow_the_closed_form() -> Result<()> {
    let model = Binormal::new((0.0, 2.0), (5.0, 1.0))?;
    let equal = model.equal_error();
    assert_all_close(
        &[equal.threshold, equal.rate, model.auc()],
        &[10.0 / 3.0, 0.0477903523, 0.9873263407],
        1e-10,
    );
    assert_close(model.true_positive_rate_at(equal.rate)?, 1.0 - equal.rate, 1e-12);

    let truth: Vec<bool> = (0..10_000).map(|row| row % 2 == 1).collect();
    let scores: Vec<f64> = normal(1, 10_000)
        .iter()
        .zip(&truth)
        .map(|(z, &ill)| if ill { 5.0 + z } else { 2.0 * z })
        .collect();
    let curve = roc(&truth, &scores, true)?;
    let det = curve.det();
    for (index, &threshold) in det.thresholds.iter().enumerate() {
        assert_close(det.false_positive_rates[index], model.false_positive_rate(threshold)?, 0.03);
        assert_close(det.false_negative_rates[index], model.false_negative_rate(threshold)?, 0.03);
    }
    assert_all_close(
        &[curve.auc(), binormal(&truth, &scores, true)?.auc()],
        &[model.auc(); 2],
        0.005,
    );
    assert_all_close(
        &[curve.equal_error().rate, curve.equal_error().threshold],
        &[equal.rate, equal.threshold],
        0.02,
    );
    Ok(())
}

#[test]
fn equal_scores_give_a_half_and_one_class_an_error() -> Result<()> {
    assert_eq!(auc(&[0, 1, 1], &[0.0, -0.0, 0.0], 1)?, 0.5);
    assert_eq!(roc(&[0, 1, 1], &[7.0; 3], 1)?.equal_error().rate, 0.5);
    assert_fails(auc(&[1, 1], &[0.1, 0.2], 1), Degenerate, "no row is negative");
    assert_fails(
        weighted(&[1.0, 0.0]).auc(&[0, 1], &[0.1, 0.2], 1),
        Degenerate,
        "no row is positive",
    );
    assert_fails(auc(&[0, 1], &[0.1, f64::NAN], 1), InvalidData, "scores[1]");
    assert_fails(delong(&[0, 0, 1], &[0.1, 0.2, 0.3], 1), Degenerate, "more than 1");
    let same = delong_test(&[0, 1, 0, 1], &[1.0, 2.0, 3.0, 4.0], &[10.0, 20.0, 30.0, 40.0], 1)?;
    assert_eq!((same.z, same.p_value), (0.0, 1.0));
    Ok(())
}

/// From the mean ranks of the positives, by a comparison sort.
fn auc_by_ranks(truth: &[bool], scores: &[f64], weights: &[f64]) -> f64 {
    let mut rows: Vec<usize> = (0..truth.len()).collect();
    rows.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));
    let (mut wins, mut totals) = (0.0, [0.0; 2]);
    for tied in rows.chunk_by(|&a, &b| scores[a] == scores[b]) {
        let mut here = [0.0; 2];
        tied.iter().for_each(|&row| here[usize::from(truth[row])] += weights[row]);
        wins += here[1] * (totals[0] + here[0] / 2.0);
        totals = [totals[0] + here[0], totals[1] + here[1]];
    }
    wins / (totals[0] * totals[1])
}

#[test]
fn sorting_by_distribution_is_exact_for_any_distribution() -> Result<()> {
    const N: usize = 150_001;
    let shapes: [fn(usize, f64) -> f64; 6] = [
        |_, z| z,
        |_, z| (3.0 * z).round(),
        |_, z| (150.0 * z).exp().min(f64::MAX) * z.sin(),
        |row, z| if row % 1000 == 0 { -1e300 } else { 1.0 + z * 1e-14 },
        |row, _| row as f64,
        |_, z| z * 1e-320,
    ];
    let weights: Vec<f64> = (0..N).map(|row| (row % 4) as f64).collect();
    for (seed, shape) in (0..).zip(shapes) {
        let z = normal(seed, N);
        let scores: Vec<f64> = z.iter().enumerate().map(|(row, &z)| shape(row, z)).collect();
        let truth: Vec<bool> =
            z.iter().zip(normal(99, N)).map(|(z, noise)| z + noise > seed as f64 - 2.5).collect();
        let (plain, with_weights) =
            (auc_by_ranks(&truth, &scores, &vec![1.0; N]), auc_by_ranks(&truth, &scores, &weights));
        assert_eq!(auc(&truth, &scores, true)?, plain);
        assert_eq!(weighted(&weights).auc(&truth, &scores, true)?, with_weights);
        assert_close(weighted(&weights).roc(&truth, &scores, true)?.auc(), with_weights, 1e-11);
        assert_close(delong(&truth, &scores, true)?.auc, plain, 1e-12);
    }
    Ok(())
}

#[test]
fn a_million_scores_are_ranked_exactly() -> Result<()> {
    let scores: Vec<f64> = normal(7, 1_200_000).iter().map(|z| (z * 1e5).round()).collect();
    let truth: Vec<bool> =
        scores.iter().zip(normal(8, scores.len())).map(|(score, z)| *score > z * 1e5).collect();
    let weights: Vec<f64> = (0..scores.len()).map(|row| (1 + row % 3) as f64).collect();
    assert_eq!(
        auc(&truth, &scores, true)?,
        auc_by_ranks(&truth, &scores, &vec![1.0; scores.len()])
    );
    assert_eq!(
        weighted(&weights).auc(&truth, &scores, true)?,
        auc_by_ranks(&truth, &scores, &weights)
    );
    Ok(())
}
