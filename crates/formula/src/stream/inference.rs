//! Inference for a regression, from a table that need not fit in memory.

use statlearn_core::{Class, Result};
use statlearn_data::Tables;
use statlearn_linear_models::{Assumptions, LinearModel, LogisticModel, StreamedInference};

use crate::TableModel;

macro_rules! inference_from_a_stream {
    ($($model:ty),+) => {$(
        impl TableModel<$model> {
            /// Standard errors and tests of an unpenalised fit, in a few passes over its training table.
            pub fn inference_stream(&self, tables: &dyn Tables) -> Result<StreamedInference> {
                self.inference_stream_with(tables, Assumptions::new(), &[])
            }

            /// The same for weighted data, with robust standard errors, or with those clustered by one
            /// or two columns.
            pub fn inference_stream_with(
                &self,
                tables: &dyn Tables,
                assumptions: impl Into<Assumptions>,
                clusters: &[&str],
            ) -> Result<StreamedInference> {
                self.model.infer_from_stream(&self.grouped_stream(tables, clusters)?, assumptions.into())
            }
        }
    )+};
}

inference_from_a_stream!(LinearModel, LogisticModel<Class>);
