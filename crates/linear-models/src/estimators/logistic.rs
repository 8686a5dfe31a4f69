//! Logistic regression, binary and multinomial.

use statlearn_core::{Accepts, Class, Data, Features, Label, Monitor, Result, check, impl_fit};

use crate::LogisticModel;
use crate::models::coefficients::{Coefficients, Origin};
use crate::objective::loss::{Loss, TwoClasses};
use crate::settings::{linear_step, setters};
use crate::solvers::glm;
use crate::solvers::glm::newton_setters;

/// Logistic regression: minimises the weighted negative log-likelihood, plus l2·‖slopes‖²/2.
///
/// Two classes get one linear predictor, the log-odds of the greater label. More get one each under
/// the softmax, with coefficients that sum to 0 over the classes. There is no penalty unless
/// [`l2`](Self::l2) sets one, so classes that are fully or partly separated are an error of kind
/// [`Separation`](crate::ErrorKind::Separation).
///
/// The cost is that of a [`Glm`](crate::Glm), times the number of classes. It matches scikit-learn's
/// `LogisticRegression(C=1/l2)`, R's `glm(family = binomial)` and `nnet::multinom`.
///
/// ```
/// use statlearn_linear_models::Logistic;
///
/// let x = [[0.0], [1.0], [2.0], [3.0], [4.0]];
/// let model = Logistic::new().fit(&x, &["no", "no", "yes", "no", "yes"])?;
/// assert_eq!(model.predict(&[[-1.0], [6.0]])?, ["no", "yes"]);
/// assert!(model.probabilities(&[[6.0]])?[(0, 1)] > 0.9);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Logistic {
    pub(super) balanced: bool,
    pub(super) two_classes: TwoClasses,
    pub(super) threshold: Option<f64>,
    pub(super) settings: glm::Settings,
}

impl Default for Logistic {
    fn default() -> Self {
        Self::new()
    }
}

impl Logistic {
    /// Unpenalised logistic regression with an intercept.
    pub fn new() -> Self {
        Self {
            balanced: false,
            two_classes: TwoClasses::LogOdds,
            threshold: None,
            settings: glm::Settings::DEFAULT,
        }
    }

    setters! {
        /// Whether to reweight the rows so that each class has the same total weight.
        balanced(balanced: bool) => balanced = balanced;
        /// Whether even two classes get a linear predictor each.
        multinomial(multinomial: bool) => two_classes = if multinomial { TwoClasses::Softmax } else { TwoClasses::LogOdds };
        /// For two classes, the probability from which the greater label is predicted. The default
        /// is 0.5.
        threshold(probability: f64) => threshold = Some(probability);
    }
    newton_setters!();

    /// Fits data with weights or, for two classes, offsets.
    ///
    /// # Errors
    ///
    /// [`Separation`](crate::ErrorKind::Separation) if there is no penalty and the features separate the
    /// classes. [`Degenerate`](crate::ErrorKind::Degenerate) if y has one class.
    pub fn fit_with<L: Label>(&self, data: Data<'_, L>) -> Result<LogisticModel<L>> {
        self.settings.check()?;
        if let Some(threshold) = self.threshold {
            check::proper_fraction("threshold", threshold)?;
        }
        Accepts::any_layout("Logistic")
            .with_offsets()
            .with_absorbed()
            .with_intercept_alone()
            .supervised(&data)?;
        let (classes, loss) = Loss::for_classes(data, self.two_classes)?;
        let model = LogisticModel {
            classes,
            fitted: self.solve(data.x(), loss, data.monitor())?.named(data.x()),
            threshold: 0.5,
        };
        match self.threshold {
            Some(threshold) => model.with_threshold(threshold),
            None => Ok(model),
        }
    }

    fn solve(
        &self,
        x: Features<'_>,
        mut loss: Loss<'_>,
        monitor: Monitor<'_>,
    ) -> Result<Coefficients> {
        if !self.balanced {
            return glm::fit(x, &loss, &self.settings, monitor);
        }
        let totals = loss.class_weights();
        let each = loss.total_weight() / totals.len() as f64;
        loss.weights = Some(
            (0..loss.n_rows())
                .map(|row| loss.weight(row) * each / totals[loss.y[row] as usize])
                .collect(),
        );
        Ok(Coefficients { origin: Origin::Other, ..glm::fit(x, &loss, &self.settings, monitor)? })
    }
}

impl_fit!(Logistic, L: Label => LogisticModel<L>);
linear_step!(Logistic: Class, settings.intercept);
