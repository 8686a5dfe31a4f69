//! Guesses which columns the next penalties will need.
//!
//! The strong rule (Tibshirani and others, 2012) assumes that no gradient changes faster than λ does.
//! This screening follows each gradient's own trend instead, and so admits fewer columns. Either can
//! be wrong, so the KKT conditions are checked afterwards.

use statlearn_core::faer::Mat;

use super::candidate::Candidate;
use super::path_problem::PathProblem;
use super::working_set::WorkingSet;

/// A column joins the working set when its gradient is forecast to reach this share of its penalty.
const MARGIN: f64 = 0.96;
/// The trend is read over this many penalties.
const TREND_LENGTH: usize = 3;
/// A column that already violates its KKT condition ranks this many times higher than a forecast.
const VIOLATOR_RANK: f64 = 1e3;
/// Members leave only once they are one in this many: closing the gaps costs as much however few.
const LEAVING_SHARE: usize = 8;
/// This many columns may always enter. Otherwise a dense working set at most doubles, since most of
/// a large batch would never be needed. Sparse members are not copied, so more of those may enter.
const FEWEST_ENTERING: usize = 100;
const SPARSE_GROWTH: usize = 4;

/// Each column's forecast gradient over its penalty. Above 1, its slope leaves 0.
pub(crate) struct Forecast(Vec<f64>);

/// How the working set changes.
pub(crate) struct Change {
    /// The ascending positions of the members that stay.
    pub kept: Vec<usize>,
    pub entering: Vec<usize>,
    /// Whether more columns are expected to enter than may at once.
    pub is_partial: bool,
}

/// A forecast goes on from the `last` of some penalties by `extension` times the way from the `earlier`.
pub(crate) struct Trend {
    pub earlier: usize,
    pub last: usize,
    pub extension: f64,
}

impl Trend {
    pub(crate) fn new(lambdas: &[f64], horizon: f64) -> Self {
        let last = lambdas.partition_point(|&lambda| lambda >= horizon).max(1) - 1;
        let earlier = last.saturating_sub(TREND_LENGTH);
        let span = lambdas[earlier] - lambdas[last];
        let extension = if span > 0.0 { (lambdas[last] - horizon) / span } else { 0.0 };
        Self { earlier, last, extension }
    }
}

impl Forecast {
    /// At the λ `horizon`, from the `gradients` at `lambdas`, of which the first `n_passed` are certified.
    pub(crate) fn new(
        problem: PathProblem<'_>,
        gradients: &Mat<f64>,
        lambdas: &[f64],
        n_passed: usize,
        horizon: f64,
    ) -> Self {
        let n_outputs = problem.loss.n_outputs();
        let Trend { earlier, last, extension } = Trend::new(lambdas, horizon);

        let mut ratios = vec![0.0_f64; problem.n_columns()];
        for output in 0..n_outputs {
            let gradient_at = |index: usize| gradients.col_as_slice(index * n_outputs + output);
            for ((ratio, now), before) in
                ratios.iter_mut().zip(gradient_at(last)).zip(gradient_at(earlier))
            {
                *ratio = ratio.max((now + extension * (now - before)).abs() / horizon);
            }
            if let Some(failed) = lambdas.get(n_passed) {
                let lambda = failed.max(horizon);
                for ((ratio, gradient), penalty) in
                    ratios.iter_mut().zip(gradient_at(n_passed)).zip(problem.penalties)
                {
                    let size = gradient.abs() / lambda;
                    *ratio = ratio.max(if size > penalty.l1 { VIOLATOR_RANK * size } else { 0.0 });
                }
            }
        }
        for ((ratio, penalty), &spread) in
            ratios.iter_mut().zip(problem.penalties).zip(problem.spreads)
        {
            *ratio = if spread == 0.0 {
                0.0
            } else if penalty.l1 == 0.0 {
                f64::INFINITY
            } else {
                *ratio / penalty.l1
            };
        }
        Self(ratios)
    }

    /// The change to a working set of the columns that are `used`, and the likeliest others.
    pub(crate) fn choose<'c>(
        self,
        columns: &WorkingSet<'_>,
        used: impl Iterator<Item = &'c Candidate>,
        may_drop: bool,
    ) -> Change {
        let Self(mut ratios) = self;
        let p = ratios.len();
        for &(at, _) in used.flat_map(|candidate| &candidate.solution.slopes) {
            ratios[at % p] = f64::INFINITY;
        }
        let members = &columns.members;
        let mut kept = Vec::from_iter((0..members.len()).filter(|&k| ratios[members[k]] >= MARGIN));
        if !may_drop || LEAVING_SHARE * (members.len() - kept.len()) < members.len() {
            kept = (0..members.len()).collect();
        }

        let n_certain = ratios.iter().filter(|ratio| ratio.is_infinite()).count();
        let growth = if columns.is_sparse() { SPARSE_GROWTH } else { 1 };
        let most = FEWEST_ENTERING + growth * n_certain.max(kept.len() / 2);
        members.iter().for_each(|&j| ratios[j] = 0.0);
        let mut entering = Vec::from_iter((0..p).filter(|&j| ratios[j] >= MARGIN));
        let is_partial = entering.len() > most;
        if is_partial {
            entering.select_nth_unstable_by(most, |&a, &b| {
                ratios[b].total_cmp(&ratios[a]).then(a.cmp(&b))
            });
            entering.truncate(most);
            entering.sort_unstable();
        }
        Change { kept, entering, is_partial }
    }
}
