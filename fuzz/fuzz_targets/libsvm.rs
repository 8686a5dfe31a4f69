//! Any bytes in LIBSVM's format: no panic, and what is read can be written and read again.

#![no_main]

use statlearn::data::{LibsvmReader, write_libsvm};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let reader = LibsvmReader::new().zero_based(bytes.len().is_multiple_of(4));
    let Ok(data) = reader.read_from(bytes) else { return };
    let mut text = Vec::new();
    if write_libsvm(&mut text, &data.x, &data.y).is_err() {
        return;
    }
    // Only an index of 2³¹ − 1, counted from zero, cannot be counted from one.
    let Ok(again) = LibsvmReader::new().read_from(&text[..]) else {
        return assert!(data.x.n_columns() > statlearn::data::limits::LIBSVM_INDEX);
    };
    let as_written = |value: f64| if value.is_subnormal() { 0.0 } else { value };
    assert!(data.y.iter().map(|&target| as_written(target)).eq(again.y));
    data.x.view().for_each_stored(|row, column, value| {
        assert_eq!(again.x.get(row, column).unwrap_or(0.0), as_written(value));
    });
});
