//! The Hessian, or something cheaper that stands in for it.

use statlearn_compute::slices::{add_scaled, dot, scale, sum};
use statlearn_compute::{parallel, product, set_shared_product};
use statlearn_core::Result;
use statlearn_core::faer::{Mat, MatMut, MatRef};
use statlearn_linalg_utils::{Cholesky, ColumnSummary, Rows, SymmetricEigen};

use super::softmax_hessian::SoftmaxHessian;
use crate::fast::cost::{is_cheap_to_factorise, is_dual};
use crate::objective::softmax::to_probabilities;
use crate::solvers::glm::problem::Problem;
use crate::solvers::least_squares::{DualFactor, Factor, LeastSquares, RowSums};

/// A row's curvature this far below their sum counts as 0, since its products could underflow.
const FLAT: f64 = 1e-100;
/// Woodbury's identity cancels if the penalty is lost beside the data, so it is raised to this share
/// of the trace.
const LEAST_DUAL_RIDGE: f64 = 1e-12;
/// Added to a rough Gram matrix's diagonal, relatively, so that dependent columns factorise.
const DAMPING: f64 = 1e-10;
/// The least covariance between two classes' indicators, which keeps a rough Hessian definite.
const LEAST_COVARIANCE: f64 = 1e-12;
/// What a solve costs for each coefficient at least, in multiply-adds.
const ENTRY_WORK: usize = 16;

/// The inverse of the centered XᵀHX + λI, for row curvatures H.
enum Inverse<'a> {
    Primal(Box<Factor>),
    Dual(Box<DualFactor<'a>>),
    Plain(Cholesky),
    Diagonal(Vec<f64>),
}

/// The curvature of one linear predictor.
pub(crate) struct Block<'a> {
    inverse: Inverse<'a>,
    /// The columns' curvature-weighted means, measured from the problem's shift.
    center: Vec<f64>,
    total: f64,
    /// What the whole block is multiplied by.
    scale: f64,
}

pub(crate) enum Curvature<'a> {
    Single(Block<'a>),
    /// The covariance of the class indicators times one Gram matrix: a block for each of its
    /// eigenvectors, which are the columns of the matrix.
    Kronecker(Mat<f64>, Vec<Block<'a>>),
    Softmax(SoftmaxHessian),
}

impl<'a> Block<'a> {
    fn new(problem: &Problem<'_>, inverse: Inverse<'a>, means: &[f64], total: f64) -> Self {
        let center = means
            .iter()
            .zip(&problem.shift)
            .map(|(mean, shift)| f64::from(problem.intercept) * (mean - shift));
        Self { inverse, center: center.collect(), total, scale: 1.0 }
    }

    /// From rows that are weighted by their curvatures, which sum to `total`.
    fn primal(problem: &Problem<'_>, rows: impl RowSums, total: f64) -> Result<Self> {
        let least_squares = LeastSquares { intercept: problem.intercept, ridge: problem.l2 };
        let mut factor = least_squares.factor(rows)?;
        // A column that the weights bring within rounding of the others must still move.
        if problem.l2 == 0.0 && factor.dependent() != problem.constant_columns {
            factor = least_squares.factor_without(rows, &problem.constant_columns)?;
        }
        let means = factor.center().to_vec();
        Ok(Self::new(problem, Inverse::Primal(Box::new(factor)), &means, total))
    }

    fn exact(problem: &Problem<'a>, curvatures: &[f64]) -> Result<Self> {
        let rows = weighted_rows(problem, curvatures)?;
        let total = sum(curvatures);
        if !is_dual(problem) {
            return Self::primal(problem, rows, total);
        }
        let least_squares = LeastSquares { intercept: problem.intercept, ridge: problem.l2 };
        let summary = ColumnSummary::new(problem.x, Some(curvatures))?;
        let trace = sum(&diagonal(problem, &summary, 0.0));
        let raised =
            LeastSquares { ridge: problem.l2.max(LEAST_DUAL_RIDGE * trace), ..least_squares };
        let inverse = match raised.dual_factor(problem.x, Some(curvatures), problem.monitor)? {
            Some(factor) => Inverse::Dual(Box::new(factor)),
            None => Inverse::Diagonal(diagonal(problem, &summary, problem.l2)),
        };
        Ok(Self::new(problem, inverse, &summary.means, total))
    }

    /// Blocks that are each of `scales` times XᵀHX, plus the penalty: factorised if that takes only
    /// a few dozen passes, and otherwise diagonal.
    fn rough(problem: &Problem<'_>, curvatures: &[f64], scales: &[f64]) -> Result<Vec<Self>> {
        let rows = weighted_rows(problem, curvatures)?;
        let p = problem.n_columns();
        let is_cheap = scales.len() > 1 && is_cheap_to_factorise(problem);
        let moments = is_cheap.then(|| rows.moments()).transpose()?;
        let summary = moments
            .as_ref()
            .map_or_else(|| ColumnSummary::new(problem.x, rows.weights), |m| m.summary())?;
        let block = |&scale: &f64| {
            let plain = diagonal(problem, &summary, problem.l2 / scale);
            let factor = moments.as_ref().and_then(|moments| {
                let mut gram = moments.cross_products_about(problem.intercept);
                (0..p).for_each(|j| {
                    gram[(j, j)] =
                        if plain[j] > 0.0 { plain[j] * (1.0 + DAMPING) } else { f64::MAX }
                });
                Cholesky::new(gram.as_ref())
            });
            let inverse = factor.map_or(Inverse::Diagonal(plain), Inverse::Plain);
            Self { scale, ..Self::new(problem, inverse, &summary.means, summary.total_weight) }
        };
        Ok(scales.iter().map(block).collect())
    }

    /// Eliminates the intercept, which is last, and solves for the slopes.
    fn solve(&self, b: &mut [f64]) -> Result<()> {
        let (slopes, intercept) = b.split_at_mut(self.center.len());
        add_scaled(slopes, -intercept[0], &self.center);
        match &self.inverse {
            Inverse::Primal(factor) => factor.solve(slopes),
            Inverse::Dual(factor) => factor.solve(slopes)?,
            Inverse::Plain(cholesky) => cholesky.solve(slopes),
            Inverse::Diagonal(diagonal) => {
                slopes
                    .iter_mut()
                    .zip(diagonal)
                    .for_each(|(b, &d)| *b = if d > 0.0 { *b / d } else { 0.0 });
            }
        }
        intercept[0] = intercept[0] / self.total - dot(&self.center, slopes);
        scale(b, self.scale.recip());
        Ok(())
    }
}

fn without_flat_rows(mut curvatures: Vec<f64>) -> Vec<f64> {
    let least = FLAT * sum(&curvatures);
    curvatures.iter_mut().for_each(|h| *h = if *h < least { 0.0 } else { *h });
    curvatures
}

pub(crate) fn row_curvatures(problem: &Problem<'_>, theta: &[f64]) -> Result<Vec<f64>> {
    Ok(without_flat_rows(problem.loss.curvatures(&problem.predictors(theta)?)))
}

fn weighted_rows<'r>(problem: &Problem<'r>, curvatures: &'r [f64]) -> Result<Rows<'r>> {
    if !sum(curvatures).is_normal() {
        return Err(problem.x.non_finite_error());
    }
    Ok(Rows { x: problem.x, y: None, weights: Some(curvatures), monitor: problem.monitor })
}

fn diagonal(problem: &Problem<'_>, summary: &ColumnSummary, ridge: f64) -> Vec<f64> {
    let spread =
        |j: usize| if problem.intercept { summary.deviations[j] } else { summary.magnitude(j) };
    (0..problem.n_columns()).map(|j| summary.total_weight * spread(j).powi(2) + ridge).collect()
}

impl<'a> Curvature<'a> {
    /// The Hessian at θ.
    pub(crate) fn exact(problem: &Problem<'a>, theta: &[f64]) -> Result<Self> {
        if problem.loss.n_outputs() > 1 {
            return Ok(Self::Softmax(SoftmaxHessian::new(problem, theta)?));
        }
        Ok(Self::Single(Block::exact(problem, &row_curvatures(problem, theta)?)?))
    }

    /// The Hessian of one linear predictor, from rows that are weighted by their curvatures.
    #[cfg(feature = "stream")]
    pub(crate) fn of_rows(problem: &Problem<'_>, rows: impl RowSums, total: f64) -> Result<Self> {
        Block::primal(problem, rows, total).map(Self::Single)
    }

    /// A cheap stand-in for the Hessian at θ.
    pub(crate) fn rough(problem: &Problem<'_>, theta: &[f64]) -> Result<Self> {
        let n = problem.loss.n_rows();
        let m = problem.loss.n_outputs();
        if m == 1 {
            let curvatures = row_curvatures(problem, theta)?;
            return Ok(Self::Single(Block::rough(problem, &curvatures, &[1.0])?.remove(0)));
        }
        let mut probabilities = problem.predictors(theta)?;
        to_probabilities(&mut probabilities, n);
        let by_class = MatRef::from_column_major_slice(&probabilities, n, m);
        let weighted = Mat::from_fn(n, m, |i, k| problem.loss.weight(i) * by_class[(i, k)]);
        let mut curvatures = vec![0.0; n];
        for (weighted, class) in weighted.col_iter().zip(probabilities.chunks(n)) {
            for (curvature, (weighted, p)) in curvatures.iter_mut().zip(weighted.iter().zip(class))
            {
                *curvature += weighted * (1.0 - p + LEAST_COVARIANCE);
            }
        }
        // Off the diagonal the covariance is minus the products, and its rows sum to 0.
        let products = product(weighted.transpose(), by_class);
        let total = sum(&curvatures);
        let mut covariance = Mat::from_fn(m, m, |k, l| {
            if k == l { 0.0 } else { -products[(k, l)] / total - LEAST_COVARIANCE }
        });
        for k in 0..m {
            covariance[(k, k)] = -sum(covariance.col_as_slice(k));
        }
        let SymmetricEigen { values, mut vectors } = SymmetricEigen::new(covariance.as_ref())?;
        vectors.truncate(m, m - 1);
        Ok(Self::Kronecker(vectors, Block::rough(problem, &curvatures, &values[..m - 1])?))
    }

    /// The curvature of a sample as that of `factor` times as many rows. `None` if it borrows them.
    pub(crate) fn scaled<'b>(self, factor: f64) -> Option<Curvature<'b>> {
        let scale = |block: Block<'_>| {
            let inverse = match block.inverse {
                Inverse::Primal(factor) => Inverse::Primal(factor),
                Inverse::Plain(cholesky) => Inverse::Plain(cholesky),
                Inverse::Diagonal(diagonal) => Inverse::Diagonal(diagonal),
                Inverse::Dual(_) => return None,
            };
            Some(Block {
                inverse,
                center: block.center,
                total: block.total,
                scale: block.scale * factor,
            })
        };
        match self {
            Self::Single(block) => scale(block).map(Curvature::Single),
            Self::Kronecker(basis, blocks) => Some(Curvature::Kronecker(
                basis,
                blocks.into_iter().map(scale).collect::<Option<_>>()?,
            )),
            Self::Softmax(hessian) => Some(Curvature::Softmax(hessian.scaled(factor))),
        }
    }

    /// Whether its form, and not only its age, keeps it from being the Hessian.
    pub(crate) fn is_rough(&self) -> bool {
        matches!(
            self,
            Self::Kronecker(..) | Self::Single(Block { inverse: Inverse::Diagonal(_), .. })
        )
    }

    /// The number of columns that it leaves out as dependent.
    pub(crate) fn n_dependent(&self) -> usize {
        if let Self::Single(Block { inverse: Inverse::Primal(factor), .. }) = self {
            factor.dependent().len()
        } else {
            0
        }
    }

    /// The sum of the rows' curvatures.
    pub(crate) fn total(&self) -> f64 {
        let of_block = |block: &Block<'_>| block.total * block.scale;
        match self {
            Self::Single(block) => of_block(block),
            Self::Kronecker(_, blocks) => blocks.iter().map(of_block).sum(),
            Self::Softmax(hessian) => hessian.total(),
        }
    }

    /// Replaces b with H⁻¹b.
    pub(crate) fn solve(&self, b: &mut [f64]) -> Result<()> {
        match self {
            Self::Single(block) => block.solve(b)?,
            Self::Softmax(hessian) => hessian.solve(b),
            Self::Kronecker(basis, blocks) => {
                let by_class =
                    MatRef::from_column_major_slice(b, b.len() / basis.nrows(), basis.nrows());
                let mut rotated = product(by_class, basis.as_ref());
                let length = rotated.nrows();
                let task = parallel::block_length(ENTRY_WORK * length);
                let solve = |first: usize, columns: &mut [&mut [f64]]| {
                    blocks[first..].iter().zip(columns).try_for_each(|(block, b)| block.solve(b))
                };
                parallel::map_columns(&mut rotated, task, solve)
                    .into_iter()
                    .collect::<Result<()>>()?;
                let by_class = MatMut::from_column_major_slice_mut(b, length, basis.nrows());
                set_shared_product(by_class, rotated.as_ref(), basis.transpose());
            }
        }
        Ok(())
    }
}
