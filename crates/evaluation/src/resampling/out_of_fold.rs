//! A prediction for each row, from the model that did not see it.

use statlearn_core::dataset::{Dataset, Lends, PredictedBy, Trains};
use statlearn_core::faer::Mat;
use statlearn_core::{
    Data, EncodedLabels, Error, ErrorKind, Fit, Label, Probabilities, Result, Splits, check,
    try_mat,
};

use super::folds::{Fold, run_folds};

/// Each row's prediction by the model of the fold that held it out, as scikit-learn's
/// `cross_val_predict` gives. The splits must hold out every row exactly once.
///
/// ```
/// use statlearn_evaluation::{Data, KFold, cross_predict};
/// use statlearn_linear_models::Ols;
///
/// let data = Data::new(&[[0.0], [1.0], [2.0], [3.0]], &[1.0, 3.0, 5.0, 7.0]);
/// let splits = KFold::new(4).split(4)?;
/// let predicted = cross_predict(&Ols::new(), data, &splits)?;
/// assert!((predicted[3] - 7.0).abs() < 1e-9);
/// # Ok::<(), statlearn_evaluation::Error>(())
/// ```
///
/// # Errors
///
/// If a row is held out twice or never, or a fold fails. The first such fold is named.
pub fn cross_predict<D, E: Sync, T: Send>(estimator: &E, data: D, splits: &Splits) -> Result<Vec<T>>
where
    D: Trains<E> + PredictedBy<<D as Trains<E>>::Model, Output = Vec<T>>,
{
    by_row(&data, splits, |fold| fold.data.predicted(&fold.fit(estimator)?, fold.test))
}

/// [`cross_predict`] for any value that a model gives for each row, such as decision values.
pub fn cross_predict_with<D: Trains<E>, E: Sync, T: Send>(
    estimator: &E,
    data: D,
    splits: &Splits,
    predict: impl Fn(&D::Model, <D as Lends<'_>>::Input) -> Result<Vec<T>> + Sync,
) -> Result<Vec<T>> {
    by_row(&data, splits, |fold| predict(&fold.fit(estimator)?, fold.data.input(fold.test)))
}

/// The values of each fold's held-out rows, in the order of the rows.
fn by_row<D: Dataset, T: Send>(
    data: &D,
    splits: &Splits,
    predict: impl Fn(Fold<'_, D>) -> Result<Vec<T>> + Sync,
) -> Result<Vec<T>> {
    let held_out = held_out_once(splits, data.checked_rows()?)?;
    let folds = run_folds(data, splits, 1, |_, fold| predict(fold))?;
    for (values, split) in folds.iter().zip(splits.iter()) {
        check::length("a fold's prediction", values.len(), split.test.len())?;
    }
    let mut by_row = Vec::from_iter(held_out.into_iter().zip(folds.into_iter().flatten()));
    by_row.sort_unstable_by_key(|&(row, _)| row);
    Ok(by_row.into_iter().map(|(_, value)| value).collect())
}

/// [`cross_predict`] for class probabilities, with a column for each class in sorted order. A class
/// that a fold never trained on has probability 0 there.
///
/// ```
/// use statlearn_evaluation::{Data, KFold, cross_probabilities};
/// use statlearn_linear_models::Logistic;
///
/// let y = ["low", "low", "high", "high"];
/// let data = Data::new(&[[0.0], [1.0], [5.0], [6.0]], &y);
/// let splits = KFold::new(2).stratified(&y)?;
/// let probabilities = cross_probabilities(&Logistic::new().l2(1.0), data, &splits)?;
/// assert!(probabilities[(3, 0)] > 0.5); // of "high"
/// # Ok::<(), statlearn_evaluation::Error>(())
/// ```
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
    let folds = run_folds(&data, splits, 1, |_, Fold { train, test, .. }| {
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
