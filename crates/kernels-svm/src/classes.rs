//! Classes, their weights, and the cost of each row's error.

use statlearn_core::faer::Mat;
use statlearn_core::{
    Accepts, Data, EncodedLabels, Error, ErrorKind, Features, Label, Result, check,
};

#[derive(Debug, Clone, Default)]
pub(crate) enum ClassWeights {
    #[default]
    Equal,
    Balanced,
    Given(Vec<f64>),
}

/// Each row's weight times its `c`, which may be infinite. It is 0 just for the rows without weight.
pub(crate) fn weighted_costs(data: Data<'_>, c: impl Fn(usize) -> f64) -> Result<Vec<f64>> {
    let cost = |row: usize| {
        let weight = data.sample_weights().map_or(1.0, |weights| weights[row]);
        if weight == 0.0 {
            return Ok(0.0);
        }
        let cost = c(row) * weight;
        if (cost > 0.0 && cost.is_finite()) || c(row).is_infinite() {
            return Ok(cost);
        }
        let message = format!("c times the weight of row {row} is {cost}; bring them nearer to 1");
        Err(Error::new(ErrorKind::Numerical, message))
    };
    (0..data.n_rows()).map(cost).collect()
}

/// The rows that have weight, and the cost of each.
pub(crate) fn rows_with_costs(data: Data<'_>, c: f64) -> Result<(Vec<usize>, Vec<f64>)> {
    let costs = weighted_costs(data, |_| c)?;
    Ok(costs.into_iter().enumerate().filter(|&(_, cost)| cost > 0.0).unzip())
}

/// The labels as codes, which is all that a solver sees of them.
pub(crate) struct Coded<'a> {
    pub data: Data<'a>,
    pub codes: Vec<u32>,
    pub n_classes: usize,
}

impl<'a> Coded<'a> {
    pub fn new<L: Label>(method: &'static str, data: Data<'a, L>) -> Result<(Self, Vec<L>)> {
        Accepts::any_layout(method).supervised(&data)?;
        let EncodedLabels { classes, codes } =
            EncodedLabels::weighted(data.y(), data.sample_weights());
        if classes.len() < 2 {
            let message = format!("y has only one class, but {method} needs at least two");
            return Err(Error::new(ErrorKind::Degenerate, message));
        }
        Ok((Self { data: data.without_y(), codes, n_classes: classes.len() }, classes))
    }

    pub fn weight(&self, row: usize) -> f64 {
        self.data.sample_weights().map_or(1.0, |weights| weights[row])
    }

    /// C for each row, with its class's factor and its weight. An infinite `c` is a hard margin.
    pub fn costs(&self, c: f64, class_weights: &ClassWeights) -> Result<Vec<f64>> {
        // An overflow must not turn a soft margin into a hard one.
        let largest = c.max(f64::MAX);
        let factors = self.factors(class_weights)?;
        weighted_costs(self.data, |row| (c * factors[self.codes[row] as usize]).min(largest))
    }

    /// What each class multiplies C by.
    fn factors(&self, class_weights: &ClassWeights) -> Result<Vec<f64>> {
        match class_weights {
            ClassWeights::Equal => Ok(vec![1.0; self.n_classes]),
            ClassWeights::Balanced => {
                let mut sizes = vec![0.0; self.n_classes];
                for (row, &code) in self.codes.iter().enumerate() {
                    sizes[code as usize] += self.weight(row);
                }
                let mean = self.data.total_weight() / self.n_classes as f64;
                Ok(sizes.iter().map(|size| mean / size).collect())
            }
            ClassWeights::Given(factors) => {
                check::length("class_weights", factors.len(), self.n_classes)?;
                for &factor in factors {
                    check::positive("each of class_weights", factor)?;
                }
                Ok(factors.clone())
            }
        }
    }
}

/// Gives a classifier with a field `class_weights` its builder methods.
macro_rules! class_weight_settings {
    () => {
        /// Multiplies C by a positive factor for each class, in the classes' sorted order.
        #[must_use]
        pub fn class_weights(self, factors: impl Into<Vec<f64>>) -> Self {
            Self { class_weights: $crate::classes::ClassWeights::Given(factors.into()), ..self }
        }

        /// With `true`, weights each class by n/(k·nⱼ), so that all count equally.
        #[must_use]
        pub fn balanced(self, balanced: bool) -> Self {
            use $crate::classes::ClassWeights::{Balanced, Equal};
            Self { class_weights: if balanced { Balanced } else { Equal }, ..self }
        }
    };
}

pub(crate) use class_weight_settings;

/// The labels that some codes, held as floats, stand for.
pub(crate) fn decode<L: Label>(codes: Vec<f64>, classes: &[L]) -> Vec<L> {
    codes.into_iter().map(|code| classes[code as u32 as usize].clone()).collect()
}

/// A matrix from values that are one row after another.
pub(crate) fn to_matrix(values: &[f64], n_columns: usize) -> Result<Mat<f64>> {
    Features::row_major(values, n_columns)?.to_mat()
}
