//! The files of a Parquet data set, and the columns that its folders' names hold.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use statlearn_core::{Error, ErrorKind, Result};

use crate::TableReader;
use crate::column::{Column, Factor, Values};
use crate::delimited::interpret;
use crate::source::{Format, cannot_read};

/// Deeper than this, a link must be leading in a circle.
const MOST_DEPTH: usize = 32;

/// The file itself, or the Parquet files under a folder, in order of their names. Hidden ones and
/// those like `_SUCCESS` are passed over.
pub fn files(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    gather(path, 0, &mut files)?;
    if files.is_empty() {
        let message = format!("the folder {} holds no .parquet file", path.display());
        return Err(Error::new(ErrorKind::Io, message));
    }
    files.sort_by_cached_key(|file| in_natural_order(file));
    Ok(files)
}

fn gather(folder: &Path, depth: usize, files: &mut Vec<PathBuf>) -> Result<()> {
    if depth > MOST_DEPTH {
        return Err(cannot_read(
            folder,
            std::io::Error::other("the folders are nested too deeply"),
        ));
    }
    for entry in folder.read_dir().map_err(|cause| cannot_read(folder, cause))? {
        let entry = entry.map_err(|cause| cannot_read(folder, cause))?;
        let path = entry.path();
        let name = entry.file_name();
        let name = name.to_string_lossy();
        if name.starts_with(['.', '_']) && !name.contains('=') {
            continue;
        }
        if path.is_dir() {
            gather(&path, depth + 1, files)?;
        } else if matches!(Format::of(&path), Format::Parquet) {
            files.push(path);
        }
    }
    Ok(())
}

/// A key that puts `part-2` before `part-10`.
fn in_natural_order(path: &Path) -> Vec<(usize, Vec<u8>)> {
    let bytes = path.as_os_str().as_encoded_bytes();
    let runs = bytes.chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { 0 }, run.to_vec())).collect()
}

/// The columns that folders such as `year=2024` stand for, as Hive, Spark and pandas write them.
/// Each has a row for each file.
pub fn partitions(root: &Path, files: &[PathBuf], reader: &TableReader) -> Result<Vec<Column>> {
    const NULL: &str = "__HIVE_DEFAULT_PARTITION__";
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let pairs = |file: &PathBuf| -> Vec<(String, String)> {
        let folders = file.strip_prefix(root).ok().and_then(Path::parent).into_iter().flatten();
        let split = folders.filter_map(|folder| folder.to_str()?.split_once('='));
        split.map(|(name, value)| (decoded(name), decoded(value))).collect()
    };
    let by_file: Vec<_> = files.iter().map(pairs).collect();
    let names =
        |pairs: &[(String, String)]| pairs.iter().map(|pair| pair.0.clone()).collect::<Vec<_>>();
    if let Some(odd) = by_file.iter().position(|pairs| names(pairs) != names(&by_file[0])) {
        let message = format!(
            "{} is partitioned otherwise than {}",
            files[odd].display(),
            files[0].display()
        );
        return Err(Error::new(ErrorKind::InvalidData, message));
    }
    let column = |(index, name): (usize, String)| {
        let values =
            by_file.iter().map(|pairs| Some(&pairs[index].1).filter(|value| *value != NULL));
        let text: Factor = values.collect();
        // A program wrote these names, so what does not read as numbers or dates is text.
        let typed = interpret(&name, &text, 0, reader).ok();
        let typed = typed.filter(|column| column.kind() != crate::Kind::Text);
        typed.unwrap_or_else(|| Column::new(name, Values::Text(text)))
    };
    Ok(names(&by_file[0]).into_iter().enumerate().map(column).collect())
}
