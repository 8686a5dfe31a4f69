//! How each kind of source is cut into parts, which threads read apart, and those into chunks.

use std::path::Path;

use statlearn_core::Result;

use super::files::{Files, Kind};
use super::libsvm;
#[cfg(feature = "parquet")]
use crate::parquet::RowGroups;
use crate::{LibsvmReader, Table, TableReader};

/// A chunk has about this many values, 1 MB, so that it stays in the cache while a pass works on it.
const VALUES_IN_A_CHUNK: usize = 1 << 17;
/// With fewer rows, merging a chunk's p × p sums would cost as much as making them.
const FEWEST_ROWS: usize = 1 << 10;
/// A few columns of factors can become many features, so a chunk has at most this many rows.
const MOST_ROWS: usize = 1 << 14;

/// The default length of a chunk of so many columns.
pub fn rows_in_a_chunk(n_columns: usize) -> usize {
    (VALUES_IN_A_CHUNK / n_columns.max(1)).clamp(FEWEST_ROWS, MOST_ROWS)
}

pub(super) type Chunks<'a> = Box<dyn Iterator<Item = Result<Table>> + 'a>;

/// What a pass needs of each part.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'a> {
    /// Others may be read too. `None` stands for all.
    #[cfg_attr(not(feature = "parquet"), expect(dead_code, reason = "text is read whole"))]
    pub columns: Option<&'a [String]>,
    pub chunk_rows: usize,
}

/// Rows that one thread reads from start to end: a file, or a row group of one.
pub(super) struct Part<'a> {
    /// The number of rows, if that is known without reading them.
    pub n_rows: Option<u64>,
    pub open: Box<dyn Fn() -> Result<Chunks<'a>> + Sync + 'a>,
}

/// How a source's files are read.
pub(super) enum Reading {
    Tables(Box<TableReader<'static>>),
    /// With the number of features set.
    Libsvm(LibsvmReader<'static>),
    #[cfg(feature = "parquet")]
    Parquet(Box<RowGroups>),
}

impl Reading {
    pub fn new(
        files: &Files,
        tables: &TableReader<'static>,
        sparse: &LibsvmReader<'static>,
    ) -> Result<Self> {
        Ok(match files.kind {
            Kind::Table => Self::Tables(Box::new(tables.clone())),
            Kind::Libsvm => {
                Self::Libsvm(sparse.clone().n_features(libsvm::n_features(sparse, &files.paths)?))
            }
            #[cfg(feature = "parquet")]
            Kind::Parquet => Self::Parquet(Box::new(RowGroups::new(tables.clone(), &files.root)?)),
            #[cfg(not(feature = "parquet"))]
            Kind::Parquet => return Err(crate::source::needs_feature(&files.root, "parquet")),
        })
    }

    /// The parts of the file that has this place among the source's.
    #[cfg_attr(not(feature = "parquet"), expect(unused_variables))]
    pub fn parts<'a>(
        &'a self,
        index: usize,
        path: &'a Path,
        wanted: Wanted<'a>,
    ) -> Result<Vec<Part<'a>>> {
        let whole = |open| Ok(vec![Part { n_rows: None, open }]);
        match self {
            Self::Tables(reader) => {
                whole(Box::new(move || Ok(Box::new(reader.chunks(path, wanted.chunk_rows)?))))
            }
            Self::Libsvm(reader) => whole(Box::new(move || {
                let chunks =
                    reader.chunks(path, wanted.chunk_rows)?.zip((0..).step_by(wanted.chunk_rows));
                Ok(Box::new(chunks.map(|(chunk, first_row)| libsvm::table_of(chunk?, first_row))))
            })),
            #[cfg(feature = "parquet")]
            Self::Parquet(groups) => {
                let part = |group: crate::parquet::RowGroup<'a>| Part {
                    n_rows: Some(group.n_rows() as u64),
                    open: Box::new(move || {
                        Ok(Box::new(group.chunks(wanted.columns, wanted.chunk_rows)?))
                    }),
                };
                Ok(groups.of_file(index)?.into_iter().map(part).collect())
            }
        }
    }
}
