//! Inference for a regression that was fitted to a table (feature `linear-models`).

mod marginal_effects;
mod reference_grid;
mod variables;

use statlearn_core::{Class, Error, Factors, Result};
use statlearn_data::Table;
use statlearn_linear_models::{
    Assumptions, Effects, Estimates, HuberModel, Inference, LinearModel, LogisticModel,
    OrdinalModel, QuantileModel, StepwiseModel, WithClusters,
};

use crate::TableModel;
use crate::levels::Levels;

macro_rules! inference_from_a_table {
    ($($model:ty, $target:ty: $plain:ident, $with:ident => $result:ty;)+) => {$(
        impl TableModel<$model> {
            /// Standard errors and tests of an unpenalised fit, from its training table.
            pub fn $plain(&self, table: &Table) -> Result<$result> {
                self.$with(table, Assumptions::new())
            }

            /// The same for weighted data, or with robust or [clustered](Self::clusters) standard errors.
            pub fn $with<'a>(&self, table: &Table, assumptions: impl Into<WithClusters<'a>>) -> Result<$result> {
                self.model.$with(self.data::<$target>(table)?.view(), assumptions)
            }
        }
    )+};
}

inference_from_a_table! {
    LinearModel, f64: inference, inference_with => Inference;
    StepwiseModel, f64: inference, inference_with => Inference;
    QuantileModel, f64: inference, inference_with => Estimates;
    HuberModel, f64: inference, inference_with => Estimates;
    LogisticModel<Class>, Class: inference, inference_with => Inference;
    LogisticModel<Class>, Class: multinomial_inference, multinomial_inference_with => Estimates;
    OrdinalModel<Class>, Class: inference, inference_with => Estimates;
}

impl<M> TableModel<M> {
    /// One or two columns of a table, as the clusters of its standard errors.
    ///
    /// ```
    /// use statlearn_formula::{TableReader, WithFormula};
    /// use statlearn_linear_models::{Assumptions, Ols};
    ///
    /// let text = "score,hours,school\n3,1,a\n5,2,a\n4,1,b\n8,3,b\n2,0,c\n7,4,c\n";
    /// let pupils = TableReader::new().parse(text)?;
    /// let fit = Ols::new().formula("score ~ hours").fit(&pupils)?;
    /// let schools = fit.clusters(&pupils, &["school"])?;
    /// assert_eq!(fit.inference_with(&pupils, Assumptions::new().clusters(&schools))?.test_df(), 2.0);
    /// # Ok::<(), statlearn_formula::Error>(())
    /// ```
    pub fn clusters(&self, table: &Table, columns: &[&str]) -> Result<Factors> {
        let with =
            |factors: Factors, &name: &&str| Ok(factors.with(name, Levels::of(table, name)?.codes));
        columns.iter().try_fold(Factors::new(), with)
    }

    /// Each level of an absorbed factor that the table has, with its effect, in the order of the levels.
    fn named_effects(
        &self,
        effects: Option<&Effects>,
        table: &Table,
        factor: &str,
    ) -> Result<Vec<(String, f64)>> {
        let x = self.features(table)?;
        let factors = x.view().absorbed().cloned().unwrap_or_default();
        let place = factors.names().iter().position(|name| name == factor);
        let Some((place, values)) = place.zip(effects.and_then(|effects| effects.of(factor)))
        else {
            let must_be = format!("one of the absorbed {:?}", factors.names());
            return Err(Error::setting("the factor", format_args!("{factor:?}"), must_be));
        };
        let terms = self.formula_design()?.plan.absorbed.iter();
        let mut names = Vec::new();
        terms.for_each(|terms| {
            terms.terms[place].iter().for_each(|&v| terms.variables[v].collect_names(&mut names))
        });
        let columns = Vec::from_iter(names.iter().filter_map(|name| table.column(name).ok()));
        let mut first_rows = vec![None; values.len()];
        for (row, &code) in factors.codes()[place].iter().enumerate().rev() {
            first_rows.get_mut(code as usize).into_iter().for_each(|first| *first = Some(row));
        }
        let label = |row: usize| {
            Vec::from_iter(columns.iter().map(|column| column.label(row).unwrap_or_default()))
                .join(":")
        };
        Ok(first_rows
            .into_iter()
            .zip(values)
            .filter_map(|(row, value)| Some((label(row?), value?)))
            .collect())
    }
}

macro_rules! effects_by_name {
    ($($model:ty),+) => {$(
        impl TableModel<$model> {
            /// Each level of an absorbed factor that the table has, with its effect.
            pub fn effects_of(&self, table: &Table, factor: &str) -> Result<Vec<(String, f64)>> {
                self.named_effects(self.model.effects(), table, factor)
            }
        }
    )+};
}

effects_by_name!(LinearModel, LogisticModel<Class>);
