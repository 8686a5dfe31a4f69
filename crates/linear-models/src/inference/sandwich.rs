//! The meat of the sandwich, Σ s·sᵀ, where each s is the summed score of a group of rows.
//!
//! | groups | errors |
//! |---|---|
//! | single rows | White (1980); MacKinnon and White (1985) |
//! | clusters | Liang and Zeger (1986) |
//! | all runs of lags + 1 rows, whose overlaps are Bartlett's weights | Newey and West (1987) |

use std::ops::Range;

use statlearn_compute::slices::{add_scaled, dot, sum};
use statlearn_compute::{gram, product, set_product, sparse_gram};
use statlearn_core::faer::{Mat, MatMut, MatRef, Scale};
use statlearn_core::{Error, ErrorKind, Monitor, Result, Sparse, Storage};
use statlearn_linalg_utils::SymmetricEigen;

use super::assumptions::{Plan, StandardErrors};
use super::centered::Centered;
use super::covariance::{Covariance, Meat};
use super::diagnostics::FULL_LEVERAGE;
use crate::solvers::basis::centers_of_filled_columns;

/// An eigenvalue of the meat under minus this share of the largest is more than rounding.
const NEGATIVE: f64 = 1e-10;

/// The rows' scores. In each linear predictor, a row's is a number times (1, its centered features).
pub(super) struct Scores<'a> {
    pub rows: Centered<'a>,
    /// That number for one observation, for one predictor after another.
    pub values: Vec<f64>,
    /// The number of observations in each row.
    pub copies: Vec<f64>,
    /// Whitens a score: it has 1 + p rows for each predictor.
    pub root: MatRef<'a, f64>,
    /// The coefficients that the small-sample factors count.
    pub rank: usize,
    pub monitor: Monitor<'a>,
}

/// Groups of rows, each a range of `order`.
struct Groups<'a> {
    order: &'a [usize],
    len: usize,
    range: &'a (dyn Fn(usize) -> Range<usize> + Sync),
}

impl Groups<'_> {
    fn rows(&self, group: usize) -> impl Iterator<Item = usize> {
        self.order[(self.range)(group)].iter().copied()
    }
}

/// What turns a meat into a covariance.
#[derive(Clone, Copy)]
pub(super) struct Sandwich {
    pub errors: StandardErrors,
    /// The observations and the coefficients that the small-sample factors count.
    pub n: f64,
    pub rank: usize,
    /// Those that classical tests would have.
    pub df: f64,
}

impl Sandwich {
    pub(super) fn unclustered(self, meat: Mat<f64>) -> Covariance {
        let Self { errors, n, rank, df } = self;
        let (factor, name) = match errors {
            StandardErrors::NeweyWest { lags } => {
                (1.0 / (lags + 1) as f64, format!("Newey-West ({lags} lags)"))
            }
            StandardErrors::Hc1 => (n * (n - rank as f64).recip(), "HC1".to_owned()),
            _ => (1.0, format!("{errors:?}").to_uppercase()),
        };
        Covariance {
            meat: Meat::Matrix(Scale(factor) * meat),
            df,
            description: format!("; {name} standard errors"),
        }
    }

    /// For two factors: the meat of each, less that of their intersections. `meat_of` gives that of the
    /// factor in some place, or after them of the intersections, and its number of clusters.
    pub(super) fn clustered(
        self,
        names: &[String],
        meat_of: impl Fn(usize) -> Result<(Mat<f64>, usize)>,
    ) -> Result<Covariance> {
        let adjusted =
            |(meat, count): (Mat<f64>, usize)| Scale(count as f64 / (count as f64 - 1.0)) * meat;
        let mut parts = Vec::new();
        let mut fewest = usize::MAX;
        let mut listed = Vec::new();
        for (place, name) in names.iter().enumerate() {
            let (meat, count) = meat_of(place)?;
            if count < 2 {
                let message =
                    format!("clustered errors need two clusters or more, but {name:?} has {count}");
                return Err(Error::new(ErrorKind::Degenerate, message));
            }
            parts.push(adjusted((meat, count)));
            fewest = fewest.min(count);
            listed.push(format!("{name} ({count})"));
        }
        let mut description = format!("; standard errors clustered by {}", listed.join(" and "));
        let mut meat = parts.remove(0);
        if let [second] = &parts[..] {
            meat = meat + second - adjusted(meat_of(names.len())?);
            if drop_negative_part(&mut meat)? {
                description += ", with negative eigenvalues set to 0";
            }
        }
        let Self { errors, n, rank, df } = self;
        let factor =
            if errors == StandardErrors::Hc1 { (n - 1.0) * (n - rank as f64).recip() } else { 1.0 };
        let df = if df.is_finite() { (fewest - 1) as f64 } else { df };
        Ok(Covariance { meat: Meat::Matrix(Scale(factor) * meat), df, description })
    }
}

/// Under HC2 and HC3, divides each row's score by a power of 1 − its leverage.
pub(super) fn adjust_for_leverage<L: AsRef<[f64]>>(
    values: &mut [f64],
    errors: StandardErrors,
    leverages: impl FnOnce() -> Result<L>,
) -> Result<()> {
    let power = match errors {
        StandardErrors::Hc2 => 0.5,
        StandardErrors::Hc3 => 1.0,
        _ => return Ok(()),
    };
    let leverages = leverages()?;
    if let Some(row) = leverages.as_ref().iter().position(|&h| h >= FULL_LEVERAGE) {
        let message =
            format!("row {row} has leverage 1, so HC2 and HC3 are undefined; use HC0 or HC1");
        return Err(Error::new(ErrorKind::Degenerate, message));
    }
    values
        .iter_mut()
        .zip(leverages.as_ref())
        .for_each(|(value, h)| *value /= (1.0 - h).powf(power));
    Ok(())
}

impl Scores<'_> {
    /// The robust covariance that the plan asks for, where classical tests would have `df`.
    pub(super) fn covariance(&self, plan: &Plan<'_>, df: f64) -> Result<Covariance> {
        let sandwich = Sandwich { errors: plan.errors, n: sum(&self.copies), rank: self.rank, df };
        let Some(clusters) = plan.clusters else {
            let lags = if let StandardErrors::NeweyWest { lags } = plan.errors { lags } else { 0 };
            return Ok(sandwich.unclustered(self.meat_of_runs(lags)?));
        };
        let codes = clusters.codes();
        sandwich.clustered(clusters.names(), |place| match codes.get(place) {
            Some(codes) => self.of_clusters(|row| u64::from(codes[row])),
            None => self.of_clusters(|row| {
                u64::from(codes[0][row]) << u32::BITS | u64::from(codes[1][row])
            }),
        })
    }

    /// The meat of all runs of lags + 1 rows.
    pub(super) fn meat_of_runs(&self, lags: usize) -> Result<Mat<f64>> {
        let n_rows = self.copies.len();
        if lags >= n_rows {
            return Err(Error::setting("lags", lags, format_args!("fewer than the {n_rows} rows")));
        }
        let order = Vec::from_iter(0..n_rows);
        let roots_of_copies = Vec::from_iter(self.copies.iter().map(|copies| copies.sqrt()));
        let run = |last: usize| last.saturating_sub(lags)..n_rows.min(last + 1);
        self.meat(&Groups { order: &order, len: n_rows + lags, range: &run }, &roots_of_copies)
    }

    /// The meat, and the number of clusters.
    fn of_clusters(&self, key: impl Fn(usize) -> u64) -> Result<(Mat<f64>, usize)> {
        let counted = (0..self.copies.len()).filter(|&row| self.copies[row] > 0.0);
        let mut keyed = Vec::from_iter(counted.map(|row| (key(row), row)));
        keyed.sort_unstable();
        let mut starts = vec![0];
        for cluster in keyed.chunk_by(|a, b| a.0 == b.0) {
            starts.push(starts[starts.len() - 1] + cluster.len());
        }
        let order = Vec::from_iter(keyed.iter().map(|pair| pair.1));
        let len = starts.len() - 1;
        let groups =
            Groups { order: &order, len, range: &|cluster| starts[cluster]..starts[cluster + 1] };
        Ok((self.meat(&groups, &self.copies)?, len))
    }

    /// One row's number in each predictor.
    fn of_row(&self, row: usize) -> impl Iterator<Item = f64> {
        self.values[row..].iter().step_by(self.copies.len()).copied()
    }

    /// Room for 1, and then a row's centered features.
    pub(super) fn line(&self) -> Vec<f64> {
        vec![1.0; 1 + self.rows.x.n_columns()]
    }

    /// Adds a multiple of a row's score to a sum.
    pub(super) fn add_score(&self, row: usize, factor: f64, line: &mut [f64], sum: &mut [f64]) {
        self.rows.pack(row..row + 1, &mut line[1..]);
        for (sum, value) in sum.chunks_mut(line.len()).zip(self.of_row(row)) {
            add_scaled(sum, factor * value, line);
        }
    }

    /// Σ s·sᵀ in whitened coordinates, where each row's score enters times its factor.
    fn meat(&self, groups: &Groups<'_>, factors: &[f64]) -> Result<Mat<f64>> {
        let (width, rank) = self.root.shape();
        if rank == 0 || groups.len == 0 {
            return Ok(Mat::zeros(rank, rank));
        }
        if let (Storage::Sparse(sparse), None) = (self.rows.x.storage(), &self.rows.center.within) {
            return self.sparse_meat(sparse, groups, factors);
        }
        // Whitening before squaring keeps the digits of ill-conditioned columns.
        gram(groups.len, rank, &|band, tile, stride| {
            self.monitor.step("group", band.start, Some(groups.len))?;
            let mut sums = Mat::zeros(width, band.len());
            let mut line = self.line();
            for (k, group) in band.clone().enumerate() {
                for row in groups.rows(group).filter(|&row| factors[row] > 0.0) {
                    self.add_score(row, factors[row], &mut line, sums.col_as_slice_mut(k));
                }
            }
            let whitened =
                MatMut::from_column_major_slice_with_stride_mut(tile, rank, band.len(), stride);
            set_product(whitened, self.root.transpose(), sums.as_ref());
            Ok(())
        })
    }

    /// Whitening would fill sparse scores in, so it comes last.
    fn sparse_meat(&self, x: Sparse<'_>, groups: &Groups<'_>, factors: &[f64]) -> Result<Mat<f64>> {
        let mut rest_of_center = self.rows.center.point().to_vec();
        let shifts = centers_of_filled_columns(self.rows.x, &rest_of_center);
        shifts.iter().for_each(|&(j, _)| rest_of_center[j] = 0.0);
        let length = 1 + rest_of_center.len();
        let list = |group: usize, entries: &mut Vec<(usize, f64)>| {
            for row in groups.rows(group) {
                for (output, value) in self.of_row(row).enumerate().filter(|pair| pair.1 != 0.0) {
                    let score = factors[row] * value;
                    let first = output * length;
                    entries.push((first, score));
                    x.for_each_in(row, |j, x| entries.push((first + 1 + j, score * x)));
                    entries
                        .extend(shifts.iter().map(|&(j, shift)| (first + 1 + j, -score * shift)));
                }
            }
            entries.sort_by_key(|entry| entry.0);
            entries.dedup_by(|later, earlier| {
                (later.0 == earlier.0).then(|| earlier.1 += later.1).is_some()
            });
        };
        let width = self.root.nrows();
        let per_group = (x.n_stored() / groups.len + 1).min(width);
        let raw =
            sparse_gram(groups.len, width, groups.len * per_group.pow(2), self.monitor, &list)?;

        let mut root = self.root.to_owned();
        for k in 0..root.ncols() {
            for block in root.col_as_slice_mut(k).chunks_mut(length) {
                block[0] -= dot(&rest_of_center, &block[1..]);
            }
        }
        Ok(product(root.transpose(), product(raw.as_ref(), root.as_ref()).as_ref()))
    }
}

/// A difference of meats need not be a covariance. Returns whether it had to be made one.
fn drop_negative_part(meat: &mut Mat<f64>) -> Result<bool> {
    let size = meat.nrows();
    if size == 0 {
        return Ok(false);
    }
    let SymmetricEigen { values, vectors } = SymmetricEigen::new(meat.as_ref())?;
    let is_indefinite = values[size - 1] < -NEGATIVE * values[0];
    if is_indefinite {
        let root = Mat::from_fn(size, size, |i, k| vectors[(i, k)] * values[k].max(0.0).sqrt());
        *meat = product(root.as_ref(), root.transpose());
    }
    Ok(is_indefinite)
}
