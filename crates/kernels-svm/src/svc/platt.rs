//! Probabilities from decision values: a sigmoid for each pair (Platt, 1999), and their coupling
//! (Wu, Lin and Weng, 2004).

use statlearn_compute::selection::quantile;
use statlearn_core::{KFold, Result};

use super::pairs::{Pairs, pairs};
use crate::smo::{KernelMatrix, Limits, Problem, Solution};

/// For the sigmoid, a decision value counts as at most this many times the margin, or the size that 90%
/// of them stay within. Otherwise one wild row would flatten it.
const FARTHEST: f64 = 5.0;

/// The log-odds of a pair's second class are `slope·f + intercept`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Sigmoid {
    pub slope: f64,
    pub intercept: f64,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Folds {
    pub count: usize,
    pub seed: u64,
}

impl Folds {
    /// Fits a pair's sigmoid to held-out decision values. With a class of one row, nothing can be
    /// held out, and the fitted values serve.
    pub fn calibrate(
        self,
        pairs: &Pairs<'_>,
        problem: &Problem,
        solution: &Solution,
        matrix: &KernelMatrix<'_>,
        limits: Limits<'_>,
    ) -> Result<Sigmoid> {
        // Folds are drawn on the rows in their own order, so the classes' names do not matter.
        let mut order: Vec<usize> = (0..problem.points.len()).collect();
        order.sort_unstable_by_key(|&index| problem.points[index]);
        let is_positive: Vec<bool> =
            order.iter().map(|&index| problem.targets[index] > 0.0).collect();
        let n_positives = is_positive.iter().filter(|&&positive| positive).count();
        let rows: Vec<usize> = order.iter().map(|&index| problem.points[index]).collect();
        let mut values = vec![0.0; rows.len()];
        if n_positives.min(rows.len() - n_positives) < 2 {
            values = pairs.training.evaluate(problem, solution, &rows, matrix)?;
        } else {
            for split in KFold::new(self.count.min(rows.len()))
                .seed(self.seed)
                .stratified(&is_positive)?
                .iter()
            {
                let mut fold = problem.clone();
                fold.cut_bounds(&split.test.iter().map(|&at| order[at]).collect::<Vec<_>>(), 0.0);
                let held_out: Vec<usize> = split.test.iter().map(|&at| rows[at]).collect();
                let solved = pairs.training.solve(&fold, matrix, limits)?;
                let fitted = pairs.training.evaluate(&fold, &solved, &held_out, matrix)?;
                split.test.iter().zip(fitted).for_each(|(&at, value)| values[at] = value);
            }
        }
        let weights: Vec<f64> = rows.iter().map(|&row| pairs.coded.weight(row)).collect();
        // The softened targets make even a rightly classified row cost more the farther out it lies.
        let sizes: Vec<f64> = values.iter().map(|value| value.abs()).collect();
        let limit = FARTHEST * quantile(&sizes, Some(&weights), 0.9).unwrap_or(0.0).max(1.0);
        values.iter_mut().for_each(|value| *value = value.clamp(-limit, limit));
        Ok(Sigmoid::fit(&values, &is_positive, &weights))
    }
}

fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

impl Sigmoid {
    /// Newton's method on the cross-entropy with Platt's softened targets, which keep the optimum
    /// finite. The slope is at least 0, so a larger value never means a smaller probability.
    fn fit(values: &[f64], is_positive: &[bool], weights: &[f64]) -> Self {
        let mut sizes = [0.0; 2];
        is_positive
            .iter()
            .zip(weights)
            .for_each(|(&positive, weight)| sizes[usize::from(positive)] += weight);
        let (total, targets) =
            (sizes[0] + sizes[1], [1.0 / (sizes[0] + 2.0), 1.0 - 1.0 / (sizes[1] + 2.0)]);
        let shares = || weights.iter().map(|weight| weight / total);
        let centre: f64 = values.iter().zip(shares()).map(|(value, share)| value * share).sum();
        let spread =
            values.iter().map(|value| (value - centre).abs()).fold(f64::MIN_POSITIVE, f64::max);
        let points: Vec<[f64; 3]> = (values.iter().zip(is_positive).zip(shares()))
            .map(|((value, &positive), share)| {
                [(value - centre) / spread, targets[usize::from(positive)], share]
            })
            .collect();
        let loss = |slope: f64, level: f64| -> f64 {
            let term = |&[x, target, share]: &[f64; 3]| {
                let z = slope * x + level;
                share * (z.max(0.0) - target * z + (-z.abs()).exp().ln_1p())
            };
            points.iter().map(term).sum()
        };
        let mean: f64 =
            points.iter().map(|point| point[1] * point[2]).sum::<f64>().clamp(1e-15, 1.0 - 1e-15);
        let flat = (mean / (1.0 - mean)).ln();
        let (mut slope, mut level, mut least) = (0.0, flat, loss(0.0, flat));
        for _ in 0..100 {
            let (mut gradient, mut hessian) = ([0.0; 2], [1e-14, 0.0, 1e-14]);
            for &[x, target, share] in &points {
                let p = logistic(slope * x + level);
                let (error, curvature) = (share * (p - target), share * p * (1.0 - p));
                gradient = [gradient[0] + error * x, gradient[1] + error];
                hessian = [
                    hessian[0] + curvature * x * x,
                    hessian[1] + curvature * x,
                    hessian[2] + curvature,
                ];
            }
            let determinant = hessian[0] * hessian[2] - hessian[1] * hessian[1];
            let slope_step = (hessian[1] * gradient[1] - hessian[2] * gradient[0]) / determinant;
            let level_step = (hessian[1] * gradient[0] - hessian[0] * gradient[1]) / determinant;
            if -(slope_step * gradient[0] + level_step * gradient[1]) < 1e-15 {
                break;
            }
            let trials = (0..30).map(|halvings| 0.5_f64.powi(halvings));
            let mut trials =
                trials.map(|size| (slope + size * slope_step, level + size * level_step));
            let Some(better) = trials.find(|&(slope, level)| loss(slope, level) < least) else {
                break;
            };
            (slope, level, least) = (better.0, better.1, loss(better.0, better.1));
        }
        let fitted = Self { slope: slope / spread, intercept: level - slope / spread * centre };
        let is_sound = fitted.slope > 0.0 && fitted.intercept.is_finite();
        if is_sound { fitted } else { Self { slope: 0.0, intercept: flat } }
    }
}

/// The class probabilities p that best agree with those of each pair: the least Σ (rⱼᵢpᵢ − rᵢⱼpⱼ)².
pub(super) fn couple(values: &[f64], sigmoids: &[Sigmoid], probabilities: &mut [f64]) {
    let log_odds = |index: usize| sigmoids[index].slope * values[index] + sigmoids[index].intercept;
    if let [first, second] = probabilities {
        return (*first, *second) = (logistic(-log_odds(0)), logistic(log_odds(0)));
    }
    // With Q the matrix of that sum, p is proportional to (Q + 11ᵀ)⁻¹1, which is positive definite.
    let k = probabilities.len();
    let mut matrix = vec![1.0; k * k];
    for (index, (first, second)) in pairs(k).enumerate() {
        let second_wins = logistic(log_odds(index).clamp(-30.0, 30.0));
        let first_wins = 1.0 - second_wins;
        matrix[first * k + first] += second_wins * second_wins;
        matrix[second * k + second] += first_wins * first_wins;
        matrix[first * k + second] -= first_wins * second_wins;
    }
    probabilities.fill(1.0);
    for pivot in 0..k {
        let (above, below) = matrix.split_at_mut((pivot + 1) * k);
        let pivot_row = &above[pivot * k..];
        for (row, values) in (pivot + 1..).zip(below.chunks_exact_mut(k)) {
            let factor = pivot_row[row] / pivot_row[pivot];
            values[row..]
                .iter_mut()
                .zip(&pivot_row[row..])
                .for_each(|(value, by)| *value -= factor * by);
            probabilities[row] -= factor * probabilities[pivot];
        }
    }
    for row in (0..k).rev() {
        let known: f64 =
            (row + 1..k).map(|column| matrix[row * k + column] * probabilities[column]).sum();
        probabilities[row] = (probabilities[row] - known) / matrix[row * k + row];
    }
    // Rounding must not make an unlikely class impossible.
    probabilities.iter_mut().for_each(|p| *p = p.max(f64::EPSILON));
    let total: f64 = probabilities.iter().sum();
    probabilities.iter_mut().for_each(|p| *p /= total);
}
