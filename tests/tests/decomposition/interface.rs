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
