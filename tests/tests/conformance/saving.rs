//! Models survive saving, in this release and in later ones, and damaged files do not load.

use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;
use statlearn::clustering::{BinaryProfile, Distances, Mixture, Read};
use statlearn::data::{Encoder, TableReader};
use statlearn::evaluation::Binormal;
use statlearn::kernels_svm::{Kernel, KernelFunction};
use statlearn::linear_models::LinearModel;
use statlearn::{ErrorKind, Result, StandardizeModel, saved};
use statlearn_tests::{assert_all_close, assert_close};

use crate::cases::Case;
use crate::prediction::for_each_model;
use crate::subject::Model;
use crate::{agree, refused, require};

fn figures(model: &dyn Model, case: &Case) -> Result<Vec<f64>> {
    Ok([model.summary(), model.apply((&case.probe).into())?].concat())
}

#[test]
fn both_formats_give_identical_predictions() {
    for_each_model(|_, model, case| {
        agree(
            "JSON",
            &figures(&*model.load_json(&model.to_json()?)?, &case)?,
            &figures(model, &case)?,
            0.0,
        )?;
        agree(
            "bytes",
            &figures(&*model.load_bytes(&model.to_bytes()?)?, &case)?,
            &figures(model, &case)?,
            0.0,
        )
    });
}

/// The files in `tests/saved` are never rewritten. For a new model or format version, run this with
/// `STATLEARN_SAVE_MODELS=1`, which writes those that are missing.
/// The JSON and binary files kept under a name. `STATLEARN_SAVE_MODELS` writes those that are missing.
fn kept_files(name: &str, now: (String, Vec<u8>)) -> std::io::Result<(String, Vec<u8>)> {
    let name = name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "-");
    let [json, binary] = ["json", "bin"].map(|ending| {
        PathBuf::from(format!("{}/saved/{name}.v1.{ending}", env!("CARGO_MANIFEST_DIR")))
    });
    if std::env::var_os("STATLEARN_SAVE_MODELS").is_some() && !json.exists() {
        std::fs::write(&json, now.0)?;
        std::fs::write(&binary, now.1)?;
    }
    Ok((std::fs::read_to_string(json)?, std::fs::read(binary)?))
}

#[test]
fn files_from_every_release_still_open() {
    for_each_model(|subject, model, case| {
        let (json, bytes) = kept_files(&subject.name, (model.to_json()?, model.to_bytes()?))?;
        [model.load_json(&json)?, model.load_bytes(&bytes)?].iter().try_for_each(|old| {
            let (old, new) = (figures(&**old, &case)?, figures(model, &case)?);
            agree("a kept file", &old, &new, subject.tolerance)
        })
    });
}

#[test]
fn files_of_the_other_saved_types_still_open() -> Result<()> {
    fn kept<M: Serialize + DeserializeOwned>(name: &str, model: &M) -> Result<[M; 2]> {
        let (json, bytes) =
            kept_files(name, (saved::to_json(model)?, saved::to_bytes(model)?)).unwrap();
        Ok([saved::from_json(&json)?, saved::from_bytes(&bytes)?])
    }
    let encoding = Encoder::new().fit(&TableReader::new().parse("age,doors\n1,few\n3,many\n")?)?;
    assert_eq!(kept("encoding", &encoding)?, [encoding.clone(), encoding]);
    let binormal = Binormal::new((0.0, 1.0), (2.0, 1.5))?;
    assert_eq!(kept("binormal", &binormal)?, [binormal; 2]);
    let distances = Distances::from_condensed([1.0, 2.0, 2.5])?;
    assert_eq!(kept("distances", &distances)?, [distances.clone(), distances]);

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
fn damaged_files_are_errors() {
    for_each_model(|_, model, _| {
        let (bytes, json) = (model.to_bytes()?, model.to_json()?);
        for at in (0..bytes.len()).step_by(bytes.len().div_ceil(150)) {
            let mut flipped = bytes.clone();
            flipped[at] ^= 1 << (at % 8);
            refused("a flipped bit", model.load_bytes(&flipped), ErrorKind::SavedModel, "")?;
            refused("a short file", model.load_bytes(&bytes[..at]), ErrorKind::SavedModel, "")?;
        }
        let digit = json.rfind('.').ok_or("the JSON has no fraction")? - 1;
        let changed = format!(
            "{}{}{}",
            &json[..digit],
            if &json[digit..=digit] == "7" { 8 } else { 7 },
            &json[digit + 1..]
        );
        refused("a changed digit", model.load_json(&changed), ErrorKind::SavedModel, "damaged")?;
        refused(
            "a newer version",
            model.load_json(&json.replacen("/1\"", "/2\"", 1)),
            ErrorKind::SavedModel,
            "upgrade",
        )?;
        require(model.load_json("{}").is_err(), || "an empty object loaded".into())
    });
}

#[test]
fn a_file_of_another_model_is_named() {
    let model = LinearModel::new(1.0, vec![2.0]).unwrap();
    let from_json = saved::from_json::<StandardizeModel>(&saved::to_json(&model).unwrap());
    for result in [from_json, saved::from_bytes(&saved::to_bytes(&model).unwrap())] {
        refused(
            "another model",
            result,
            ErrorKind::SavedModel,
            "holds a LinearModel, not a StandardizeModel",
        )
        .unwrap();
    }
}
