//! Equations in one unknown.

/// False position converges in about ten steps. This only ends a search on a function that is not
/// continuous.
const MOST_STEPS: usize = 100;

/// The bracket's width at which a root counts as found. Callers search on a log scale, where this is
/// a relative error.
const WIDTH: f64 = 1e-11;

/// The root of a smooth `f` between two points, each given as (x, f(x)), whose values differ in sign.
///
/// It uses the Illinois variant of false position (Dowell and Jarratt, 1971), and ends within 1e-11.
///
/// ```
/// let root = statlearn_linalg_utils::find_root(|x| x * x - 2.0, (1.0, -1.0), (2.0, 2.0));
/// assert!((root - 2.0_f64.sqrt()).abs() < 1e-11);
/// ```
pub fn find_root(f: impl Fn(f64) -> f64, first: (f64, f64), second: (f64, f64)) -> f64 {
    let (mut a, mut f_a) = first;
    let (mut b, mut f_b) = second;
    for _ in 0..MOST_STEPS {
        if f_b == 0.0 || (b - a).abs() <= WIDTH {
            break;
        }
        let x = b - f_b * (b - a) / (f_b - f_a);
        let f_x = f(x);
        if (f_x < 0.0) == (f_b < 0.0) {
            f_a /= 2.0;
        } else {
            a = b;
            f_a = f_b;
        }
        b = x;
        f_b = f_x;
    }
    b
}

/// The least positive number at which a monotone condition holds, or infinity.
///
/// It needs no bracket: positive floats are ordered as their bits are, so 63 bisections find it exactly.
///
/// ```
/// assert_eq!(statlearn_linalg_utils::least_where(|x| x * x >= 9.0), 3.0);
/// ```
pub fn least_where(holds: impl Fn(f64) -> bool) -> f64 {
    let mut low = 0;
    let mut high = f64::INFINITY.to_bits();
    while high - low > 1 {
        let middle = low + (high - low) / 2;
        if holds(f64::from_bits(middle)) {
            high = middle;
        } else {
            low = middle;
        }
    }
    f64::from_bits(high)
}
