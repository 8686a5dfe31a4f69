//! The held-out errors of a path, split by split.

use statlearn_compute::{ByRows, parallel};
use statlearn_core::{Error, ErrorKind, Features, Monitor, Result, Split, Splits};
use statlearn_linalg_utils::{Moments, Rows};

use super::grid::Grid;
use super::settings::Settings;
use super::solutions::SparsePath;
use crate::fast::lasso::moments_path;
use crate::objective::loss::Loss;

/// One split's held-out weight, and its mean deviance at each penalty, the largest first.
pub(crate) struct HeldOut {
    weight: f64,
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
    statlearn_core::check::at_least("the number of splits", splits.len(), 2)?;
    let (by_rows, (n, p)) = (ByRows::new(x)?, x.shape());
    let folds = Folds { settings, x: by_rows.view(), loss, splits, monitor };
    let shares_moments = settings.prefers_moments(x, loss, grid.len())
        && splits.len() * p <= (2 * n).max((1 << 24) / p);
    let (mut path, held_out) = if shares_moments && is_partition(splits) {
        folds.by_moments(grid)?
    } else {
        folds.by_rows(grid)?
    };
    path.needs_offsets = loss.offsets.is_some();
    let held_out: Vec<HeldOut> = held_out.into_iter().filter(|fold| fold.weight > 0.0).collect();
    if held_out.len() < 2 {
        return Err(Error::new(
            ErrorKind::Degenerate,
            "fewer than two splits hold out a row of positive weight",
        ));
    }
    Ok((path, held_out))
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
    /// Runs `task` on each split, with no more at once than there are threads, which bounds memory.
    fn each<R: Send>(&self, task: impl Fn(usize, Split) -> Result<R> + Sync) -> Result<Vec<R>> {
        let (count, mut results) = (self.splits.len(), Vec::new());
        for batch in parallel::blocks(0..count, parallel::n_threads()) {
            self.monitor.step("fold", batch.start, Some(count))?;
            results.extend(
                parallel::map(
                    batch.filter_map(|index| Some((index, self.splits.get(index)?))),
                    |(index, split)| {
                        task(index, split)
                            .map_err(|error| error.within(format_args!("fold {index}")))
                    },
                )
                .into_iter()
                .collect::<Result<Vec<R>>>()?,
            );
        }
        Ok(results)
    }

    fn by_rows(&self, grid: &Grid) -> Result<(SparsePath, Vec<HeldOut>)> {
        let path = self.settings.solve(self.x, self.loss, grid, self.monitor)?;
        let grid = Grid::of(&path.lambdas());
        let held_out = self.each(|_, Split { train, test }| {
            let (mut train_loss, mut test_loss) =
                (self.loss.select(&train), self.loss.select(&test));
            train_loss
                .weights
                .iter()
                .try_for_each(|weights| statlearn_core::check::weights(weights, train.len()))?;
            if self.loss.n_outputs() > 1 {
                // A class without training rows has probability 0 at every penalty, so its
                // held-out rows cannot tell the penalties apart.
                let codes = train_loss.present_classes();
                if codes.contains(&None) {
                    (train_loss, test_loss) =
                        (train_loss.recoded(&codes), test_loss.recoded(&codes));
                }
            }
            let mut fold = self.settings.solve(
                self.x.select(&train)?.view(),
                &train_loss,
                &grid,
                self.monitor,
            )?;
            fold.needs_offsets = false;
            let (rows, weight) = (self.x.select(&test)?, test_loss.total_weight());
            let error = |index: usize| {
                // A mean outside its domain has no likelihood.
                let value = test_loss.value(&fold.coefficients(index).predictors(rows.view())?);
                Ok(if value.is_nan() { f64::INFINITY } else { 2.0 * value / weight })
            };
            Ok(HeldOut { weight, errors: (0..fold.len()).map(error).collect::<Result<_>>()? })
        })?;
        Ok((path, held_out))
    }

    /// The moments of each held-out fold give its errors, and sums of them give every training set.
    fn by_moments(&self, grid: &Grid) -> Result<(SparsePath, Vec<HeldOut>)> {
        let parts = self.each(|_, Split { test, .. }| {
            let (x, loss) = (self.x.select(&test)?, self.loss.select(&test));
            if loss.total_weight() == 0.0 {
                return Ok(Moments::new());
            }
            Rows {
                x: x.view(),
                y: Some(&loss.shifted_targets()),
                weights: loss.weights.as_deref(),
                monitor: self.monitor,
            }
            .moments()
        });
        // An error would name a row of the fold, and not of x.
        let parts = parts.map_err(|error| self.x.check_finite().err().unwrap_or(error))?;
        let mut before = vec![Moments::new()];
        let mut after = vec![Moments::new()];
        for (sums, parts) in [
            (&mut before, parts.iter().collect::<Vec<_>>()),
            (&mut after, parts.iter().rev().collect()),
        ] {
            for part in parts {
                let mut next = sums[sums.len() - 1].clone();
                next.merge(part)?;
                sums.push(next);
            }
        }
        let path = moments_path::solve(self.settings, &before[parts.len()], grid, self.monitor)?;
        let grid = Grid::of(&path.lambdas());
        let held_out = self.each(|index, _| {
            let (mut train, test) = (before[index].clone(), &parts[index]);
            train.merge(&after[parts.len() - 1 - index])?;
            let (weight, means) = (test.total_weight(), test.means());
            if weight == 0.0 {
                return Ok(HeldOut { weight, errors: Vec::new() });
            }
            let fold = moments_path::solve(self.settings, &train, &grid, self.monitor)?;
            let error = |solution| moments_path::squared_error(test, &means, solution) / weight;
            Ok(HeldOut { weight, errors: fold.solutions.iter().map(error).collect() })
        })?;
        Ok((path, held_out))
    }
}
