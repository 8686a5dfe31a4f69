//! Classes, their weights, and the price of each row's error.

use statlearn_core::{Data, EncodedLabels, Error, ErrorKind, Label, Result, check};

#[derive(Debug, Clone, Default)]
pub(crate) enum ClassWeights {
    #[default]
    Equal,
    Balanced,
    Given(Vec<f64>),
}

/// The rows of positive weight, and `price(row)` times the weight of each.
pub(crate) fn costs(
    n_rows: usize,
    weights: Option<&[f64]>,
    price: impl Fn(usize) -> f64,
) -> Result<(Vec<usize>, Vec<f64>)> {
    let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
    let rows: Vec<usize> = (0..n_rows).filter(|&row| weight(row) > 0.0).collect();
    let cost = |&row: &usize| {
        let cost = price(row) * weight(row);
        if (cost > 0.0 && cost.is_finite()) || price(row).is_infinite() {
            return Ok(cost);
        }
        let message = format!("c times the weight of row {row} is {cost}; bring them nearer to 1");
        Err(Error::new(ErrorKind::Numerical, message))
    };
    let costs = rows.iter().map(cost).collect::<Result<_>>()?;
    Ok((rows, costs))
}

/// The labels as codes, which is all that a solver sees of them.
pub(crate) struct Coded<'a> {
    pub data: Data<'a>,
    pub codes: Vec<u32>,
    pub n_classes: usize,
}

impl<'a> Coded<'a> {
    pub fn new<L: Label>(method: &'static str, data: Data<'a, L>) -> Result<(Self, Vec<L>)> {
        statlearn_core::Accepts::any_layout(method).supervised(&data)?;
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

    /// What each class multiplies C by.
    pub fn factors(&self, class_weights: &ClassWeights) -> Result<Vec<f64>> {
        match class_weights {
            ClassWeights::Equal => Ok(vec![1.0; self.n_classes]),
            ClassWeights::Balanced => {
                let mut sizes = vec![0.0; self.n_classes];
                self.codes
                    .iter()
                    .enumerate()
                    .for_each(|(row, &code)| sizes[code as usize] += self.weight(row));
                let mean = self.data.total_weight() / self.n_classes as f64;
                Ok(sizes.iter().map(|size| mean / size).collect())
            }
            ClassWeights::Given(factors) => {
                check::length("class_weights", factors.len(), self.n_classes)?;
                factors
                    .iter()
                    .try_for_each(|&factor| check::positive("each of class_weights", factor))?;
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

/// The position of the first of the greatest values.
pub(crate) fn first_greatest(values: &[f64]) -> usize {
    (1..values.len()).fold(0, |best, index| if values[index] > values[best] { index } else { best })
}

/// The labels that some codes, held as floats, stand for.
pub(crate) fn decode<L: Label>(codes: Vec<f64>, classes: &[L]) -> Vec<L> {
    codes.into_iter().map(|code| classes[code as u32 as usize].clone()).collect()
}

/// The error for asking a model of many classes for its one function.
pub(crate) fn require_two_classes(n_classes: usize, instead: &str) -> Result<()> {
    if n_classes == 2 {
        return Ok(());
    }
    let message =
        format!("the model has {n_classes} classes, and so several functions; use {instead}");
    Err(Error::new(ErrorKind::Unsupported, message))
}

/// A matrix from values that are one row after another.
pub(crate) fn to_matrix(
    values: &[f64],
    n_columns: usize,
) -> Result<statlearn_core::faer::Mat<f64>> {
    statlearn_core::Features::row_major(values, n_columns)?.to_mat()
}
