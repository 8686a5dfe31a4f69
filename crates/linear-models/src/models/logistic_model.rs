//! The fitted model of a logistic regression.

use std::fmt;

use statlearn_compute::{flatten, parallel, try_huge_mat};
use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{Error, ErrorKind, Features, Label, Names, Report, Result, check, impl_model};

use super::coefficients::Coefficients;
use super::effects::Effects;
use super::linear_model::to_means;
use crate::objective::family::Link;
use crate::objective::softmax::to_probabilities;

/// What one probability costs, in multiply-adds.
const SOFTMAX_WORK: usize = 32;

/// A linear classifier with probabilities.
///
/// It has one linear predictor, the log-odds of the second class, or one for each class.
///
/// ```
/// use statlearn_linear_models::LogisticModel;
/// use statlearn_linear_models::faer::mat;
///
/// let model = LogisticModel::new(vec!["no", "yes"], &[-1.0], mat![[2.0]].as_ref())?;
/// assert_eq!(model.positive_probabilities(&[[0.5]])?, [0.5]);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct LogisticModel<L> {
    pub(crate) classes: Vec<L>,
    pub(crate) fitted: Coefficients,
    pub(crate) threshold: f64,
}

impl<L: Label> LogisticModel<L> {
    /// From sorted classes, and an intercept and a row of coefficients for each linear predictor.
    pub fn new(classes: Vec<L>, intercepts: &[f64], coefficients: MatRef<'_, f64>) -> Result<Self> {
        check::length("intercepts", intercepts.len(), coefficients.nrows())?;
        let fitted =
            Coefficients::new(intercepts.to_vec(), flatten(coefficients.transpose()), true)
                .checked()?;
        Self { classes, fitted, threshold: 0.5 }.checked()
    }

    fn checked(self) -> Result<Self> {
        check::at_least("the number of classes", self.classes.len(), 2)?;
        if !self.classes.is_sorted_by(|a, b| a < b) {
            return Err(Error::new(
                ErrorKind::InvalidData,
                "the classes must be sorted and distinct",
            ));
        }
        if (self.classes.len(), self.fitted.n_outputs()) != (2, 1) {
            check::length("intercepts", self.fitted.n_outputs(), self.classes.len())?;
        }
        Ok(self)
    }

    /// The same two-class model, predicting the greater label from this probability up.
    pub fn with_threshold(self, threshold: f64) -> Result<Self> {
        check::proper_fraction("threshold", threshold)?;
        self.require_two_classes("a threshold")?;
        Ok(Self { threshold, ..self })
    }

    fn require_two_classes(&self, what: &str) -> Result<()> {
        if self.classes.len() == 2 {
            return Ok(());
        }
        let message = format!("{what} needs two classes, but there are {}", self.classes.len());
        Err(Error::new(ErrorKind::Unsupported, message))
    }

    /// The labels, sorted. They order the columns of [`probabilities`](Self::probabilities).
    pub fn classes(&self) -> &[L] {
        &self.classes
    }

    /// The names of the features, if they had any in training.
    pub fn names(&self) -> &Names {
        &self.fitted.names
    }

    /// The effects of the factors that it absorbed, if any.
    pub fn effects(&self) -> Option<&Effects> {
        self.fitted.effects.as_ref()
    }

    /// The number of columns.
    pub fn n_features(&self) -> usize {
        self.fitted.n_features()
    }

    /// A row of slopes for each linear predictor.
    pub fn coefficients(&self) -> MatRef<'_, f64> {
        self.fitted.matrix().transpose()
    }

    /// The intercept of each linear predictor.
    pub fn intercepts(&self) -> &[f64] {
        &self.fitted.intercepts
    }

    /// For two classes, the probability from which the greater label is predicted.
    pub fn threshold(&self) -> f64 {
        self.threshold
    }

    /// The columns that are combinations of the intercept and the others. A penalised fit lists none.
    pub fn dependent_columns(&self) -> &[usize] {
        &self.fitted.dependent
    }

    /// How the solver ended.
    pub fn report(&self) -> &Report {
        &self.fitted.report
    }

    /// The linear predictors: a row for each row of `x`, and a column for each predictor.
    pub fn decision_values<'a>(&self, x: impl Into<Features<'a>>) -> Result<Mat<f64>> {
        let x = x.into();
        Ok(MatRef::from_column_major_slice(
            &self.fitted.predictors(x)?,
            x.n_rows(),
            self.fitted.n_outputs(),
        )
        .to_owned())
    }

    /// A row for each row of `x`, and a column for each class.
    pub fn probabilities<'a>(&self, x: impl Into<Features<'a>>) -> Result<Mat<f64>> {
        self.fitted.class_probabilities(x.into())
    }

    /// For two classes, the probability of the greater label.
    pub fn positive_probabilities<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<f64>> {
        self.require_two_classes("a positive class")?;
        let mut values = self.fitted.log_odds(x.into())?;
        to_means(Link::Logit, &mut values)?;
        Ok(values)
    }

    /// The likeliest class of each row or, for two classes, the one that the threshold picks.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<L>> {
        let codes = self.fitted.class_codes(x.into(), self.threshold)?;
        Ok(codes.into_iter().map(|code| self.classes[code as usize].clone()).collect())
    }
}

impl_model!(Predict<Vec<L>> for LogisticModel<L: Label>);
impl_model!(DecisionValues for LogisticModel<L: Label>);
impl_model!(Probabilities for LogisticModel<L: Label>);

impl<L> fmt::Display for LogisticModel<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "logistic regression of {} classes {}", self.classes.len(), self.fitted.summary())
    }
}

/// The parts that do not depend on the labels' type, and so compile here.
impl Coefficients {
    fn log_odds(&self, x: Features<'_>) -> Result<Vec<f64>> {
        let eta = self.predictors(x)?;
        let (first, second) = eta.split_at(x.n_rows());
        Ok(if self.n_outputs() == 1 {
            eta
        } else {
            first.iter().zip(second).map(|(a, b)| b - a).collect()
        })
    }

    fn class_probabilities(&self, x: Features<'_>) -> Result<Mat<f64>> {
        let n = x.n_rows();
        let eta = self.predictors(x)?;
        let n_classes = self.n_outputs().max(2);
        let mut probabilities = try_huge_mat("the probabilities", n, n_classes)?;
        parallel::sum_over_bands(
            probabilities.as_mut(),
            parallel::block_length(SOFTMAX_WORK * n_classes),
            |rows, band| {
                // With one predictor, the first class's is 0.
                let classes = band.rchunks_mut(rows.len().max(1)).zip(eta.rchunks(n.max(1)));
                classes.for_each(|(to, from)| to.copy_from_slice(&from[rows.clone()]));
                to_probabilities(band, rows.len());
                []
            },
        );
        Ok(probabilities)
    }

    pub(crate) fn class_codes(&self, x: Features<'_>, threshold: f64) -> Result<Vec<u32>> {
        if self.n_outputs() <= 2 {
            let cut = (threshold / (1.0 - threshold)).ln();
            return Ok(self.log_odds(x)?.iter().map(|&odds| u32::from(odds >= cut)).collect());
        }
        let n = x.n_rows();
        let eta = self.predictors(x)?;
        let mut best = vec![f64::NEG_INFINITY; n];
        let mut codes = vec![0; n];
        for (class, values) in eta.chunks(n.max(1)).enumerate() {
            for ((best, code), &value) in best.iter_mut().zip(&mut codes).zip(values) {
                (*best, *code) = if value > *best { (value, class as u32) } else { (*best, *code) };
            }
        }
        Ok(codes)
    }
}

#[cfg(feature = "serde")]
mod wire {
    use serde::de::DeserializeOwned;
    use serde::{Deserialize, Serialize};
    use statlearn_core::saved::{Classes, ClassesV1};

    use super::{Coefficients, Label, LogisticModel, Result, check};
    use crate::models::coefficients::wire::{CoefficientsV1, CoefficientsV2};

    #[derive(Serialize, Deserialize)]
    struct Layout<C, F> {
        classes: C,
        threshold: f64,
        coefficients: F,
    }

    type V1<L> = Layout<Vec<L>, CoefficientsV1>;
    type V2 = Layout<ClassesV1, CoefficientsV1>;
    type V3 = Layout<ClassesV1, CoefficientsV2>;

    fn from_v1<L: Serialize>(V1 { classes, threshold, coefficients }: V1<L>) -> Result<V3> {
        from_v2(V2 { classes: ClassesV1::new(&classes)?, threshold, coefficients })
    }

    fn from_v2(V2 { classes, threshold, coefficients }: V2) -> Result<V3> {
        Ok(V3 { classes, threshold, coefficients: coefficients.migrate()? })
    }

    impl<L: Label> LogisticModel<L> {
        fn to_wire(&self) -> Layout<Classes<'_, L>, CoefficientsV2> {
            Layout {
                classes: Classes(&self.classes),
                threshold: self.threshold,
                coefficients: self.fitted.to_wire(),
            }
        }

        fn from_wire(V3 { classes, threshold, coefficients }: V3) -> Result<Self>
        where
            L: DeserializeOwned,
        {
            check::proper_fraction("threshold", threshold)?;
            let fitted = Coefficients::from_wire(coefficients)?;
            Self { classes: classes.labels()?, threshold, fitted }.checked()
        }
    }

    statlearn_core::saved_model!(
        LogisticModel<L: Label> as "LogisticModel",
        version 3 as V3,
        version 2 as V2 => from_v2,
        version 1 as V1<L> => from_v1,
    );
}
