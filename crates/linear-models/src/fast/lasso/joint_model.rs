//! Proximal Newton steps on the multinomial loss, in all classes at once.
//!
//! Steps in one class at a time converge only linearly. While the nonzero slopes of all classes are
//! few enough for one Hessian, this needs far fewer passes.

use statlearn_compute::Frame;
use statlearn_compute::slices::sum;
use statlearn_core::Result;
use statlearn_core::faer::{Mat, MatMut, MatRef};

use super::gram_descent::GramDescent;
use super::output_model::FORCING_ON_GRAM;
use super::recenter::recenter;
use super::refresh_policy::RefreshPolicy;
use super::subproblem::Subproblem;
use crate::fast::cost::GRAM_SPEEDUP;
use crate::fast::multinomial_hessian::{Framed, RowFactors, Term};
use crate::objective::elastic_net::ColumnPenalty;
use crate::solvers::coordinate_descent::Limits;
use crate::solvers::proximal_newton::{Backtracking, Iterate, LocalModel};
use crate::solvers::state::State;

/// With more terms, the Hessian costs more than the passes that it saves.
const MOST_TERMS: usize = 1200;
/// The most zeros that join at a step. Many that could would never leave 0.
const JOINING: usize = 100;
/// When terms must join, so do those whose gradients have reached this share of their penalties.
const MARGIN: f64 = 0.9;
/// What the softmax of one class costs a step, and filling a tile the Hessian, in columns.
const SOFTMAX_COLUMNS: usize = 100;
const FILLING_COLUMNS: f64 = 60.0;

/// The Hessian of the terms that can move, which is kept from step to step and from one λ to the next.
#[derive(Debug, Default)]
pub(crate) struct JointModel {
    terms: Vec<Term>,
    n_members: usize,
    rows: RowFactors,
    descent: GramDescent,
    pub policy: RefreshPolicy,
}

impl JointModel {
    /// Follows a change of the working set, which has `kept` the members at these positions.
    pub(crate) fn follow(&mut self, kept: &[usize], n_members: usize) {
        let mut kept_terms = Vec::new();
        for (index, term) in std::mem::take(&mut self.terms).into_iter().enumerate() {
            let is_intercept = term.column == self.n_members;
            let column =
                if is_intercept { Some(n_members) } else { kept.binary_search(&term.column).ok() };
            if let Some(column) = column {
                self.terms.push(Term { column, ..term });
                kept_terms.push(index);
            }
        }
        self.descent.retain(&kept_terms);
        self.n_members = n_members;
    }

    /// If the model lacks a term of priority above 1, adds all of infinite priority and the highest of
    /// the others. Returns whether it did.
    fn admit(&mut self, priorities: &[(Term, f64)]) -> bool {
        let place = |term: Term| term.class * (self.n_members + 1) + term.column;
        let mut is_missing = vec![true; priorities.len()];
        self.terms.iter().for_each(|&term| is_missing[place(term)] = false);
        let joins = |&(term, priority): &(Term, f64)| priority > MARGIN && is_missing[place(term)];
        let mut joining = Vec::from_iter(priorities.iter().copied().filter(joins));
        if !joining.iter().any(|&(_, priority)| priority > 1.0) {
            return false;
        }
        joining.sort_by(|a, b| b.1.total_cmp(&a.1));
        joining.truncate(joining.partition_point(|(_, priority)| priority.is_infinite()) + JOINING);
        self.terms.extend(joining.into_iter().map(|(term, _)| term));
        true
    }

    /// What a fresh Hessian and its factor cost, in steps.
    fn refresh_cost(&self, state: &State) -> f64 {
        let size = self.terms.len() as f64;
        let n = state.n_rows as f64;
        let pass = n * (state.n_outputs() * (self.n_members + SOFTMAX_COLUMNS)) as f64 / 2.0;
        let solve = 2.0 * size * size;
        let products = n * size * (size + FILLING_COLUMNS);
        let cholesky = size.powi(3) / 3.0;
        (products + cholesky) / GRAM_SPEEDUP / (pass + solve)
    }
}

/// The proximal Newton steps of one solve.
pub(crate) struct JointSteps<'a> {
    model: &'a mut JointModel,
    problem: Subproblem<'a>,
    /// The number of the iteration, from 0.
    pub iteration: usize,
    /// Whether the steps ended because the nonzero slopes have become too many.
    pub is_too_large: bool,
    refresh_cost: f64,
    /// At the point of the expansion: a column of gradients for each class, the intercept's last; the
    /// sum of the rows' curvatures; each term's priority; and the decrement.
    gradients: Mat<f64>,
    total_curvature: f64,
    priorities: Vec<(Term, f64)>,
    decrement: f64,
}

impl<'a> JointSteps<'a> {
    pub(crate) fn new(model: &'a mut JointModel, problem: Subproblem<'a>) -> Self {
        Self {
            model,
            problem,
            iteration: 0,
            is_too_large: false,
            refresh_cost: 0.0,
            gradients: Mat::new(),
            total_curvature: 0.0,
            priorities: Vec::new(),
            decrement: 0.0,
        }
    }

    fn penalty(&self, term: Term) -> ColumnPenalty {
        self.problem.penalties.get(term.column).copied().unwrap_or(ColumnPenalty::NONE)
    }

    fn gradient(&self, term: Term) -> f64 {
        self.gradients[(term.column, term.class)]
    }

    /// Infinite for a term that must be in the model. For a zero slope it is the gradient over the
    /// penalty, which is above 1 where the KKT conditions fail.
    fn priority(&self, state: &State, term: Term) -> f64 {
        if term.column == state.n_slopes {
            // The last class's intercept stays, since a number added to all of them changes nothing.
            let moves = self.problem.has_intercept && term.class + 1 < state.n_outputs();
            if moves { f64::INFINITY } else { 0.0 }
        } else if value(state, term) != 0.0 {
            f64::INFINITY
        } else {
            self.gradient(term).abs() / self.penalty(term).l1
        }
    }

    /// The state in which the model's terms have these values.
    fn state_at(&self, from: &State, values: &[f64]) -> State {
        let width = from.width();
        let mut state = from.clone();
        let mut changes = Mat::zeros(from.n_slopes + 1, from.n_outputs());
        for (&term, &target) in self.model.terms.iter().zip(values) {
            changes[(term.column, term.class)] = target - value(from, term);
            state.values[term.class * width + term.column] = target;
        }
        for class in 0..from.n_outputs() {
            let intercept_change = changes[(from.n_slopes, class)];
            state.output_mut(class).eta.iter_mut().for_each(|eta| *eta += intercept_change);
        }
        let by_class =
            MatMut::from_column_major_slice_mut(&mut state.values, width, from.n_outputs());
        let eta = by_class.subrows_mut(from.n_slopes + 1, from.n_rows);
        self.problem.columns.design().add_times(eta, changes.subrows(0, from.n_slopes));
        state
    }
}

fn value(state: &State, term: Term) -> f64 {
    state.coefficients(term.class)[term.column]
}

impl LocalModel for JointSteps<'_> {
    /// The decrement counts as 0 if the model [is too large](Self::is_too_large).
    fn expand(&mut self, at: &Iterate) -> Result<f64> {
        let Subproblem { loss, columns, variances, has_intercept, .. } = self.problem;
        let State { n_slopes, n_rows, .. } = at.state;
        let n_classes = at.state.n_outputs();
        let row_gradients = &at.evaluation.row_gradients;
        let products = columns.design().transpose_times(MatRef::from_column_major_slice(
            row_gradients,
            n_rows,
            n_classes,
        ))?;
        self.gradients = Mat::from_fn(n_slopes + 1, n_classes, |column, class| {
            if column < n_slopes {
                products[(column, class)]
            } else {
                f64::from(has_intercept) * sum(&row_gradients[class * n_rows..][..n_rows])
            }
        });
        let totals = loss.class_curvatures(row_gradients);
        self.total_curvature = sum(&totals);

        let terms = (0..n_classes)
            .flat_map(|class| (0..=n_slopes).map(move |column| Term { class, column }));
        let of_term = |term: Term| {
            let curvature = totals[term.class] * variances.get(term.column).unwrap_or(&1.0);
            self.penalty(term).decrement(value(&at.state, term), self.gradient(term), curvature)
        };
        self.decrement = terms.clone().map(of_term).sum();
        self.priorities = terms.map(|term| (term, self.priority(&at.state, term))).collect();
        let n_needed =
            self.priorities.iter().filter(|(_, priority)| priority.is_infinite()).count();
        self.is_too_large = n_needed > MOST_TERMS - 2 * JOINING;
        Ok(if self.is_too_large { 0.0 } else { self.decrement })
    }

    fn minimise(&mut self, at: &Iterate, limits: Limits<'_>) -> Result<(State, usize)> {
        let Subproblem { loss, columns, .. } = self.problem;
        let model = &mut *self.model;
        self.refresh_cost = model.refresh_cost(&at.state);
        let is_full = model.terms.len() + JOINING > MOST_TERMS;
        if model.terms.is_empty() || is_full || model.policy.is_due(self.refresh_cost) {
            let floor = model.policy.refresh() * self.total_curvature
                / (loss.n_outputs() as f64 * loss.total_weight());
            model.rows = RowFactors::new(loss, at.state.predictors(), floor);
            model.terms.clear();
            model.descent.clear();
        }
        if model.admit(&self.priorities) {
            let x = Framed { features: columns.dense(), frame: &Frame::identity(columns.len()) };
            let entry =
                model.rows.entries(x, &model.terms, model.descent.gram.len(), limits.monitor)?;
            model.descent.gram.grow(model.terms.len(), entry)?;
        }

        let terms = self.model.terms.iter().copied();
        let penalties = Vec::from_iter(terms.clone().map(|term| self.penalty(term)));
        let mut values = Vec::from_iter(terms.clone().map(|term| value(&at.state, term)));
        self.model.descent.gradient = terms.map(|term| self.gradient(term)).collect();
        // A wild row that has not lost its curvature makes the model's own decrement far smaller.
        let decrement = self.decrement.min(self.model.descent.decrement(&values, &penalties));
        let limits = Limits { goal: FORCING_ON_GRAM * decrement, ..limits };
        let sweeps = self.model.descent.minimise(&mut values, &penalties, limits)?;
        Ok((self.state_at(&at.state, &values), sweeps))
    }

    fn update(&mut self, at: &mut Iterate, search: Backtracking) -> bool {
        self.model.policy.note_halvings(search.halvings, self.refresh_cost);
        self.model.policy.note_iteration(self.iteration);
        self.iteration += 1;
        if search.moved_from.is_some() {
            recenter(&mut at.state, self.problem);
        }
        search.moved_from.is_some()
    }
}
