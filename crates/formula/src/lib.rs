//! R's model formulas, and pipelines that start from a table.
//!
//! ```
//! use statlearn_formula::{Table, TableReader, WithFormula};
//! use statlearn_linear_models::Ols;
//!
//! let text = "price,area,district\n210,50,north\n260,70,north\n330,90,north\n\
//!             180,50,south\n190,60,south\n240,90,south\n";
//! let flats = TableReader::new().parse(text)?;
//! let fit = Ols::new().formula("price ~ area * district").fit(&flats)?;
//! println!("{}", fit.inference(&flats)?);
//!
//! let flat = Table::record([("district", "north".into()), ("area", 80.into())])?;
//! assert_eq!(fit.predict(&flat)?[0].round(), 297.0);
//! # Ok::<(), statlearn_formula::Error>(())
//! ```
//!
//! | for | use |
//! |---|---|
//! | a model by a formula | [`WithFormula::formula`] on any estimator; [`Formula`] has the syntax |
//! | a model of all columns, with free text, gaps or rare categories | [`Encoder`], and [`Then::then`] |
//! | either, from a table larger than memory | `fit_stream`, with the feature `stream` |
//! | only the design matrix | [`Formula::fit`], which gives a [`Design`] |
//!
//! The first two give a [`TablePipeline`], and its fit is a [`TableModel`].

mod bases;
mod contrasts;
mod design;
mod evaluate;
mod formula;
#[cfg(any(feature = "linear-models", feature = "stream"))]
mod levels;
pub mod limits;
mod model;
mod pipeline;
#[cfg(feature = "linear-models")]
mod regression;
mod response;
#[cfg(feature = "stream")]
mod stream;
mod syntax;
mod terms;
#[cfg(feature = "serde")]
mod wire;

pub use contrasts::Contrasts;
pub use design::Design;
pub use formula::Formula;
pub use model::{Answer, TableModel};
pub use pipeline::{TablePipeline, Then, WithFormula};
pub use response::Target;
#[cfg(feature = "serde")]
pub use statlearn_core::saved;
pub use statlearn_core::{
    Class, Error, ErrorKind, Names, OwnedData, OwnedFeatures, Result, Step, faer,
};
pub use statlearn_data::{Encoder, Missing, Table, TableReader, TfIdf, Value};
#[cfg(feature = "stream")]
pub use statlearn_data::{Source, Tables};
#[cfg(feature = "stream")]
#[doc(hidden)]
pub use stream::load_job;
