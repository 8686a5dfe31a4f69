//! The exact leave-one-out error, from warm refits.

use statlearn_core::Result;

use super::pairs::{Pairs, pairs, vote};
use crate::smo::{KernelMatrix, Limits, Problem, Solution};

struct Solved {
    pair: (usize, usize),
    problem: Problem,
    solution: Solution,
}

impl Pairs<'_> {
    pub(super) fn leave_one_out_error(&self) -> Result<f64> {
        let pairs: Vec<_> = pairs(self.members.len()).collect();
        self.training.with_matrix(true, |matrix, limits| {
            let solved = self.run(pairs.len(), limits, |index| {
                let (pair, mut problem) = (pairs[index], self.problem(pairs[index]));
                let solution = self
                    .training
                    .solve(&problem, matrix, limits)
                    .map_err(|error| self.place(pair, error))?;
                problem.start_from(&solution);
                Ok(Solved { pair, problem, solution })
            })?;
            let places = self
                .members
                .iter()
                .enumerate()
                .flat_map(|(class, rows)| (0..rows.len()).map(move |at| (class, at)));
            let places: Vec<_> = places.collect();
            let errors = self.run(places.len(), limits, |index| {
                limits.monitor.step("row", index, Some(places.len()))?;
                let (class, at) = places[index];
                let is_right = self.survives(class, at, &solved, matrix, limits)?;
                Ok(if is_right { 0.0 } else { self.coded.weight(self.members[class][at].0) })
            })?;
            Ok(errors.iter().sum::<f64>() / self.coded.data.total_weight())
        })
    }

    /// Whether a class's row is classified rightly without one copy of itself.
    fn survives(
        &self,
        class: usize,
        at: usize,
        solved: &[Solved],
        matrix: &KernelMatrix<'_>,
        limits: Limits<'_>,
    ) -> Result<bool> {
        let row = self.members[class][at].0;
        let kept_share = (1.0 - self.coded.weight(row).recip()).max(0.0);
        if kept_share == 0.0 && self.members[class].len() == 1 {
            return Ok(false);
        }
        let mut values = vec![0.0; solved.len()];
        let mut wins_all = true;
        for (value, solved) in values.iter_mut().zip(solved) {
            let (first, second) = solved.pair;
            if first == class || second == class {
                let index = if first == class { at } else { self.members[first].len() + at };
                *value = self.value_without(solved, index, kept_share, matrix, limits)?;
                wins_all &= (*value > 0.0) == (second == class);
            }
        }
        if wins_all {
            return Ok(true);
        }
        for (value, Solved { pair, problem, solution }) in values.iter_mut().zip(solved) {
            if pair.0 != class && pair.1 != class {
                *value = self.training.evaluate(problem, solution, &[row], matrix)?[0];
            }
        }
        Ok(vote(&values, self.members.len()) == class)
    }

    /// The decision value of a variable's row, once its bound is cut to a share of what it was.
    fn value_without(
        &self,
        solved: &Solved,
        index: usize,
        kept_share: f64,
        matrix: &KernelMatrix<'_>,
        limits: Limits<'_>,
    ) -> Result<f64> {
        let value_in = |solution: &Solution| {
            solved.problem.targets[index] - solution.residuals[index] + solution.intercept
        };
        // Without a free variable the intercept is only bracketed, and any row may be its bracket.
        if solved.solution.values[index] == 0.0
            && solved.problem.variables.iter().any(|variable| variable.is_free())
        {
            return Ok(value_in(&solved.solution));
        }
        let mut problem = solved.problem.clone();
        problem.cut_bounds(&[index], kept_share);
        Ok(value_in(&self.training.solve(&problem, matrix, limits)?))
    }
}
