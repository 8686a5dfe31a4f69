//! Classical scaling and varimax against PCA, known structure and R.

use statlearn_compute::{flatten, product};
use statlearn_data::{Gower, TableReader, samples};
use statlearn_decomposition::faer::Mat;
use statlearn_decomposition::*;
use statlearn_tests::{assert_all_close, assert_relative, normal_mat, numbers, shapes_and_parts};

fn sizes(values: Vec<f64>) -> Vec<f64> {
    values.into_iter().map(f64::abs).collect()
}

fn sizes_by_rows(x: &OwnedFeatures) -> Vec<f64> {
    sizes(flatten(x.to_mat().unwrap().transpose()))
}

#[test]
fn euclidean_distances_give_the_scores_of_pca_for_old_and_new_points() -> Result<()> {
    let (x, new) = (normal_mat(1, 300, 4), normal_mat(2, 5, 4));
    let (model, pca) = (ClassicalScaling::new(2).fit(&x)?, Pca::new(2).fit(&x)?);
    assert_all_close(
        &sizes_by_rows(model.coordinates()),
        &sizes_by_rows(&pca.transform(&x)?),
        1e-9,
    );
    let to_old = Mat::from_fn(5, 300, |i, j| (new.row(i) - x.row(j)).norm_l2());
    assert_all_close(
        &sizes_by_rows(&model.place(&to_old)?),
        &sizes_by_rows(&pca.transform(&new)?),
        1e-9,
    );
    Ok(())
}

#[test]
fn gower_distances_give_the_coordinates_of_cmdscale() -> Result<()> {
    let [r, _] = shapes_and_parts();
    let hitters = TableReader::new().parse(include_str!("../../reference/islr/Hitters.csv"))?;
    let distances = Gower::new().distances(&hitters.select_rows(&Vec::from_iter(0..120))?)?;
    let model = ClassicalScaling::new(3).fit_distances(&distances)?;
    assert_relative(&model.eigenvalues(), &numbers(&r["scaling"]["eigenvalues"]), 1e-11);
    assert_all_close(
        &sizes_by_rows(model.coordinates())[..12],
        &sizes(numbers(&r["scaling"]["first"])),
        1e-10,
    );
    Ok(())
}

#[test]
fn varimax_matches_r_and_prints_by_name() -> Result<()> {
    let [r, _] = shapes_and_parts();
    let wine = samples::wine();
    let names = Names::new(&wine.feature_names);
    let table = Pca::new(3).standardize(true).fit(wine.x.view().names(&names))?.loading_table();
    let rotated = table.varimax();
    // R stops on its criterion, which is flat at the top, so it has half the digits.
    assert_all_close(&sizes(flatten(rotated.values())), &sizes(numbers(&r["varimax"])), 1e-6);
    let turned = product(table.values(), rotated.rotation().unwrap());
    assert_all_close(&flatten(turned.as_ref()), &flatten(rotated.values()), 1e-14);
    assert_eq!(table.get(wine.feature_names[2], 1), Some(table.values()[(2, 1)]));
    let printed = rotated.to_string();
    assert!(
        printed.lines().next().unwrap().ends_with("RC3")
            && printed.contains(wine.feature_names[12])
    );
    Ok(())
}

#[test]
fn varimax_finds_simple_structure_that_was_turned_away() -> Result<()> {
    let (sin, cos) = 0.6_f64.sin_cos();
    let simple = [[0.8, 0.0], [0.6, 0.0], [0.0, 0.6], [0.0, 0.8], [0.0, 0.0]];
    let axes =
        Mat::from_fn(2, 5, |k, j| [cos, -sin][k] * simple[j][0] + [sin, cos][k] * simple[j][1]);
    let rotated =
        PcaModel::new(vec![0.0; 5], axes.as_ref(), vec![1.0; 2])?.loading_table().varimax();
    for (row, expected) in rotated.values().row_iter().zip(simple) {
        assert_all_close(
            &[row[0] * row[1], row[0] + row[1]],
            &[0.0, expected[0] + expected[1]],
            1e-12,
        );
    }
    Ok(())
}
