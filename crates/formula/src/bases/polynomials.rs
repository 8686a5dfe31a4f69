//! Polynomials that are orthonormal over the training values.

use statlearn_compute::slices::{add_scaled, dot};
use statlearn_core::{Error, ErrorKind, Result};
use statlearn_data::design::Survey;

/// A new polynomial that is shorter than this share of x·pₖ is rounding: the values have run out.
const LEAST_LENGTH: f64 = 1e-10;

/// x, x², …
pub(crate) fn powers(x: f64, row: &mut [f64]) {
    let mut power = 1.0;
    for value in row {
        power *= x;
        *value = power;
    }
}

/// With z = x − center, bₖ₊₁pₖ₊₁ = (z − aₖ)pₖ − bₖpₖ₋₁, from p₀ = 1/√n.
pub(crate) struct Recurrence<'a> {
    center: f64,
    constant: f64,
    /// aₖ and bₖ₊₁, for each k.
    steps: &'a [[f64; 2]],
}

impl<'a> Recurrence<'a> {
    /// From the coefficients of [`orthonormal_polynomials`].
    pub fn new(coefficients: &'a [f64], degree: usize) -> Option<Self> {
        let (&[center, constant], steps) = coefficients.as_chunks().0.split_first()?;
        (steps.len() == degree).then_some(Self { center, constant, steps })
    }

    /// p₁(x), p₂(x), …
    pub fn evaluate(&self, x: f64, row: &mut [f64]) {
        let z = x - self.center;
        let mut current = self.constant;
        let mut carried = 0.0;
        for (value, &[a, b]) in row.iter_mut().zip(self.steps) {
            *value = ((z - a) * current - carried) / b;
            carried = b * current;
            current = *value;
        }
    }
}

/// The values at x of p₀ to p_degree, and the coefficients of their [`Recurrence`].
///
/// This is the Stieltjes procedure. Each polynomial is made orthogonal to all the earlier ones once
/// more, since rounding would otherwise build up where the degree nears the number of values.
pub(crate) fn orthonormal_polynomials(
    x: &[f64],
    degree: usize,
    survey: &mut Survey,
) -> Result<(Vec<Vec<f64>>, Vec<f64>)> {
    let (center, n) = survey.mean(x)?;
    let constant = n.sqrt().recip();
    let mut polynomials = vec![vec![constant; x.len()]];
    let mut coefficients = vec![center, constant];
    let mut b = 0.0;
    for k in 0..degree {
        let mut next = Vec::from_iter(x.iter().zip(&polynomials[k]).map(|(x, p)| (x - center) * p));
        let [full_squares, a] =
            survey.array(|| [dot(&next, &next), dot(&next, &polynomials[k])])?;
        add_scaled(&mut next, -a, &polynomials[k]);
        add_scaled(&mut next, -b, &polynomials[k.saturating_sub(1)]);
        let products =
            || polynomials.iter().chain([&next]).map(|other| dot(&next, other)).collect();
        let mut overlaps = survey.totals(products)?;
        let squares = overlaps.pop().unwrap_or(0.0);
        for (earlier, overlap) in polynomials.iter().zip(&overlaps) {
            add_scaled(&mut next, -overlap, earlier);
        }
        b = (squares - dot(&overlaps, &overlaps)).sqrt();
        if !(b.is_normal() && b > LEAST_LENGTH * full_squares.sqrt()) {
            let message = format!(
                "a polynomial of degree {degree} needs {} distinct values; lower the degree",
                degree + 1
            );
            return Err(Error::new(ErrorKind::Degenerate, message));
        }
        next.iter_mut().for_each(|value| *value /= b);
        polynomials.push(next);
        coefficients.extend([a, b]);
    }
    Ok((polynomials, coefficients))
}
