//! Models survive saving, in this release and in later ones, and damaged files do not load.

use std::path::PathBuf;

use statlearn::linear_models::LinearModel;
use statlearn::{ErrorKind, Result, StandardizeModel, saved};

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
#[test]
fn files_from_every_release_still_open() {
    for_each_model(|subject, model, case| {
        let name = subject.name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "-");
        let [json, binary] = ["json", "bin"].map(|ending| {
            PathBuf::from(format!("{}/saved/{name}.v1.{ending}", env!("CARGO_MANIFEST_DIR")))
        });
        if std::env::var_os("STATLEARN_SAVE_MODELS").is_some() && !json.exists() {
            std::fs::write(&json, model.to_json()?)?;
            std::fs::write(&binary, model.to_bytes()?)?;
        }
        [
            model.load_json(&std::fs::read_to_string(json)?)?,
            model.load_bytes(&std::fs::read(binary)?)?,
        ]
        .iter()
        .try_for_each(|old| {
            agree(
                "a kept file",
                &figures(&**old, &case)?,
                &figures(model, &case)?,
                subject.tolerance,
            )
        })
    });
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
