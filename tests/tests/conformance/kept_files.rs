//! Files of every format version still open, and give what they gave when they were written.
//!
//! The files in `tests/saved` are never rewritten. For a new model or format version, run these
//! tests once with `STATLEARN_SAVE_MODELS=1`, which adds the missing files.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;
use statlearn::clustering::{BinaryProfile, Distances, Mixture, Read};
use statlearn::data::{Encoder, Missing, TableReader, TfIdf};
use statlearn::evaluation::Binormal;
use statlearn::formula::{Formula, Then};
use statlearn::kernels_svm::{Kernel, KernelFunction};
use statlearn::linear_models::Ols;
use statlearn::{ErrorKind, Result, saved};
use statlearn_tests::{assert_all_close, assert_close};

use crate::prediction::for_each_model;
use crate::saving::figures;
use crate::{agree, refused, subjects};

/// The saved types that are no subject's model.
const OTHER_NAMES: [&str; 7] = [
    "formula model",
    "table pipeline",
    "encoding",
    "binormal",
    "distances",
    "kernel function",
    "profile mixture",
];

/// One version of a model, as JSON and as bytes.
struct Kept {
    /// Such as `ols.v1`.
    stem: String,
    json: String,
    bytes: Vec<u8>,
}

fn path(within_tests: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(within_tests)
}

fn is_adding_files() -> bool {
    std::env::var_os("STATLEARN_SAVE_MODELS").is_some()
}

fn file_name(name: &str) -> String {
    name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "-")
}

/// The formats of a model and of its parts.
fn formats(json: &str) -> BTreeSet<&str> {
    json.split('"').filter(|text| text.starts_with("statlearn/")).collect()
}

/// Every version that is kept under a name. The last has today's formats.
fn kept_versions(name: &str, json: String, bytes: Vec<u8>) -> Vec<Kept> {
    let stem = |version: usize| format!("{}.v{version}", file_name(name));
    let read = |stem: String| {
        let json = fs::read_to_string(path(&format!("saved/{stem}.json"))).ok()?;
        let bytes = fs::read(path(&format!("saved/{stem}.bin"))).unwrap();
        Some(Kept { stem, json, bytes })
    };
    let mut versions: Vec<Kept> = (1..).map(stem).map_while(read).collect();
    if versions.last().is_none_or(|last| formats(&last.json) != formats(&json)) {
        assert!(is_adding_files(), "no file of {name} has the current formats");
        let stem = stem(versions.len() + 1);
        fs::write(path(&format!("saved/{stem}.json")), &json).unwrap();
        fs::write(path(&format!("saved/{stem}.bin")), &bytes).unwrap();
        versions.push(Kept { stem, json, bytes });
    }
    versions
}

/// What the release that wrote a file predicted from it.
fn figures_when_written(stem: &str, now: &[f64]) -> Vec<f64> {
    let record = path("reference/saved_figures.txt");
    let lines = fs::read_to_string(&record).unwrap();
    let line = lines.lines().find_map(|line| line.strip_prefix(stem)?.strip_prefix(' '));
    if let Some(figures) = line {
        return serde_json::from_str(figures).unwrap();
    }
    assert!(is_adding_files(), "the figures of {stem} are not recorded");
    fs::write(record, format!("{lines}{stem} {}\n", serde_json::to_string(now).unwrap())).unwrap();
    now.to_vec()
}

#[test]
fn files_from_every_release_still_open() {
    for_each_model(|subject, model, case| {
        for kept in kept_versions(&subject.name, model.to_json()?, model.to_bytes()?) {
            for old in [model.load_json(&kept.json)?, model.load_bytes(&kept.bytes)?] {
                let now = figures(&*old, &case)?;
                // Only the SIMD level can differ from the machine that wrote the file.
                agree(&kept.stem, &now, &figures_when_written(&kept.stem, &now), 1e-11)?;
                let saved_again = model.load_bytes(&old.to_bytes()?)?;
                agree("saved again", &figures(&*saved_again, &case)?, &now, 0.0)?;
            }
        }
        Ok(())
    });
}

#[test]
fn damage_to_an_old_file_is_found() {
    for_each_model(|subject, model, _| {
        let name = file_name(&subject.name);
        let Ok(bytes) = fs::read(path(&format!("saved/{name}.v1.bin"))) else { return Ok(()) };
        for at in (0..bytes.len()).step_by(bytes.len().div_ceil(40)) {
            let mut flipped = bytes.clone();
            flipped[at] ^= 1 << (at % 8);
            refused("a flipped bit", model.load_bytes(&flipped), ErrorKind::SavedModel, "")?;
        }
        Ok(())
    });
}

#[test]
fn files_of_the_other_saved_types_still_open() -> Result<()> {
    fn kept<M: Serialize + DeserializeOwned>(name: &str, model: &M) -> Result<Vec<M>> {
        assert!(OTHER_NAMES.contains(&name));
        let versions = kept_versions(name, saved::to_json(model)?, saved::to_bytes(model)?);
        let load = |kept: &Kept| [saved::from_json(&kept.json), saved::from_bytes(&kept.bytes)];
        versions.iter().flat_map(load).collect()
    }
    let encoding = Encoder::new().fit(&TableReader::new().parse("age,doors\n1,few\n3,many\n")?)?;
    for old in kept("encoding", &encoding)? {
        assert_eq!(old, encoding);
    }
    // Each fit is exact, so it predicts the response of its table.
    let text = "y,x,g,note\n3,1,a,good good\n1,2,b,\n4,NA,a,so good\n1,4,b,so so\n5,8,c,bad\n9,9,a,good\n2,7,d,\n";
    let table = TableReader::new().parse(text)?;
    let formula =
        Formula::new("y ~ ns(x, 2) + C(g, sum) + I(scale(x) > 0.3)").missing(Missing::Median);
    let encoder =
        Encoder::new().target("y").indicate_missing(true).pool_rare(2).text("note", TfIdf::new());
    let fits =
        [("formula model", formula.then(Ols::new())), ("table pipeline", encoder.then(Ols::new()))];
    for (name, pipeline) in fits {
        for old in kept(name, &pipeline.fit(&table)?)? {
            assert_all_close(&old.predict(&table)?, &old.response(&table)?, 1e-9);
        }
    }
    let binormal = Binormal::new((0.0, 1.0), (2.0, 1.5))?;
    for old in kept("binormal", &binormal)? {
        assert_eq!(old, binormal);
    }
    let distances = Distances::from_condensed([1.0, 2.0, 2.5])?;
    for old in kept("distances", &distances)? {
        assert_eq!(old, distances);
    }
    let function = KernelFunction::new(&Kernel::linear(), &[[1.0], [3.0]], &[2.0, 1.0])?;
    for old in kept("kernel function", &function)? {
        assert_all_close(&old.evaluate(&[[2.0]])?, &[10.0], 1e-14);
    }
    // One flip in eight makes each vote worth odds of 7, and the second site has a lead of two.
    let reads = [true, true, true, false].map(|bit| Read::new(0, &[true, bit]));
    for old in kept("profile mixture", &Mixture::of(BinaryProfile::new(2), 1).fit(&reads)?)? {
        assert_close(old.components()[0].probabilities()[1].unwrap(), 49.0 / 50.0, 1e-12);
    }
    Ok(())
}

#[test]
fn every_kept_file_is_opened_by_a_test() {
    let mut names: BTreeSet<String> = OTHER_NAMES.map(file_name).into();
    names.extend(subjects::all().iter().map(|subject| file_name(&subject.name)));
    for entry in fs::read_dir(path("saved")).unwrap() {
        let file = entry.unwrap().file_name().into_string().unwrap();
        assert!(names.contains(file.split('.').next().unwrap()), "no test opens {file}");
    }
}
