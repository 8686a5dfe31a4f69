//! The held-out errors of a path, split by split.

use statlearn_compute::{ByRows, parallel};
use statlearn_core::{Error, ErrorKind, Features, Monitor, Result, Split, Splits, check};
use statlearn_linalg_utils::{Moments, Rows};

use super::grid::Grid;
use super::settings::Settings;
use super::solutions::SparsePath;
use crate::fast::lasso::{moments_path, route};
use crate::objective::loss::Loss;

/// One split's held-out weight, and its mean deviance at each penalty, the largest first.
pub(crate) struct HeldOut {
    pub weight: f64,
    pub errors: Vec<f64>,
}

/// The weighted mean over the splits of the error at one penalty, and its standard error.
pub(crate) fn mean_error(folds: &[HeldOut], index: usize) -> (f64, f64) {
    let total: f64 = folds.iter().map(|fold| fold.weight).sum();
    let mean_of = |term: &dyn Fn(f64) -> f64| {
        folds.iter().map(|fold| fold.weight * term(fold.errors[index])).sum::<f64>() / total
    };
    let mean = mean_of(&|error| error);
    let variance = mean_of(&|error| (error - mean).powi(2)) / (folds.len() - 1) as f64;
    (mean, if mean.is_finite() { variance.sqrt() } else { mean })
}

/// The path on all rows, and each split's errors along it.
pub(crate) fn solve(
    settings: &Settings,
    x: Features<'_>,
    loss: &Loss<'_>,
    grid: &Grid,
    splits: &Splits,
    monitor: Monitor<'_>,
) -> Result<(SparsePath, Vec<HeldOut>)> {
    check::at_least("the number of splits", splits.len(), 2)?;
    let by_rows = ByRows::new(x)?;
    let folds = Folds { settings, x: by_rows.view(), loss, splits, monitor };
    let shares_moments = route::prefers_fold_moments(x, loss, grid, splits.len());
    let (mut path, held_out) = if shares_moments && is_partition(splits) {
        folds.by_moments(grid)?
    } else {
        folds.by_rows(grid)?
    };
    path.needs_offsets = loss.offsets.is_some();
    Ok((path, counted_folds(held_out)?))
}

/// The splits that hold out some weight, of which there must be two.
pub(crate) fn counted_folds(held_out: Vec<HeldOut>) -> Result<Vec<HeldOut>> {
    let held_out: Vec<HeldOut> = held_out.into_iter().filter(|fold| fold.weight > 0.0).collect();
    if held_out.len() < 2 {
        return Err(Error::new(
            ErrorKind::Degenerate,
            "fewer than two splits hold out a row of positive weight",
        ));
    }
    Ok(held_out)
}

/// Whether each row is held out once, with all the others for training.
fn is_partition(splits: &Splits) -> bool {
    let mut times_held_out = vec![0; splits.n_rows()];
    let trains_on_the_rest = |Split { train, test }| {
        let mut uses = vec![0; splits.n_rows()];
        train.iter().chain(&test).for_each(|&row| uses[row] += 1);
        test.iter().for_each(|&row| times_held_out[row] += 1);
        uses.iter().all(|&count| count == 1)
    };
    splits.iter().all(trains_on_the_rest) && times_held_out.iter().all(|&count| count == 1)
}

struct Folds<'a> {
    settings: &'a Settings,
    x: Features<'a>,
    loss: &'a Loss<'a>,
    splits: &'a Splits,
    monitor: Monitor<'a>,
}

impl Folds<'_> {
    fn each<R: Send>(&self, task: impl Fn(Split) -> Result<R> + Sync) -> Result<Vec<R>> {
        let of_split =
            |index: usize| task(self.splits.get(index).expect("the index is below their number"));
        each_fold(self.splits.len(), self.monitor, of_split)
    }

    fn by_rows(&self, grid: &Grid) -> Result<(SparsePath, Vec<HeldOut>)> {
        let path = route::solve(self.settings, self.x, self.loss, grid, self.monitor)?;
        let grid = Grid::of(&path.lambdas());
        Ok((path, self.each(|split| self.held_out(&grid, &split))?))
    }

    fn held_out(&self, grid: &Grid, Split { train, test }: &Split) -> Result<HeldOut> {
        let mut train_loss = self.loss.select(train);
        let mut test_loss = self.loss.select(test);
        if let Some(weights) = &train_loss.weights {
            check::weights(weights, train.len())?;
        }
        if self.loss.n_outputs() > 1 {
            // A class without training rows has probability 0 at every penalty, so its held-out rows
            // cannot tell the penalties apart.
            let codes = train_loss.present_classes();
            if codes.contains(&None) {
                train_loss = train_loss.recoded(&codes);
                test_loss = test_loss.recoded(&codes);
            }
        }
        let mut path = route::solve(
            self.settings,
            self.x.select(train)?.view(),
            &train_loss,
            grid,
            self.monitor,
        )?;
        path.needs_offsets = false;

        let test_x = self.x.select(test)?;
        let weight = test_loss.total_weight();
        let error = |index: usize| {
            let value = test_loss.value(&path.coefficients(index).predictors(test_x.view())?);
            // A mean outside its domain has no likelihood.
            Ok(if value.is_nan() { f64::INFINITY } else { 2.0 * value / weight })
        };
        Ok(HeldOut { weight, errors: (0..path.len()).map(error).collect::<Result<_>>()? })
    }

    fn by_moments(&self, grid: &Grid) -> Result<(SparsePath, Vec<HeldOut>)> {
        let folds = self.each(|split| self.moments_of(&split.test));
        // An error would name a row of the fold, and not of x.
        let folds = folds.map_err(|error| self.x.check_finite().err().unwrap_or(error))?;
        from_moments(self.settings, &folds, grid, self.monitor)
    }

    fn moments_of(&self, rows: &[usize]) -> Result<Moments> {
        let x = self.x.select(rows)?;
        let loss = self.loss.select(rows);
        if loss.total_weight() == 0.0 {
            return Ok(Moments::new());
        }
        let y = loss.shifted_targets();
        Rows { x: x.view(), y: Some(&y), weights: loss.weights.as_deref(), monitor: self.monitor }
            .moments()
    }
}

/// Runs `task` on each fold, with no more at once than there are threads, which bounds memory.
fn each_fold<R: Send>(
    count: usize,
    monitor: Monitor<'_>,
    task: impl Fn(usize) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let run = |index| task(index).map_err(|error| error.within(format_args!("fold {index}")));
    let mut results = Vec::new();
    for batch in parallel::blocks(0..count, parallel::n_threads()) {
        monitor.step("fold", batch.start, Some(count))?;
        for result in parallel::map(batch, run) {
            results.push(result?);
        }
    }
    Ok(results)
}

/// The moments of each held-out fold give its errors, and sums of them give every training set.
pub(crate) fn from_moments(
    settings: &Settings,
    folds: &[Moments],
    grid: &Grid,
    monitor: Monitor<'_>,
) -> Result<(SparsePath, Vec<HeldOut>)> {
    // Training sets are sums, since taking a fold from the whole could cancel.
    let before = running_sums(folds.iter())?;
    let after = running_sums(folds.iter().rev())?;

    let path = moments_path::solve(settings, &before[folds.len()], grid, monitor)?;
    let grid = Grid::of(&path.lambdas());
    let held_out = each_fold(folds.len(), monitor, |index| {
        let test = &folds[index];
        let weight = test.total_weight();
        if weight == 0.0 {
            return Ok(HeldOut { weight, errors: Vec::new() });
        }
        let mut train = before[index].clone();
        train.merge(&after[folds.len() - 1 - index])?;
        let path = moments_path::solve(settings, &train, &grid, monitor)?;
        let means = test.means();
        let error = |solution| moments_path::squared_error(test, &means, solution) / weight;
        Ok(HeldOut { weight, errors: path.solutions.iter().map(error).collect() })
    })?;
    Ok((path, held_out))
}

/// The sums of the first none, one, two and so on.
fn running_sums<'m>(parts: impl Iterator<Item = &'m Moments>) -> Result<Vec<Moments>> {
    let mut total = Moments::new();
    let mut sums = vec![total.clone()];
    for part in parts {
        total.merge(part)?;
        sums.push(total.clone());
    }
    Ok(sums)
}

#[cfg(test)]
mod tests {
    use statlearn_core::KFold;

    use super::*;
    use crate::objective::family::Family;
    use crate::testing::{Sample, assert_close};

    #[test]
    fn the_folds_moments_give_the_errors_that_their_rows_do() {
        let sample = Sample::new(Family::gaussian(), 90, 7);
        let splits = KFold::new(4).split(90).unwrap();
        let settings = Settings::new(0.7);
        let folds = Folds {
            settings: &settings,
            x: sample.x(),
            loss: &sample.loss,
            splits: &splits,
            monitor: Monitor::default(),
        };
        let grid = Grid::of(&[0.3, 0.03]);
        let (_, by_moments) = folds.by_moments(&grid).unwrap();
        let (_, by_rows) = folds.by_rows(&grid).unwrap();
        for (fast, plain) in by_moments.iter().zip(&by_rows) {
            assert_close(&fast.errors, &plain.errors, 1e-9);
        }
    }
}
