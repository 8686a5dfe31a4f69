//! A prediction for each row, from the model that did not see it.

use statlearn_core::faer::Mat;
use statlearn_core::{
    Data, EncodedLabels, Error, ErrorKind, Features, Fit, Label, Predict, Probabilities, Result,
    Splits, check, try_mat,
};

use super::folds::{map_folds, run_folds};

/// Each row's prediction by the model of the fold that held it out, as scikit-learn's
/// `cross_val_predict` gives. The splits must hold out every row exactly once.
pub fn cross_predict<Y: Clone + Sync, E, T: Send>(
    estimator: &E,
    data: Data<'_, Y>,
    splits: &Splits,
) -> Result<Vec<T>>
where
    E: Fit<Y, Model: Predict<Output = Vec<T>>> + Sync,
{
    cross_predict_with(estimator, data, splits, |model, x| model.predict(x))
}

/// [`cross_predict`] for any value that a model gives for each row, such as decision values.
pub fn cross_predict_with<Y: Clone + Sync, E: Fit<Y> + Sync, T: Send>(
    estimator: &E,
    data: Data<'_, Y>,
    splits: &Splits,
    predict: impl Fn(&E::Model, Features<'_>) -> Result<Vec<T>> + Sync,
) -> Result<Vec<T>> {
    let held_out = held_out_once(splits, data.n_rows())?;
    let folds = map_folds(estimator, data, splits, |model, test| {
        let values = predict(model, test.x())?;
        check::length("the prediction", values.len(), test.n_rows()).map(|()| values)
    })?;
    let mut by_row = Vec::from_iter(held_out.into_iter().zip(folds.into_iter().flatten()));
    by_row.sort_unstable_by_key(|&(row, _)| row);
    Ok(by_row.into_iter().map(|(_, value)| value).collect())
}

/// [`cross_predict`] for class probabilities, with a column for each class in sorted order. A class
/// that a fold never trained on has probability 0 there.
pub fn cross_probabilities<L: Label, E>(
    estimator: &E,
    data: Data<'_, L>,
    splits: &Splits,
) -> Result<Mat<f64>>
where
    E: Fit<L, Model: Probabilities> + Sync,
{
    let held_out = held_out_once(splits, data.n_rows())?;
    let classes_of =
        |data: Data<'_, L>| EncodedLabels::weighted(data.y(), data.sample_weights()).classes;
    let folds = run_folds(data, splits, 1, |_, train, test| {
        let probabilities = estimator.fit_with(train)?.probabilities(test.x())?;
        let seen = classes_of(train);
        check::length("each row of probabilities", probabilities.ncols(), seen.len())?;
        check::length("each column of probabilities", probabilities.nrows(), test.n_rows())?;
        Ok((probabilities, seen))
    })?;
    let classes = classes_of(data);
    let mut all = try_mat("the probabilities", data.n_rows(), classes.len())?;
    let mut first = 0;
    for (probabilities, seen) in folds {
        for (values, class) in probabilities.col_iter().zip(&seen) {
            let column = classes.partition_point(|other| other < class);
            for (&row, &probability) in held_out[first..].iter().zip(values.iter()) {
                all[(row, column)] = probability;
            }
        }
        first += probabilities.nrows();
    }
    Ok(all)
}

/// The held-out rows of one split after another.
fn held_out_once(splits: &Splits, n_rows: usize) -> Result<Vec<usize>> {
    splits.check_rows(n_rows)?;
    // One row more than there are is enough to show a repeat.
    let rows: Vec<usize> = splits.iter().flat_map(|split| split.test).take(n_rows + 1).collect();
    let mut times = vec![0_usize; n_rows];
    rows.iter().for_each(|&row| times[row] += 1);
    if let Some(row) = times.iter().position(|&times| times != 1) {
        let message = format!(
            "out-of-fold predictions need each row held out exactly once, but row {row} is not; \
             use KFold without repeats"
        );
        return Err(Error::new(ErrorKind::InvalidSetting, message));
    }
    Ok(rows)
}
