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

    /// A derivative of the degree + 1 splines that are not zero at x, by the recurrence of Cox and de
    /// Boor. It returns the number of the first.
    #[inline(always)]
    fn nonzero_at(&self, x: f64, derivative: usize, values: &mut [f64]) -> usize {
        let later_starts = &self.knots[self.first_interval + 1..=self.last_interval];
        let first =
            self.first_interval + later_starts.partition_point(|&knot| knot <= x) - self.degree;
        let (below, above) = self.knots[first + 1..][..2 * self.degree].split_at(self.degree);
        values[0] = 1.0;
        for degree in 1..self.degree + 1 {
            let differentiates = degree + derivative > self.degree;
            let supports = below[self.degree - degree..].iter().zip(above);
            let mut carried = 0.0;
            for (value, (&left, &right)) in values.iter_mut().zip(supports) {
                let scaled = *value * (right - left).recip();
                let falling = if differentiates { -(degree as f64) } else { right - x };
                let rising = if differentiates { degree as f64 } else { x - left };
                *value = carried + falling * scaled;
                carried = rising * scaled;
            }
            values[degree] = carried;
        }
        first
    }

    /// Writes a derivative of the last `row.len()` splines at x into a row of zeros.
    #[inline(always)]
    pub fn evaluate(&self, x: f64, derivative: usize, row: &mut [f64], scratch: &mut [f64]) {
        let nonzero = &mut scratch[..self.degree + 1];
        let first = self.nonzero_at(x, derivative, nonzero);
        let n_dropped = self.len() - row.len();
        for (spline, &value) in (first..).zip(&*nonzero) {
            if let Some(column) = spline.checked_sub(n_dropped) {
                row[column] = value;
            }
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
            let mut curvatures = vec![0.0; cubic.len() - n_dropped];
            cubic.evaluate(boundary, 2, &mut curvatures, &mut [0.0; Self::DEGREE + 1]);
            curvatures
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
    pub fn evaluate(&self, x: f64, row: &mut [f64], scratch: &mut [f64]) {
        let nearest = x.clamp(self.boundaries[0], self.boundaries[1]);
        row.copy_from_slice(self.derivative(nearest, 0, scratch));
        if x != nearest {
            let slopes = self.derivative(nearest, 1, scratch);
            row.iter_mut().zip(slopes).for_each(|(value, slope)| *value += (x - nearest) * slope);
        }
    }

    fn derivative<'a>(&self, x: f64, derivative: usize, scratch: &'a mut [f64]) -> &'a [f64] {
        let values = &mut scratch[..self.cubic.len() - self.n_dropped];
        values.fill(0.0);
        self.cubic.evaluate(x, derivative, values, &mut [0.0; Self::DEGREE + 1]);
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
