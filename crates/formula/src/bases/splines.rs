//! B-splines, and natural cubic splines, in the bases of R's `bs` and `ns`.

use statlearn_core::{Error, ErrorKind, Result};

/// The B-splines of one degree. Beyond a boundary, each goes on as its last polynomial piece.
pub(crate) struct BSplines {
    /// Each boundary stands degree + 1 times.
    knots: Vec<f64>,
    degree: usize,
    /// The first and the last interval between knots that have any length.
    first_interval: usize,
    last_interval: usize,
}

impl BSplines {
    /// From the lower boundary, the inner knots in rising order, and the upper boundary.
    pub fn new(breaks: &[f64], degree: usize) -> Result<Self> {
        let &[lower, .., upper] = breaks else { return Err(misplaced_knots()) };
        if !(breaks.is_sorted() && lower < upper && (upper - lower).is_finite()) {
            return Err(misplaced_knots());
        }
        let knots = [&vec![lower; degree], breaks, &vec![upper; degree]].concat();
        let first_interval = knots.partition_point(|&knot| knot <= lower) - 1;
        let last_interval = knots.partition_point(|&knot| knot < upper) - 1;
        Ok(Self { knots, degree, first_interval, last_interval })
    }

    pub fn len(&self) -> usize {
        self.knots.len() - self.degree - 1
    }

    /// A derivative of each spline at x, by the recurrence of Cox and de Boor.
    pub fn evaluate(&self, x: f64, derivative: usize, values: &mut Vec<f64>) {
        let n_below = self.knots.partition_point(|&knot| knot <= x);
        let interval = n_below.saturating_sub(1).clamp(self.first_interval, self.last_interval);
        values.clear();
        values.resize(self.len(), 0.0);
        let nonzero = &mut values[interval - self.degree..=interval];
        nonzero[0] = 1.0;
        for degree in 1..=self.degree {
            let differentiates = degree + derivative > self.degree;
            let mut carried = 0.0;
            for r in 0..degree {
                let left = self.knots[interval + 1 + r - degree];
                let right = self.knots[interval + 1 + r];
                let scaled = nonzero[r] / (right - left);
                let falling = if differentiates { -(degree as f64) } else { right - x };
                let rising = if differentiates { degree as f64 } else { x - left };
                nonzero[r] = carried + falling * scaled;
                carried = rising * scaled;
            }
            nonzero[degree] = carried;
        }
    }
}

fn misplaced_knots() -> Error {
    let message = "a spline needs two different boundaries with its knots between them; is the column constant?";
    Error::new(ErrorKind::Degenerate, message)
}

/// The cubic splines whose second derivative is 0 at both boundaries. Beyond those they are linear.
pub(crate) struct NaturalSplines {
    cubic: BSplines,
    boundaries: [f64; 2],
    /// 1 if the first B-spline is left out, since the model has an intercept.
    n_dropped: usize,
    /// The QR factorisation of the two constraints: Q's later columns span what meets them.
    reflections: [Reflection; 2],
}

impl NaturalSplines {
    pub const DEGREE: usize = 3;

    /// `breaks` are as for [`BSplines::new`].
    pub fn new(breaks: &[f64], n_dropped: usize) -> Result<Self> {
        let cubic = BSplines::new(breaks, Self::DEGREE)?;
        let boundaries = [breaks[0], breaks[breaks.len() - 1]];
        let [lower, mut upper] = boundaries.map(|boundary| {
            let mut curvatures = Vec::new();
            cubic.evaluate(boundary, 2, &mut curvatures);
            curvatures.split_off(n_dropped)
        });
        let first = Reflection::onto_first_axis(&lower);
        first.apply(&mut upper);
        let second = Reflection::onto_first_axis(&upper[1..]);
        Ok(Self { cubic, boundaries, n_dropped, reflections: [first, second] })
    }

    pub fn len(&self) -> usize {
        self.cubic.len() - self.n_dropped - self.reflections.len()
    }

    /// The value of each spline at x.
    pub fn evaluate(&self, x: f64, row: &mut [f64], scratch: &mut Vec<f64>) {
        let nearest = x.clamp(self.boundaries[0], self.boundaries[1]);
        row.copy_from_slice(self.derivative(nearest, 0, scratch));
        if x != nearest {
            let slopes = self.derivative(nearest, 1, scratch);
            row.iter_mut().zip(slopes).for_each(|(value, slope)| *value += (x - nearest) * slope);
        }
    }

    fn derivative<'a>(&self, x: f64, derivative: usize, scratch: &'a mut Vec<f64>) -> &'a [f64] {
        self.cubic.evaluate(x, derivative, scratch);
        let values = &mut scratch[self.n_dropped..];
        self.reflections[0].apply(values);
        self.reflections[1].apply(&mut values[1..]);
        &values[2..]
    }
}

/// Householder's I − vvᵀ/v₀.
struct Reflection(Vec<f64>);

impl Reflection {
    fn onto_first_axis(x: &[f64]) -> Self {
        let length = x.iter().fold(0.0, |length: f64, &entry| length.hypot(entry));
        // The sign of the first entry avoids cancellation, and so decides the basis.
        let signed_length = if x[0] < 0.0 { -length } else { length };
        let mut v = Vec::from_iter(x.iter().map(|entry| entry / signed_length));
        v[0] += 1.0;
        Self(v)
    }

    fn apply(&self, x: &mut [f64]) {
        let v = &self.0;
        let factor = v.iter().zip(&*x).map(|(v, x)| v * x).sum::<f64>() / v[0];
        x.iter_mut().zip(v).for_each(|(x, v)| *x -= factor * v);
    }
}
