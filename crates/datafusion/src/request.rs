//! A job on its way to the partitions, and their sums on the way back.

use std::sync::{Arc, LazyLock};

use datafusion::arrow::array::{Array, ArrayRef, AsArray};
use datafusion::arrow::datatypes::{DataType, Field, Fields, UInt64Type};
use datafusion::common::ScalarValue;
use serde::{Deserialize, Serialize};
use statlearn::data::TableChunk;
use statlearn::formula::load_job;
use statlearn::stream::{Job, Registry, Saved};
use statlearn::{Error, ErrorKind, Result, saved};

/// A pass's parameters have no stable format, so all machines must run one release.
const RELEASE: &str = env!("CARGO_PKG_VERSION");

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let mut registry = Registry::default();
    statlearn_linalg_utils::stream::register(&mut registry);
    statlearn::clustering::register(&mut registry);
    statlearn::decomposition::register(&mut registry);
    statlearn::evaluation::register(&mut registry);
    statlearn::linear_models::register(&mut registry);
    registry
});

#[derive(Serialize, Deserialize)]
pub(crate) struct Request {
    release: String,
    /// The names of the columns that follow it among the aggregate's arguments.
    pub columns: Vec<String>,
    parts: Vec<Saved>,
}

impl Request {
    pub fn bytes_of(job: &dyn Job<TableChunk>, columns: Vec<String>) -> Result<Vec<u8>> {
        let mut parts = Vec::new();
        job.save(&mut parts)?;
        saved::to_bytes(&Self { release: RELEASE.to_owned(), columns, parts })
    }

    pub fn job(&self) -> Result<Box<dyn Job<TableChunk>>> {
        if self.release != RELEASE {
            let message = format!(
                "this program has statlearn {}, but the cluster has {RELEASE}",
                self.release
            );
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        load_job(&self.parts, &REGISTRY)
    }
}

/// What some rows came to. An error travels as a value, so that it keeps its kind.
#[derive(Debug)]
pub(crate) struct Reply {
    pub n_rows: u64,
    pub sums: Result<Option<Vec<u8>>>,
}

impl Reply {
    pub fn fields() -> Fields {
        let bytes = |name: &str| Field::new(name, DataType::LargeBinary, true);
        [Field::new("n_rows", DataType::UInt64, true), bytes("sums"), bytes("error")]
            .map(Arc::new)
            .into()
    }

    /// A value for each field.
    pub fn into_values(self) -> Result<Vec<ScalarValue>> {
        let (sums, error) = match self.sums {
            Ok(sums) => (sums, None),
            Err(error) => (None, Some(saved::to_bytes(&(error.kind(), error.to_string()))?)),
        };
        Ok(vec![
            self.n_rows.into(),
            ScalarValue::LargeBinary(sums),
            ScalarValue::LargeBinary(error),
        ])
    }

    /// From one row of a column for each field.
    pub fn read(columns: &[ArrayRef], row: usize) -> Result<Self> {
        let bytes = |field: usize| {
            columns[field].is_valid(row).then(|| columns[field].as_binary::<i64>().value(row))
        };
        let error: Option<(ErrorKind, String)> = bytes(2).map(saved::from_bytes).transpose()?;
        Ok(Self {
            n_rows: columns[0].as_primitive::<UInt64Type>().value(row),
            sums: error.map_or(Ok(bytes(1).map(Vec::from)), |(kind, message)| {
                Err(Error::new(kind, message))
            }),
        })
    }
}
