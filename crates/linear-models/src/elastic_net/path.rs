//! The fits along a path, held sparsely.

use statlearn_core::{Error, ErrorKind, Label, Report, Result};

use crate::coefficients::Coefficients;
use crate::settings::Stopping;
use crate::{LinearModel, LogisticModel};

/// The fit at one λ.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Solution {
    pub lambda: f64,
    pub intercepts: Vec<f64>,
    /// The nonzero slopes, each at output·p + column.
    pub slopes: Vec<(usize, f64)>,
    pub report: Report,
}

impl Solution {
    /// Measures the intercepts at `sign·shift` from where they are measured now.
    pub(super) fn move_origin(&mut self, shift: &[f64], sign: f64) {
        let p = shift.len();
        self.slopes
            .iter()
            .for_each(|&(at, slope)| self.intercepts[at / p] += sign * shift[at % p] * slope);
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct SparsePath {
    n_columns: usize,
    has_intercept: bool,
    pub needs_offsets: bool,
    pub solutions: Vec<Solution>,
    /// Half the deviance of each solution, and of the fit at an infinite λ.
    losses: Vec<f64>,
    pub null_loss: f64,
}

impl SparsePath {
    pub(super) fn new(n_columns: usize, has_intercept: bool) -> Self {
        Self {
            n_columns,
            has_intercept,
            needs_offsets: false,
            solutions: Vec::new(),
            losses: Vec::new(),
            null_loss: 0.0,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.solutions.len()
    }

    pub(super) fn lambdas(&self) -> Vec<f64> {
        self.solutions.iter().map(|solution| solution.lambda).collect()
    }

    /// Appends a solution, which must have converged unless that is waived.
    pub(super) fn push(
        &mut self,
        mut solution: Solution,
        loss: f64,
        stopping: Stopping,
    ) -> Result<()> {
        if !solution.report.converged() {
            let method = format!("coordinate descent at λ = {:e}", solution.lambda);
            solution.report.require_convergence(
                stopping.allow_unconverged,
                &method,
                "use a larger λ or more iterations",
            )?;
        }
        solution.slopes.sort_by_key(|entry| entry.0);
        // The softmax is blind to a number added to every intercept.
        let (count, total) = (solution.intercepts.len(), solution.intercepts.iter().sum::<f64>());
        solution
            .intercepts
            .iter_mut()
            .filter(|_| count > 1)
            .for_each(|intercept| *intercept -= total / count as f64);
        if !total.is_finite() {
            return Err(Error::new(
                ErrorKind::Numerical,
                "the coefficients overflow; rescale x or y",
            ));
        }
        self.solutions.push(solution);
        self.losses.push(loss);
        Ok(())
    }

    /// Continues with the solutions of a path at smaller penalties.
    pub(super) fn append(&mut self, further: Self) {
        self.solutions.extend(further.solutions);
        self.losses.extend(further.losses);
    }

    /// Puts the solutions in the order of `lambdas`, of which they are a descending copy.
    pub(super) fn reorder(&mut self, lambdas: &[f64]) {
        if !lambdas.is_sorted_by(|a, b| a >= b) {
            let order: Vec<usize> = lambdas
                .iter()
                .map(|&lambda| self.solutions.partition_point(|s| s.lambda > lambda))
                .collect();
            self.solutions = order.iter().map(|&index| self.solutions[index].clone()).collect();
            self.losses = order.iter().map(|&index| self.losses[index]).collect();
        }
    }

    pub(super) fn coefficients(&self, index: usize) -> Coefficients {
        let solution = &self.solutions[index];
        let mut slopes = vec![0.0; self.n_columns * solution.intercepts.len()];
        solution.slopes.iter().for_each(|&(at, slope)| slopes[at] = slope);
        let known = Coefficients::new(solution.intercepts.clone(), slopes, self.has_intercept);
        Coefficients { needs_offsets: self.needs_offsets, report: solution.report.clone(), ..known }
    }
}

/// A model that a [`Path`] can give: a [`LinearModel`] or a [`LogisticModel`]. The trait is sealed.
pub trait PathModel: Clone + HasCoefficients {}

pub trait HasCoefficients {
    fn fitted(&self) -> &Coefficients;
    fn with_fitted(&self, fitted: Coefficients) -> Self;
}

impl PathModel for LinearModel {}

impl HasCoefficients for LinearModel {
    fn fitted(&self) -> &Coefficients {
        &self.fitted
    }

    fn with_fitted(&self, fitted: Coefficients) -> Self {
        Self { fitted, family: self.family }
    }
}

impl<L: Label> PathModel for LogisticModel<L> {}

impl<L: Label> HasCoefficients for LogisticModel<L> {
    fn fitted(&self) -> &Coefficients {
        &self.fitted
    }

    fn with_fitted(&self, fitted: Coefficients) -> Self {
        Self { classes: self.classes.clone(), fitted, threshold: self.threshold }
    }
}

/// The fits of an [`ElasticNetPath`](crate::ElasticNetPath). Only their nonzero slopes are stored.
#[derive(Clone, PartialEq)]
pub struct Path<M = LinearModel> {
    /// The first model, which lends the others its family or classes.
    first: M,
    lambdas: Vec<f64>,
    sparse: SparsePath,
}

statlearn_core::brief_debug!(Path<M> { first, lambdas, sparse });

impl<M: PathModel> Path<M> {
    pub(super) fn new(sparse: SparsePath, model: impl FnOnce(Coefficients) -> M) -> Self {
        Self { first: model(sparse.coefficients(0)), lambdas: sparse.lambdas(), sparse }
    }

    /// The penalties.
    pub fn lambdas(&self) -> &[f64] {
        &self.lambdas
    }

    /// The number of columns.
    pub fn n_features(&self) -> usize {
        self.sparse.n_columns
    }

    /// The model at one of the [`lambdas`](Self::lambdas).
    pub fn model(&self, index: usize) -> Option<M> {
        (index < self.sparse.len()).then(|| self.model_at(index))
    }

    pub(super) fn model_at(&self, index: usize) -> M {
        self.first.with_fitted(self.sparse.coefficients(index))
    }

    /// The model at each penalty in turn.
    pub fn models(&self) -> impl ExactSizeIterator<Item = M> + '_ {
        (0..self.sparse.len()).map(|index| self.model_at(index))
    }

    /// The (column, slope) pairs that are not 0 at one penalty. With a linear predictor for each
    /// class, class k's columns are numbered from k·p.
    pub fn nonzero_slopes(&self, index: usize) -> Option<&[(usize, f64)]> {
        self.sparse.solutions.get(index).map(|solution| &*solution.slopes)
    }

    /// The number of nonzero slopes at each penalty.
    pub fn n_nonzero(&self) -> Vec<usize> {
        self.sparse.solutions.iter().map(|solution| solution.slopes.len()).collect()
    }

    /// The deviance of the training rows at each penalty.
    pub fn deviances(&self) -> Vec<f64> {
        self.sparse.losses.iter().map(|loss| 2.0 * loss).collect()
    }

    /// The deviance with only the intercept, the offsets and the unpenalised columns.
    pub fn null_deviance(&self) -> f64 {
        2.0 * self.sparse.null_loss
    }
}

#[cfg(feature = "serde")]
mod wire {
    use statlearn_core::check;

    use super::{Error, ErrorKind, Path, PathModel, Report, Result, Solution, SparsePath};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct Step {
        lambda: f64,
        intercepts: Vec<f64>,
        slopes: Vec<(usize, f64)>,
        loss: f64,
        report: Report,
    }

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1<M> {
        first: M,
        null_loss: f64,
        steps: Vec<Step>,
    }

    impl<M: PathModel> Path<M> {
        fn to_wire(&self) -> V1<&M> {
            let step = |(Solution { lambda, intercepts, slopes, report }, &loss)| Step {
                lambda,
                intercepts,
                slopes,
                loss,
                report,
            };
            let steps =
                self.sparse.solutions.iter().cloned().zip(&self.sparse.losses).map(step).collect();
            V1 { first: &self.first, null_loss: self.sparse.null_loss, steps }
        }

        fn from_wire(V1 { first, null_loss, steps }: V1<M>) -> Result<Self> {
            check::at_least("the number of lambdas", steps.len(), 1)?;
            let fitted = first.fitted();
            let mut sparse = SparsePath::new(fitted.n_features(), fitted.has_intercept);
            (sparse.needs_offsets, sparse.null_loss) = (fitted.needs_offsets, null_loss);
            for Step { lambda, intercepts, slopes, loss, report } in steps {
                check::positive("lambda", lambda)?;
                check::length("intercepts", intercepts.len(), fitted.n_outputs())?;
                check::finite(
                    "the intercepts and losses",
                    &[&intercepts[..], &[loss, null_loss]].concat(),
                )?;
                if !slopes.iter().all(|&(at, slope)| at < fitted.slopes.len() && slope.is_finite())
                {
                    return Err(Error::new(
                        ErrorKind::InvalidData,
                        "a slope is not finite, or not of any column",
                    ));
                }
                sparse.solutions.push(Solution { lambda, intercepts, slopes, report });
                sparse.losses.push(loss);
            }
            Ok(Self { first, lambdas: sparse.lambdas(), sparse })
        }
    }

    statlearn_core::saved_model!(Path<M: PathModel> as "Path", version 1 as V1<M>);
}
