//! Choosing the precisions by the evidence (MacKay, 1992).

use statlearn_compute::product;
use statlearn_core::faer::MatRef;
use statlearn_core::{Error, ErrorKind, Result};
use statlearn_linalg_utils::find_root;

use super::spectral::SpectralFit;

/// A shortfall in the degrees of freedom below this is the rounding in a sum of weights.
const WEIGHT_ROUNDING: f64 = 1e-6;
/// The least variance of the noise, for a y that is all 0. Its precision's square is still finite.
const LEAST_VARIANCE: f64 = 1e-150;
/// The scan of log λ runs from where λ is lost in the rounding of the least eigenvalue to where the
/// largest is shrunk to 10⁻¹¹. Each axis bends the evidence over a width of about 1.
const SCAN_BELOW: f64 = 40.0;
const SCAN_ABOVE: f64 = 25.0;
const SCAN_STEP: f64 = 0.5;

/// The precisions that are given, and whether there is an intercept.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Settings {
    pub prior_precision: Option<f64>,
    pub noise_precision: Option<f64>,
    pub intercept: bool,
}

/// The log evidence as a function of λ = α/β.
pub(crate) struct Evidence<'a> {
    settings: &'a Settings,
    squares: &'a [f64],
    /// The part of the target's sum of squares along each axis, and the part along none.
    explained: Vec<f64>,
    unexplained: f64,
    degrees_of_freedom: f64,
}

impl<'a> Evidence<'a> {
    pub(crate) fn new(settings: &'a Settings, fit: &'a SpectralFit<'_>, y: &[f64]) -> Result<Self> {
        let squares = &fit.spectrum.squares;
        let total = fit.weighted.summary.total_weight;
        let degrees_of_freedom = total - f64::from(settings.intercept);
        if degrees_of_freedom < squares.len().max(1) as f64 - WEIGHT_ROUNDING
            && settings.prior_precision.and(settings.noise_precision).is_none()
        {
            let message = format!(
                "a total weight of {total} is too little to estimate the precisions; weights count copies of a row, so scale them up, or set both precisions"
            );
            return Err(Error::new(ErrorKind::Degenerate, message));
        }
        let coordinates = fit.coordinates(&[0.0]);
        let residual_squares = |rows: std::ops::Range<usize>, scores: MatRef<'_, f64>| -> f64 {
            let fitted = product(scores, coordinates.as_ref());
            rows.enumerate()
                .map(|(i, row)| fit.weight(row) * (fit.targets[row] - fitted[(i, 0)]).powi(2))
                .sum()
        };
        let unexplained = if fit.interpolates() {
            0.0
        } else {
            fit.reduce_scores(residual_squares, |a, b| a + b)?
        };
        // An exact fit still has the rounding of y for its noise.
        let rounding: f64 =
            (0..y.len()).map(|row| fit.weight(row) * (f64::EPSILON * y[row]).powi(2)).sum();
        let explained = fit
            .projections
            .iter()
            .zip(squares)
            .map(|(along, square)| along * along / square)
            .collect();
        let unexplained = unexplained.max(rounding).max(total * LEAST_VARIANCE);
        Ok(Self { settings, squares, explained, unexplained, degrees_of_freedom })
    }

    /// The least value of RSS + λ‖slopes‖².
    fn penalised_squares(&self, lambda: f64) -> f64 {
        self.unexplained + self.sum(lambda, |shrinkage, explained| shrinkage * explained)
    }

    /// Sums `term(its shrinkage λ/(d² + λ), its explained squares)` over the axes.
    fn sum(&self, lambda: f64, term: impl Fn(f64, f64) -> f64) -> f64 {
        self.squares
            .iter()
            .zip(&self.explained)
            .map(|(d, &explained)| term(lambda / (d + lambda), explained))
            .sum()
    }

    pub(crate) fn noise_precision(&self, lambda: f64) -> f64 {
        let from_prior = self.settings.prior_precision.map(|prior| prior / lambda);
        self.settings
            .noise_precision
            .or(from_prior)
            .unwrap_or_else(|| self.degrees_of_freedom / self.penalised_squares(lambda))
    }

    pub(crate) fn log(&self, lambda: f64) -> f64 {
        let noise = self.noise_precision(lambda);
        let fit = self.degrees_of_freedom * (noise / std::f64::consts::TAU).ln()
            - noise * self.penalised_squares(lambda);
        0.5 * (fit + self.sum(lambda, |shrinkage, _| shrinkage.ln()))
    }

    /// Twice the derivative of the log evidence in log λ.
    fn slope(&self, lambda: f64) -> f64 {
        let noise = self.noise_precision(lambda);
        let at_fixed_noise = self.sum(lambda, |shrinkage, explained| {
            (1.0 - shrinkage) * (1.0 - noise * shrinkage * explained)
        });
        let noise_moves = self.settings.prior_precision.is_some();
        at_fixed_noise
            - f64::from(noise_moves)
                * (self.degrees_of_freedom - noise * self.penalised_squares(lambda))
    }

    /// The evidence can have several peaks, so a scan finds the highest before its slope is zeroed.
    pub(crate) fn best_lambda(&self) -> f64 {
        let of_noise = self
            .settings
            .prior_precision
            .map(|prior| prior * self.unexplained / self.degrees_of_freedom);
        let scales = || self.squares.iter().copied().chain(of_noise).map(f64::ln);
        let low = scales().reduce(f64::min).unwrap_or(0.0) - SCAN_BELOW;
        let high = scales().reduce(f64::max).unwrap_or(0.0) + SCAN_ABOVE;
        let scan =
            (0..=((high - low) / SCAN_STEP) as u32).map(|step| low + SCAN_STEP * f64::from(step));
        let scored = scan.map(|at| (at, self.log(at.exp())));
        let peak = scored.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0.0, |(at, _)| at);
        let slope = |at: f64| self.slope(at.exp());
        let [left, right] = [peak - SCAN_STEP, peak + SCAN_STEP].map(|at| (at, slope(at)));
        (if left.1 > 0.0 && right.1 < 0.0 { find_root(slope, left, right) } else { peak }).exp()
    }
}
