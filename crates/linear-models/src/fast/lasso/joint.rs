//! Proximal Newton steps in all classes at once.
//!
//! Steps in one class at a time converge only linearly. While the nonzero slopes of all classes are
//! few enough for one Hessian, this needs far fewer passes.

use std::ops::Range;

use statlearn_compute::slices::{add_scaled, sum};
use statlearn_compute::{add_product, dispatch, parallel};
use statlearn_core::faer::{Mat, MatMut, MatRef};
use statlearn_core::{Monitor, Result};

use super::columns::Columns;
use super::gram_descent::GramDescent;
use super::state::{State, line_search};
use super::upkeep::Upkeep;
use super::working_set::Task;
use crate::fast::newton::curvature::GRAM_SPEEDUP;
use crate::objective::loss::{Evaluation, Loss, to_probabilities};
use crate::objective::penalty::Penalty;

/// With more terms, the Hessian costs more than the passes that it saves.
const MOST_TERMS: usize = 1200;
/// The most zeros that join at a step. Many that could would never leave 0.
const JOINING: usize = 100;
/// When terms must join, so do those whose gradients have reached this share of their penalties.
const MARGIN: f64 = 0.9;
/// The rows of a tile.
const HEIGHT: usize = 192;

/// One coefficient: a member's slope in a class or, after the last member, the class's intercept.
#[derive(Debug, Clone, Copy)]
struct Term {
    class: usize,
    member: usize,
}

/// The quadratic model of the multinomial loss in the coefficients that can move.
#[derive(Debug, Default)]
pub(crate) struct JointModel {
    terms: Vec<Term>,
    n_members: usize,
    /// Where the Hessian was taken, class by class: each row's √w·p, and its w·p·(1 − p).
    shares: Vec<f64>,
    curvatures: Vec<f64>,
    descent: GramDescent,
    pub upkeep: Upkeep,
}

/// What a step needs to know of the problem.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub loss: &'a Loss<'a>,
    pub has_intercept: bool,
    pub variances: &'a [f64],
}

impl JointModel {
    /// Follows a change of the working set, which now has `n_members`.
    pub(crate) fn follow(&mut self, kept: &[usize], n_members: usize) {
        let (mut kept_terms, old) = (Vec::new(), std::mem::take(&mut self.terms));
        for (index, term) in old.into_iter().enumerate() {
            let is_intercept = term.member == self.n_members;
            if let Ok(member) =
                if is_intercept { Ok(n_members) } else { kept.binary_search(&term.member) }
            {
                self.terms.push(Term { member, ..term });
                kept_terms.push(index);
            }
        }
        self.descent.retain(&kept_terms);
        self.n_members = n_members;
    }

    /// One step, which keeps the loss `at` the state up to date. Returns its sweeps, which are 0 if the
    /// state is optimal or can get no better; or `None` if the terms have become too many.
    pub(crate) fn step(
        &mut self,
        Context { loss, has_intercept, variances }: Context<'_>,
        task: &Task<'_>,
        (state, at): (&mut State, &mut Evaluation),
        goal: f64,
    ) -> Result<Option<usize>> {
        let (n, m, k) = (state.n_rows, state.n_outputs(), state.n_members);
        let (row_gradients, present) = (&at.row_gradients, at.loss + state.penalty(task.penalties));
        let products = task.columns.design().transpose_times(MatRef::from_column_major_slice(
            row_gradients,
            n,
            m,
        ))?;
        let lifts: Vec<f64> = row_gradients
            .chunks(n)
            .map(|row_gradients| f64::from(has_intercept) * sum(row_gradients))
            .collect();
        let totals = loss.class_curvatures(row_gradients);

        let width = state.width();
        let value = |term: Term| state.values[term.class * width + term.member];
        let gradient = |Term { class, member }| {
            if member < k { products[(member, class)] } else { lifts[class] }
        };
        let penalty =
            |term: Term| task.penalties.get(term.member).copied().unwrap_or(Penalty::NONE);
        let all = || (0..m).flat_map(|class| (0..=k).map(move |member| Term { class, member }));
        let of_term = |term: Term| {
            let curvature = totals[term.class] * variances.get(term.member).unwrap_or(&1.0);
            penalty(term).decrement(value(term), gradient(term), curvature)
        };
        let decrement: f64 = all().map(of_term).sum();
        if decrement <= goal || decrement.is_nan() {
            return Ok(Some(0));
        }

        // The last class's intercept stays, since a number added to all of them changes nothing.
        let urgency = |term: Term| match (term.member < k, value(term) != 0.0) {
            (true, false) => gradient(term).abs() / penalty(term).l1,
            (false, _) if !has_intercept || term.class + 1 == m => 0.0,
            _ => f64::INFINITY,
        };
        if all().filter(|&term| urgency(term) == f64::INFINITY).count() > MOST_TERMS - 2 * JOINING {
            return Ok(None);
        }
        let cost = self.refresh_cost(n, m);
        if self.terms.is_empty()
            || self.upkeep.is_due(cost)
            || self.terms.len() + JOINING > MOST_TERMS
        {
            self.restart(loss, state, sum(&totals));
        }
        if self.admit(all().map(|term| (term, urgency(term))), m) {
            self.extend_hessian(task.columns, task.monitor)?;
        }

        let penalties: Vec<Penalty> = self.terms.iter().map(|&term| penalty(term)).collect();
        let mut target: Vec<f64> = self.terms.iter().map(|&term| value(term)).collect();
        self.descent.gradient = self.terms.iter().map(|&term| gradient(term)).collect();
        // A wild row that has not lost its curvature makes the model's own decrement far smaller.
        let own_decrement = self.descent.decrement(&target, &penalties);
        let sweeps = self.descent.minimise(
            &mut target,
            &penalties,
            1e-4 * decrement.min(own_decrement),
            task.most_sweeps,
            task.monitor,
        )?;

        let mut step = vec![0.0; state.values.len()];
        for (&term, target) in self.terms.iter().zip(target) {
            step[term.class * width + term.member] = target - value(term);
        }
        step.chunks_mut(width).for_each(|class| {
            let lift = class[k];
            class[k + 1..].fill(lift);
        });
        let (slopes, moves) =
            MatMut::from_column_major_slice_mut(&mut step, width, m).split_at_row_mut(k);
        task.columns.design().add_times(moves.subrows_mut(1, n), slopes.as_ref());
        let search = line_search(&mut state.values, &step, (loss, task.penalties), present);
        self.upkeep.note_halvings(search.halvings, cost);
        let Some(reached) = search.reached else { return Ok(Some(0)) };
        *at = reached;
        Ok(Some(sweeps.max(1)))
    }

    /// If the model lacks a term of urgency above 1, adds all of infinite urgency and the most urgent
    /// others. Returns whether it did.
    fn admit(&mut self, all: impl Iterator<Item = (Term, f64)>, n_classes: usize) -> bool {
        let place = |term: Term| term.class * (self.n_members + 1) + term.member;
        let mut is_missing = vec![true; n_classes * (self.n_members + 1)];
        self.terms.iter().for_each(|&term| is_missing[place(term)] = false);
        let mut joining = Vec::from_iter(
            all.filter(|&(term, urgency)| urgency > MARGIN && is_missing[place(term)]),
        );
        if !joining.iter().any(|&(_, urgency)| urgency > 1.0) {
            return false;
        }
        joining.sort_by(|a, b| b.1.total_cmp(&a.1));
        joining.truncate(joining.partition_point(|entry| entry.1.is_infinite()) + JOINING);
        self.terms.extend(joining.into_iter().map(|(term, _)| term));
        true
    }

    /// What a fresh Hessian and its factor cost, in steps.
    fn refresh_cost(&self, n_rows: usize, n_classes: usize) -> f64 {
        let (size, n) = (self.terms.len() as f64, n_rows as f64);
        let step = n * (n_classes * (self.n_members + 100)) as f64 / 2.0 + 2.0 * size * size;
        (n * size * (size + 60.0) + size.powi(3) / 3.0) / GRAM_SPEEDUP / step
    }

    /// Forgets the terms, and takes the rows' curvatures at `state`, where they sum to `total`.
    fn restart(&mut self, loss: &Loss<'_>, state: &State, total: f64) {
        let (n, mut shares) = (state.n_rows, state.predictors());
        to_probabilities(&mut shares, n);
        let floor =
            self.upkeep.refresh() * total / (state.n_outputs() as f64 * loss.total_weight());
        let (mut minor, mut major) = (vec![0.0; n], vec![0.0; n]);
        for class in shares.chunks_mut(n) {
            for ((share, minor), major) in class.iter_mut().zip(&mut minor).zip(&mut major) {
                *share = share.max(floor);
                *minor += if *share <= 0.6 { *share } else { 0.0 };
                *major += if *share <= 0.6 { 0.0 } else { *share };
            }
        }
        let roots: Vec<f64> = (0..n).map(|row| loss.weight(row).sqrt()).collect();
        self.curvatures.clear();
        for class in shares.chunks_mut(n) {
            let rows = class.iter_mut().zip(&roots).zip(minor.iter().zip(&major));
            self.curvatures.extend(rows.map(|((share, root), (minor, major))| {
                // The other classes are summed, since 1 − p would cancel where the fit is good.
                let others = if *share <= 0.6 { minor + major - *share } else { *minor };
                *share *= root;
                *share * root * others
            }));
        }
        self.terms.clear();
        self.descent.clear();
        self.shares = shares;
    }

    /// Adds the terms that the Hessian lacks.
    fn extend_hessian(&mut self, columns: &Columns<'_>, monitor: Monitor<'_>) -> Result<()> {
        let (first, size, n) = (self.descent.gram.len(), self.terms.len(), columns.n_rows());
        let task = (4 * parallel::block_length(size * (size - first + 16)))
            .max(n / 8)
            .next_multiple_of(HEIGHT);
        let sum_rows = |rows| self.products(columns, first, rows, monitor);
        let products = parallel::reduce(n, task, sum_rows, |left, right| {
            let (mut left, right) = (left?, right?);
            (0..size - first)
                .for_each(|j| add_scaled(left.col_as_slice_mut(j), 1.0, right.col_as_slice(j)));
            Ok(left)
        })?;
        let terms = &self.terms;
        self.descent.gram.grow(size, |i, j| {
            let row = if terms[i].class == terms[j].class { size + terms[j].member } else { j };
            products[(row, i - first)]
        })
    }

    /// A column for each term from `first` on. It has the Hessian's entries with each term as if its
    /// class were another, and then with each member and the intercept in the same class.
    fn products(
        &self,
        columns: &Columns<'_>,
        first: usize,
        rows: Range<usize>,
        monitor: Monitor<'_>,
    ) -> Result<Mat<f64>> {
        let (size, k, n) = (self.terms.len(), self.n_members, columns.n_rows());
        let (count, height) = (size - first, HEIGHT.min(rows.len()));
        let mut products = Mat::zeros(size + k + 1, count);
        let mut tile = Mat::zeros(height, size + count);
        for rows in parallel::blocks(rows, height) {
            monitor.step("row", rows.start, Some(n))?;
            let members = columns.dense().subrows(rows.start, rows.len());
            let across = self.terms.iter().map(|term| (term, &self.shares));
            let within = self.terms[first..].iter().map(|term| (term, &self.curvatures));
            dispatch!(|_simd| for (j, (term, factors)) in across.chain(within).enumerate() {
                let (target, factors) =
                    (tile.col_as_slice_mut(j), &factors[term.class * n..][rows.clone()]);
                if term.member < k {
                    let values = &columns.dense().col_as_slice(term.member)[rows.clone()];
                    for ((to, factor), value) in target.iter_mut().zip(factors).zip(values) {
                        *to = factor * value;
                    }
                } else {
                    target[..rows.len()].copy_from_slice(factors);
                }
            });
            let (across, within) = tile.subrows(0, rows.len()).split_at_col(size);
            add_product(
                products.subrows_mut(0, size),
                -1.0,
                across.transpose(),
                across.subcols(first, count),
            );
            add_product(products.subrows_mut(size, k), 1.0, members.transpose(), within);
            (0..count).for_each(|j| {
                products[(size + k, j)] += sum(&tile.col_as_slice(size + j)[..rows.len()])
            });
        }
        Ok(products)
    }
}
