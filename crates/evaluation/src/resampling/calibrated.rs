//! Probabilities for any classifier that has decision values.

use statlearn_core::faer::Mat;
use statlearn_core::{
    Accepts, Class, DEFAULT_SEED, Data, DecisionValues, EncodedLabels, Features, Fit, KFold, Label,
    Result, Series, Split, Splits, Step, Takes, check, try_mat,
};
use statlearn_linalg_utils::calibration::{Pair, Sigmoid, pairs};

use super::calibrated_model::CalibratedModel;
use super::folds::map_folds;

/// A classifier with probabilities, by Platt's (1999) method: a sigmoid for each of its decision
/// functions, fitted to their cross-validated values.
///
/// Functions of one class each are normalised to sum to 1, as in scikit-learn's
/// `CalibratedClassifierCV(ensemble=False)`. Functions of pairs are coupled, as in LIBSVM. It costs one
/// more fit for each fold. Folds hold whole rows, whatever their weights.
#[derive(Debug, Clone)]
pub struct Calibrated<E> {
    classifier: E,
    folds: usize,
    seed: u64,
}

impl<E> Calibrated<E> {
    /// Calibrates a classifier, or a pipeline that ends in one, on 5 stratified folds.
    pub fn new(classifier: E) -> Self {
        Self { classifier, folds: 5, seed: DEFAULT_SEED }
    }

    /// Sets the number of folds, at least 2.
    #[must_use]
    pub fn folds(self, folds: usize) -> Self {
        Self { folds, ..self }
    }

    /// Sets the seed of the folds.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Fits a model to the rows of `x` and their labels.
    pub fn fit<'a, L: Label>(
        &self,
        x: impl Into<Features<'a>>,
        y: &(impl Series<Item = L> + ?Sized),
    ) -> Result<CalibratedModel<L, E::Model>>
    where
        E: Fit<L, Model: DecisionValues> + Sync,
    {
        let x: Features<'a> = x.into();
        y.with_slice(|y| self.fit_with(Data::new(x, y)))
    }

    /// Fits a model to data that may have weights and a progress callback.
    pub fn fit_with<L: Label>(&self, data: Data<'_, L>) -> Result<CalibratedModel<L, E::Model>>
    where
        E: Fit<L, Model: DecisionValues> + Sync,
    {
        check::at_least("folds", self.folds, 2)?;
        Accepts::any_layout("Calibrated").with_offsets().supervised(&data)?;
        let classifier = self.classifier.fit_with(data)?;
        let EncodedLabels { classes, codes } =
            EncodedLabels::weighted(data.y(), data.sample_weights());
        let weights = data.sample_weights().map_or_else(|| vec![1.0; codes.len()], <[f64]>::to_vec);
        let functions = functions(classes.len(), classifier.is_pairwise());

        let mut values = try_mat("the decision values", codes.len(), functions.len())?;
        let mut record = |rows: &[usize], found: &Mat<f64>| -> Result<()> {
            check::length("each row of decision values", found.ncols(), functions.len())?;
            check::length("each column of decision values", found.nrows(), rows.len())?;
            rows.iter()
                .zip(found.row_iter())
                .for_each(|(&row, found)| values.row_mut(row).copy_from(found));
            Ok(())
        };
        // A class of one row cannot be held out, so its fitted values serve.
        let (alone, others) = alone_and_others(&codes, &weights, classes.len());
        record(&alone, &classifier.decision_values(data.x().select(&alone)?.view())?)?;
        if !others.is_empty() {
            let splits = self.splits(&codes, &alone, &others)?;
            let folds = map_folds(&self.classifier, data, &splits, |model, test| {
                model.decision_values(test.x())
            })?;
            splits.iter().zip(&folds).try_for_each(|(split, found)| record(&split.test, found))?;
        }

        let sigmoid = |(column, function): (usize, &Function)| {
            function.sigmoid(values.col_as_slice(column), &codes, &weights)
        };
        let sigmoids = functions.iter().enumerate().map(sigmoid).collect();
        Ok(CalibratedModel { classifier, classes, sigmoids })
    }

    fn splits(&self, codes: &[u32], always_trained: &[usize], rows: &[usize]) -> Result<Splits> {
        let labels = Vec::from_iter(rows.iter().map(|&row| codes[row]));
        let among_rows =
            KFold::new(self.folds.min(rows.len())).seed(self.seed).stratified(&labels)?;
        let split = |Split { train, test }| Split {
            train: train.iter().map(|&at| rows[at]).chain(always_trained.iter().copied()).collect(),
            test: test.iter().map(|&at| rows[at]).collect(),
        };
        Splits::from_list(codes.len(), among_rows.iter().map(split).collect())
    }
}

/// Of the rows that have weight, those that are alone in their class, and the others.
fn alone_and_others(codes: &[u32], weights: &[f64], n_classes: usize) -> (Vec<usize>, Vec<usize>) {
    let rows = (0..codes.len()).filter(|&row| weights[row] > 0.0);
    let mut sizes = vec![0; n_classes];
    rows.clone().for_each(|row| sizes[codes[row] as usize] += 1);
    rows.partition(|&row| sizes[codes[row] as usize] == 1)
}

/// What a decision function tells apart.
struct Function {
    positive: usize,
    /// `None` for all other classes.
    negative: Option<usize>,
}

fn functions(n_classes: usize, is_pairwise: bool) -> Vec<Function> {
    if is_pairwise || n_classes == 2 {
        pairs(n_classes)
            .map(|Pair { first, second }| Function { positive: second, negative: Some(first) })
            .collect()
    } else {
        (0..n_classes).map(|positive| Function { positive, negative: None }).collect()
    }
}

impl Function {
    fn sigmoid(&self, values: &[f64], codes: &[u32], weights: &[f64]) -> Sigmoid {
        let is_positive = |row: usize| codes[row] as usize == self.positive;
        let is_negative =
            |row: usize| self.negative.is_none_or(|class| codes[row] as usize == class);
        let rows = (0..codes.len())
            .filter(|&row| weights[row] > 0.0 && (is_positive(row) || is_negative(row)));
        let (values, labels, weights): (Vec<_>, Vec<_>, Vec<_>) =
            rows.map(|row| (values[row], is_positive(row), weights[row])).collect();
        Sigmoid::fit(&values, &labels, &weights)
    }
}

impl<L: Label, E: Fit<L, Model: DecisionValues> + Sync> Fit<L> for Calibrated<E> {
    type Model = CalibratedModel<L, E::Model>;

    fn fit_with(&self, data: Data<'_, L>) -> Result<Self::Model> {
        Calibrated::fit_with(self, data)
    }
}

impl<E: Step> Step for Calibrated<E> {
    type Target = Class;

    fn takes(&self, next: Takes) -> Takes {
        self.classifier.takes(next)
    }

    fn for_sparse(&self, next: Takes) -> Self {
        Self { classifier: self.classifier.for_sparse(next), ..*self }
    }

    fn omits_intercept(&self) -> bool {
        self.classifier.omits_intercept()
    }

    fn without_intercept(&self) -> Self {
        Self { classifier: self.classifier.without_intercept(), ..*self }
    }
}
