//! The problem of least squares, and its solution.

/// The problem of minimising Σ wᵢ(yᵢ − b − xᵢ·β)² + ridge·‖β‖².
#[derive(Debug, Clone, Copy)]
pub(crate) struct LeastSquares {
    /// Whether there is a b.
    pub intercept: bool,
    /// The penalty, at least 0.
    pub ridge: f64,
}

/// The minimiser; with lost rank, the one of least ‖β‖. If rounding in the dependent columns would
/// spoil that one, they get slopes of 0.
#[derive(Debug, Clone)]
pub(crate) struct Solution {
    /// β.
    pub slopes: Vec<f64>,
    /// b.
    pub intercept: f64,
    /// The columns that are combinations of the intercept and the others, in order.
    pub dependent: Vec<usize>,
}
