//! An estimator that starts from a table.

use statlearn_core::dataset::{Dataset, FitFrame, Rows, Watched};
use statlearn_core::{
    Error, ErrorKind, Fit, Monitor, OwnedData, OwnedFeatures, Pipeline, Result, Step, Takes,
};
use statlearn_data::design::{Layout, Survey};
use statlearn_data::{Encoder, Missing, Table};

use crate::design::Context;
use crate::model::{Encoded, weights_in};
use crate::response::Response;
use crate::syntax::parse;
use crate::terms::Terms;
use crate::{Design, Formula, TableModel, Target};

/// Gives every estimator, transformer and pipeline a formula.
pub trait WithFormula: Step {
    /// The same estimator, on the features and the response of a [`Formula`]. One that is
    /// unsupervised takes a formula without a left side.
    fn formula(self, formula: impl Into<Formula>) -> TablePipeline<Self> {
        formula.into().then(self)
    }
}

impl<E: Step> WithFormula for E {}

/// Lets an [`Encoder`] or a [`Formula`] start a pipeline.
pub trait Then {
    /// The features that this makes of a table, followed by a step.
    fn then<E: Step>(self, step: E) -> TablePipeline<E>;
}

impl Then for Encoder {
    fn then<E: Step>(self, step: E) -> TablePipeline<E> {
        let layout = self.layout();
        TablePipeline { start: Start::Encoder(self), steps: step, weights: None, layout }
    }
}

impl Then for Formula {
    fn then<E: Step>(self, step: E) -> TablePipeline<E> {
        TablePipeline {
            start: Start::Formula(self),
            steps: step,
            weights: None,
            layout: Layout::Faster,
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) enum Start {
    Encoder(Encoder),
    Formula(Formula),
}

/// A formula or an encoder, and the steps after it, fitted to a table as one.
///
/// Under cross-validation all of it is fitted inside each fold: levels, knots and fill values too.
/// A category that a fold's training rows lack counts as the average of its factor.
///
/// The features are sparse where that is faster and every step takes them. `Standardize` then leaves
/// the centering to the intercept, which changes no slope and no prediction.
///
/// ```
/// use statlearn_formula::{Encoder, Missing, TableReader, Then};
/// use statlearn_linear_models::{Logistic, Standardize};
///
/// let text = "age,plan,left\n25,basic,yes\nNA,basic,yes\n61,full,no\n47,basic,no\n33,full,yes\n";
/// let customers = TableReader::new().parse(text)?;
/// let encoder = Encoder::new().target("left").missing(Missing::Median);
/// let model = encoder.then(Standardize::new()).then(Logistic::new().l2(1.0)).fit(&customers)?;
/// assert_eq!(model.predict(&model.reader().parse("plan,age\nfull,70\n")?)?, ["no"]);
/// # Ok::<(), statlearn_formula::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct TablePipeline<E> {
    pub(crate) start: Start,
    steps: E,
    pub(crate) weights: Option<String>,
    layout: Layout,
}

impl<E> TablePipeline<E> {
    /// Appends a step. The one that was last must transform.
    pub fn then<N: Step>(self, next: N) -> TablePipeline<Pipeline<E, N>> {
        let Self { start, steps, weights, layout } = self;
        TablePipeline { start, steps: Pipeline::new(steps, next), weights, layout }
    }

    /// Takes the rows' weights from this column, which is then no feature unless it is named as one.
    #[must_use]
    pub fn weights(self, column: impl Into<String>) -> Self {
        Self { weights: Some(column.into()), ..self }
    }

    /// Sets whether the features are sparse. The default is whichever is faster.
    #[must_use]
    pub fn sparse(self, sparse: bool) -> Self {
        Self { layout: if sparse { Layout::Sparse } else { Layout::Dense }, ..self }
    }

    /// Sets what becomes of a missing feature. The default is an error.
    #[must_use]
    pub fn missing(self, missing: Missing) -> Self {
        let start = match self.start {
            Start::Encoder(encoder) => Start::Encoder(encoder.missing(missing)),
            Start::Formula(formula) => Start::Formula(formula.missing(missing)),
        };
        Self { start, ..self }
    }

    /// With `true`, a category that training did not see is no error, and counts as the training
    /// average of its factor.
    #[must_use]
    pub fn allow_unseen(self, allow: bool) -> Self {
        Self { start: self.start.allow_unseen(allow), ..self }
    }

    /// The steps after the formula or the encoder.
    pub fn steps(&self) -> &E {
        &self.steps
    }
}

impl Start {
    fn allow_unseen(self, allow: bool) -> Self {
        match self {
            Self::Encoder(encoder) => Self::Encoder(encoder.allow_unseen(allow)),
            Self::Formula(formula) => Self::Formula(formula.allow_unseen(allow)),
        }
    }

    fn has_intercept(&self) -> Result<bool> {
        let Self::Formula(Formula { text, .. }) = self else { return Ok(true) };
        Ok(Terms::expand(text, &parse(text)?.predictors, &[])?.has_intercept)
    }

    /// The response that an estimator needs, if any.
    pub(crate) fn response(&self, is_classes: Option<bool>) -> Result<Option<Response>> {
        let text = match self {
            Self::Encoder(encoder) => {
                encoder.target_name().filter(|_| is_classes.is_some()).map(Response::formula_of)
            }
            Self::Formula(formula) => Some(formula.text.clone()),
        };
        let response = text
            .map(|text| Response::parse(&text, is_classes == Some(true), Vec::new()))
            .transpose()?
            .flatten();
        let message = match (&response, is_classes, self) {
            (Some(_), None, _) => {
                "this estimator is unsupervised; leave out the formula's left side, as in \"~ a + b\""
            }
            (None, Some(_), Self::Formula(_)) => {
                "this estimator needs a response; put one before the ~, as in \"y ~ a + b\""
            }
            (None, Some(_), Self::Encoder(_)) => {
                "this estimator needs a response; name it with Encoder::target"
            }
            _ => return Ok(response),
        };
        Err(Error::new(ErrorKind::InvalidSetting, message))
    }

    fn learn(
        self,
        table: &Table,
        context: &Context<'_>,
        layout: Layout,
    ) -> Result<(Encoded, OwnedFeatures)> {
        match self {
            Self::Encoder(encoder) => {
                let encoding =
                    context.weights.into_iter().fold(encoder, Encoder::exclude).fit(table)?;
                let x = encoding.transform_as(table, layout)?;
                Ok((Encoded::Encoding(encoding), x))
            }
            Self::Formula(formula) => {
                let (design, x) =
                    Design::learn(&formula, table, context, Some(layout), Survey::default())?;
                Ok((Encoded::Design(design), x.expect("a layout was given")))
            }
        }
    }
}

impl<E: Step> TablePipeline<E> {
    /// The steps as the formula has them fitted, and the layout of their features.
    pub(crate) fn steps_and_layout(&self) -> Result<(E, Layout)> {
        let has_intercept = self.start.has_intercept()?;
        let steps = if has_intercept { self.steps.clone() } else { self.steps.without_intercept() };
        let layout = match self.layout {
            Layout::Faster if steps.takes(Takes::Sparse) == Takes::Dense => Layout::Dense,
            layout => layout,
        };
        Ok((steps, layout))
    }

    pub(crate) fn context(&self) -> Context<'_> {
        Context { omits_intercept: self.steps.omits_intercept(), weights: self.weights.as_deref() }
    }
}

impl<E: Step<Target: Target> + Fit<E::Target>> TablePipeline<E> {
    /// Fits the whole pipeline to a table.
    ///
    /// # Errors
    ///
    /// Those of [`Formula::fit`] or [`Encoder::fit`], and those of each step.
    pub fn fit(&self, table: &Table) -> Result<TableModel<E::Model>> {
        self.fit_frame(table, Rows::All, Monitor::default())
    }

    /// Fits it to a table that has a callback, from [`Table::progress`].
    pub fn fit_with(&self, table: Watched<'_, Table>) -> Result<TableModel<E::Model>> {
        self.fit_frame(&table, Rows::All, table.monitor())
    }
}

impl<E: Step<Target: Target> + Fit<E::Target>> FitFrame<Table> for TablePipeline<E> {
    type Model = TableModel<E::Model>;

    fn fit_frame(&self, table: &Table, rows: Rows, monitor: Monitor<'_>) -> Result<Self::Model> {
        let start = match rows {
            Rows::All => self.start.clone(),
            Rows::Fold => self.start.clone().allow_unseen(true),
        };
        let mut response = start.response(E::Target::IS_CLASSES)?;
        let values = response
            .as_mut()
            .map(|response| response.learn(table, &mut Survey::default()))
            .transpose()?;
        let (steps, layout) = self.steps_and_layout()?;
        let context = self.context();
        let (encoded, x) = start.learn(table, &context, layout)?;

        let is_sparse = x.view().is_sparse();
        let steps = if is_sparse { steps.for_sparse(Takes::Sparse) } else { steps };
        let (y, trials) = values.and_then(E::Target::of).unwrap_or_default();
        let data = OwnedData::new(x, y, weights_in(table, context.weights)?, trials);
        let model = steps.fit_with(data.view().with_monitor(monitor))?;
        Ok(TableModel { encoded, is_sparse, response, weights: self.weights.clone(), model })
    }
}
