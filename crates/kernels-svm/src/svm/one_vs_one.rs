//! One machine for each pair of classes.

use statlearn_core::{Error, ErrorKind, Result, check};
use statlearn_linalg_utils::calibration::{Pair, pairs};

use super::machine::Machines;
use super::settings::Settings;
use super::training::{Fitted, Method, Solver, Training};
use crate::classes::{ClassWeights, Coded};
use crate::fast::kernel_cache::{Reuse, map_within_cache};
use crate::solvers::smo::problem::{Problem, Solution};

/// More classes than this are surely numbers that were meant for regression.
const MAX_CLASSES: usize = 2048;

#[derive(Debug, Clone, Copy)]
pub(super) enum Margin {
    /// With this C.
    Soft(f64),
    Hard,
}

pub(super) struct OneVsOne<'a> {
    pub coded: &'a Coded<'a>,
    pub training: Training<'a>,
    /// The rows of each class that have weight.
    pub members: Vec<Vec<usize>>,
    /// Each row's upper bound on α.
    costs: Vec<f64>,
}

impl<'a> OneVsOne<'a> {
    pub fn new(
        settings: &'a Settings,
        margin: Margin,
        class_weights: &ClassWeights,
        coded: &'a Coded<'a>,
    ) -> Result<Self> {
        let c = match margin {
            Margin::Soft(c) if c == 0.0 || c == f64::INFINITY => {
                let must_be = "positive and finite (to allow no errors, call hard_margin())";
                return Err(Error::setting("c", c, must_be));
            }
            Margin::Soft(c) => {
                check::positive("c", c)?;
                c
            }
            Margin::Hard => f64::INFINITY,
        };
        if coded.n_classes > MAX_CLASSES {
            let message = format!(
                "y has {} classes, but Svc takes up to {MAX_CLASSES}; use LinearSvc, or Svr for numbers",
                coded.n_classes
            );
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        let costs = coded.costs(c, class_weights)?;
        let mut members = vec![Vec::new(); coded.n_classes];
        for row in (0..costs.len()).filter(|&row| costs[row] > 0.0) {
            members[coded.codes[row] as usize].push(row);
        }
        let training = Training::new(Method::Svc, settings, coded.data)?;
        Ok(Self { coded, training, members, costs })
    }

    /// The first class's rows, which are negative, and then the second's.
    fn problem(&self, pair: Pair) -> Problem {
        let negatives = &self.members[pair.first];
        let positives = &self.members[pair.second];
        let points = [&negatives[..], positives].concat();
        let mut signs = vec![-1.0; negatives.len()];
        signs.resize(points.len(), 1.0);
        let costs = Vec::from_iter(points.iter().map(|&row| self.costs[row]));
        Problem::classification(points, signs, &costs)
    }

    /// Runs `task` on `0..n_tasks`, where each solves problems of pairs.
    pub fn map_tasks<R: Send>(
        &self,
        solver: &Solver<'_>,
        n_tasks: usize,
        task: impl Fn(usize) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let largest_class = self.members.iter().map(Vec::len).max().unwrap_or(0);
        map_within_cache(n_tasks, 2 * largest_class, solver.limits.cache_bytes, task)
    }

    /// Solves each pair's problem, and returns what `keep` makes of it.
    pub fn solve_pairs<R: Send>(
        &self,
        solver: &Solver<'_>,
        keep: impl Fn(Pair, Problem, Solution) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let pairs = Vec::from_iter(pairs(self.members.len()));
        self.map_tasks(solver, pairs.len(), |index| {
            let pair = pairs[index];
            let problem = self.problem(pair);
            let kept = solver.solve(&problem).and_then(|solution| keep(pair, problem, solution));
            kept.map_err(|error| self.name_pair(pair, error))
        })
    }

    pub fn fit(&self) -> Result<Machines> {
        let reuse = if self.members.len() > 2 { Reuse::ManyProblems } else { Reuse::OneProblem };
        let fits = self.training.with_solver(reuse, |solver| {
            self.solve_pairs(solver, |_, problem, solution| Ok(Fitted::new(&problem, &solution)))
        })?;
        self.machines(fits)
    }

    /// `fits` has one for each pair.
    pub fn machines(&self, fits: Vec<Fitted>) -> Result<Machines> {
        self.training.machines(fits, self.members.iter().flatten().copied())
    }

    /// Says which pair an error belongs to.
    fn name_pair(&self, Pair { first, second }: Pair, error: Error) -> Error {
        if self.members.len() == 2 || error.kind() == ErrorKind::Cancelled {
            return error;
        }
        let [a, b] = [first, second].map(|class| self.members[class][0]);
        error.within(format_args!(
            "classes {first} and {second} in sorted order (those of rows {a} and {b})"
        ))
    }
}
