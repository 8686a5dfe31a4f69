//! A GLM under a penalty of the user's.

use std::fmt;
use std::sync::Arc;

use statlearn_core::{Accepts, Data, Error, Number, Result, impl_fit};

use crate::models::linear_model::LinearModel;
use crate::objective::family::Family;
use crate::objective::loss::Loss;
use crate::objective::penalty::{Penalty, Scaled, groups};
use crate::settings::{Stopping, intercept_setter, linear_step, stopping_setters};
use crate::solvers::penalized;
use crate::solvers::proximal_newton::Composite;

const ACCEPTS: Accepts = Accepts::any_layout("PenalizedGlm").with_offsets().with_trials();

/// Minimises Σ wᵢ·dᵢ/(2Σwᵢ) + P(β), where dᵢ is a row's deviance and P is any [`Penalty`], which has
/// an example.
///
/// It runs coordinate descent inside IRLS, on a copy of X. On tall dense data a step takes one
/// Gram matrix; otherwise each sweep takes a pass over the copy.
/// [`ElasticNet`](crate::ElasticNet) is much faster for its own penalty.
#[derive(Clone)]
pub struct PenalizedGlm {
    family: Family,
    penalty: Arc<dyn Penalty + Send>,
    intercept: bool,
    stopping: Stopping,
}

impl PenalizedGlm {
    /// A model of the given family under the given penalty.
    pub fn new(family: Family, penalty: impl Penalty + Send + 'static) -> Self {
        let stopping = Stopping { tolerance: Stopping::NEWTON.tolerance, ..Stopping::DESCENT };
        Self { family, penalty: Arc::new(penalty), intercept: true, stopping }
    }

    intercept_setter!(intercept);
    stopping_setters!(
        stopping,
        "The fit stops once √(Σ vⱼ²/Hⱼⱼ / objective) is this small, where vⱼ is column j's violation of \
         optimality. The default is 1e-8.",
        "The most sweeps. The default is 100,000."
    );

    /// Fits data with weights, trials or offsets.
    pub fn fit_with<Y: Number>(&self, data: Data<'_, Y>) -> Result<LinearModel> {
        self.fit_widened(data.with_y(&Y::widen(data.y())))
    }

    fn fit_widened(&self, data: Data<'_, f64>) -> Result<LinearModel> {
        self.stopping.check()?;
        ACCEPTS.supervised(&data)?;
        self.check_groups(data.x().n_columns())?;
        let loss = Loss::new(self.family, data)?;
        let penalty = Scaled { penalty: &*self.penalty, factor: loss.total_weight() };
        let objective = Composite { loss: &loss, penalty: &penalty };
        let fitted =
            penalized::fit(data.x(), &objective, self.intercept, self.stopping, data.monitor())?;
        Ok(LinearModel { fitted: fitted.named(data.x()), family: self.family })
    }

    fn check_groups(&self, n_columns: usize) -> Result<()> {
        let Some(group) = groups(&*self.penalty, n_columns)
            .find(|group| group.is_empty() || group.end > n_columns)
        else {
            return Ok(());
        };
        let name = format!("the penalty's group_size at column {}", group.start);
        let most = n_columns - group.start;
        Err(Error::setting(
            &name,
            group.len(),
            format_args!("from 1 to the {most} columns that are left"),
        ))
    }
}

impl fmt::Debug for PenalizedGlm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PenalizedGlm")
            .field("family", &self.family)
            .field("intercept", &self.intercept)
            .field("stopping", &self.stopping)
            .finish_non_exhaustive()
    }
}

impl_fit!(PenalizedGlm, Y: Number => LinearModel);
linear_step!(PenalizedGlm: f64, intercept);
