//! Any bytes as a saved model of each type, in JSON or binary: no panic in loading or in using it,
//! and what loads can be saved and loaded again. Under `cfg(fuzzing)` the checksum is not checked.

#![no_main]

use serde::Serialize;
use serde::de::DeserializeOwned;
use statlearn::clustering::*;
use statlearn::data::Encoding;
use statlearn::decomposition::{
    KernelPcaModel, NmfModel, PcaModel, PlsModel, ScalingModel, SvdModel,
};
use statlearn::evaluation::{Binormal, CalibratedModel};
use statlearn::formula::TableModel;
use statlearn::kernels_svm::{
    CalibratedSvcModel, KernelFunction, LinearSvcModel, NystromMap, OneClassModel, PolynomialMap,
    SvcModel, SvrModel,
};
use statlearn::linear_models::{
    BayesianModel, DiscriminantModel, HuberModel, LinearModel, LogisticModel, OrdinalModel, Path,
    PathCv, QuantileModel, RidgePathModel, StepwiseModel,
};
use statlearn::{Moments, saved};

/// The kept models have at most this many features.
const MOST_FEATURES: usize = 8;

type Logistic = LogisticModel<String>;
type Piped = PipelineModel<PipelineModel<StandardizeModel, PcaModel>, Logistic>;

/// Loads a model if it can, and calls `apply` on it with a row of each width.
fn check<M: Serialize + DeserializeOwned>(name: &str, bytes: &[u8], apply: fn(&M, Features)) {
    // A file names its type first, and parsing it as every other type would slow the fuzzer down.
    let start = &bytes[..bytes.len().min(48)];
    if !String::from_utf8_lossy(start).contains(&format!("/{name}/")) {
        return;
    }
    let loaded: Result<M> = match std::str::from_utf8(bytes) {
        Ok(json) if json.starts_with('{') => saved::from_json(json),
        _ => saved::from_bytes(bytes),
    };
    let Ok(model) = loaded else { return };
    saved::from_bytes::<M>(&saved::to_bytes(&model).unwrap()).unwrap();
    for width in 1..=MOST_FEATURES {
        apply(&model, Features::row(&[1.0; MOST_FEATURES][..width]));
    }
}

fn predict<M: Predict>(model: &M, x: Features) {
    let _ = model.predict(x);
}

fn classify<M: Predict + Probabilities>(model: &M, x: Features) {
    let _ = (model.predict(x), model.probabilities(x));
}

fn transform<M: Transform>(model: &M, x: Features) {
    let _ = model.transform(x);
}

fn cut(tree: &Dendrogram, x: Features) {
    let _ = tree.cut(x.n_columns());
    if x.n_columns() == 1 {
        let _ = (tree.leaf_order(), tree.to_newick());
    }
}

fn encode(encoding: &Encoding, x: Features) {
    if x.n_columns() == 1 {
        assert_eq!(encoding.feature_names().len(), encoding.n_features());
        let table = encoding.reader().parse("age,doors\n1,few\nNA,other\n");
        let _ = table.map(|table| encoding.transform(&table));
    }
}

fn only_load<M>(_: &M, _: Features) {}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check::<LinearModel>("LinearModel", bytes, predict);
    check::<Logistic>("LogisticModel", bytes, classify);
    check::<LogisticModel<i64>>("LogisticModel", bytes, classify);
    check::<BayesianModel>("BayesianModel", bytes, predict);
    check::<RidgePathModel>("RidgePathModel", bytes, predict);
    check::<QuantileModel>("QuantileModel", bytes, predict);
    check::<HuberModel>("HuberModel", bytes, predict);
    check::<StepwiseModel>("StepwiseModel", bytes, predict);
    check::<OrdinalModel<String>>("OrdinalModel", bytes, classify);
    check::<DiscriminantModel<String>>("DiscriminantModel", bytes, classify);
    check::<Path<LinearModel>>("Path", bytes, only_load);
    check::<Path<Logistic>>("Path", bytes, only_load);
    check::<PathCv<LinearModel>>("PathCv", bytes, only_load);
    check::<PathCv<Logistic>>("PathCv", bytes, only_load);

    check::<KMeansModel>("KMeansModel", bytes, predict);
    check::<SphericalKMeansModel>("SphericalKMeansModel", bytes, predict);
    check::<KMedoidsModel>("KMedoidsModel", bytes, predict);
    check::<DbscanModel>("DbscanModel", bytes, predict);
    check::<HdbscanModel>("HdbscanModel", bytes, predict);
    check::<MixtureModel<Gaussian>>("MixtureModel", bytes, classify);
    check::<MixtureModel<Laplace>>("MixtureModel", bytes, classify);
    check::<MixtureModel<EllipticalLaplace>>("MixtureModel", bytes, classify);
    check::<MixtureModel<Bernoulli>>("MixtureModel", bytes, classify);
    check::<MixtureModel<BinaryProfile>>("MixtureModel", bytes, |model, _| {
        let _ = model.predict(&[Read::new(0, &[true, false])]);
    });
    check::<Dendrogram>("Dendrogram", bytes, cut);
    check::<Distances>("Distances", bytes, only_load);

    check::<PcaModel>("PcaModel", bytes, transform);
    check::<SvdModel>("SvdModel", bytes, transform);
    check::<NmfModel>("NmfModel", bytes, transform);
    check::<PlsModel>("PlsModel", bytes, predict);
    check::<ScalingModel>("ScalingModel", bytes, only_load);
    check::<NystromMap>("NystromMap", bytes, transform);
    check::<KernelPcaModel>("KernelPcaModel", bytes, transform);

    check::<SvcModel<String>>("SvcModel", bytes, predict);
    check::<CalibratedSvcModel<String>>("CalibratedSvcModel", bytes, classify);
    check::<LinearSvcModel<String>>("LinearSvcModel", bytes, predict);
    check::<SvrModel>("SvrModel", bytes, predict);
    check::<OneClassModel>("OneClassModel", bytes, predict);
    check::<PolynomialMap>("PolynomialMap", bytes, transform);
    check::<KernelFunction>("KernelFunction", bytes, |function, x| drop(function.evaluate(x)));

    check::<StandardizeModel>("StandardizeModel", bytes, transform);
    check::<Moments>("Moments", bytes, |moments, _| drop(moments.correlation()));
    check::<Binormal>("Binormal", bytes, only_load);
    check::<Encoding>("Encoding", bytes, encode);
    check::<statlearn::RowMap>("RowMap", bytes, transform);
    check::<statlearn::ForColumnsModel<StandardizeModel>>("ForColumnsModel", bytes, transform);
    check::<CalibratedModel<String, Logistic>>("CalibratedModel", bytes, classify);
    check::<TableModel<LinearModel>>("TableModel", bytes, |model, _| {
        let table = model.reader().parse("y,x,g,note\n1,2,a,good\n2,NA,new,\n");
        let _ = table.map(|table| (model.predict(&table), model.response(&table)));
    });
    check::<Piped>("PipelineModel", bytes, classify);
});
