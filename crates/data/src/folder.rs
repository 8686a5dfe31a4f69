//! The files under a folder.

use std::path::{Path, PathBuf};

use statlearn_core::Result;

use crate::source::cannot_read;

/// Deeper than this, a link must be leading in a circle.
const MOST_DEPTH: usize = 32;

type Filter<'a> = &'a dyn Fn(&Path) -> bool;

/// The wanted files, in order of their names. Hidden ones and those like `_SUCCESS` are passed over.
pub(crate) fn files_in(folder: &Path, is_wanted: Filter<'_>) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    gather(folder, is_wanted, 0, &mut files)?;
    files.sort_by_cached_key(|file| in_natural_order(file));
    Ok(files)
}

fn gather(
    folder: &Path,
    is_wanted: Filter<'_>,
    depth: usize,
    files: &mut Vec<PathBuf>,
) -> Result<()> {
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
            gather(&path, is_wanted, depth + 1, files)?;
        } else if is_wanted(&path) {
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
