//! Kaiser's (1958) varimax: turn each pair of components in their plane, by the angle that maximises the
//! variance of the squared loadings, until no pair turns.

use statlearn_compute::product;
use statlearn_core::faer::Mat;

use crate::projection::fix_signs;

/// A pair whose criterion has a slope below this for each feature is not turned. It is a little above rounding.
const LEAST_SLOPE: f64 = 1e-13;
/// Convergence is linear, and takes tens of sweeps unless the criterion is all but flat.
const MOST_SWEEPS: usize = 2000;
/// A feature whose loadings are this share of the largest has only rounding, and so no direction.
const NEGLIGIBLE: f64 = 1e-14;

/// The rotated loadings, and the rotation.
pub(crate) fn varimax_rotation(loadings: &Mat<f64>) -> (Mat<f64>, Mat<f64>) {
    let (p, k) = loadings.shape();
    let least = NEGLIGIBLE * loadings.norm_max();
    let lengths: Vec<f64> = loadings.row_iter().map(|row| row.norm_l2()).collect();
    let rows: Vec<usize> = (0..p).filter(|&row| lengths[row] > least).collect();
    let mut normalized =
        Mat::from_fn(rows.len(), k, |i, j| loadings[(rows[i], j)] / lengths[rows[i]]);
    let mut rotation = Mat::identity(k, k);
    for _ in 0..MOST_SWEEPS {
        let mut has_turned = false;
        for (a, b) in (0..k).flat_map(|b| (0..b).map(move |a| (a, b))) {
            if let Some(angle) = best_angle(normalized.col_as_slice(a), normalized.col_as_slice(b))
            {
                turn(&mut normalized, a, b, angle);
                turn(&mut rotation, a, b, angle);
                has_turned = true;
            }
        }
        if !has_turned {
            break;
        }
    }
    ordered(&product(loadings.as_ref(), rotation.as_ref()), &rotation)
}

/// With u + iv = (x + iy)², the angle φ makes Σ(u + iv)² − (Σ(u + iv))²/p real and positive after a
/// turn of 4φ.
fn best_angle(x: &[f64], y: &[f64]) -> Option<f64> {
    let p = x.len() as f64;
    let [mut sum_u, mut sum_v, mut real, mut imaginary] = [0.0; 4];
    for (x, y) in x.iter().zip(y) {
        let u = x * x - y * y;
        let v = 2.0 * x * y;
        sum_u += u;
        sum_v += v;
        real += u * u - v * v;
        imaginary += 2.0 * u * v;
    }
    real -= (sum_u * sum_u - sum_v * sum_v) / p;
    imaginary -= 2.0 * sum_u * sum_v / p;
    let gains = imaginary.abs() > LEAST_SLOPE * p || real < -LEAST_SLOPE * p;
    gains.then(|| imaginary.atan2(real) / 4.0)
}

fn turn(matrix: &mut Mat<f64>, a: usize, b: usize, angle: f64) {
    let (sin, cos) = angle.sin_cos();
    for row in 0..matrix.nrows() {
        let x = matrix[(row, a)];
        let y = matrix[(row, b)];
        matrix[(row, a)] = cos * x + sin * y;
        matrix[(row, b)] = cos * y - sin * x;
    }
}

/// Both with their columns in the order of the loadings' sizes, and with the usual signs.
fn ordered(loadings: &Mat<f64>, rotation: &Mat<f64>) -> (Mat<f64>, Mat<f64>) {
    let (p, k) = loadings.shape();
    let sizes: Vec<f64> = loadings.col_iter().map(|column| column.norm_l2()).collect();
    let mut order: Vec<usize> = (0..k).collect();
    order.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
    let mut signed = Mat::from_fn(p, k, |i, j| loadings[(i, order[j])]);
    fix_signs(&mut signed);
    let sign = |j: usize| if signed.col(j) == loadings.col(order[j]) { 1.0 } else { -1.0 };
    let signs: Vec<f64> = (0..k).map(sign).collect();
    (signed, Mat::from_fn(k, k, |i, j| signs[j] * rotation[(i, order[j])]))
}
