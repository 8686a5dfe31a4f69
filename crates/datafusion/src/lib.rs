//! statlearn's streamed fits on DataFusion and, with the feature `ballista`, on a cluster.
//!
//! A [`Query`] makes any `DataFrame` the training set of `fit_stream`:
//!
//! ```
//! use statlearn_datafusion::Query;
//! use statlearn_datafusion::datafusion::prelude::SessionContext;
//! use statlearn_datafusion::statlearn::prelude::*;
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let rows = "SELECT * FROM (VALUES (1, 3.0), (2, 5.0), (4, 9.0)) AS t(dose, response)";
//! let query = Query::new(SessionContext::new().sql(rows).await?);
//! let fit = Ols::new().formula("response ~ dose").fit_stream(&query)?;
//! assert!((fit.coefficients()[0] - 2.0).abs() < 1e-12);
//! # Ok(())
//! # }
//! ```
//!
//! [`register`] adds these functions to SQL:
//!
//! | function | gives |
//! |---|---|
//! | `statlearn_ols(y, x1, x2, …)` | for each group, a struct of `n`, `coefficients`, `standard_errors`, `r_squared` and `error` |
//! | `statlearn_predict(model, row [, column])` | a number that a [`SavedModel`] predicts from a struct |
//! | `statlearn_classify(model, row)` | the class that it predicts |

#[cfg(feature = "ballista")]
pub mod cluster;
mod errors;
mod grouped;
mod pass;
mod predict;
mod query;
mod request;

use std::sync::Arc;

use datafusion::execution::FunctionRegistry;
use datafusion::logical_expr::{AggregateUDF, ScalarUDF};
pub use predict::SavedModel;
pub use query::Query;
pub use {datafusion, statlearn};

/// Adds statlearn's functions to a `SessionContext` or a `SessionState`.
pub fn register(functions: &mut dyn FunctionRegistry) -> datafusion::error::Result<()> {
    functions.register_udaf(Arc::new(AggregateUDF::from(pass::PassFunction::new())))?;
    functions.register_udaf(Arc::new(AggregateUDF::from(grouped::GroupedOls::new())))?;
    for output in [predict::Output::Number, predict::Output::Class] {
        functions.register_udf(Arc::new(ScalarUDF::from(predict::Predict::new(output))))?;
    }
    Ok(())
}

/// Compiles the code in the guide.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/larger-than-memory.md")]
mod manual {}
