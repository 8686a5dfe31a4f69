//! The root of a function of one variable.

/// The root of `f` between two points, given with their values, which differ in sign.
///
/// It uses the Illinois variant of false position.
pub(crate) fn find_root(f: impl Fn(f64) -> f64, mut a: (f64, f64), mut b: (f64, f64)) -> f64 {
    for _ in 0..100 {
        if b.1 == 0.0 || (b.0 - a.0).abs() <= 1e-11 {
            break;
        }
        let at = b.0 - b.1 * (b.0 - a.0) / (b.1 - a.1);
        let next = (at, f(at));
        if (next.1 < 0.0) == (b.1 < 0.0) {
            a.1 /= 2.0;
        } else {
            a = b;
        }
        b = next;
    }
    b.0
}
