//! The types that metrics take, and the length of what they print.

use std::fmt::Debug;

use ndarray::{Array1, array};
use statlearn_evaluation::*;
use statlearn_linear_models::Ridge;
use statlearn_tests::{assert_all_close, normal, normal_mat};

#[test]
fn metrics_of_numbers_take_counts_and_arrays() -> Result<()> {
    // The errors are 1, 0 and −2, and the truth's variance is 8/3.
    let table = array![[0_i64, 9], [2, 9], [4, 9]];
    let predicted = Array1::from(vec![1.0_f32, 2.0, 2.0]);
    let found = [
        mse(&[0_u32, 2, 4], &predicted)?,
        rmse(&table.column(0), &[1, 2, 2])?,
        mae(&table.column(0), &predicted)?,
        r_squared(&array![0_u8, 2, 4], &vec![1.0, 2.0, 2.0])?,
        weighted(&[3.0, 1.0, 0.0]).mse(&table.column(0), &predicted)?,
    ];
    assert_all_close(&found, &[5.0 / 3.0, (5.0_f64 / 3.0).sqrt(), 1.0, 3.0 / 8.0, 0.75], 1e-14);
    Ok(())
}

#[test]
fn a_grid_search_takes_an_array_of_counts() -> Result<()> {
    // y is exactly 2x, so the lesser penalty must win.
    let x = Vec::from_iter((0..20).map(|row| [f64::from(row)]));
    let y = Array1::from_iter((0..20_u32).map(|row| 2 * row));
    let search = GridSearch::minimize([100.0, 1e-9]).fit(
        |&penalty| Ridge::new(penalty),
        Data::new(&x, &y),
        &KFold::new(4).split(20)?,
        |model, test| mse(test.y(), &model.predict(test.x())?),
    )?;
    assert_eq!(*search.best(), 1e-9);
    assert!(search.best_scores().mean() < 1e-12);
    Ok(())
}

#[test]
fn debug_forms_are_short_whatever_the_data() -> Result<()> {
    let n = 2000;
    let scores = normal(1, n);
    let labels = Vec::from_iter((0..n).map(|row| row % 500));
    let curve = roc(&labels, &scores, 0)?;
    let both = compare_clusterings(&labels, &labels)?;
    let results: [&dyn Debug; 9] = [
        &curve,
        &curve.det(),
        &curve.precision_recall(),
        &confusion_matrix(&labels, &labels)?,
        &both,
        &both.matching(),
        &silhouette(&normal_mat(2, n, 2), &labels)?,
        &weighted(&scores),
        &Scores::new(scores.clone())?,
    ];
    for result in results {
        assert!(format!("{result:?}").len() < 3000, "{result:?}");
    }
    Ok(())
}
