//! Formulas and encoders on tables that need not fit in memory (feature `stream`).

mod fit;
#[cfg(feature = "linear-models")]
mod inference;
mod learning;
mod prediction;
mod recipe;

use statlearn_core::Result;
use statlearn_core::stream::{Job, Registry, Saved, Summing};
use statlearn_data::TableChunk;
use statlearn_data::stream::{EncodedColumns, Surveying};

use self::learning::Variables;

/// Makes a job on a table's chunks again from its saved parts, as an engine must.
pub fn load_job(parts: &[Saved], registry: &Registry) -> Result<Box<dyn Job<TableChunk>>> {
    match parts {
        [only] if only.is::<Surveying<Variables>>() => {
            Ok(Box::new(Summing(only.load::<Surveying<Variables>>()?)))
        }
        [only] if only.is::<Surveying<EncodedColumns>>() => {
            Ok(Box::new(Summing(only.load::<Surveying<EncodedColumns>>()?)))
        }
        _ => recipe::load(parts, registry),
    }
}
