//! The cross-validated error of each number of components.

use statlearn_compute::Design;
use statlearn_core::faer::Mat;
use statlearn_core::{Data, Error, ErrorKind, Result, Split, Splits};

use super::components::extract;

/// The mean squared error of held-out rows, summed over the responses, with 0 to `k` components.
pub(super) fn held_out_errors(
    data: Data<'_>,
    y: &Mat<f64>,
    k: usize,
    standardize: bool,
    splits: &Splits,
) -> Result<Vec<f64>> {
    splits.check_rows(data.n_rows())?;
    let weight = |row: usize| data.sample_weights().map_or(1.0, |weights| weights[row]);
    let mut errors = vec![0.0; k + 1];
    let mut total_weight = 0.0;
    for (fold, Split { train, test }) in splits.iter().enumerate() {
        data.monitor().step("fold", fold, Some(splits.len()))?;
        // Weights of 0 leave the test rows out, without a copy of the others.
        let mut weights = vec![0.0; data.n_rows()];
        train.iter().for_each(|&row| weights[row] += weight(row));
        if weights.iter().all(|&weight| weight == 0.0) {
            let message = format!("no training row of fold {fold} has weight");
            return Err(Error::new(ErrorKind::Degenerate, message));
        }
        let fit = extract(data.weights(&weights), y, k, standardize)?;
        let test_rows = data.x().select(&test)?;
        let scores = Design::about(test_rows.view(), &fit.x_mean).times(fit.rotations.as_ref())?;
        for (place, &row) in test.iter().enumerate().filter(|(_, row)| weight(**row) > 0.0) {
            total_weight += weight(row);
            for c in 0..y.ncols() {
                let mut residual = y[(row, c)] - fit.y_mean[c];
                errors[0] += weight(row) * residual * residual;
                for a in 0..k {
                    residual -= scores[(place, a)] * fit.y_loadings[(c, a)];
                    errors[a + 1] += weight(row) * residual * residual;
                }
            }
        }
    }
    errors.iter_mut().for_each(|error| *error /= total_weight);
    if errors.iter().all(|error| error.is_finite()) {
        Ok(errors)
    } else {
        Err(data.x().non_finite_error())
    }
}
