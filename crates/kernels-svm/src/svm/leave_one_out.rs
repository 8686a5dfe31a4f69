//! The exact leave-one-out error, from warm refits.

use statlearn_core::{Data, Label, Result};
use statlearn_linalg_utils::calibration::{Pair, vote};

use super::one_vs_one::OneVsOne;
use super::svc::Svc;
use super::training::Solver;
use crate::classes::Coded;
use crate::fast::kernel_cache::Reuse;
use crate::solvers::smo::problem::{Problem, Solution};

impl Svc {
    /// The exact share of rows that are misclassified when each is left out in turn.
    ///
    /// Only the support vectors need a refit, and each starts from the full solution. A weight of 3
    /// leaves out one of three copies. The default γ and the class weights stay those of all rows.
    pub fn leave_one_out_error<L: Label>(&self, data: Data<'_, L>) -> Result<f64> {
        let (coded, _) = Coded::new("Svc", data)?;
        let one_vs_one = self.one_vs_one(&coded)?;
        one_vs_one.training.with_solver(Reuse::ManyProblems, |solver| {
            let machines = one_vs_one.solve_pairs(solver, |pair, mut problem, solution| {
                problem.start_from(&solution);
                Ok(Solved { pair, problem, solution })
            })?;
            LeaveOneOut { one_vs_one: &one_vs_one, solver, machines }.error()
        })
    }
}

/// One pair's machine on all rows. Its problem starts from its solution.
struct Solved {
    pair: Pair,
    problem: Problem,
    solution: Solution,
}

struct LeaveOneOut<'a> {
    one_vs_one: &'a OneVsOne<'a>,
    solver: &'a Solver<'a>,
    machines: Vec<Solved>,
}

impl LeaveOneOut<'_> {
    fn error(&self) -> Result<f64> {
        let OneVsOne { coded, members, .. } = self.one_vs_one;
        let mut places = Vec::new();
        for (class, rows) in members.iter().enumerate() {
            places.extend((0..rows.len()).map(|position| (class, position)));
        }
        let errors = self.one_vs_one.map_tasks(self.solver, places.len(), |index| {
            self.solver.limits.monitor.step("row", index, Some(places.len()))?;
            let (class, position) = places[index];
            let is_right = self.is_right_when_left_out(class, position)?;
            Ok(if is_right { 0.0 } else { coded.weight(members[class][position]) })
        })?;
        Ok(errors.iter().sum::<f64>() / coded.data.total_weight())
    }

    /// Whether the row at a position in its class is classified rightly without one copy of itself.
    fn is_right_when_left_out(&self, class: usize, position: usize) -> Result<bool> {
        let OneVsOne { coded, members, .. } = self.one_vs_one;
        let row = members[class][position];
        let kept_fraction = (1.0 - coded.weight(row).recip()).max(0.0);
        let is_last_of_class = kept_fraction == 0.0 && members[class].len() == 1;
        if is_last_of_class {
            return Ok(false);
        }
        let has_class =
            |machine: &Solved| machine.pair.first == class || machine.pair.second == class;
        let mut values = vec![0.0; self.machines.len()];
        let mut wins_all = true;
        for (value, machine) in values.iter_mut().zip(&self.machines) {
            if has_class(machine) {
                let is_positive = machine.pair.second == class;
                let n_before = if is_positive { members[machine.pair.first].len() } else { 0 };
                *value = self.value_without(machine, n_before + position, kept_fraction)?;
                wins_all &= (*value > 0.0) == is_positive;
            }
        }
        if wins_all {
            return Ok(true);
        }
        for (value, machine) in values.iter_mut().zip(&self.machines) {
            if !has_class(machine) {
                *value =
                    self.solver.decision_values(&machine.problem, &machine.solution, &[row])?[0];
            }
        }
        Ok(vote(&values, members.len()) == class)
    }

    /// The decision value of a variable's row, once its bound is a fraction of what it was.
    fn value_without(&self, machine: &Solved, index: usize, kept_fraction: f64) -> Result<f64> {
        let Solved { problem, solution, .. } = machine;
        let value_in = |solution: &Solution| {
            problem.targets[index] - solution.residuals[index] + solution.intercept
        };
        // Without a free variable the intercept is only bracketed, and any row may be its bracket.
        if solution.betas[index] == 0.0
            && problem.variables.iter().any(|variable| variable.is_free())
        {
            return Ok(value_in(solution));
        }
        let mut problem = problem.clone();
        problem.scale_bounds(&[index], kept_fraction);
        Ok(value_in(&self.solver.solve(&problem)?))
    }
}
