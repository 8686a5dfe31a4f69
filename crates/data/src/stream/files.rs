//! The files of a source, as they were when it was first read.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use statlearn_core::{Error, ErrorKind, Result};

use crate::folder::files_in;
use crate::source::{Format, cannot_read, extension};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// Delimited text, or a workbook.
    Table,
    Parquet,
    Libsvm,
}

impl Kind {
    /// The kind of file that a folder may hold under this name.
    fn of(path: &Path) -> Option<Self> {
        let unpacked = if extension(path) == "gz" { &path.with_extension("") } else { path };
        match extension(unpacked).as_str() {
            _ if matches!(Format::of(path), Format::Parquet) => Some(Self::Parquet),
            "libsvm" | "svm" | "svmlight" => Some(Self::Libsvm),
            "csv" | "tsv" | "xlsx" => Some(Self::Table),
            _ => None,
        }
    }
}

/// A file's length, and when it was last written.
type Stamp = (u64, Option<SystemTime>);

fn stamp(path: &Path) -> Result<Stamp> {
    let metadata = path.metadata().map_err(|cause| cannot_read(path, cause))?;
    Ok((metadata.len(), metadata.modified().ok()))
}

pub(super) struct Files {
    pub root: PathBuf,
    pub kind: Kind,
    pub paths: Vec<PathBuf>,
    stamps: Vec<Stamp>,
    declared: Option<Kind>,
}

/// A folder of Parquet files may hold others, such as a list of its contents.
fn list(root: &Path, declared: Option<Kind>) -> Result<(Kind, Vec<PathBuf>)> {
    if !root.is_dir() {
        return Ok((declared.or(Kind::of(root)).unwrap_or(Kind::Table), vec![root.to_owned()]));
    }
    let mut paths = files_in(root, &|path| declared.or(Kind::of(path)).is_some())?;
    let is_there =
        |&kind: &Kind| paths.iter().any(|path| declared.or(Kind::of(path)) == Some(kind));
    let Some(kind) = [Kind::Parquet, Kind::Libsvm, Kind::Table].into_iter().find(is_there) else {
        let message =
            format!("the folder {} holds no .parquet, .csv or .libsvm file", root.display());
        return Err(Error::new(ErrorKind::Io, message));
    };
    paths.retain(|path| declared.or(Kind::of(path)) == Some(kind));
    Ok((kind, paths))
}

pub(super) fn changed(what: impl std::fmt::Display) -> Error {
    let message =
        format!("{what} has changed since it was first read; fit again once it is at rest");
    Error::new(ErrorKind::Io, message)
}

impl Files {
    pub fn new(root: &Path, declared: Option<Kind>) -> Result<Self> {
        let (kind, paths) = list(root, declared)?;
        let stamps = paths.iter().map(|path| stamp(path)).collect::<Result<_>>()?;
        Ok(Self { root: root.to_owned(), kind, paths, stamps, declared })
    }

    /// Requires that no file has been written, added or removed.
    pub fn check(&self) -> Result<()> {
        for (path, first) in self.paths.iter().zip(&self.stamps) {
            if stamp(path)? != *first {
                return Err(changed(path.display()));
            }
        }
        let (_, now) = list(&self.root, self.declared)?;
        let is_new = |(index, path): (usize, &'_ PathBuf)| {
            (self.paths.get(index) != Some(path)).then(|| path.display().to_string())
        };
        match now.iter().enumerate().find_map(is_new) {
            Some(new) => {
                Err(changed(format_args!("{}, which now holds {new},", self.root.display())))
            }
            None => Ok(()),
        }
    }
}
