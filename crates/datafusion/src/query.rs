//! A query as the training set of a streamed fit.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::Duration;

use datafusion::arrow::array::{AsArray, RecordBatch};
use datafusion::common::{Column, ScalarValue};
use datafusion::dataframe::DataFrame;
use datafusion::error::Result as EngineResult;
use datafusion::logical_expr::{AggregateUDF, Expr, lit};
use statlearn::data::{Table, TableChunk, Tables};
use statlearn::stream::{Job, Total};
use statlearn::{Error, ErrorKind, Monitor, Progress, Result};
use tokio::runtime::Runtime;

use crate::errors::of_engine;
use crate::pass::PassFunction;
use crate::request::{Reply, Request};

/// Enough for the cores of a few machines. It must not follow the machine, or the bits would.
const PARTITIONS: usize = 64;
/// How often the callback is asked whether a running pass should stop.
const POLLING: Duration = Duration::from_millis(200);
/// A cluster repeats the tasks of a lost executor, but fails a query whose result was on it. So a
/// pass is tried again, after pauses that together outlast the scheduler's wait for that executor.
const PAUSES_IN_SECONDS: [u64; 3] = [1, 4, 10];

/// Queries run on threads of their own, so that a fit can be called from any code, async or not.
static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(Runtime::new);

/// A `DataFrame` that `fit_stream` can take. Each pass of the fit runs the query once more, and blocks
/// the calling thread until it ends.
///
/// For given files, a query that scans, filters and computes columns gives the same bits on any number
/// of threads or executors. Joins and groupings deliver their rows in a varying order, so the last bits
/// vary with them.
pub struct Query<'a> {
    frame: DataFrame,
    n_partitions: usize,
    monitor: Monitor<'a>,
    n_rows: OnceLock<u64>,
    n_passes: AtomicUsize,
}

impl<'a> Query<'a> {
    /// The rows of this frame.
    pub fn new(frame: DataFrame) -> Self {
        Self {
            frame,
            n_partitions: PARTITIONS,
            monitor: Monitor::default(),
            n_rows: OnceLock::new(),
            n_passes: AtomicUsize::new(0),
        }
    }

    /// Sets the most parts into which the files are cut, which should be at least the cores of all
    /// executors. The default is 64. The last bits of a fit depend on it.
    #[must_use]
    pub fn partitions(self, n_partitions: usize) -> Self {
        Self { n_partitions, ..self }
    }

    /// Sets a callback, which is told of each `"pass"`, and again while it runs. `ControlFlow::Break`
    /// cancels the fit.
    #[must_use]
    pub fn progress(self, callback: &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync)) -> Self {
        Self { monitor: Monitor::new(callback), ..self }
    }

    /// The number of times that the query has been run.
    pub fn n_passes(&self) -> usize {
        self.n_passes.load(Ordering::Relaxed)
    }

    /// The frame, where each row's partition depends on the files alone.
    fn fixed_frame(&self) -> Result<DataFrame> {
        if self.n_partitions == 0 {
            return Err(Error::setting("partitions", 0, "at least 1"));
        }
        let (mut state, plan) = self.frame.clone().into_parts();
        let options = state.config_mut().options_mut();
        options.execution.target_partitions = self.n_partitions;
        options.execution.enable_file_stream_work_stealing = false;
        options.optimizer.enable_round_robin_repartition = false;
        Ok(DataFrame::new(state, plan))
    }

    fn is_remote(&self) -> bool {
        let (state, _) = self.frame.clone().into_parts();
        state.config_options().extensions.iter().any(|(prefix, _)| prefix == "ballista")
    }

    /// Runs a query of the frame to its end.
    fn execute<T, F>(&self, query: impl Fn(DataFrame) -> F) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = EngineResult<T>> + Send + 'static,
    {
        let pass = self.n_passes.fetch_add(1, Ordering::Relaxed);
        let mut pauses = PAUSES_IN_SECONDS.into_iter().filter(|_| self.is_remote());
        loop {
            let error = match self.wait_for(query(self.fixed_frame()?), pass)? {
                Ok(outcome) => return Ok(outcome),
                Err(error) => of_engine(error),
            };
            match pauses.next() {
                Some(seconds) if error.kind() == ErrorKind::Other => {
                    std::thread::sleep(Duration::from_secs(seconds))
                }
                _ => return Err(error),
            }
        }
    }

    fn wait_for<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
        pass: usize,
    ) -> Result<T> {
        self.monitor.step("pass", pass, None)?;
        let runtime = RUNTIME.as_ref().map_err(|cause| Error::other(cause.to_string()))?;
        let (sender, receiver) = channel();
        let task = runtime.spawn(async move { drop(sender.send(work.await)) });
        loop {
            match receiver.recv_timeout(POLLING) {
                Ok(outcome) => return Ok(outcome),
                Err(RecvTimeoutError::Timeout) => {
                    self.monitor.step("pass", pass, None).inspect_err(|_| task.abort())?
                }
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Error::other("the query panicked"));
                }
            }
        }
    }

    /// Requires that every pass sees as many rows as the first did.
    fn check_count(&self, n_rows: u64) -> Result<u64> {
        let first = *self.n_rows.get_or_init(|| n_rows);
        if n_rows != first {
            let message = format!(
                "the query gave {first} rows at first and {n_rows} now; fit again once its tables are at rest"
            );
            return Err(Error::new(ErrorKind::Io, message));
        }
        Ok(n_rows)
    }
}

impl Tables for Query<'_> {
    fn columns(&self) -> Result<Table> {
        Table::from_record_batch(&RecordBatch::new_empty(Arc::clone(self.frame.schema().inner())))
    }

    fn run(&self, job: &dyn Job<TableChunk>, columns: &[String]) -> Result<Option<Box<dyn Total>>> {
        let read = self
            .frame
            .schema()
            .columns()
            .into_iter()
            .filter(|column| columns.contains(&column.name));
        let read: Vec<Column> = read.collect();
        let request =
            Request::bytes_of(job, read.iter().map(|column| column.name.clone()).collect())?;
        // A view is not copied for each row, as other literals are.
        let arguments = [lit(ScalarValue::BinaryView(Some(request)))]
            .into_iter()
            .chain(read.into_iter().map(Expr::Column));
        let pass = AggregateUDF::from(PassFunction::new()).call(arguments.collect()).alias("pass");
        let batches = self.execute(|frame| {
            let pass = pass.clone();
            async move { frame.aggregate(Vec::new(), vec![pass])?.collect().await }
        })?;
        let Some(batch) = batches.iter().find(|batch| batch.num_rows() > 0) else {
            return Ok(None);
        };
        let Reply { n_rows, sums } = Reply::read(batch.column(0).as_struct().columns(), 0)?;
        self.check_count(n_rows)?;
        sums?.map(|bytes| job.load_total(&bytes)).transpose()
    }

    fn n_rows(&self) -> Result<u64> {
        match self.n_rows.get() {
            Some(&n_rows) => Ok(n_rows),
            None => self.check_count(self.execute(DataFrame::count)? as u64),
        }
    }

    fn is_numbered(&self) -> bool {
        false
    }

    fn monitor(&self) -> Monitor<'_> {
        self.monitor
    }
}

impl fmt::Debug for Query<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Query").field("n_passes", &self.n_passes()).finish_non_exhaustive()
    }
}
