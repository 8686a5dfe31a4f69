use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{Axis, Compressed, Features, Monitor};
use statlearn_linalg_utils::{ColumnSummary, Rows};

use crate::{assert_close, at_every_level, uniform};

fn naive_product(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Mat<f64> {
    Mat::from_fn(a.nrows(), b.ncols(), |i, j| (0..a.ncols()).map(|k| a[(i, k)] * b[(k, j)]).sum())
}

#[track_caller]
fn assert_same(actual: MatRef<'_, f64>, expected: MatRef<'_, f64>) {
    assert_eq!(actual.shape(), expected.shape());
    let tolerance = 1e-11 * expected.norm_max().max(1.0);
    for (i, j) in (0..actual.nrows()).flat_map(|i| (0..actual.ncols()).map(move |j| (i, j))) {
        assert_close(actual[(i, j)], expected[(i, j)], tolerance);
    }
}

/// Runs `test(x, weights, centered)` on each layout of matrices that are mostly 0. Their entries are
/// exact in `f32`, and every other shape has a first column far from 0.
fn for_each_layout(
    shapes: &[(usize, usize)],
    test: impl Fn(Features<'_>, &[f64], MatRef<'_, f64>) + Sync,
) {
    at_every_level(|| {
        for (index, &(n, p)) in shapes.iter().enumerate() {
            let thin = |value: f64| if value > 0.8 { (value * 64.0).round() / 16.0 } else { 0.0 };
            let mut values: Vec<f64> = uniform(10, n * p).into_iter().map(thin).collect();
            values.iter_mut().step_by(p).for_each(|value| *value += 1000.0 * (index % 2) as f64);
            let (x, single): (_, Vec<f32>) = (
                MatRef::from_row_major_slice(&values, n, p),
                values.iter().map(|&v| v as f32).collect(),
            );
            let weights: Vec<f64> = uniform(11, n).iter().map(|value| 1.0 + value).collect();
            let mean = |j| {
                (0..n).map(|i| weights[i] * x[(i, j)]).sum::<f64>() / weights.iter().sum::<f64>()
            };
            let means: Vec<f64> = (0..p).map(mean).collect();
            let centered = Mat::from_fn(n, p, |i, j| x[(i, j)] - means[j]);
            let [csr, csc] = [Axis::Rows, Axis::Columns].map(|by| Compressed::new(x, by).unwrap());
            let (by_columns, single) = (x.to_owned(), Features::row_major(&single, p).unwrap());
            for layout in [x.into(), (&by_columns).into(), single, (&csr).into(), (&csc).into()] {
                test(layout, &weights, centered.as_ref());
            }
        }
    });
}

#[test]
fn products_with_many_vectors_match_plain_sums() {
    for_each_layout(&[(270, 300)], |x, weights, a| {
        let design = ColumnSummary::new(x, Some(weights)).unwrap().design(x, true).unwrap();
        let values = uniform(12, a.ncols() * 65);
        let b = MatRef::from_column_major_slice(&values, a.ncols(), 65);
        let image = naive_product(a, b);
        let back = naive_product(a.transpose(), image.as_ref());
        assert_same(design.times(b).unwrap().as_ref(), image.as_ref());
        assert_same(design.transpose_times(image.as_ref()).unwrap().as_ref(), back.as_ref());
    });
}

#[test]
fn interleaved_products_with_lines_of_several_runs_match_plain_sums() {
    let a = Mat::from_fn(2100, 257, |i, j| ((i * j + i) % 7) as f64);
    let b = Mat::from_fn(257, 13, |i, j| ((i + j * j) % 5) as f64);
    let image = naive_product(a.as_ref(), b.as_ref());
    let back = naive_product(a.transpose(), image.as_ref());
    at_every_level(|| {
        let design = statlearn_compute::Design::plain((&a).into());
        assert_eq!(design.times(b.as_ref()).unwrap(), image);
        assert_eq!(design.transpose_times(image.as_ref()).unwrap(), back);
    });
}

#[test]
fn products_and_passes_match_plain_sums() {
    for_each_layout(
        &[(1, 1), (13, 7), (2100, 19), (70, 1100), (37, 9000), (2500, 3), (400, 259)],
        |x, weights, a| {
            let design = ColumnSummary::new(x, Some(weights)).unwrap().design(x, true).unwrap();
            for m in [1, 7, 25].into_iter().filter(|m| m * a.nrows() * a.ncols() < 2_500_000) {
                let values = uniform(12, a.ncols() * m);
                let b = MatRef::from_column_major_slice(&values, a.ncols(), m);
                let image = naive_product(a, b);
                assert_same(design.times(b).unwrap().as_ref(), image.as_ref());
                let back = naive_product(a.transpose(), image.as_ref());
                assert_same(
                    design.transpose_times(image.as_ref()).unwrap().as_ref(),
                    back.as_ref(),
                );
                let sums = design
                    .pass(b, &|rows, band| [rows.len() as f64, band.iter().map(|v| v * v).sum()])
                    .unwrap();
                assert_same(sums.product.as_ref(), back.as_ref());
                assert_eq!(sums.values[0], a.nrows() as f64);
                assert_close(
                    sums.values[1],
                    image.squared_norm_l2(),
                    1e-11 * sums.values[1] + 1e-20,
                );
            }
        },
    );
}

#[test]
fn a_large_sparse_design_that_is_turned_for_many_passes_matches_plain_sums() {
    let x = Mat::from_fn(1001, 900, |i, j| ((i * j + i) % 5) as f64);
    let by_columns = Compressed::new(&x, Axis::Columns).unwrap();
    assert!(by_columns.n_stored() > 1 << 19);
    let summary = ColumnSummary::new((&by_columns).into(), None).unwrap();
    let design = summary.design((&by_columns).into(), true).unwrap().for_many_passes().unwrap();
    let mean = |j: usize| x.col(j).sum() / x.nrows() as f64;
    let means = Vec::from_iter((0..x.ncols()).map(mean));
    let a = Mat::from_fn(x.nrows(), x.ncols(), |i, j| x[(i, j)] - means[j]);
    for m in [1, 3] {
        let values = uniform(12, a.ncols() * m);
        let b = MatRef::from_column_major_slice(&values, a.ncols(), m);
        let image = naive_product(a.as_ref(), b);
        let sums = design.pass(b, &|_, _| [0.0; 2]).unwrap();
        assert_same(design.times(b).unwrap().as_ref(), image.as_ref());
        assert_same(sums.product.as_ref(), naive_product(a.transpose(), image.as_ref()).as_ref());
    }
}

#[test]
fn gram_matrices_and_factors_match_plain_sums() {
    for_each_layout(&[(300, 9), (290, 70), (11, 40), (12, 300)], |x, weights, centered| {
        let a =
            Mat::from_fn(x.n_rows(), x.n_columns(), |i, j| weights[i].sqrt() * centered[(i, j)]);
        let (weights, monitor) = (Some(weights), Monitor::default());
        let gram = naive_product(a.transpose(), a.as_ref());
        assert_same(
            Rows { x, y: None, weights, monitor }.moments().unwrap().cross_products(),
            gram.as_ref(),
        );
        let summary = ColumnSummary::new(x, weights).unwrap();
        for (j, deviation) in summary.deviations.iter().enumerate() {
            assert_close(deviation.powi(2) * summary.total_weight, gram[(j, j)], 1e-10);
        }
        let design = summary.design(x, true).unwrap();
        let r = design.reduced(None, weights, true, monitor).unwrap();
        assert_same(naive_product(r.transpose(), r.as_ref()).as_ref(), gram.as_ref());
        let row_gram = naive_product(a.as_ref(), a.transpose());
        assert_same(design.row_gram(weights, monitor).unwrap().as_ref(), row_gram.as_ref());
    });
}
