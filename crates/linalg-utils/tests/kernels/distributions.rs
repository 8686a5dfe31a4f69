use statlearn_linalg_utils::distributions::*;

#[test]
fn tails_match_high_precision_values() {
    // The expected values are mpmath's, at 50 digits.
    let cases = [
        (normal_cdf(-37.0), 5.725571222524577e-300),
        (normal_quantile(1e-300), -37.0470962993612),
        (normal_quantile(0.975), 1.9599639845400543),
        (chi_squared_tail(1400.0, 3.0), 2.945619361016309e-303),
        (chi_squared_tail(0.5, 1.0), 0.4795001221869535),
        (chi_squared_tail(1100.0, 1000.0), 0.014614408126295194),
        (chi_squared_quantile(0.95, 2.0), 5.991464547107982),
        (t_two_sided(1e-09, 5.0), 0.9999999992407866),
        (t_two_sided(2.0, 1.0), 0.2951672353008665),
        (t_two_sided(1000000.0, 30.0), 2.0729069296087555e-159),
        (t_two_sided(2.0, 90000.0), 0.04550326341032808),
        (t_two_sided(2.0, 100000.0), 0.045502963457506464),
        (t_two_sided(30.0, 200000.0), 2.699004422186522e-197),
        (t_two_sided(1.5, 1000000000.0), 0.13361440285341528),
        (f_tail(0.3, 4.0, 9.0), 0.8707930338838644),
        (f_tail(500.0, 10.0, 200.0), 1.2525670102659039e-135),
        (f_tail(1.2, 100.0, 50000.0), 0.08466253016154965),
        (t_critical(0.95, 1.0), 12.706204736174705),
    ];
    for (actual, expected) in cases {
        crate::assert_close(actual, expected, 1e-9 * f64::abs(expected));
    }
}

#[test]
fn f_tails_hold_for_any_degrees_of_freedom() {
    // The expected values are R's pf, and for the last SciPy's f.sf.
    let cases = [
        (f_tail(2.0, 3.0, 1e15), 1.11610225094713e-1),
        (f_tail(2.0, 3.0, f64::INFINITY), 1.11610225094713e-1),
        (f_tail(0.5, 3.0, 1e12), 6.82270330336297e-1),
        (f_tail(400.0, 2.0, 1e14), 1.91516959977834e-174),
        (f_tail(3.0, 1e12, 4.0), 1.44304801612422e-1),
        (f_tail(1.002, 1e6, 2e6), 0.12427722814945623),
    ];
    for (actual, expected) in cases {
        crate::assert_close(actual, expected, 1e-9 * expected);
    }
    assert_eq!([0.0, f64::INFINITY].map(|f| f_tail(f, 2.0, 5.0)), [1.0, 0.0]);
}
