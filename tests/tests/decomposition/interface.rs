//! What the models have in common: their sizes and printed forms.

use statlearn_decomposition::*;
use statlearn_kernels_svm::Kernel;
use statlearn_tests::normal_mat;

#[test]
fn models_state_their_sizes_and_print_briefly() -> Result<()> {
    let x = normal_mat(1, 200, 150);
    let pca = Pca::new(40).fit(&x)?;
    let svd = TruncatedSvd::new(40).fit(&x)?;
    let kernel_pca = KernelPca::new(40).fit(&Kernel::rbf().gram(&x)?)?;
    assert!(pca.to_string().starts_with("PCA: 40 components of 150 features"));
    assert_eq!(svd.to_string(), "truncated SVD: 40 components of 150 features");
    assert_eq!(kernel_pca.to_string(), "kernel PCA: 40 components of 200 rows");
    assert_eq!([pca.n_features(), svd.n_features(), kernel_pca.n_features()], [150, 150, 200]);
    for debug in [format!("{pca:?}"), format!("{svd:?}"), format!("{kernel_pca:?}")] {
        assert!(debug.len() < 3000);
    }
    Ok(())
}

#[test]
fn scores_are_named_and_lead_back_to_named_rows() -> Result<()> {
    let names = Names::new(["a", "b", "c"]);
    let x = normal_mat(1, 20, 3);
    let pca: Pca = serde_json::from_str(r#"{"n_components": 2, "whiten": true}"#).unwrap();
    assert_eq!(pca, Pca::new(2).whiten(true));
    let model = pca.fit(Features::from(&x).names(&names))?;
    let scores = model.transform(&x)?;
    assert_eq!(scores.names().columns().unwrap(), ["PC1", "PC2"]);
    assert_eq!(model.inverse_transform(&scores)?.names(), &names);
    assert_eq!(pca.fit(&x)?.transform(&x)?.names().columns(), None);
    Ok(())
}
