//! What Hessians cost, in the multiply-adds of a pass over the data.

use crate::solvers::glm::problem::Problem;

/// The largest Hessian that is factorised unless nothing else converges.
pub(crate) const MOST_FACTORED: usize = 2000;
/// The largest that is ever held: 288 MB.
pub(crate) const MOST_HELD: usize = 3 * MOST_FACTORED;

/// The multiply-adds of a Gram matrix that take as long as one of a pass over the data.
pub(crate) const GRAM_SPEEDUP: f64 = 10.0;

/// A product of two sparse entries.
const SPARSE_PRODUCT: f64 = 4.0;
/// A pass gives this many linear predictors for the cost of one.
const FREE_OUTPUTS: f64 = 4.0;
/// What a pass costs besides its two products with X: for each linear predictor, for each
/// coefficient's quasi-Newton corrections, and once.
const PER_PREDICTOR: f64 = 20.0;
const PER_COEFFICIENT: f64 = 50.0;
const PER_PASS: f64 = 1e4;
/// A correction reads four vectors, and all corrections may cost about half a pass.
const PER_SECANT_ENTRY: f64 = 7.0;
/// For each entry of X, finding the curvatures and packing the tiles.
const PREPARATION: f64 = 4.0;
/// A rough Hessian is factorised if that takes fewer passes than this.
const ROUGH_PASSES: f64 = 30.0;

/// Whether the Hessian is held through the rows' Gram matrix, which is then the smaller.
pub(crate) fn is_dual(problem: &Problem<'_>) -> bool {
    problem.n_columns() > problem.loss.n_rows() && problem.l2 > 0.0 && problem.loss.n_outputs() == 1
}

/// What an exact Hessian costs, in passes; infinite if it is too large to hold.
pub(crate) fn exact_cost(problem: &Problem<'_>) -> f64 {
    let (n, p) = problem.x.shape();
    let n_outputs = problem.loss.n_outputs();
    let (size, n_terms) = if is_dual(problem) { (n, p) } else { ((p + 1) * n_outputs, n) };
    if size > MOST_HELD {
        return f64::INFINITY;
    }
    let [size, n_terms, stored] =
        [size, n_terms, problem.design.n_stored()].map(|count| count as f64);
    let mut gram = n_terms * size * size / 2.0 / GRAM_SPEEDUP;
    if n_outputs == 1 {
        gram = gram.min(SPARSE_PRODUCT * stored * stored / n_terms);
    }
    let factorisation = size.powi(3) / GRAM_SPEEDUP;
    let products = 2.0 * stored * (n_outputs as f64 / FREE_OUTPUTS).max(1.0);
    let pass =
        products + PER_PREDICTOR * (n * n_outputs) as f64 + PER_COEFFICIENT * size + PER_PASS;
    1.0 + (PREPARATION * stored + gram + factorisation) / pass
}

/// How many quasi-Newton corrections cost a small part of a pass. Only a wide sparse X makes them few.
pub(crate) fn affordable_secants(problem: &Problem<'_>) -> usize {
    let (n, p) = problem.x.shape();
    let n_outputs = problem.loss.n_outputs() as f64;
    let products = 2.0 * problem.design.n_stored() as f64 * (n_outputs / FREE_OUTPUTS).max(1.0);
    let pass = products + PER_PREDICTOR * n as f64 * n_outputs + PER_PASS;
    (pass / (PER_SECANT_ENTRY * (p + 1) as f64 * n_outputs)) as usize
}

/// Whether a Cholesky factor of p columns is cheap beside the passes for one linear predictor.
pub(crate) fn is_cheap_to_factorise(problem: &Problem<'_>) -> bool {
    let p = problem.n_columns();
    p <= MOST_FACTORED
        && (p as f64).powi(3) / 3.0 / GRAM_SPEEDUP < ROUGH_PASSES * problem.design.n_stored() as f64
}
