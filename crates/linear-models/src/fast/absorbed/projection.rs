//! Solves DᵀWD·a = b, for several right sides at once.
//!
//! The largest factor's block is diagonal, so it is eliminated. What is left is the Schur complement
//! S on the other levels, which is solved by conjugate gradients (Hestenes and Stiefel, 1952) with its
//! diagonal as the preconditioner. S is singular, but every right side is in its range.

use std::array::from_fn;
use std::ops::Range;

use statlearn_compute::{dispatch, parallel};
use statlearn_core::{Error, ErrorKind, Monitor, Result};

use super::groups::{Groups, n_tasks};
use crate::fast::join::join_sized;

/// The right sides that fill a cache line.
pub(crate) const WIDTH: usize = 8;

/// A diagonal entry of S under this share of its level's weight is 0, but for rounding.
pub(super) const NESTED: f64 = 1e-11;
/// A direction with under this share of its levels' weight as its curvature is in the null space of S.
const FLAT: f64 = 1e-14;
/// The roundings in a level's sum over its rows.
const ROUNDINGS: f64 = 100.0;
/// Without rounding, conjugate gradients end within a step for each unknown.
const STEPS_PER_LEVEL: usize = 10;

/// `target += factor·source`.
#[inline(always)]
pub(super) fn add<const N: usize>(target: &mut [f64; N], factor: f64, source: &[f64; N]) {
    *target = from_fn(|k| target[k] + factor * source[k]);
}

/// Σ scaleᵢ·aᵢ·bᵢ for each right side.
fn products<const N: usize>(
    a: &[[f64; N]],
    b: &[[f64; N]],
    scale: impl Fn(usize) -> f64,
) -> [f64; N] {
    let mut total = [0.0; N];
    for (level, (a, b)) in a.iter().zip(b).enumerate() {
        add(&mut total, scale(level), &from_fn(|k| a[k] * b[k]));
    }
    total
}

/// The sum of the tasks' tables.
pub(super) fn merged<const N: usize>(
    tables: impl IntoIterator<Item = Vec<[f64; N]>>,
) -> Vec<[f64; N]> {
    let merge = |mut total: Vec<[f64; N]>, table: Vec<[f64; N]>| {
        total.iter_mut().zip(&table).for_each(|(total, entry)| add(total, 1.0, entry));
        total
    };
    tables.into_iter().reduce(merge).unwrap_or_default()
}

pub(crate) struct Projection<'a> {
    pub groups: &'a Groups<'a>,
    /// In the sorted order; `None` where all are 1.
    weights: Option<Vec<f64>>,
    /// The reciprocal of each level's weight, or 0 if it has none.
    pub per_weight: Vec<f64>,
    /// The same for the diagonal of S.
    pub(super) preconditioner: Vec<f64>,
    /// The share of the rows' squares that rounding can leave in the squared residual. That part need
    /// not be in the range of S.
    noise: f64,
    monitor: Monitor<'a>,
}

impl<'a> Projection<'a> {
    pub(crate) fn new(
        groups: &'a Groups<'a>,
        weights: Option<&[f64]>,
        monitor: Monitor<'a>,
    ) -> Self {
        let reciprocal = |total: f64| if total.is_normal() { total.recip() } else { 0.0 };
        let (totals, sorted) = join_sized(
            WIDTH * groups.levels.n_rows(),
            || groups.levels.totals(|row| weights.map_or(1.0, |weights| weights[row])),
            || weights.filter(|_| groups.n_others() > 0).map(|weights| groups.sorted(weights)),
        );
        let per_weight = totals.iter().copied().map(reciprocal).collect();
        let mut projection = Self {
            groups,
            weights: sorted,
            per_weight,
            preconditioner: Vec::new(),
            noise: 0.0,
            monitor,
        };
        let entry = |(&[diagonal], total): (&[f64; 1], &f64)| {
            if diagonal > NESTED * total { reciprocal(diagonal) } else { 0.0 }
        };
        projection.preconditioner = projection.diagonal().iter().zip(&totals).map(entry).collect();
        let total_weight: f64 = totals[groups.n_others()..].iter().sum();
        let magnified = |(scale, total): (&f64, &f64)| (scale * total) * (total / total_weight);
        let magnification: f64 = projection.preconditioner.iter().zip(&totals).map(magnified).sum();
        projection.noise = (ROUNDINGS * f64::EPSILON).powi(2) * magnification;
        projection
    }

    /// Ranges of groups with about equal numbers of rows.
    fn tasks(&self) -> impl Iterator<Item = Range<usize>> {
        let n = self.groups.levels.n_rows();
        let count = n_tasks(n, self.groups.n_others());
        let first = move |task: usize| match task == count {
            true => self.groups.len(),
            false => {
                self.groups.starts.partition_point(|&start| (start as usize) < task * n / count)
            }
        };
        (0..count).map(move |task| first(task)..first(task + 1))
    }

    /// Calls `visit(levels, weight)` for each row of a group.
    #[inline(always)]
    fn for_each_row(&self, group: usize, mut visit: impl FnMut(&[u32], f64)) {
        let rows = self.groups.rows(group);
        let others = self.groups.others(rows.clone());
        // Where the width and the weights are known, the compiler unrolls what they leave.
        match (self.groups.levels.factors.len() - 1, &self.weights) {
            (0, _) => {}
            (1, None) => others.iter().for_each(|&level| visit(&[level], 1.0)),
            (1, Some(weights)) => {
                others
                    .iter()
                    .zip(&weights[rows])
                    .for_each(|(&level, &weight)| visit(&[level], weight));
            }
            (width, weights) => {
                for (levels, row) in others.chunks_exact(width).zip(rows) {
                    visit(levels, weights.as_ref().map_or(1.0, |weights| weights[row]));
                }
            }
        }
    }

    /// The diagonal of S: Σ c·(1 − c/weight) over the groups, where c is the weight that a group
    /// shares with the level.
    fn diagonal(&self) -> Vec<[f64; 1]> {
        let n_others = self.groups.n_others();
        merged(parallel::map(self.tasks(), |groups| {
            let mut diagonal = vec![[0.0]; n_others];
            let mut shared = vec![0.0; n_others];
            for group in groups {
                self.for_each_row(group, |levels, weight| {
                    levels.iter().for_each(|&level| shared[level as usize] += weight);
                });
                for &level in self.groups.others(self.groups.rows(group)) {
                    let shared = std::mem::take(&mut shared[level as usize]);
                    diagonal[level as usize][0] +=
                        shared * (1.0 - shared * self.per_weight[n_others + group]);
                }
            }
            diagonal
        }))
    }

    /// Given the other levels' effects, turns the groups' right sides into their effects. Returns the
    /// other levels' part of DᵀWD·a, which for right sides of 0 is S·others.
    pub(super) fn eliminate<const N: usize>(
        &self,
        others: &[[f64; N]],
        mut of_groups: &mut [[f64; N]],
    ) -> Vec<[f64; N]> {
        let split = |groups: Range<usize>| {
            (groups.start, of_groups.split_off_mut(..groups.len()).unwrap_or_default())
        };
        let tasks = Vec::from_iter(self.tasks().map(split));
        merged(parallel::map(tasks, |(first, of_groups)| {
            let mut product = vec![[0.0; N]; others.len()];
            dispatch!(|_simd| for (group, entry) in (first..).zip(of_groups.iter_mut()) {
                let mut right = *entry;
                self.for_each_row(
                    group,
                    #[inline(always)]
                    |levels, weight| {
                        levels
                            .iter()
                            .for_each(|&level| add(&mut right, -weight, &others[level as usize]));
                    },
                );
                let effect = right.map(|total| total * self.per_weight[others.len() + group]);
                *entry = effect;
                self.for_each_row(
                    group,
                    #[inline(always)]
                    |levels, weight| {
                        let mut fitted = effect;
                        levels
                            .iter()
                            .for_each(|&level| add(&mut fitted, 1.0, &others[level as usize]));
                        levels
                            .iter()
                            .for_each(|&level| add(&mut product[level as usize], weight, &fitted));
                    },
                );
            });
            product
        }))
    }

    /// Replaces b with a, from a `start` that may be empty. It stops once the squared residual, over
    /// the diagonal of S, is within `goals`, or within the rounding of rows with these `row_squares`.
    pub(crate) fn solve<const N: usize>(
        &self,
        b: &mut [[f64; N]],
        start: &[[f64; N]],
        goals: [f64; N],
        row_squares: [f64; N],
    ) -> Result<()> {
        let n_others = self.groups.n_others();
        let (others, of_groups) = b.split_at_mut(n_others);
        let mut residual = others.to_vec();
        others.fill([0.0; N]);
        // A right side of 0 has no tolerance, and so must start at its solution.
        for (a, start) in others.iter_mut().zip(start) {
            *a = from_fn(|k| if row_squares[k] > 0.0 { start[k] } else { 0.0 });
        }
        let fitted = self.eliminate(others, of_groups);
        residual.iter_mut().zip(&fitted).for_each(|(r, fitted)| add(r, -1.0, fitted));

        let mut goals: [f64; N] = from_fn(|k| goals[k] + self.noise * row_squares[k]);
        let mut direction = vec![[0.0; N]; n_others];
        let mut groups_direction = vec![[0.0; N]; of_groups.len()];
        let mut last_squares = [f64::INFINITY; N];
        for number in 0..=STEPS_PER_LEVEL * n_others {
            self.monitor.step("projection", number, None)?;
            let squares = products(&residual, &residual, |level| self.preconditioner[level]);
            let is_open: [bool; N] = from_fn(|k| squares[k] > goals[k]);
            if !is_open.contains(&true) {
                return Ok(());
            }
            let ratio = |over: [f64; N], under: [f64; N]| -> [f64; N] {
                from_fn(|k| if is_open[k] && under[k] > 0.0 { over[k] / under[k] } else { 0.0 })
            };
            let beta = ratio(squares, last_squares);
            for ((d, r), scale) in direction.iter_mut().zip(&residual).zip(&self.preconditioner) {
                *d = from_fn(|k| scale * r[k] + beta[k] * d[k]);
            }
            groups_direction.fill([0.0; N]);
            let image = self.eliminate(&direction, &mut groups_direction);
            let mut curvatures = products(&direction, &image, |_| 1.0);
            let weight = |level: usize| self.per_weight[level].recip().min(f64::MAX);
            let lengths = products(&direction, &direction, weight);
            for k in 0..N {
                if curvatures[k] <= FLAT * lengths[k] {
                    curvatures[k] = 0.0;
                    goals[k] = f64::INFINITY;
                }
            }
            let alpha = ratio(squares, curvatures);
            let advance = |values: &mut [[f64; N]], sign: f64, changes: &[[f64; N]]| {
                for (value, change) in values.iter_mut().zip(changes) {
                    add(value, sign, &from_fn(|k| alpha[k] * change[k]));
                }
            };
            advance(others, 1.0, &direction);
            advance(of_groups, 1.0, &groups_direction);
            advance(&mut residual, -1.0, &image);
            last_squares = squares;
        }
        let message = "the effects of the absorbed factors did not converge, since their levels are \
                       barely linked; absorb fewer factors, or use milder weights";
        Err(Error::new(ErrorKind::NotConverged, message))
    }
}
