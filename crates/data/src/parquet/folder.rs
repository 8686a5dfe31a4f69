//! The files of a Parquet data set, and the columns that its folders' names hold.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use statlearn_core::{Error, ErrorKind, Result};

use crate::TableReader;
use crate::column::{Column, Factor, Values};
use crate::delimited::interpret;
use crate::folder::files_in;
use crate::source::Format;

/// The file itself, or the Parquet files under a folder.
pub fn files(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let files = files_in(path, &|file| matches!(Format::of(file), Format::Parquet))?;
    if files.is_empty() {
        let message = format!("the folder {} holds no .parquet file", path.display());
        return Err(Error::new(ErrorKind::Io, message));
    }
    Ok(files)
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
