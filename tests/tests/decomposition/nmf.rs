//! Non-negative factorisation against the conditions of its optimum, and against scikit-learn.

use statlearn_compute::product;
use statlearn_core::{Axis, Compressed};
use statlearn_data::samples;
use statlearn_decomposition::faer::Mat;
use statlearn_decomposition::*;
use statlearn_tests::{assert_close, assert_error, normal_mat, numbers, shapes_and_parts};

const LOSSES: [NmfLoss; 2] = [NmfLoss::Squared, NmfLoss::KullbackLeibler];

/// The loss, and its derivative by each fitted value.
fn naive_loss(loss: NmfLoss, x: &Mat<f64>, fitted: &Mat<f64>) -> (f64, Mat<f64>) {
    let mut total = 0.0;
    let slopes = Mat::from_fn(x.nrows(), x.ncols(), |i, j| {
        let (x, mu) = (x[(i, j)], fitted[(i, j)]);
        let (term, slope) = match loss {
            NmfLoss::Squared => ((x - mu).powi(2), 2.0 * (mu - x)),
            _ if x == 0.0 => (mu, 1.0),
            _ => (x * (x / mu).ln() - x + mu, 1.0 - x / mu),
        };
        total += term;
        slope
    });
    (total, slopes)
}

fn digits(rows: std::ops::Range<usize>) -> Mat<f64> {
    samples::digits().x.view().select(&Vec::from_iter(rows)).unwrap().to_mat().unwrap()
}

#[test]
fn the_loss_is_stationary_and_as_low_as_scikit_learn_gets_it() -> Result<()> {
    let [_, python] = shapes_and_parts();
    let x = digits(0..400);
    for (loss, name) in LOSSES.into_iter().zip(["squared", "divergence"]) {
        let model = Nmf::new(6).loss(loss).tolerance(1e-10).fit(&x)?;
        let (w, h) = (model.transform(&x)?.to_mat()?, model.components());
        let (total, slopes) = naive_loss(loss, &x, &product(w.as_ref(), h));
        assert_close(model.objective(), total, 1e-4);
        assert!(total < 1.002 * numbers(&python["nmf"][name])[0], "{name}: {total}");
        // Scaling any entry of H changes the loss by nothing, to first order.
        let of_h = product(w.transpose(), slopes.as_ref());
        for (k, j) in (0..6).flat_map(|k| (0..64).map(move |j| (k, j))) {
            assert!(h[(k, j)] >= 0.0 && (h[(k, j)] * of_h[(k, j)]).abs() < 1e-4 * total);
        }
    }
    Ok(())
}

#[test]
fn the_scores_of_new_rows_meet_the_kkt_conditions() -> Result<()> {
    let trained = digits(0..300);
    let is_seen: Vec<bool> = trained.col_iter().map(|column| column.sum() > 0.0).collect();
    let later = digits(300..400);
    // Some rows have fewer entries than there are components, or none.
    let x = Mat::from_fn(100, 64, |i, j| if is_seen[j] && j < 2 * i { later[(i, j)] } else { 0.0 });
    for loss in LOSSES {
        let model = Nmf::new(12).loss(loss).tolerance(1e-3).fit(&trained)?;
        let w = model.transform(&Compressed::new(&x, Axis::Columns)?)?.to_mat()?;
        let (_, slopes) = naive_loss(loss, &x, &product(w.as_ref(), model.components()));
        let of_w = product(slopes.as_ref(), model.components().transpose());
        for (i, k) in (0..100).flat_map(|i| (0..12).map(move |k| (i, k))) {
            let (score, slope) = (w[(i, k)], of_w[(i, k)]);
            assert!(
                score >= 0.0 && slope > -1e-8 && score * slope < 1e-8,
                "{loss:?} {i}: {score} {slope}"
            );
        }
    }
    Ok(())
}

#[test]
fn parts_that_each_have_a_row_and_a_column_to_themselves_are_recovered() -> Result<()> {
    let noise = normal_mat(1, 60, 3);
    let factor = |first: usize, n: usize| {
        Mat::from_fn(
            n,
            3,
            |i, k| if i < 3 { f64::from(i == k) } else { noise[(first + i, k)].abs() },
        )
    };
    let (w, h) = (factor(0, 40), factor(40, 20));
    let x = product(w.as_ref(), h.transpose());
    for loss in LOSSES {
        let model = Nmf::new(3).loss(loss).fit(&x)?;
        let rebuilt = model.inverse_transform(&model.transform(&x)?)?.to_mat()?;
        assert!((&rebuilt - &x).norm_max() < 1e-3, "{model}");
        for part in h.col_iter() {
            let cosine =
                |found: faer::RowRef<'_, f64>| found * part / (found.norm_l2() * part.norm_l2());
            assert!(model.components().row_iter().any(|found| cosine(found) > 0.9999));
        }
    }
    Ok(())
}

#[test]
fn a_negative_entry_is_named() {
    let names = Names::new(["a", "b"]);
    let x = Features::from(&[[1.0, 0.0], [2.0, -0.5]]).names(&names);
    assert_error(Nmf::new(1).fit(x), &["-0.5 at row 1, column 1 (\"b\")", "negative"]);
}
