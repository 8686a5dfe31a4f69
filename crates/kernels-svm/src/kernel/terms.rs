//! The coefficients of one function Σ cᵢK(xᵢ, ·) + b.

#[derive(Debug, Clone)]
pub(crate) struct Terms {
    /// The xᵢ, as ascending positions among vectors that several functions share.
    pub vectors: Vec<usize>,
    pub coefficients: Vec<f64>,
    /// b, in the coordinates of the kernel's space.
    pub intercept: f64,
    /// Under a linear kernel, w, if Σ cᵢxᵢ would not give it accurately.
    pub plane: Option<Vec<f64>>,
}
