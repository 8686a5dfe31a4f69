//! The start of Boutsidis and Gallopoulos (2008): each singular pair gives a component, from its
//! positive or its negative parts, whichever are larger.

use statlearn_compute::Design;
use statlearn_core::{Data, Result};

use super::alternation::Factors;
use crate::fast::routes;
use crate::problem::{Problem, Wanted};
use crate::projection::fix_signs;

/// Every entry gains this share of the mean entry, since a multiplicative step cannot leave 0.
const LIFT: f64 = 0.01;

/// The start, and the weighted sum of the squares of X.
pub(super) fn from_singular_vectors(data: Data<'_>, k: usize) -> Result<(Factors, f64)> {
    let problem = Problem { wanted: Wanted::Count(k), center: false, standardize: false };
    let components = routes::solve(&problem, data)?;
    let mut h = components.eigen.vectors;
    fix_signs(&mut h);
    let mut w = Design::plain(data.x()).times(h.as_ref())?;
    let weight = |row: usize| data.sample_weights().map_or(1.0, |weights| weights[row]);
    let mut sum_of_w = 0.0;
    for component in 0..k {
        let u = w.col_as_slice_mut(component);
        let v = h.col_as_slice_mut(component);
        let size = |sign: f64| {
            let square = |value: &f64| (sign * value).max(0.0).powi(2);
            let of_u: f64 =
                u.iter().enumerate().map(|(row, value)| weight(row) * square(value)).sum();
            of_u * v.iter().map(square).sum::<f64>()
        };
        let sign = if size(1.0) >= size(-1.0) { 1.0 } else { -1.0 };
        u.iter_mut().chain(v).for_each(|value| *value = (sign * *value).max(0.0));
        sum_of_w += u.iter().enumerate().map(|(row, value)| weight(row) * value).sum::<f64>();
    }
    let mean_of_h = h.sum() / (h.nrows() * k) as f64;
    let mean_of_w = sum_of_w / (data.total_weight() * k as f64);
    for (factor, mean) in [(&mut w, mean_of_w), (&mut h, mean_of_h)] {
        factor
            .col_iter_mut()
            .flat_map(|column| column.iter_mut())
            .for_each(|it| *it += LIFT * mean);
    }
    Ok((Factors { w, h }, components.scaling.trace))
}
