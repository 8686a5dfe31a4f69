//! Regression of ordered classes.

use statlearn_compute::parallel;
use statlearn_core::{Accepts, Class, Data, Error, ErrorKind, Label, Result, impl_fit, impl_step};

use crate::fast::cost::MOST_FACTORED;
use crate::models::coefficients::{Coefficients, Origin};
use crate::models::ordinal_model::{Fitted, OrdinalModel};
use crate::objective::family::Link;
use crate::objective::loss::{Loss, TwoClasses};
use crate::settings::{Stopping, setters, stopping_setters};
use crate::solvers::basis::{Basis, Intercept};
use crate::solvers::ordinal::Cumulative;

const ACCEPTS: Accepts = Accepts::any_layout("Ordinal").with_offsets().with_intercept_alone();

/// Ordinal regression: maximises the likelihood of P(y ≤ class k) = F(θₖ − x·β). With the logit link,
/// this is the model of proportional odds.
///
/// The classes are in the order of their labels. Each step takes O(np²) time, on a copy of X. It
/// matches R's `MASS::polr`.
///
/// ```
/// use statlearn_linear_models::Ordinal;
///
/// let x: Vec<[f64; 1]> = (0..9).map(|i| [f64::from(i)]).collect();
/// let model = Ordinal::new().fit(&x, &[1, 1, 2, 1, 2, 3, 2, 3, 3])?;
/// assert_eq!(model.predict(&[[0.0], [4.0], [9.0]])?, [1, 2, 3]);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ordinal {
    link: Link,
    stopping: Stopping,
}

impl Default for Ordinal {
    fn default() -> Self {
        Self::new()
    }
}

impl Ordinal {
    /// With the logit link.
    pub fn new() -> Self {
        Self { link: Link::Logit, stopping: Stopping::NEWTON }
    }

    setters! {
        /// Sets the inverse of F: the logit, the probit or the complementary log-log.
        link(link: Link) => link = link;
    }
    stopping_setters!(
        stopping,
        "Newton's method stops once √(gᵀH⁻¹g / objective) is this small. The default is 1e-8.",
        "The most steps. The default is 10,000."
    );

    /// Fits data with weights or offsets.
    pub fn fit_with<L: Label>(&self, data: Data<'_, L>) -> Result<OrdinalModel<L>> {
        self.stopping.check()?;
        if !self.link.is_sigmoid() {
            return Err(Error::setting(
                "the link",
                self.link.name(),
                "the logit, the probit or the complementary log-log",
            ));
        }
        ACCEPTS.supervised(&data)?;
        let (classes, loss) =
            Loss::for_classes(data.with_x(data.x().without_offsets()), TwoClasses::Softmax)?;
        if classes.len() > MOST_FACTORED {
            let message = format!(
                "y has {} classes, and the limit is {MOST_FACTORED}; group its values",
                classes.len()
            );
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        let loss = Loss { offsets: data.x().row_offsets().map(Into::into), ..loss };
        Ok(OrdinalModel { classes, fitted: self.solve(data.without_y(), &loss)? })
    }

    fn solve(&self, data: Data<'_>, loss: &Loss<'_>) -> Result<Fitted> {
        let x = data.x();
        parallel::enter(x.n_rows().saturating_mul(x.n_columns()), || {
            let basis = Basis::new(x, data.sample_weights(), Intercept::Elsewhere, data.monitor())?;
            let problem =
                Cumulative { basis: &basis, loss, link: self.link, names: x.column_names() };
            let (minimum, report) = problem.minimise(self.stopping, data.monitor())?;
            let (gamma, at_center) = minimum.theta.split_at(basis.len());
            let mut linear = basis.coefficients(gamma, report)?.named(x);
            let intercept = std::mem::take(&mut linear.intercepts[0]);
            Ok(Fitted {
                linear: Coefficients {
                    needs_offsets: loss.offsets.is_some(),
                    origin: Origin::Likelihood,
                    ..linear
                },
                thresholds: at_center.iter().map(|threshold| threshold - intercept).collect(),
                link: self.link,
            })
        })
    }
}

impl_fit!(Ordinal, L: Label => OrdinalModel<L>);
impl_step!(Ordinal: Class => SparseUncentered);
