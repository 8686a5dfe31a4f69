//! tclust's bound on the covariances (Fritz, García-Escudero and Mayo-Iscar, 2013).

use statlearn_core::Result;
use statlearn_core::faer::Mat;
use statlearn_linalg_utils::{SymmetricEigen, least_where};

use super::shape::Shape;

struct Spectrum {
    values: Vec<f64>,
    /// `None` for a diagonal matrix.
    vectors: Option<Mat<f64>>,
}

impl Spectrum {
    fn of(shape: &Shape) -> Result<Self> {
        Ok(match shape {
            Shape::Diagonal(variances) => Self { values: variances.clone(), vectors: None },
            Shape::Full(matrix) => {
                let SymmetricEigen { values, vectors } = SymmetricEigen::new(matrix.as_ref())?;
                Self { values, vectors: Some(vectors) }
            }
        })
    }

    fn entry(&self, i: usize, j: usize) -> f64 {
        let Some(vectors) = &self.vectors else { return self.values[i] };
        (0..self.values.len()).map(|l| vectors[(i, l)] * vectors[(j, l)] * self.values[l]).sum()
    }
}

/// Clamps all eigenvalues to [m, ratio·m], for the m of greatest likelihood.
pub(super) fn bound_eigenvalues(shapes: &mut [Shape], shares: &[f64], ratio: f64) -> Result<()> {
    let spectra = shapes.iter().map(Spectrum::of).collect::<Result<Vec<_>>>()?;
    // Each eigenvalue, with its component's share.
    let mut all = Vec::new();
    for (spectrum, &share) in spectra.iter().zip(shares) {
        all.extend(spectrum.values.iter().map(|value| (value.max(0.0), share)));
    }
    let least = all.iter().map(|(value, _)| *value).fold(f64::INFINITY, f64::min);
    let greatest = all.iter().map(|(value, _)| *value).fold(0.0, f64::max);
    if greatest <= ratio * least {
        return Ok(());
    }
    // The slope of minus the log-likelihood in log m. It rises with m.
    let slope = |m: f64| {
        let term = |&(value, share): &(f64, f64)| share * (1.0 - value / value.clamp(m, ratio * m));
        all.iter().map(term).sum::<f64>()
    };
    let m = least_where(|m| m >= greatest / ratio || slope(m) >= 0.0).max(f64::MIN_POSITIVE);
    for (shape, mut spectrum) in shapes.iter_mut().zip(spectra) {
        spectrum.values.iter_mut().for_each(|value| *value = value.clamp(m, ratio * m));
        shape.map(|i, j, _| spectrum.entry(i, j));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_close;

    #[test]
    fn the_bound_is_the_weighted_mean_of_what_it_clamps() {
        // Setting the slope to 0 gives m = 0.75·1 + 0.25·100/4.
        let mut shapes = [Shape::Diagonal(vec![1.0]), Shape::Diagonal(vec![100.0])];
        bound_eigenvalues(&mut shapes, &[0.75, 0.25], 4.0).unwrap();
        assert_close(&shapes.map(|shape| shape.entry(0, 0)), &[7.0, 28.0], 1e-14);
    }
}
