use statlearn_data::samples;
use statlearn_linear_models::faer::Mat;
use statlearn_linear_models::*;
use statlearn_tests::{assert_all_close, assert_close, assert_relative, normal, normal_mat};

use crate::all_coefficients;

#[test]
fn more_unknowns_than_rows_give_the_shortest_fit() {
    let model = Ols::new().fit(&[[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], &[1.0, 3.0]).unwrap();
    assert_all_close(&all_coefficients(&model), &[2.0, -1.0, 1.0, 0.0], 1e-14);
    assert_eq!((model.rank(), model.dependent_columns()), (2, &[1, 2][..]));
}

#[test]
fn a_constant_column_stays_out_when_standardised() {
    let (x, y) = ([[0.1, 0.0], [0.1, 1.0], [0.1, 2.0]], [1.0, 3.0, 5.0]);
    let pipeline = Pipeline::new(Standardize::new(), Ols::new()).fit(&x, &y).unwrap();
    assert_all_close(
        &pipeline.predict(&[[0.0, 0.0], [9.0, 0.0], [0.0, 1.0]]).unwrap(),
        &[1.0, 1.0, 3.0],
        1e-14,
    );
    assert_all_close(
        &all_coefficients(&Lasso::new(1e-13).standardize(true).fit(&x, &y).unwrap()),
        &[1.0, 0.0, 2.0],
        1e-10,
    );
}

#[test]
fn a_weight_of_zero_drops_its_row() {
    let data = Data::new(&[[0.0], [1.0], [2.0]], &[0.0, 1.0, 10.0]).weights(&[1.0, 1.0, 0.0]);
    assert_all_close(&all_coefficients(&Ols::new().fit_with(data).unwrap()), &[0.0, 1.0], 1e-15);
}

#[test]
fn a_duplicated_column_shares_its_slope_and_ridge_stays_unique() {
    let (x, y) = ([[0.0, 0.0], [1.0, 1.0], [2.0, 2.0]], [1.0, 3.0, 5.0]);
    let model = Ols::new().fit(&x, &y).unwrap();
    assert_eq!(model.dependent_columns(), [1]);
    assert_all_close(&all_coefficients(&model), &[1.0, 1.0, 1.0], 1e-14);
    // Each slope is Σxy/(2Σx² + λ) on the centered column.
    for lambda in [1.0, 1e-12] {
        assert_all_close(
            Ridge::new(lambda).fit(&x, &y).unwrap().coefficients(),
            &[4.0 / (4.0 + lambda); 2],
            1e-12,
        );
    }
}

#[test]
fn a_polynomial_with_a_large_residual_is_recovered_to_the_last_digits() {
    // Signed binomial coefficients of order 12 are orthogonal to every polynomial of lower degree.
    let choose =
        |k: usize| (0..k).fold(1.0, |product, j| product * (12.0 - j as f64) / (j + 1) as f64);
    let x = Mat::from_fn(21, 9, |row, power| (row as f64).powi(power as i32 + 1));
    let residual = |row: usize| 1e6 * choose(row) * if row.is_multiple_of(2) { 1.0 } else { -1.0 };
    let y: Vec<f64> = (0..21).map(|row| 1.0 + x.row(row).sum() + residual(row)).collect();
    assert_relative(&all_coefficients(&Ols::new().fit(&x, &y).unwrap()), &[1.0; 10], 1e-13);
}

#[test]
fn the_rank_depends_on_neither_units_nor_rows() {
    for (n, units) in
        [(40, [1.0; 4]), (40, [1e12, 1e-12, 1.0, 1e12]), (60_000, [1e-9, 1e9, 1.0, 1e-9])]
    {
        let z = normal_mat(1, n, 3);
        // Column 2 is all but column 0, yet independent. Column 3 is a multiple of column 0.
        let column =
            |i, j| [z[(i, 0)], z[(i, 1)], z[(i, 0)] + 1e-9 * z[(i, 2)], 0.3 * z[(i, 0)]][j];
        let x = Mat::from_fn(n, 4, |i, j| units[j] * column(i, j));
        let y: Vec<f64> = (0..n).map(|i| z[(i, 0)] + z[(i, 1)]).collect();
        let model = Ols::new().fit(&x, &y).unwrap();
        assert_eq!(model.dependent_columns(), [3]);
        assert_all_close(&model.predict(&x).unwrap(), &y, 1e-9);
    }
}

#[test]
fn a_sum_rounded_to_single_precision_is_dependent() {
    let x: Vec<[f32; 3]> = normal(2, 400)
        .chunks(2)
        .map(|z| [z[0] as f32, z[1] as f32, z[0] as f32 + z[1] as f32])
        .collect();
    assert_eq!(Ols::new().fit(&x, &normal(3, 200)).unwrap().dependent_columns(), [2]);
}

#[test]
fn wide_fits_interpolate_and_lie_in_the_span_of_the_rows() {
    for scale in [1.0, 1e7] {
        let mut x = normal_mat(4, 12, 40);
        x.col_as_slice_mut(5).iter_mut().for_each(|value| *value *= scale);
        // Slopes in the span of the rows are the shortest that give their own fit.
        let multipliers = normal(5, 12);
        let mut slopes: Vec<f64> =
            (0..40).map(|j| (0..12).map(|i| multipliers[i] * x[(i, j)]).sum()).collect();
        let y = LinearModel::new(0.0, slopes.clone()).unwrap().predict(&x).unwrap();
        let model = Ols::new().intercept(false).fit(&x, &y).unwrap();
        assert_eq!(model.rank(), 12);
        slopes.iter_mut().zip(model.coefficients()).for_each(|(slope, found)| *slope -= found);
        assert_close(
            slopes.iter().map(|error| error.abs()).sum::<f64>() / (scale * scale),
            0.0,
            1e-11,
        );
    }
}

#[test]
fn moments_from_chunks_give_the_fits_of_memory() {
    let sample = samples::diabetes();
    let x = Mat::from_fn(442, 10, |i, j| sample.x.get(i, j).unwrap() + 1e9);
    let (mut here, mut there) = (Moments::new(), Moments::new());
    for (index, start) in (0..442).step_by(34).enumerate() {
        let chunk = Data::new(x.subrows(start, 34), &sample.y[start..start + 34]);
        if index % 2 == 0 { &mut here } else { &mut there }.add(chunk).unwrap();
    }
    here.merge(&saved::from_json(&saved::to_json(&there).unwrap()).unwrap()).unwrap();
    let same = |a: LinearModel, b: Result<LinearModel>| {
        assert_relative(&all_coefficients(&a), &all_coefficients(&b.unwrap()), 1e-10)
    };
    same(Ols::new().fit_moments(&here).unwrap(), Ols::new().fit(&x, &sample.y));
    same(Ridge::new(5.0).fit_moments(&here).unwrap(), Ridge::new(5.0).fit(&x, &sample.y));
    let path = ElasticNetPath::lasso().lambdas(&[3.0]).fit_moments(&here).unwrap();
    same(path.model(0).unwrap(), Lasso::new(3.0).fit(&x, &sample.y));
    let scales = Standardize::new().fit(&x).unwrap();
    assert_relative(
        Standardize::new().fit_moments(&here).unwrap().scales(),
        scales.scales(),
        1e-13,
    );
}

#[test]
fn moments_refuse_a_fit_that_they_cannot_give() {
    let x = Mat::from_fn(30, 9, |row, power| (row as f64).powi(power as i32 + 1));
    let mut moments = Moments::new();
    moments.add(Data::new(&x, &normal(6, 30))).unwrap();
    assert_eq!(Ols::new().fit_moments(&moments).unwrap_err().kind(), ErrorKind::Numerical);
    let before = moments.clone();
    assert_eq!(moments.add(Data::new(&[[1.0]], &[1.0])).unwrap_err().kind(), ErrorKind::Shape);
    assert_eq!(moments, before);
}
