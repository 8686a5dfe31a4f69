//! Coefficients together with their linear predictors.

use statlearn_compute::slices::add_scaled;

/// For each output: the slopes, the intercept, and then the rows' linear predictors η. All are linear
/// in one another, so states can be mixed.
#[derive(Debug, Clone)]
pub(crate) struct State {
    pub values: Vec<f64>,
    pub n_slopes: usize,
    pub n_rows: usize,
}

/// One output's part of a [`State`].
pub(crate) struct OutputMut<'a> {
    pub slopes: &'a mut [f64],
    pub intercept: &'a mut f64,
    pub eta: &'a mut [f64],
}

impl State {
    /// The number of values for each output.
    pub(crate) fn width(&self) -> usize {
        self.n_slopes + 1 + self.n_rows
    }

    pub(crate) fn n_outputs(&self) -> usize {
        self.values.len() / self.width()
    }

    /// The slopes, and then the intercept.
    pub(crate) fn coefficients(&self, output: usize) -> &[f64] {
        &self.values[output * self.width()..][..self.n_slopes + 1]
    }

    pub(crate) fn slopes(&self, output: usize) -> &[f64] {
        &self.coefficients(output)[..self.n_slopes]
    }

    pub(crate) fn intercept(&self, output: usize) -> f64 {
        self.coefficients(output)[self.n_slopes]
    }

    pub(crate) fn eta(&self, output: usize) -> &[f64] {
        &self.values[output * self.width() + self.n_slopes + 1..][..self.n_rows]
    }

    /// Every output's η, one after another.
    pub(crate) fn predictors(&self) -> Vec<f64> {
        Vec::from_iter((0..self.n_outputs()).map(|output| self.eta(output))).concat()
    }

    pub(crate) fn output_mut(&mut self, output: usize) -> OutputMut<'_> {
        let width = self.width();
        let (slopes, rest) = self.values[output * width..][..width].split_at_mut(self.n_slopes);
        let (intercept, eta) = rest.split_at_mut(1);
        OutputMut { slopes, intercept: &mut intercept[0], eta }
    }

    /// The state of one output alone.
    pub(crate) fn select(&self, output: usize) -> Self {
        Self { values: self.values[output * self.width()..][..self.width()].to_vec(), ..*self }
    }

    /// Replaces what [`select`](Self::select) gives.
    pub(crate) fn replace(&mut self, output: usize, part: &Self) {
        self.values[output * part.width()..][..part.width()].copy_from_slice(&part.values);
    }

    /// The point at this share of the way to `other`.
    pub(crate) fn towards(&self, other: &Self, share: f64) -> Self {
        let mut step = other.values.clone();
        add_scaled(&mut step, -1.0, &self.values);
        let mut values = self.values.clone();
        add_scaled(&mut values, share, &step);
        Self { values, ..*self }
    }
}
