//! Opens a file in the format that its extension names.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use statlearn_core::{Error, ErrorKind, Result};

pub(crate) enum Format {
    Text,
    Parquet,
    Xlsx,
}

impl Format {
    pub fn of(path: &Path) -> Self {
        match extension(path).as_str() {
            _ if path.is_dir() => Self::Parquet,
            "parquet" | "parq" | "pq" => Self::Parquet,
            "xlsx" | "xlsm" => Self::Xlsx,
            _ => Self::Text,
        }
    }
}

pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Bytes that should be text.
pub(crate) struct Source<'a> {
    pub bytes: Box<dyn Read + 'a>,
    pub length: Option<usize>,
}

impl<'a> Source<'a> {
    pub fn new(bytes: impl Read + 'a) -> Self {
        Self { bytes: Box::new(bytes), length: None }
    }

    pub fn open(path: &Path) -> Result<Self> {
        match extension(path).as_str() {
            #[cfg(feature = "gzip")]
            "gz" => Ok(Self::new(flate2::read::MultiGzDecoder::new(open(path)?))),
            #[cfg(not(feature = "gzip"))]
            "gz" => Err(needs_feature(path, "gzip")),
            "zip" | "bz2" | "xz" | "zst" | "7z" => Err(unsupported(path, "unpack it first")),
            "xls" | "xlsb" | "ods" | "feather" | "arrow" | "rds" | "rda" | "sav" | "dta" => {
                Err(unsupported(path, "save it as CSV, xlsx or Parquet"))
            }
            _ => {
                let file = open(path)?;
                let length = file.metadata().map_err(|cause| cannot_read(path, cause))?.len();
                Ok(Self { length: (length > 0).then_some(length as usize), ..Self::new(file) })
            }
        }
    }
}

pub(crate) fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(|cause| cannot_read(path, cause))
}

pub(crate) fn cannot_read(path: &Path, cause: std::io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot read {}: {cause}", path.display()))
}

pub(crate) fn cannot_write(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write the file: {cause}"))
}

pub(crate) fn create(path: &Path) -> Result<File> {
    File::create(path).map_err(|cause| cannot_write(cause).within(path.display()))
}

fn unsupported(path: &Path, remedy: &str) -> Error {
    let message = format!("{} is in a format that is not read; {remedy}", path.display());
    Error::new(ErrorKind::Unsupported, message)
}

#[cfg(not(all(feature = "gzip", feature = "parquet", feature = "xlsx")))]
pub(crate) fn needs_feature(path: &Path, feature: &str) -> Error {
    let message = format!(
        "reading {} needs the feature \"{feature}\" of statlearn or statlearn-data; switch it on in \
         Cargo.toml",
        path.display()
    );
    Error::new(ErrorKind::Unsupported, message)
}

#[cfg(all(test, not(any(feature = "gzip", feature = "parquet", feature = "xlsx"))))]
mod tests {
    #[test]
    fn a_format_that_is_switched_off_names_its_feature() {
        for (file, feature) in [("a.csv.gz", "gzip"), ("a.parquet", "parquet"), ("a.XLSX", "xlsx")]
        {
            let message = crate::Table::read(file).unwrap_err().to_string();
            assert!(message.contains(&format!("the feature \"{feature}\"")), "{message}");
        }
    }
}
