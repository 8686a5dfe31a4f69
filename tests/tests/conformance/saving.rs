//! Models survive saving, and damaged files do not load.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use statlearn::kernels_svm::{
    CalibratedSvcModel, Kernel, LinearSvc, LinearSvcModel, Svc, SvcModel,
};
use statlearn::linear_models::{LinearModel, Logistic, LogisticModel};
use statlearn::{ErrorKind, Pipeline, PipelineModel, Result, Standardize, StandardizeModel, saved};

use crate::cases::Case;
use crate::prediction::for_each_model;
use crate::subject::Model;
use crate::{agree, refused, require};

pub fn figures(model: &dyn Model, case: &Case) -> Result<Vec<f64>> {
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

#[test]
fn a_model_loads_whatever_the_order_of_its_fields() -> Result<()> {
    let classifier = Pipeline::new(Standardize::new(), Logistic::new().l2(1.0));
    let model = classifier.fit(&[[0.0], [1.0], [3.0]], &[0, 1, 1])?;
    let json = saved::to_json(&model)?;
    let fields: Value = serde_json::from_str(&json).unwrap();
    let (format, body, sum) = (&fields["format"], &fields["model"], &fields["sum"]);
    let reordered = format!(r#"{{"sum":{sum},"model":{body},"format":{format}}}"#);
    let loaded: PipelineModel<StandardizeModel, LogisticModel<i32>> = saved::from_json(&reordered)?;
    assert_eq!(saved::to_json(&loaded)?, json);
    Ok(())
}

/// Saves a model in both formats, and loads it as another type.
fn reloaded<M: DeserializeOwned>(model: &impl Serialize) -> [Result<M>; 2] {
    let json = saved::to_json(model).unwrap();
    [saved::from_json(&json), saved::from_bytes(&saved::to_bytes(model).unwrap())]
}

#[test]
fn labels_load_as_the_same_labels_or_not_at_all() -> Result<()> {
    macro_rules! check {
        ($($estimator:expr => $model:ident),*) => {$(
            let x = [[0.0], [1.0], [5.0], [6.0], [10.0], [11.0]];
            for model in reloaded::<$model<usize>>(&$estimator.fit(&x, &[0i64, 0, 1, 1, 2, 2])?) {
                assert_eq!(model?.classes(), [0, 1, 2]);
            }
            for model in reloaded::<$model<usize>>(&$estimator.fit(&x, &[-1i64, -1, 1, 1, 2, 2])?) {
                let message = model.unwrap_err().to_string();
                assert!(message.contains("as i64") && message.contains("as usize"), "{message}");
            }
            let named = Pipeline::new(Standardize::new(), $estimator).fit(&x, &["a", "a", "a", "b", "b", "b"])?;
            for model in reloaded::<PipelineModel<StandardizeModel, $model<String>>>(&named) {
                assert_eq!(model?.predict(&[[-5.0], [16.0]])?, ["a", "b"]);
            }
        )*};
    }
    check!(
        Logistic::new().l2(1.0) => LogisticModel,
        Svc::new().kernel(Kernel::linear()) => SvcModel,
        Svc::new().kernel(Kernel::linear()).calibrated() => CalibratedSvcModel,
        LinearSvc::new() => LinearSvcModel
    );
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
        let digit = match json.rfind('.') {
            Some(point) => point - 1,
            None => {
                json[..json.rfind("sum").unwrap_or(0)].rfind(char::is_numeric).ok_or("no digit")?
            }
        };
        let changed = format!(
            "{}{}{}",
            &json[..digit],
            if &json[digit..=digit] == "7" { 8 } else { 7 },
            &json[digit + 1..]
        );
        refused("a changed digit", model.load_json(&changed), ErrorKind::SavedModel, "damaged")?;
        refused(
            "a newer version",
            model.load_json(&json.replacen("\",\"model\"", "0\",\"model\"", 1)),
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
