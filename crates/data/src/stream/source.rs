//! Files, or the user's own chunks, as a table that is read in passes.

use std::fmt;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use statlearn_core::stream::{Job, Total};
use statlearn_core::{Error, Monitor, Progress, Result, check};

use super::files::{Files, Kind};
use super::layout::Layout;
use super::pass::{Pass, first_rows};
use super::reading::{Chunks, Part, Reading, Wanted, rows_in_a_chunk};
use super::{TableChunk, Tables};
use crate::{LibsvmReader, Table, TableReader};

/// The rows that are read at once to find what the columns hold.
const FIRST_ROWS: usize = 1024;

enum Origin<'a> {
    Path(PathBuf, Option<Kind>),
    Own(Box<dyn Fn() -> Result<Chunks<'a>> + Sync + 'a>),
}

/// A table that need not fit in memory: a file, a folder of files, or chunks of your own.
///
/// A fit reads it a few times. Files, and the row groups of Parquet files, are read in parallel, and
/// each chunk is read while the one before is summed. A file that is written, added or removed after
/// the first read is an error.
///
/// ```
/// use statlearn_data::{Column, Source, Table, Tables};
///
/// let day = |day: u32| Table::new(vec![Column::numeric("sales", [f64::from(day), 2.0])]);
/// let year = Source::from_chunks(|| Ok((0..365).map(day)));
/// assert_eq!(year.n_rows()?, 730);
/// # Ok::<(), statlearn_data::Error>(())
/// ```
pub struct Source<'a> {
    origin: Origin<'a>,
    reader: TableReader<'static>,
    libsvm_reader: LibsvmReader<'static>,
    chunk_rows: Option<usize>,
    /// A row that misses a value in one of these columns is left out.
    pub(super) required: Vec<String>,
    monitor: Monitor<'a>,
    opened: OnceLock<(Files, Reading)>,
    columns: OnceLock<Table>,
    /// The number of rows in each file, once they have been counted.
    pub(super) counts: OnceLock<Vec<u64>>,
    n_passes: AtomicUsize,
}

/// A value that is made once, if making it succeeds.
fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

impl<'a> Source<'a> {
    fn of(origin: Origin<'a>) -> Self {
        Self {
            origin,
            reader: TableReader::new(),
            libsvm_reader: LibsvmReader::new(),
            chunk_rows: None,
            required: Vec::new(),
            monitor: Monitor::default(),
            opened: OnceLock::new(),
            columns: OnceLock::new(),
            counts: OnceLock::new(),
            n_passes: AtomicUsize::new(0),
        }
    }

    /// A file in the format that its extension names, or a folder of `.parquet`, `.csv` or `.libsvm`
    /// files. Nothing is read until it is used.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self::of(Origin::Path(path.as_ref().to_owned(), None))
    }

    /// A LIBSVM file of any name, or a folder of them. Its columns are `y`, `x1`, `x2` and so on. Unless
    /// the reader has the number of features, finding it takes a pass.
    pub fn libsvm(path: impl AsRef<Path>, reader: LibsvmReader<'static>) -> Self {
        let origin = Origin::Path(path.as_ref().to_owned(), Some(Kind::Libsvm));
        Self { libsvm_reader: reader, ..Self::of(origin) }
    }

    /// Chunks of your own. `open` is called for each pass, and must give the same rows each time.
    pub fn from_chunks<I>(open: impl Fn() -> Result<I> + Sync + 'a) -> Self
    where
        I: IntoIterator<Item = Result<Table>, IntoIter: 'a>,
    {
        Self::of(Origin::Own(Box::new(move || Ok(Box::new(open()?.into_iter())))))
    }

    /// Sets how the files are read, such as their missing values, or columns to skip.
    #[must_use]
    pub fn reader(self, reader: TableReader<'static>) -> Self {
        Self {
            reader,
            opened: OnceLock::new(),
            columns: OnceLock::new(),
            counts: OnceLock::new(),
            ..self
        }
    }

    /// Leaves out the rows that miss a value in these columns, such as the target.
    #[must_use]
    pub fn drop_missing_in(self, names: &[impl AsRef<str>]) -> Self {
        let required = names.iter().map(|name| name.as_ref().to_owned()).collect();
        Self { required, opened: OnceLock::new(), counts: OnceLock::new(), ..self }
    }

    /// Sets the rows in each chunk of a file. The default holds about 1 MB.
    #[must_use]
    pub fn chunk_rows(self, n_rows: usize) -> Self {
        Self { chunk_rows: Some(n_rows), ..self }
    }

    /// Sets a callback, which is told of each `"pass"` and of each chunk's last `"row"`, from any thread.
    /// `ControlFlow::Break` cancels the fit.
    #[must_use]
    pub fn progress(self, callback: &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync)) -> Self {
        Self { monitor: Monitor::new(callback), ..self }
    }

    /// The number of passes that have been made over it.
    pub fn n_passes(&self) -> usize {
        self.n_passes.load(Ordering::Relaxed)
    }

    /// `None` for the user's own chunks.
    pub(super) fn files(&self) -> Result<Option<&Files>> {
        Ok(self.opened()?.map(|(files, _)| files))
    }

    fn opened(&self) -> Result<Option<&(Files, Reading)>> {
        let Origin::Path(path, declared) = &self.origin else { return Ok(None) };
        let open = || {
            let files = Files::new(path, *declared)?;
            let reading = Reading::new(&files, &self.reader, &self.libsvm_reader)?;
            #[cfg(feature = "parquet")]
            if let Reading::Parquet(groups) = &reading
                && self.required.is_empty()
            {
                self.counts.get_or_init(|| groups.counts());
            }
            Ok((files, reading))
        };
        once(&self.opened, open).map(Some)
    }

    /// The user's own chunks count as one file.
    pub(super) fn n_files(&self) -> Result<usize> {
        Ok(self.files()?.map_or(1, |files| files.paths.len()))
    }

    pub(super) fn parts<'s>(&'s self, file: usize, wanted: Wanted<'s>) -> Result<Vec<Part<'s>>> {
        match (&self.origin, self.opened()?) {
            (Origin::Own(open), _) => {
                let open = || open().map(|chunks| -> Chunks<'s> { chunks });
                Ok(vec![Part { n_rows: None, open: Box::new(open) }])
            }
            (_, Some((files, reading))) => reading.parts(file, &files.paths[file], wanted),
            (Origin::Path(..), None) => unreachable!("a path has files"),
        }
    }

    pub(super) fn name_of(&self, file: usize) -> String {
        let path = self.opened.get().map(|(files, _)| files.paths[file].display().to_string());
        path.unwrap_or_else(|| "the source of chunks".to_owned())
    }

    /// An error from reading a file, with that file's name.
    pub(super) fn blame(&self, file: usize, error: Error) -> Error {
        let name = self.name_of(file);
        let is_named = self.opened.get().is_none() || error.to_string().contains(&name);
        if is_named { error } else { error.within(name) }
    }

    pub(super) fn first_columns(&self) -> Result<&Table> {
        once(&self.columns, || {
            let mut layout = Layout::default();
            let wanted = Wanted { columns: None, chunk_rows: FIRST_ROWS };
            for file in 0..self.n_files()? {
                if first_rows(self, file, wanted, &mut layout)
                    .map_err(|error| self.blame(file, error))?
                {
                    break;
                }
            }
            layout.into_columns().map_err(|error| self.blame(0, error))
        })
    }

    /// Starts a pass over these columns.
    pub(super) fn pass<'s>(&'s self, columns: &[String]) -> Result<Pass<'s, 'a>> {
        let first = self.first_columns()?;
        self.required.iter().try_for_each(|name| first.column(name).map(drop))?;
        let only_required = self.required.iter().filter(|name| !columns.contains(name));
        let columns = columns.iter().chain(only_required).cloned().collect();
        let chunk_rows = self.chunk_rows.unwrap_or_else(|| rows_in_a_chunk(first.columns().len()));
        check::at_least("the rows in a chunk", chunk_rows, 1)?;
        self.monitor.step("pass", self.n_passes.fetch_add(1, Ordering::Relaxed), None)?;
        Ok(Pass::new(self, first, columns, chunk_rows))
    }

    /// Requires that the files are as they were. That explains any error of a pass better than its own.
    pub(super) fn unchanged<T>(&self, pass: impl FnOnce() -> Result<T>) -> Result<T> {
        let check = || self.files()?.map_or(Ok(()), Files::check);
        check()?;
        let outcome = pass();
        check().and(outcome)
    }
}

impl Tables for Source<'_> {
    fn columns(&self) -> Result<Table> {
        self.first_columns().cloned()
    }

    fn run(&self, job: &dyn Job<TableChunk>, columns: &[String]) -> Result<Option<Box<dyn Total>>> {
        self.unchanged(|| self.pass(columns)?.sum(&|chunk| job.run(chunk)))
    }

    fn n_rows(&self) -> Result<u64> {
        self.opened()?;
        if self.counts.get().is_none() {
            self.unchanged(|| self.pass(&[])?.sum(&|_| Ok(None)))?;
        }
        Ok(self.counts.get().into_iter().flatten().sum())
    }

    fn is_numbered(&self) -> bool {
        true
    }

    fn monitor(&self) -> Monitor<'_> {
        self.monitor
    }
}

impl fmt::Debug for Source<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = if let Origin::Path(path, _) = &self.origin { Some(path) } else { None };
        f.debug_struct("Source")
            .field("path", &path)
            .field("n_passes", &self.n_passes())
            .finish_non_exhaustive()
    }
}
