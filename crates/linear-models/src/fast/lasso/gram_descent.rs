//! Coordinate descent on a Gram matrix, finished by exact steps on the nonzero slopes.
//!
//! Descent finds which slopes are nonzero, but crawls on correlated columns. A Cholesky factor does
//! not, so it is brought up to date whenever the sweeps so far have cost as much as that would.

use statlearn_compute::dispatch;
use statlearn_compute::simd::{Aligned, odd_stride};
use statlearn_compute::slices::add_scaled_in;
use statlearn_core::{Monitor, Result};

use super::support_factor::SupportFactor;
use crate::objective::penalty::Penalty;

/// A symmetric matrix with room to grow.
#[derive(Debug, Default)]
pub(crate) struct Gram {
    values: Aligned<f64>,
    stride: usize,
    size: usize,
}

impl Gram {
    pub(crate) fn len(&self) -> usize {
        self.size
    }

    #[inline(always)]
    pub(crate) fn row(&self, k: usize) -> &[f64] {
        &self.values[k * self.stride..][..self.size]
    }

    /// Grows to `size`, where `entry(i, j)` gives the entries of each new row i for j ≤ i.
    pub(crate) fn grow(&mut self, size: usize, entry: impl Fn(usize, usize) -> f64) -> Result<()> {
        if size > self.stride {
            let stride = odd_stride(size + self.size / 2);
            let mut values = Aligned::try_zeros("the working set's Gram matrix", stride, stride)?;
            statlearn_compute::prefer_huge_pages(&mut values);
            (0..self.size)
                .for_each(|k| values[k * stride..][..self.size].copy_from_slice(self.row(k)));
            (self.values, self.stride) = (values, stride);
        }
        let (values, stride) = (&mut *self.values, self.stride);
        for rows in statlearn_compute::parallel::blocks(self.size..size, 8) {
            for j in 0..rows.end {
                for i in rows.start.max(j)..rows.end {
                    let value = entry(i, j);
                    (values[i * stride + j], values[j * stride + i]) = (value, value);
                }
            }
        }
        self.size = size;
        Ok(())
    }

    /// Keeps the given rows and columns, which must ascend.
    fn retain(&mut self, kept: &[usize]) {
        let (values, stride) = (&mut *self.values, self.stride);
        for (i, &old_row) in kept.iter().enumerate() {
            for (j, &old_column) in kept.iter().enumerate() {
                values[i * stride + j] = values[old_row * stride + old_column];
            }
        }
        self.size = kept.len();
    }
}

/// Minimises a quadratic plus the penalties.
#[derive(Debug, Default)]
pub(crate) struct GramDescent {
    pub gram: Gram,
    /// The quadratic's gradient at the current slopes.
    pub gradient: Vec<f64>,
    factor: SupportFactor,
    /// The ridge part of each member's penalty as the factor has it. One that is a little out of
    /// date still gives good steps.
    factored_ridges: Vec<f64>,
    /// The work of the sweeps that the factor has not yet been paid with.
    credit: f64,
}

impl GramDescent {
    pub(crate) fn retain(&mut self, kept: &[usize]) {
        if kept.len() == self.gram.len() {
            return;
        }
        for position in (0..self.factor.len()).rev() {
            match kept.binary_search(&self.factor.order[position]) {
                Ok(index) => self.factor.order[position] = index,
                Err(_) => self.factor.remove(position),
            }
        }
        self.gram.retain(kept);
        self.factored_ridges =
            kept.iter().map(|&k| self.factored_ridges.get(k).copied().unwrap_or(0.0)).collect();
    }

    /// Forgets the matrix, for a new one of the same members.
    pub(crate) fn clear(&mut self) {
        self.factor.clear();
        (self.gram.size, self.credit) = (0, f64::MAX);
    }

    /// The squared certificate, before it is divided by the objective.
    pub(crate) fn decrement(&self, slopes: &[f64], penalties: &[Penalty]) -> f64 {
        (0..slopes.len())
            .map(|k| penalties[k].decrement(slopes[k], self.gradient[k], self.gram.row(k)[k]))
            .sum()
    }

    /// Adds the effect of changes in some slopes to the gradient.
    pub(crate) fn shift(&mut self, changes: impl Iterator<Item = (usize, f64)>) {
        dispatch!(|simd| for (k, change) in changes {
            if change != 0.0 {
                add_scaled_in(simd, &mut self.gradient, change, self.gram.row(k));
            }
        });
    }

    /// Moves the slopes until the decrement is at most `goal`, or stops falling. Returns the number
    /// of sweeps.
    pub(crate) fn minimise(
        &mut self,
        slopes: &mut [f64],
        penalties: &[Penalty],
        goal: f64,
        most_sweeps: usize,
        monitor: Monitor<'_>,
    ) -> Result<usize> {
        const PATIENCE: usize = 30;
        let (mut best, mut idle) = (f64::INFINITY, 0);
        for sweep in 0..most_sweeps {
            let is_factored = self.update_factor(slopes, penalties);
            let is_exact = is_factored && self.exact_step(slopes, penalties);
            let decrement = self.decrement(slopes, penalties);
            // Only rounding keeps exact steps on an unchanging support from making headway.
            let entering = (0..slopes.len()).any(|k| {
                slopes[k] == 0.0
                    && penalties[k].decrement(0.0, self.gradient[k], self.gram.row(k)[k])
                        > 1e-3 * decrement
            });
            idle = if decrement < 0.5 * best {
                0
            } else {
                idle + if is_factored && !entering { 10 } else { 0 }
            };
            best = best.min(decrement);
            if decrement <= goal || decrement.is_nan() || idle > 10 * PATIENCE {
                return Ok(sweep + 1);
            }
            let negligible = if is_exact { (0.1 * goal).max(1e-4 * decrement) } else { 0.1 * goal }
                / slopes.len() as f64;
            self.sweep(slopes, penalties, negligible, is_exact && entering);
            if slopes.len() > 500 || sweep % 64 == 63 {
                monitor.step("sweep", sweep, None)?;
            }
        }
        Ok(most_sweeps)
    }

    /// One step that only approaches the minimum, for a caller that checks it and goes on from there.
    /// It reads the factor, and little of the Gram matrix. Returns whether the factor was at hand.
    pub(crate) fn quick_step(&mut self, slopes: &mut [f64], penalties: &[Penalty]) -> bool {
        self.sweep(slopes, penalties, 0.0, true);
        let is_factored = self.update_factor(slopes, penalties);
        if is_factored {
            self.step_with_signs_held(slopes, penalties);
        }
        is_factored
    }

    fn sweep(
        &mut self,
        slopes: &mut [f64],
        penalties: &[Penalty],
        negligible: f64,
        only_zeros: bool,
    ) {
        let mut updates = 1;
        dispatch!(|simd| for (k, slope) in slopes.iter_mut().enumerate() {
            let (row, gradient) = (self.gram.row(k), self.gradient[k]);
            if !(only_zeros && *slope != 0.0)
                && penalties[k].decrement(*slope, gradient, row[k]) > negligible
            {
                let best = penalties[k].minimiser(*slope, gradient, row[k]);
                add_scaled_in(simd, &mut self.gradient, best - *slope, row);
                (*slope, updates) = (best, updates + 1);
            }
        });
        self.credit += (updates * (slopes.len() + 64)) as f64;
    }

    /// Makes the factor that of the nonzero slopes, if the credit covers it.
    fn update_factor(&mut self, slopes: &[f64], penalties: &[Penalty]) -> bool {
        let mut is_factored = vec![false; slopes.len()];
        self.factor.order.iter().for_each(|&k| is_factored[k] = true);
        self.factored_ridges.resize(slopes.len(), 0.0);
        let support = || (0..slopes.len()).filter(|&k| slopes[k] != 0.0);
        let entering: Vec<usize> = support().filter(|&k| !is_factored[k]).collect();
        let leaving: Vec<usize> = (0..self.factor.len())
            .rev()
            .filter(|&at| slopes[self.factor.order[at]] == 0.0)
            .collect();
        let size = support().count() as f64;
        let is_stale = |&k: &usize| {
            !(0.5 * self.factored_ridges[k]..=1.5 * self.factored_ridges[k])
                .contains(&penalties[k].l2)
        };
        let by_updates = (entering.len() as f64 / 3.0 + leaving.len() as f64) * size * size;
        let by_updates =
            if self.factor.order.iter().any(is_stale) { f64::INFINITY } else { by_updates };
        let afresh = (size / 20.0 + 8.0) * size * size;
        let (cost, allowance) = (by_updates.min(afresh), 10.0 * size * slopes.len() as f64);
        if cost > self.credit + allowance {
            return false;
        }
        self.credit = (self.credit - (cost - allowance).max(0.0)).min(afresh);
        let entering = if afresh < by_updates { support().collect() } else { entering };
        entering.iter().for_each(|&k| self.factored_ridges[k] = penalties[k].l2);
        let entry = |i: usize, j: usize| {
            self.gram.row(i)[j] + if i == j { self.factored_ridges[i] } else { 0.0 }
        };
        if afresh < by_updates {
            self.factor.replace(entering, entry);
        } else {
            leaving.into_iter().for_each(|position| self.factor.remove(position));
            self.factor.extend(&entering, entry);
        }
        self.factor.len() == size as usize
    }

    /// Steps towards the minimum with the signs held, dropping each slope that reaches 0 on the way.
    fn step_with_signs_held(&mut self, slopes: &mut [f64], penalties: &[Penalty]) {
        let mut pull: Vec<f64> = self
            .factor
            .order
            .iter()
            .map(|&k| -penalties[k].kkt_violation(slopes[k], self.gradient[k]))
            .collect();
        self.factor.cholesky().solve_lower(&mut pull);
        loop {
            let mut step = pull.clone();
            self.factor.cholesky().solve_upper(&mut step);

            let order = &self.factor.order;
            let crosses =
                |at: &usize| penalties[order[*at]].l1 > 0.0 && slopes[order[*at]] * step[*at] < 0.0;
            let crossings =
                (0..step.len()).filter(crosses).map(|at| (at, -slopes[order[at]] / step[at]));
            let first =
                crossings.filter(|crossing| crossing.1 <= 1.0).min_by(|a, b| a.1.total_cmp(&b.1));
            let length = first.map_or(1.0, |(_, length)| length);
            order.iter().zip(&step).for_each(|(&k, step)| slopes[k] += length * step);
            let Some((position, _)) = first else { break };
            slopes[order[position]] = 0.0;
            self.factor.remove_with(position, &mut pull);

            pull.iter_mut().for_each(|pull| *pull *= 1.0 - length);
        }
    }

    /// That step with its effect on the gradient, undone unless the objective fell. Returns whether it did.
    fn exact_step(&mut self, slopes: &mut [f64], penalties: &[Penalty]) -> bool {
        let (start, start_gradient, members) =
            (slopes.to_vec(), self.gradient.clone(), self.factor.order.clone());
        self.step_with_signs_held(slopes, penalties);
        self.shift(members.iter().map(|&k| (k, slopes[k] - start[k])));
        let gain = |&k: &usize| {
            let (Penalty { l1, l2 }, from, to) = (penalties[k], start[k], slopes[k]);
            let midway = 0.5 * (start_gradient[k] + self.gradient[k] + l2 * (from + to));
            (from - to) * midway + l1 * (from.abs() - to.abs())
        };
        let rounding: f64 = members
            .iter()
            .map(|&k| 1e-14 * ((start[k] - slopes[k]) * start_gradient[k]).abs())
            .sum();
        let fell = members.iter().map(gain).sum::<f64>() >= -rounding;
        if !fell {
            slopes.copy_from_slice(&start);
            self.factor.clear();
            (self.gradient, self.credit) = (start_gradient, 0.0);
        }
        fell
    }
}
