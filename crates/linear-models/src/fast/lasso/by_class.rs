//! Proximal Newton steps on the multinomial loss, one class at a time: the "partial Newton steps" of
//! Friedman, Hastie and Tibshirani (2010, section 4).

use std::borrow::Cow;

use statlearn_compute::simd::{Vector, lanes};
use statlearn_compute::{dispatch, parallel};
use statlearn_core::Result;

use super::anderson::Anderson;
use super::output_model::{OutputModel, OutputSteps, PARTIAL_ITERATIONS};
use super::recenter::recenter;
use super::subproblem::Subproblem;
use crate::objective::family::Family;
use crate::objective::loss::{Kind, Loss};
use crate::solvers::coordinate_descent::Limits;
use crate::solvers::proximal_newton::{self, Backtracking, Budget, Iterate, LocalModel};
use crate::solvers::state::State;

/// The steps of one solve. Each is a cycle through the classes.
pub(crate) struct ClassSteps<'a> {
    models: &'a mut [OutputModel],
    problem: Subproblem<'a>,
    iteration: usize,
    anderson: Anderson,
    /// The sweeps of the last cycle; 0 if every class was optimal.
    sweeps: usize,
}

impl<'a> ClassSteps<'a> {
    pub(crate) fn new(models: &'a mut [OutputModel], problem: Subproblem<'a>) -> Self {
        Self { models, problem, iteration: 0, anderson: Anderson::default(), sweeps: 0 }
    }
}

impl LocalModel for ClassSteps<'_> {
    /// Each class is expanded and judged only when its turn comes, so no bound is known here.
    fn expand(&mut self, _at: &Iterate) -> Result<f64> {
        Ok(f64::INFINITY)
    }

    fn minimise(&mut self, at: &Iterate, limits: Limits<'_>) -> Result<(State, usize)> {
        let share_of_goal = limits.goal / self.models.len() as f64;
        let mut state = at.state.clone();
        self.sweeps = 0;
        for (class, model) in self.models.iter_mut().enumerate() {
            let loss = against_the_rest(self.problem.loss, &state, class);
            let problem = Subproblem { loss: &loss, ..self.problem };
            let budget = Budget {
                goal: &|_| share_of_goal,
                most_iterations: 1,
                most_sweeps: limits.most_sweeps.saturating_sub(self.sweeps).max(1),
                monitor: limits.monitor,
            };
            let mut own = Iterate::new(state.select(class), &loss);
            let mut steps = OutputSteps::single(model, problem, self.iteration);
            let sweeps =
                proximal_newton::minimise(&problem.objective(), &mut steps, &mut own, budget)?;
            if sweeps == 0 {
                model.policy.note_iteration(self.iteration);
            }
            self.sweeps += sweeps;
            state.replace(class, &own.state);
        }
        Ok((state, self.sweeps))
    }

    fn update(&mut self, at: &mut Iterate, search: Backtracking) -> bool {
        self.iteration += 1;
        let Some(before) = search.moved_from else {
            return self.sweeps > 0 && self.iteration <= PARTIAL_ITERATIONS;
        };
        recenter(&mut at.state, self.problem);
        self.anderson.accelerate(&self.problem.objective(), &before, at);
        true
    }
}

/// The multinomial loss in one class with the others held: the logistic loss of that class against
/// the rest, offset by minus their log-sum-exp.
fn against_the_rest<'l>(loss: &'l Loss<'l>, state: &State, class: usize) -> Loss<'l> {
    let others = (0..loss.n_outputs()).filter(|&other| other != class);
    let others = Vec::from_iter(others.map(|other| state.eta(other)));
    let mut offsets = vec![0.0; state.n_rows];
    dispatch!(|simd| for rows in parallel::blocks(0..state.n_rows, lanes(simd)) {
        let mut largest = Vector::splat(simd, f64::MIN);
        for eta in &others {
            largest = largest.max(Vector::load_partial(simd, &eta[rows.clone()]));
        }
        let mut total = Vector::zero(simd);
        for eta in &others {
            total += (Vector::load_partial(simd, &eta[rows.clone()]) - largest).exp();
        }
        (-(largest + total.ln())).store_partial(&mut offsets[rows]);
    });
    Loss {
        kind: Kind::Family(Family::binomial()),
        y: loss.y.iter().map(|&code| f64::from(code == class as f64)).collect(),
        weights: loss.weights.as_deref().map(Cow::from),
        offsets: Some(offsets.into()),
    }
}
