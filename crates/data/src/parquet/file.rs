//! One Parquet file, whose columns threads read apart.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, FieldRef, Schema};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use statlearn_compute::parallel;
use statlearn_core::{Error, ErrorKind, Result};

use crate::arrow::ColumnBuilder;
use crate::{limits, source};

/// Each group of columns is a task with its own file handle, so there are not too many.
const MOST_GROUPS: usize = 64;

/// A group decodes about this many values at a time, which stay in the cache.
const VALUES_IN_A_BATCH: usize = 1 << 16;
const LEAST_BATCH_ROWS: usize = 1024;

/// Decoding a value takes about as long as this many multiply-adds.
const WORK_OF_A_VALUE: usize = 20;

/// On some damaged files the Parquet library panics, or gives arrays that do when they are read.
pub(super) fn guarded<T>(call: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|_| Err(unreadable("it is inconsistent")))
}

pub(super) fn decode<T, E: Display>(call: impl FnOnce() -> Result<T, E>) -> Result<T> {
    guarded(|| call().map_err(unreadable))
}

pub(super) fn unreadable(cause: impl Display) -> Error {
    Error::new(
        ErrorKind::Parse,
        format!("it is damaged, or not Parquet that can be read ({cause})"),
    )
}

pub struct Footer {
    metadata: ArrowReaderMetadata,
    pub n_rows: usize,
}

impl Footer {
    pub fn read(path: &Path) -> Result<Self> {
        let file = source::open(path)?;
        let metadata = decode(|| ArrowReaderMetadata::load(&file, ArrowReaderOptions::new()));
        let within_file = |error: Error| error.within(path.display());
        let metadata = metadata.map_err(within_file)?;
        limits::check_columns(metadata.schema().fields().len()).map_err(within_file)?;
        let n_rows = metadata.metadata().file_metadata().num_rows();
        let in_groups =
            metadata.metadata().row_groups().iter().map(|group| i128::from(group.num_rows()));
        match usize::try_from(n_rows) {
            Ok(count) if in_groups.sum::<i128>() == n_rows.into() => {
                Ok(Self { metadata, n_rows: count })
            }
            _ => Err(within_file(unreadable("its counts of rows differ"))),
        }
    }

    pub fn fields(&self) -> &[FieldRef] {
        self.metadata.schema().fields()
    }

    /// The metadata to read the file with.
    pub fn for_reading(&self) -> ArrowReaderMetadata {
        self.with_dictionaries().unwrap_or_else(|| self.metadata.clone())
    }

    /// Asks for text as dictionaries where it is stored so, which spares looking up every row.
    fn with_dictionaries(&self) -> Option<ArrowReaderMetadata> {
        let chunks = self.metadata.metadata().row_groups().first()?.columns();
        let keyed = chunks.iter().filter(|chunk| chunk.dictionary_page_offset().is_some());
        let keyed: hashbrown::HashSet<&str> =
            keyed.map(|chunk| chunk.column_descr().name()).collect();
        let hinted = |field: &FieldRef| match field.data_type() {
            DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View
                if keyed.contains(field.name().as_str()) =>
            {
                let dictionary =
                    DataType::Dictionary(Box::new(DataType::Int32), Box::new(DataType::LargeUtf8));
                Field::clone(field).with_data_type(dictionary)
            }
            _ => Field::clone(field),
        };
        let schema = Schema::new(self.fields().iter().map(hinted).collect::<Vec<_>>());
        let options = ArrowReaderOptions::new().with_schema(Arc::new(schema));
        ArrowReaderMetadata::try_new(self.metadata.metadata().clone(), options).ok()
    }
}

pub struct OpenFile {
    groups: Vec<ColumnGroup>,
    group_width: usize,
    pub n_rows_left: usize,
}

struct ColumnGroup {
    batches: ParquetRecordBatchReader,
    /// Where each of the group's columns is in a batch, which has the file's order.
    places: Vec<usize>,
    /// The rows of the latest batch that have not been taken.
    rest: Option<RecordBatch>,
}

impl OpenFile {
    /// Opens these columns, which the file has.
    pub fn new(path: &Path, columns: &[Field]) -> Result<Self> {
        let footer = Footer::read(path)?;
        let metadata = footer.for_reading();
        let names = footer.fields().iter().map(|field| field.name().as_str());
        let index_of: hashbrown::HashMap<&str, usize> = names.zip(0..).collect();
        let group_width = columns.len().div_ceil(MOST_GROUPS).max(1);
        let open_group = |columns: &[Field]| {
            let index = |column: &Field| index_of.get(column.name().as_str()).copied();
            let indices: Option<Vec<usize>> = columns.iter().map(index).collect();
            let indices =
                indices.ok_or_else(|| unreadable("it has changed since it was opened"))?;
            let mut sorted = indices.clone();
            sorted.sort_unstable();
            let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(
                source::open(path)?,
                metadata.clone(),
            )
            .with_projection(ProjectionMask::roots(metadata.parquet_schema(), sorted.clone()))
            .with_batch_size((VALUES_IN_A_BATCH / group_width).max(LEAST_BATCH_ROWS));
            let places =
                indices.iter().map(|index| sorted.partition_point(|other| other < index)).collect();
            Ok(ColumnGroup { batches: decode(|| builder.build())?, places, rest: None })
        };
        let groups = columns.chunks(group_width).map(open_group).collect::<Result<_>>()?;
        Ok(Self { groups, group_width, n_rows_left: footer.n_rows })
    }

    /// Appends the next rows, of which there must be so many, to the columns.
    pub fn read(&mut self, n_rows: usize, columns: &mut [ColumnBuilder]) -> Result<()> {
        self.n_rows_left -= n_rows;
        let is_last = self.n_rows_left == 0;
        let tasks =
            std::mem::take(&mut self.groups).into_iter().zip(columns.chunks_mut(self.group_width));
        let work = n_rows * self.group_width * WORK_OF_A_VALUE;
        let outcomes = parallel::map_sized(tasks, work, |(mut group, columns)| {
            group.read(n_rows, columns)?;
            // A group that is done frees its buffers for the next, since fresh memory is slow to touch.
            Ok((!is_last).then_some(group))
        });
        self.groups = outcomes.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
        Ok(())
    }
}

impl ColumnGroup {
    fn read(&mut self, mut n_rows: usize, columns: &mut [ColumnBuilder]) -> Result<()> {
        while n_rows > 0 {
            let batch = match self.rest.take() {
                Some(rest) => rest,
                None => decode(|| self.batches.next().transpose())?
                    .ok_or_else(|| unreadable("it ends too early"))?,
            };
            let n_taken = n_rows.min(batch.num_rows());
            for (column, &place) in columns.iter_mut().zip(&self.places) {
                guarded(|| column.append(&batch.column(place).slice(0, n_taken)))?;
            }
            let n_left = batch.num_rows() - n_taken;
            self.rest = (n_left > 0).then(|| batch.slice(n_taken, n_left));
            n_rows -= n_taken;
        }
        Ok(())
    }
}
