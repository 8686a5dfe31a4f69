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
//! | delimited text, whole or in chunks | [`TableReader`], which gives a [`Table`] |
//! | features from a table, now and later | [`Encoder`], which gives an [`Encoding`] |
//! | LIBSVM's sparse format | [`LibsvmReader`], [`write_libsvm`] |
//! | real data to try things on | [`samples`] |
//! | data with a known answer | [`generate`] |

mod blocks;
mod delimited;
mod encoding;
pub mod generate;
mod libsvm;
pub mod limits;
pub mod samples;
mod table;

pub use delimited::{Delimiter, TableChunks, TableReader};
pub use encoding::{Encoder, Encoding, Missing};
pub use libsvm::{LibsvmChunks, LibsvmData, LibsvmReader, write_libsvm};
#[cfg(feature = "serde")]
pub use statlearn_core::saved;
pub use statlearn_core::{
    Data, Error, ErrorKind, Features, OwnedFeatures, Progress, Result, faer, labels_from_floats,
};
pub use table::{Column, Table};
