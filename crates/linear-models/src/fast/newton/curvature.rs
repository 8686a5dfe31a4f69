//! The Hessian, or something cheaper that stands in for it.

use statlearn_compute::slices::{add_scaled, dot, sum};
use statlearn_compute::{flatten, product};
use statlearn_core::Result;
use statlearn_core::faer::{Mat, MatRef};
use statlearn_linalg_utils::{Cholesky, ColumnSummary, Rows, SymmetricEigen};

use super::softmax_hessian::{SoftmaxHessian, probabilities};
use crate::solvers::glm::problem::Problem;
use crate::solvers::least_squares::{DualFactor, Factor, LeastSquares};

/// The largest Hessian that is factorised unless nothing else converges.
pub(crate) const MOST_FACTORED: usize = 2000;

/// The multiply-adds of a Gram matrix that take as long as one of a pass over the data.
pub(crate) const GRAM_SPEEDUP: f64 = 10.0;

/// A row's curvature this far below their sum counts as 0, since its products could underflow.
const FLAT: f64 = 1e-100;

/// The inverse of the centred XᵀHX + λI, for row curvatures H.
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
    centre: Vec<f64>,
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

/// What an exact Hessian costs, in passes over the data; infinite if it is too large to hold.
pub(crate) fn exact_cost(problem: &Problem<'_>) -> f64 {
    let ((n, p), m) = (problem.x.shape(), problem.loss.n_outputs());
    let size = if is_dual(problem) { n } else { (p + 1) * m };
    if size > 3 * MOST_FACTORED {
        return f64::INFINITY;
    }
    let (stored, size) = (problem.design.n_stored() as f64, size as f64);
    let summed = if is_dual(problem) { p } else { n } as f64;
    let dense = summed * size * size / 2.0 / GRAM_SPEEDUP;
    let gram = if m == 1 { dense.min(4.0 * stored * stored / summed) } else { dense };
    let pass = 2.0 * stored * (m as f64 / 4.0).max(1.0) + 20.0 * (n * m) as f64 + 50.0 * size + 1e4;
    // Finding the curvatures and packing the tiles each read X again.
    1.0 + (4.0 * stored + gram + size.powi(3) / GRAM_SPEEDUP) / pass
}

fn is_dual(problem: &Problem<'_>) -> bool {
    problem.n_columns() > problem.loss.n_rows() && problem.l2 > 0.0 && problem.loss.n_outputs() == 1
}

impl<'a> Block<'a> {
    fn new(problem: &Problem<'_>, inverse: Inverse<'a>, means: &[f64], total: f64) -> Self {
        let centre = means
            .iter()
            .zip(&problem.shift)
            .map(|(mean, shift)| f64::from(problem.intercept) * (mean - shift));
        Self { inverse, centre: centre.collect(), total, scale: 1.0 }
    }

    fn exact(problem: &Problem<'a>, curvatures: &[f64]) -> Result<Self> {
        let (rows, total) = (weighted_rows(problem, curvatures)?, sum(curvatures));
        let least_squares = LeastSquares { intercept: problem.intercept, ridge: problem.l2 };
        if !is_dual(problem) {
            let mut factor = least_squares.factor(rows)?;
            // A column that the weights bring within rounding of the others must still move.
            if problem.l2 == 0.0 && factor.dependent() != problem.constant_columns {
                factor = least_squares.factor_without(rows, &problem.constant_columns)?;
            }
            let means = factor.centre().to_vec();
            return Ok(Self::new(problem, Inverse::Primal(Box::new(factor)), &means, total));
        }
        // Woodbury's identity cancels if the penalty is lost beside the data, so it is raised.
        let summary = ColumnSummary::new(problem.x, Some(curvatures))?;
        let trace = sum(&diagonal(problem, &summary, 0.0));
        let raised = LeastSquares { ridge: problem.l2.max(1e-12 * trace), ..least_squares };
        let inverse = match raised.dual_factor(problem.x, Some(curvatures), problem.monitor)? {
            Some(factor) => Inverse::Dual(Box::new(factor)),
            None => Inverse::Diagonal(diagonal(problem, &summary, problem.l2)),
        };
        Ok(Self::new(problem, inverse, &summary.means, total))
    }

    /// Blocks that are each of `scales` times XᵀHX, plus the penalty: factorised if that takes only
    /// a few dozen passes, and otherwise diagonal.
    fn rough(problem: &Problem<'_>, curvatures: &[f64], scales: &[f64]) -> Result<Vec<Self>> {
        let (rows, p) = (weighted_rows(problem, curvatures)?, problem.n_columns());
        let factorising = scales.len() as f64 * (p as f64).powi(3) / 3.0 / GRAM_SPEEDUP;
        let is_cheap = scales.len() > 1
            && p <= MOST_FACTORED
            && factorising < 30.0 * (scales.len() * problem.design.n_stored()) as f64;
        let moments = is_cheap.then(|| rows.moments()).transpose()?;
        let summary = moments
            .as_ref()
            .map_or_else(|| ColumnSummary::new(problem.x, rows.weights), |m| m.summary())?;
        let block = |&scale: &f64| {
            let plain = diagonal(problem, &summary, problem.l2 / scale);
            let factor = moments.as_ref().and_then(|moments| {
                let mut gram = moments.cross_products_about(problem.intercept);
                (0..p).for_each(|j| {
                    gram[(j, j)] = if plain[j] > 0.0 { plain[j] * (1.0 + 1e-10) } else { f64::MAX }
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
        let (slopes, intercept) = b.split_at_mut(self.centre.len());
        add_scaled(slopes, -intercept[0], &self.centre);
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
        intercept[0] = intercept[0] / self.total - dot(&self.centre, slopes);
        b.iter_mut().for_each(|value| *value /= self.scale);
        Ok(())
    }
}

fn without_flat_rows(mut curvatures: Vec<f64>) -> Vec<f64> {
    let least = FLAT * sum(&curvatures);
    curvatures.iter_mut().for_each(|h| *h = if *h < least { 0.0 } else { *h });
    curvatures
}

fn row_curvatures(problem: &Problem<'_>, theta: &[f64]) -> Result<Vec<f64>> {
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

    /// A cheap stand-in for the Hessian at θ.
    pub(crate) fn rough(problem: &Problem<'_>, theta: &[f64]) -> Result<Self> {
        let (n, m) = (problem.loss.n_rows(), problem.loss.n_outputs());
        if m == 1 {
            let curvatures = row_curvatures(problem, theta)?;
            return Ok(Self::Single(Block::rough(problem, &curvatures, &[1.0])?.remove(0)));
        }
        let probabilities = probabilities(problem, theta)?;
        let by_class = MatRef::from_column_major_slice(&probabilities, n, m);
        let weighted = Mat::from_fn(n, m, |i, k| problem.loss.weight(i) * by_class[(i, k)]);
        let mut curvatures = vec![0.0; n];
        for (weighted, class) in weighted.col_iter().zip(probabilities.chunks(n)) {
            curvatures
                .iter_mut()
                .zip(weighted.iter().zip(class))
                .for_each(|(h, (wp, p))| *h += wp * (1.0 - p + 1e-12));
        }
        // The covariance is minus the products off the diagonal, and its rows sum to 0.
        let mut covariance = product(weighted.transpose(), by_class);
        let total = sum(&curvatures);
        for k in 0..m {
            covariance[(k, k)] = 0.0;
            covariance
                .col_as_slice_mut(k)
                .iter_mut()
                .for_each(|value| *value = -*value / total - 1e-12);
            covariance[(k, k)] = 0.0;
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
                centre: block.centre,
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
                let mut turned = product(by_class, basis.as_ref());
                blocks
                    .iter()
                    .enumerate()
                    .try_for_each(|(k, block)| block.solve(turned.col_as_slice_mut(k)))?;
                b.copy_from_slice(&flatten(product(turned.as_ref(), basis.transpose()).as_ref()));
            }
        }
        Ok(())
    }
}
