//! The aggregate that makes one pass: `statlearn_pass(request, column, …)`.
//!
//! The bits must not depend on how the engine cuts its batches, nor on which partition ends first. So
//! each partition is cut again into chunks of a fixed length, and the partitions' sums are merged in
//! the order of their bytes.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions, StructArray};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef, Schema};
use datafusion::common::{ScalarValue, plan_err};
use datafusion::error::Result as EngineResult;
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::{
    Accumulator, AggregateUDFImpl, ColumnarValue, Signature, Volatility,
};
use statlearn::data::stream::rows_in_a_chunk;
use statlearn::data::{Table, TableChunk};
use statlearn::stream::{Job, Total, merged};
use statlearn::{Result, saved};

use crate::errors::for_engine;
use crate::request::{Reply, Request};

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct PassFunction(Signature);

impl PassFunction {
    pub fn new() -> Self {
        Self(Signature::variadic_any(Volatility::Immutable))
    }
}

impl AggregateUDFImpl for PassFunction {
    fn name(&self) -> &str {
        "statlearn_pass"
    }

    fn signature(&self) -> &Signature {
        &self.0
    }

    fn return_type(&self, _arguments: &[DataType]) -> EngineResult<DataType> {
        Ok(DataType::Struct(Reply::fields()))
    }

    fn state_fields(&self, _arguments: StateFieldsArgs<'_>) -> EngineResult<Vec<FieldRef>> {
        Ok(Reply::fields().to_vec())
    }

    fn accumulator(&self, arguments: AccumulatorArgs<'_>) -> EngineResult<Box<dyn Accumulator>> {
        let no_rows = RecordBatch::new_empty(Arc::new(Schema::empty()));
        let ColumnarValue::Scalar(ScalarValue::BinaryView(Some(bytes))) =
            arguments.exprs[0].evaluate(&no_rows)?
        else {
            return plan_err!("statlearn_pass is called by fit_stream, and not by hand");
        };
        let request: Request = saved::from_bytes(&bytes).map_err(for_engine)?;
        Ok(Box::new(Partition {
            job: request.job().map_err(for_engine)?,
            chunk_rows: rows_in_a_chunk(request.columns.len()),
            names: request.columns,
            pending: Vec::new(),
            n_pending: 0,
            n_rows: 0,
            next_row: None,
            sums: Ok(None),
            replies: Vec::new(),
        }))
    }
}

/// The sums of one partition's rows, or of the partitions' replies.
struct Partition {
    job: Box<dyn Job<TableChunk>>,
    names: Vec<String>,
    chunk_rows: usize,
    /// The rows that do not yet fill a chunk.
    pending: Vec<RecordBatch>,
    n_pending: usize,
    n_rows: u64,
    next_row: Option<u64>,
    sums: Result<Option<Box<dyn Total>>>,
    replies: Vec<Reply>,
}

/// A partition does not know its place, so its rows are numbered from a hash of the first.
fn first_number(table: &Table) -> u64 {
    let mut hasher = DefaultHasher::new();
    table.columns().iter().for_each(|column| column.label(0).hash(&mut hasher));
    hasher.finish()
}

impl Partition {
    fn sum_pending(&mut self) {
        let batches = std::mem::take(&mut self.pending);
        let n_rows = std::mem::take(&mut self.n_pending) as u64;
        let Ok(sums) = &mut self.sums else { return };
        if n_rows > 0 {
            let earlier = sums.take();
            self.sums = Table::from_record_batches(&batches).and_then(|table| {
                let first_row = self.next_row.unwrap_or_else(|| first_number(&table));
                self.next_row = Some(first_row.wrapping_add(n_rows));
                merged(earlier, self.job.run(TableChunk { table, first_row })?)
            });
        }
    }

    /// The reply for its own rows and for all the replies that it has been given.
    fn finish(&mut self) -> Reply {
        self.sum_pending();
        let n_rows = self.n_rows + self.replies.iter().map(|reply| reply.n_rows).sum::<u64>();
        let sums = (|| {
            let own = std::mem::replace(&mut self.sums, Ok(None))?;
            let mut others: Vec<_> =
                self.replies.drain(..).map(|reply| reply.sums).collect::<Result<_>>()?;
            others.sort_unstable();
            let add = |sums, bytes: Vec<u8>| merged(sums, Some(self.job.load_total(&bytes)?));
            others.into_iter().flatten().try_fold(own, add)?.map(|sums| sums.to_bytes()).transpose()
        })();
        Reply { n_rows, sums }
    }
}

impl Accumulator for Partition {
    fn update_batch(&mut self, values: &[ArrayRef]) -> EngineResult<()> {
        let n_rows = values[0].len();
        let columns = values[1..].to_vec();
        let field = |(name, column): (&String, &ArrayRef)| {
            Field::new(name, column.data_type().clone(), true)
        };
        let schema =
            Arc::new(Schema::new(Vec::from_iter(self.names.iter().zip(&columns).map(field))));
        let options = RecordBatchOptions::new().with_row_count(Some(n_rows));
        let mut rest = RecordBatch::try_new_with_options(schema, columns, &options)?;
        self.n_rows += n_rows as u64;
        while rest.num_rows() > 0 {
            let n_taken = rest.num_rows().min(self.chunk_rows - self.n_pending);
            self.pending.push(rest.slice(0, n_taken));
            self.n_pending += n_taken;
            rest = rest.slice(n_taken, rest.num_rows() - n_taken);
            if self.n_pending == self.chunk_rows {
                self.sum_pending();
            }
        }
        Ok(())
    }

    fn state(&mut self) -> EngineResult<Vec<ScalarValue>> {
        self.finish().into_values().map_err(for_engine)
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> EngineResult<()> {
        for row in 0..states[0].len() {
            self.replies.push(Reply::read(states, row).map_err(for_engine)?);
        }
        Ok(())
    }

    fn evaluate(&mut self) -> EngineResult<ScalarValue> {
        let columns =
            self.state()?.iter().map(ScalarValue::to_array).collect::<EngineResult<_>>()?;
        Ok(ScalarValue::Struct(Arc::new(StructArray::try_new(Reply::fields(), columns, None)?)))
    }

    fn size(&self) -> usize {
        let of_reply = |reply: &Reply| reply.sums.iter().flatten().map(Vec::len).sum::<usize>();
        size_of::<Self>() + self.replies.iter().map(of_reply).sum::<usize>()
    }
}

impl fmt::Debug for Partition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Partition").field("n_rows", &self.n_rows).finish_non_exhaustive()
    }
}
