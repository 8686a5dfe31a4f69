//! statlearn-linear-models against known answers, R, and the conditions for an optimum.

mod assumptions;
mod bayesian;
mod dependence;
mod glm;
mod grids;
mod inference;
mod interface;
mod least_squares;
mod logistic;
mod names;
mod optimality;
mod own_family;
mod own_penalty;
mod paths;
mod ridge;
mod wild_values;

use serde_json::Value;
use statlearn_linear_models::LinearModel;

fn reference() -> Value {
    serde_json::from_str(include_str!("../../reference/linear_models.json")).unwrap()
}

/// The weights of the reference fits: 1, 2, 3, 1, 2, 3 and so on.
fn cycling_weights(n_rows: usize) -> Vec<f64> {
    (0..n_rows).map(|row| (1 + row % 3) as f64).collect()
}

/// The intercept and then the slopes.
fn all_coefficients(model: &LinearModel) -> Vec<f64> {
    [&[model.intercept()], model.coefficients()].concat()
}
