//! Inference for a regression that was fitted to a table (feature `linear-models`).

use statlearn_core::{Class, Result};
use statlearn_data::Table;
use statlearn_linear_models::{Assumptions, Inference, LinearModel, LogisticModel};

use crate::TableModel;

macro_rules! inference_from_a_table {
    ($model:ty, $target:ty) => {
        impl TableModel<$model> {
            /// Standard errors, tests and diagnostics of an unpenalised fit, from its training table.
            pub fn inference(&self, table: &Table) -> Result<Inference> {
                self.inference_with(table, Assumptions::new())
            }

            /// As [`inference`](Self::inference), for weighted data or with robust standard errors.
            pub fn inference_with(
                &self,
                table: &Table,
                assumptions: impl Into<Assumptions>,
            ) -> Result<Inference> {
                self.model.inference_with(self.data::<$target>(table)?.view(), assumptions)
            }
        }
    };
}

inference_from_a_table!(LinearModel, f64);
inference_from_a_table!(LogisticModel<Class>, Class);
