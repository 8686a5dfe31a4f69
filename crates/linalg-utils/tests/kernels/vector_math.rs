use statlearn_compute::simd::{Element, Simd, Vector};
use statlearn_compute::{dispatch, slices};

use crate::{assert_close, at_every_level, uniform};

/// exp(x), ln(x) and ln(1 + x).
#[inline(always)]
fn functions<S: Simd, T: Element>(simd: S, x: T) -> [f64; 3] {
    let x = Vector::splat(simd, x);
    [x.exp().lanes()[0].to_f64(), x.ln().lanes()[0].to_f64(), x.ln_1p().lanes()[0].to_f64()]
}

fn check_accuracy<T: Element>(range: f64) {
    let evaluate = |x: f64| dispatch!(|simd| functions(simd, T::from_f64(x)));
    let close = |actual, exact: f64| assert_close(actual, exact, 2.0 * T::EPSILON * exact.abs());
    for (index, unit) in uniform(1, 20_000).into_iter().enumerate() {
        let x = T::from_f64(unit * [range, 1.0, 1e-6][index % 3]).to_f64();
        close(evaluate(x)[0], x.exp());
        let positive = T::from_f64((x * 1.04).min(range).exp()).to_f64();
        close(evaluate(positive)[1], positive.ln());
        close(evaluate(positive)[2], positive.ln_1p());
    }
    assert_eq!(evaluate(0.0), [1.0, f64::NEG_INFINITY, 0.0]);
    assert_eq!(evaluate(f64::INFINITY)[..2], [f64::INFINITY; 2]);
    assert_eq!(evaluate(f64::NEG_INFINITY)[0], 0.0);
    assert_eq!(evaluate(-1.1 * range)[0], 0.0);
    assert!(evaluate(-1.0)[1].is_nan());
}

#[test]
fn exp_and_log_are_within_two_ulp() {
    at_every_level(|| {
        check_accuracy::<f64>(706.0);
        check_accuracy::<f32>(85.0);
    });
}

#[test]
fn masks_report_their_lanes() {
    fn first_three<S: Simd, T: Element>(simd: S) {
        let numbers = Vector::<S, T>::lane_numbers(simd);
        let (mask, all) = (numbers.lt(numbers.constant(3.0)), (1 << Vector::<S, T>::LANES) - 1);
        assert_eq!((mask.bits(), (!mask).bits()), (0b111 & all, !0b111 & all));
    }
    at_every_level(|| {
        dispatch!(|simd| first_three::<_, f32>(simd));
        dispatch!(|simd| first_three::<_, f64>(simd));
    });
}

#[test]
fn slices_that_the_threads_share_give_the_plain_results() {
    let n = 200_003;
    let mut counts = Vec::from_iter((0..n).map(|i| i as f64));
    let mut twos = vec![1.0; n];
    slices::scale(&mut twos, 2.0);
    assert_eq!(slices::dot(&counts, &twos), (n * (n - 1)) as f64);
    let even = slices::plus_scaled(&twos, 2.0, &counts);
    slices::add_scaled(&mut twos, 2.0, &counts);
    assert!((0..n).all(|i| even[i] == (2 * i + 2) as f64) && twos == even);
    assert!(slices::all_finite(&counts));
    counts[n - 1] = f64::NAN;
    assert!(!slices::all_finite(&counts));
}

#[test]
fn slice_loops_handle_every_length() {
    at_every_level(|| {
        for length in 0..70 {
            let (a, b) = (uniform(2, length), uniform(3, length));
            assert_close(slices::dot(&a, &b), a.iter().zip(&b).map(|(a, b)| a * b).sum(), 1e-14);
            let mut changed = a.clone();
            slices::add_scaled(&mut changed, 0.5, &b);
            slices::exp_in_place(&mut changed);
            (0..length).for_each(|i| assert_close(changed[i], (a[i] + 0.5 * b[i]).exp(), 1e-14));
            slices::ln_in_place(&mut changed);
            (0..length).for_each(|i| assert_close(changed[i], a[i] + 0.5 * b[i], 1e-14));
        }
    });
}
