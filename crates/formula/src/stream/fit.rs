//! Fits a table pipeline in passes.

use statlearn_core::stream::FitStream;
use statlearn_core::{Result, Step, Takes};
use statlearn_data::{Encoder, Tables};

use super::learning::survey_of;
use crate::model::Encoded;
use crate::pipeline::Start;
use crate::{Design, Formula, TableModel, TablePipeline, Target};

impl<E: Step<Target: Target> + FitStream> TablePipeline<E> {
    /// Fits the whole pipeline to a table that need not fit in memory, in a few passes over it.
    ///
    /// ```
    /// use statlearn_formula::{Source, TableReader, WithFormula};
    /// use statlearn_linear_models::Ols;
    ///
    /// let days = ["sales,price,shop\n9,1,north\n7,2,north\n", "sales,price,shop\n6,3,south\n"];
    /// let source = Source::from_chunks(|| Ok(days.map(|day| TableReader::new().parse(day))));
    /// let fit = Ols::new().formula("sales ~ price + shop").fit_stream(&source)?;
    /// assert_eq!(fit.feature_names(), ["price", "shop=south"]);
    /// assert!((fit.coefficients()[0] + 2.0).abs() < 1e-12);
    /// # Ok::<(), statlearn_formula::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`fit`](Self::fit). If a file changes, is cut short or has other columns, the message
    /// names it. Absorbed factors, and over 4,096 coefficients, are refused.
    pub fn fit_stream(&self, tables: &dyn Tables) -> Result<TableModel<E::Model>> {
        let mut response = self.start.response(E::Target::IS_CLASSES)?;
        let (steps, layout) = self.steps_and_layout()?;
        let context = self.context();
        let no_rows = tables.columns()?;
        let intercept_alone = Formula::new("~ 1");
        let formula = match &self.start {
            Start::Formula(formula) => formula,
            Start::Encoder(_) => &intercept_alone,
        };
        let mut survey = survey_of(tables, response.as_ref(), formula, &context)?;
        response.as_mut().map(|response| response.learn(&no_rows, &mut survey)).transpose()?;
        let (encoded, x) = match &self.start {
            Start::Formula(formula) => {
                let (design, x) = Design::learn(formula, &no_rows, &context, Some(layout), survey)?;
                (Encoded::Design(design), x.expect("a layout was given"))
            }
            Start::Encoder(encoder) => {
                let encoder = context.weights.into_iter().fold(encoder.clone(), Encoder::exclude);
                let encoding = encoder.fit_stream(tables)?;
                let x = encoding.transform_as(&no_rows, layout)?;
                (Encoded::Encoding(encoding), x)
            }
        };
        let is_sparse = x.view().is_sparse();
        let steps = if is_sparse { steps.for_sparse(Takes::Sparse) } else { steps };
        let features =
            TableModel { encoded, is_sparse, response, weights: self.weights.clone(), model: () };
        Ok(features.with_model(steps.fit_stream(&features.stream(tables)?)?))
    }
}
