//! Columns that are dependent, exactly or up to rounding.

use statlearn_linear_models::faer::Mat;
use statlearn_linear_models::*;
use statlearn_tests::{assert_all_close, assert_close, assert_error, normal};

/// The columns of `x` that are not `dependent`.
fn kept_columns(x: Features<'_>, dependent: &[usize]) -> Mat<f64> {
    let kept = Vec::from_iter((0..x.n_columns()).filter(|j| !dependent.contains(j)));
    Mat::from_fn(x.n_rows(), kept.len(), |i, k| x.get(i, kept[k]).unwrap())
}

fn mean_deviance(model: &LinearModel, x: Features<'_>, y: &[f64]) -> Result<f64> {
    let deviances =
        y.iter().zip(model.predict(x)?).map(|(&y, mean)| model.family().deviance(y, mean));
    Ok(deviances.sum::<f64>() / y.len() as f64)
}

#[test]
fn powers_that_lose_rank_fit_no_worse_than_the_first_few() -> Result<()> {
    let t = |i: usize| i as f64 / 199.0;
    for (seed, degree) in [(1, 25), (2, 25), (3, 30), (4, 60)] {
        let x = Mat::from_fn(200, degree, |i, j| t(i).powi(j as i32 + 1));
        let noise = normal(seed, 200);
        let y = Vec::from_iter((0..200).map(|i| (6.0 * t(i)).sin() + 0.3 * noise[i]));
        let ones = Vec::from_iter(
            y.iter().zip(normal(seed + 9, 200)).map(|(y, z)| f64::from(y + 2.0 * z > 0.0)),
        );
        for (family, y) in [(Family::gaussian(), &y), (Family::binomial(), &ones)] {
            let model = Glm::new(family).fit(&x, y)?;
            assert!(!model.dependent_columns().is_empty());
            let few = x.subcols(0, 8);
            let of_few = mean_deviance(&Glm::new(family).fit(few, y)?, few.into(), y)?;
            assert!(mean_deviance(&model, (&x).into(), y)? < of_few, "{family}, degree {degree}");
            assert!(model.inference(Data::new(&x, y))?.deviance() < 200.0 * of_few);
        }
    }
    Ok(())
}

#[test]
fn a_rounded_sum_of_unequal_columns_gives_the_fit_of_the_kept_ones() -> Result<()> {
    let (a, b, noise) = (normal(1, 300), normal(2, 300), normal(3, 300));
    let row = |i: usize| {
        let (a, b) = (1e4 * a[i] as f32, 1e-4 * b[i] as f32);
        [a, b, a + b]
    };
    let x = Vec::from_iter((0..300).map(row));
    let y = Vec::from_iter((0..300).map(|i| a[i] + b[i] + noise[i]));
    let ones = Vec::from_iter(y.iter().map(|&y| f64::from(y > 0.0)));
    let counts = Vec::from_iter(y.iter().map(|&y| (0.5 * y).exp().round()));
    for (family, y) in
        [(Family::gaussian(), &y), (Family::binomial(), &ones), (Family::poisson(), &counts)]
    {
        let model = Glm::new(family).fit(&x, y)?;
        assert_eq!(model.dependent_columns(), [2]);
        let kept = kept_columns((&x).into(), model.dependent_columns());
        let expected = Glm::new(family).fit(&kept, y)?.predict(&kept)?;
        assert_all_close(&model.predict(&x)?, &expected, 1e-5);
        let intervals = model.inference(Data::new(&x, y))?.mean_intervals(&x, 0.9)?;
        assert_all_close(&Vec::from_iter(intervals.iter().map(|at| at.estimate)), &expected, 1e-5);
    }
    let classes = Vec::from_iter(y.iter().map(|&y| y.clamp(-1.0, 1.0).round() as i32));
    let kept = kept_columns((&x).into(), &[2]);
    let expected = Logistic::new().fit(&kept, &classes)?.probabilities(&kept)?;
    let found = Logistic::new().fit(&x, &classes)?.probabilities(&x)?;
    assert_close((found - expected).norm_max(), 0.0, 1e-5);
    Ok(())
}

#[test]
fn a_row_that_breaks_a_dependence_has_no_interval() -> Result<()> {
    let x = [0.0, 0.0, 0.0, 1.0, 1.0, 1.0].map(|x| [x, x, 5.0]);
    let y = [1.0, 2.0, 3.0, 11.0, 12.0, 13.0];
    let inference = Ols::new().fit(&x, &y)?.inference(Data::new(&x, &y))?.names(["a", "b", "c"])?;
    assert_close(inference.mean_intervals(&[[1e3, 1e3, 5.0]], 0.95)?[0].estimate, 10_002.0, 1e-12);
    let rows = [[1.0, 1.0, 5.0], [1.0, 0.0, 5.0]];
    assert_error(inference.mean_intervals(&rows, 0.95), &["row 1 cannot be estimated: b"]);
    assert_error(inference.prediction_intervals(&[[1.0, 1.0, 6.0]], 0.95), &["row 0", ": c"]);
    Ok(())
}
