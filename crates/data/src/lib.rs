//! Tables from files, sample data sets and seeded generators.
//!
//! ```
//! use statlearn_data::{Encoder, Missing, TableReader};
//!
//! let text = "Flats sold in May\n\narea;district;price\n50,5;north;210\nNA;south;180\n71,5;south;260\n";
//! let table = TableReader::new().parse(text)?; // or read("flats.csv")
//! let encoding = Encoder::new().target("price").missing(Missing::Mean).fit(&table)?;
//! let (x, y) = (encoding.transform(&table)?, table.numbers("price")?);
//!
//! assert_eq!(encoding.feature_names(), ["area", "district=south"]);
//! assert_eq!((x.get(1, 0), y[1]), (Some(61.0), 180.0));
//! # Ok::<(), statlearn_data::Error>(())
//! ```
//!
//! | for | use |
//! |---|---|
//! | a file, whole or in chunks | [`TableReader`], which gives a [`Table`] |
//! | features from a table, now and later | [`Encoder`], which gives an [`Encoding`] |
//! | distances between the rows of a mixed table | [`Gower`] |
//! | LIBSVM's sparse format | [`LibsvmReader`], [`write_libsvm`] |
//! | real data to try things on | [`samples`] |
//! | data with a known answer | [`generate`] |
//!
//! | feature, off by default | what it adds |
//! |---|---|
//! | `parquet` | Parquet files and folders, and `Table::write_parquet`; it includes `arrow` |
//! | `arrow` | a table from and to a `RecordBatch`, and `features_from_arrow` |
//! | `xlsx` | Excel workbooks |
//! | `gzip` | `.gz` files |
//! | `stream` | `Source`, a table that need not fit in memory; it includes `serde` |
//! | `serde` | saving an [`Encoding`] |

#[cfg(feature = "arrow")]
mod arrow;
mod blocks;
mod brief;
mod column;
mod delimited;
#[doc(hidden)]
pub mod design;
mod encoding;
#[cfg(any(feature = "parquet", feature = "stream"))]
mod folder;
pub mod generate;
mod gower;
mod libsvm;
pub mod limits;
#[cfg(feature = "parquet")]
mod parquet;
mod reader;
pub mod samples;
mod source;
#[cfg(feature = "stream")]
#[doc(hidden)]
pub mod stream;
mod table;
#[cfg(feature = "xlsx")]
mod xlsx;

#[cfg(feature = "arrow")]
pub use arrow::features_from_arrow;
pub use column::{Column, Kind};
pub use delimited::Delimiter;
pub use design::Missing;
pub use encoding::{Encoder, Encoding, TfIdf};
pub use gower::Gower;
pub use jiff;
pub use libsvm::{LibsvmChunks, LibsvmData, LibsvmReader, write_libsvm};
pub use reader::{TableChunks, TableReader};
#[cfg(feature = "serde")]
pub use statlearn_core::saved;
pub use statlearn_core::{
    Data, Error, ErrorKind, Features, Names, OwnedFeatures, Progress, Result, faer,
    labels_from_floats,
};
pub use statlearn_linalg_utils::Distances;
#[cfg(feature = "stream")]
pub use stream::{Source, TableChunk, Tables};
#[doc(hidden)]
pub use table::nearest;
pub use table::{Group, Row, Table, Value};
#[cfg(feature = "arrow")]
pub use {arrow_array, arrow_schema};
