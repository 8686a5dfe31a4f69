//! One machine for each pair of classes.

use statlearn_compute::parallel;
use statlearn_core::{Error, ErrorKind, Result, check};

use super::Svc;
use super::platt::{Folds, Sigmoid};
use crate::classes::{Coded, costs};
use crate::machine::Machines;
use crate::smo::{KernelMatrix, Limits, Problem, Variable};
use crate::training::{Fitted, Training};

/// More classes than this are surely numbers that were meant for regression.
const MOST_CLASSES: usize = 2048;

/// (0, 1), (0, 2), …, (1, 2), …
pub(super) fn pairs(n_classes: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..n_classes).flat_map(move |first| (first + 1..n_classes).map(move |second| (first, second)))
}

/// The class with the most wins; the first, if several tie, as in LIBSVM.
pub(super) fn vote(values: &[f64], n_classes: usize) -> usize {
    if let [value] = values {
        return usize::from(*value > 0.0);
    }
    let mut wins = vec![0.0; n_classes];
    for ((first, second), &value) in pairs(n_classes).zip(values) {
        wins[if value > 0.0 { second } else { first }] += 1.0;
    }
    crate::classes::first_greatest(&wins)
}

pub(super) struct Pairs<'a> {
    pub coded: &'a Coded<'a>,
    pub training: Training<'a>,
    /// The rows of each class, with the bound on each one's multiplier.
    pub members: Vec<Vec<(usize, f64)>>,
}

pub(super) struct Vote {
    pub machines: Machines,
    pub support_share: f64,
}

impl<'a> Pairs<'a> {
    pub fn new(svc: &'a Svc, coded: &'a Coded<'a>) -> Result<Self> {
        if svc.c == Some(0.0) || svc.c == Some(f64::INFINITY) {
            let must_be = "positive and finite (to allow no errors, call hard_margin())";
            return Err(Error::setting("c", svc.c.unwrap_or_default(), must_be));
        }
        svc.c.map_or(Ok(()), |c| check::positive("c", c))?;
        if coded.n_classes > MOST_CLASSES {
            let message = format!(
                "y has {} classes, but Svc takes up to {MOST_CLASSES}; use LinearSvc, or Svr for numbers",
                coded.n_classes
            );
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        let factors = coded.factors(&svc.class_weights)?;
        let price = |row: usize| {
            svc.c.map_or(f64::INFINITY, |c| (c * factors[coded.codes[row] as usize]).min(f64::MAX))
        };
        let (rows, bounds) = costs(coded.codes.len(), coded.data.sample_weights(), price)?;
        let mut members = vec![Vec::new(); coded.n_classes];
        rows.into_iter()
            .zip(bounds)
            .for_each(|member| members[coded.codes[member.0] as usize].push(member));
        Ok(Self {
            coded,
            training: Training::new("Svc", &svc.settings, coded.data, true)?,
            members,
        })
    }

    /// The first class's rows, which are negative, and then the second's.
    pub fn problem(&self, (first, second): (usize, usize)) -> Problem {
        let side = |class: usize, sign: f64| {
            self.members[class].iter().map(move |&(row, bound)| (row, sign, sign * bound))
        };
        let both = side(first, -1.0).chain(side(second, 1.0));
        let variable = |(_, _, end): (usize, f64, f64)| Variable {
            value: 0.0,
            lower: end.min(0.0),
            upper: end.max(0.0),
        };
        Problem {
            points: both.clone().map(|entry| entry.0).collect(),
            targets: both.clone().map(|entry| entry.1).collect(),
            variables: both.map(variable).collect(),
            kink: 0.0,
            unit: 1.0,
            spread: 1.0,
        }
    }

    /// Runs `task` on `0..n_tasks`, as many at once as have room in the cache.
    pub fn run<R: Send>(
        &self,
        n_tasks: usize,
        limits: Limits<'_>,
        task: impl Fn(usize) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let largest = 2 * self.members.iter().map(Vec::len).max().unwrap_or(0);
        let bytes =
            KernelMatrix::stride(largest).saturating_pow(2).saturating_mul(size_of::<f64>());
        let is_small = n_tasks.saturating_mul(bytes) < 1 << 18;
        let n_workers = if is_small {
            1
        } else {
            (limits.cache_bytes / bytes).clamp(1, 4 * parallel::n_threads())
        };
        let shares = parallel::blocks(0..n_tasks, n_tasks.div_ceil(n_workers));
        let results = parallel::map(shares, |share| share.map(&task).collect::<Result<Vec<R>>>());
        Ok(results.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// Says which pair an error belongs to.
    pub fn place(&self, (first, second): (usize, usize), error: Error) -> Error {
        if self.members.len() == 2 || error.kind() == ErrorKind::Cancelled {
            return error;
        }
        let [a, b] = [first, second].map(|class| self.members[class][0].0);
        error.within(format_args!(
            "classes {first} and {second} in sorted order (those of rows {a} and {b})"
        ))
    }

    /// The machines and, given folds, a sigmoid for each.
    pub fn fit(&self, folds: Option<Folds>) -> Result<(Vote, Vec<Sigmoid>)> {
        let pairs: Vec<_> = pairs(self.members.len()).collect();
        let fits =
            self.training.with_matrix(pairs.len() > 1 || folds.is_some(), |matrix, limits| {
                let fit = |pair| {
                    let problem = self.problem(pair);
                    let solution = self.training.solve(&problem, matrix, limits)?;
                    let sigmoid = folds
                        .map(|folds| folds.calibrate(self, &problem, &solution, matrix, limits));
                    Ok((Fitted::new(&problem, &solution), sigmoid.transpose()?))
                };
                self.run(pairs.len(), limits, |index| {
                    fit(pairs[index]).map_err(|error| self.place(pairs[index], error))
                })
            })?;
        let (fits, sigmoids): (Vec<_>, Vec<_>) = fits.into_iter().unzip();
        let machines =
            self.training.finish(fits, self.members.iter().flatten().map(|member| member.0))?;
        let support_weight: f64 =
            machines.expansion.rows.iter().map(|&row| self.coded.weight(row)).sum();
        let support_share = (support_weight / self.coded.data.total_weight()).min(1.0);
        Ok((Vote { machines, support_share }, sigmoids.into_iter().flatten().collect()))
    }
}
