//! The analysis: PCA, clusters, and a cross-validated classifier or regression.

use statlearn::Result;
use statlearn::evaluation::{AucAverage, Average, multiclass_auc};
use statlearn::plot::{self, Picture};
use statlearn::prelude::*;

/// A part of the report.
pub struct Section {
    pub text: String,
    pub pictures: Vec<(&'static str, Picture)>,
}

/// The silhouette compares every pair of rows, so k is chosen on no more than this many.
const MOST_COMPARED: usize = 5000;

/// Standardises, keeps 90% of the variance, and clusters the scores.
pub fn explore(data: Data<'_>) -> Result<Section> {
    let reduce = Pipeline::new(Standardize::new(), Pca::keeping_variance(0.9)).fit_with(data)?;
    let (pca, scores) = (reduce.last(), reduce.transform(data.x())?);
    let mut text = String::from("Variance explained\n  component   share   total\n");
    for (index, (share, total)) in
        pca.variance_ratios().iter().zip(pca.cumulative_ratios()).enumerate().take(12)
    {
        text += &format!("{:>11} {:>6.1}% {:>6.1}%\n", index + 1, 100.0 * share, 100.0 * total);
    }

    let n = data.n_rows();
    let sample = if n > MOST_COMPARED {
        HoldOut::new(MOST_COMPARED as f64 / n as f64).split(n)?.get(0)
    } else {
        None
    };
    let sample =
        scores.view().select(&sample.map_or_else(|| (0..n).collect(), |split| split.test))?;
    let most = 8.min(distinct_rows(sample.view(), 9) - 1).max(2);
    let sweep = SilhouetteSweep::new(2..=most)
        .fit(data.with_x(sample.view()), |k| KMeans::new(k).restarts(10))?;
    text += &format!("\nk-means on {} components\n  k  silhouette\n", pca.n_components());
    for &(k, silhouette) in sweep.scores() {
        text += &format!(
            "{k:>3} {silhouette:>11.3}{}\n",
            if k == sweep.best_k() { "  best" } else { "" }
        );
    }
    let clusters = KMeans::new(sweep.best_k())
        .start_from(sweep.model().centers())
        .fit_with(data.with_x(scores.view()))?;
    let mut sizes = clusters.assignments().sizes();
    sizes.sort_by(|a, b| b.cmp(a));
    text += &format!("Cluster sizes: {sizes:?}\n");

    let across = if pca.n_components() > 1 { "component 2" } else { "row" };
    let pictures = vec![
        ("scree.svg", plot::scree(pca)?),
        ("choosing-k.svg", plot::silhouette_sweep(&sweep)?),
        ("clusters.svg", plot::kmeans_clusters(&clusters, &scores)?.labels("component 1", across)),
    ];
    Ok(Section { text, pictures })
}

/// The number of distinct rows, counted up to `most`.
fn distinct_rows(x: Features<'_>, most: usize) -> usize {
    let row = |i| (0..x.n_columns()).map(|j| x.get(i, j).map(f64::to_bits)).collect::<Vec<_>>();
    (0..x.n_rows()).map(row).collect::<std::collections::HashSet<_>>().len().min(most)
}

/// Cross-validates logistic regression. The pipeline standardises inside each fold, so nothing leaks,
/// and the penalty gives a finite fit even where the classes are separable.
pub fn classify(data: Data<'_, String>) -> Result<Section> {
    let pipeline = Pipeline::new(Standardize::new(), Logistic::new().l2(1.0));
    let splits = KFold::new(5).seed(7).stratified(data.y())?;
    let probabilities = cross_probabilities(&pipeline, data, &splits)?;

    let classes = Vec::from_iter(
        data.y().iter().collect::<std::collections::BTreeSet<_>>().into_iter().cloned(),
    );
    let likeliest = |row| {
        (0..classes.len())
            .max_by(|&a, &b| probabilities[(row, a)].total_cmp(&probabilities[(row, b)]))
    };
    let predicted: Vec<String> =
        (0..data.n_rows()).filter_map(likeliest).map(|class| classes[class].clone()).collect();
    let matrix = confusion_matrix(data.y(), &predicted)?;
    let mut text = format!(
        "Logistic regression, 5-fold cross-validation\n{matrix}\n\naccuracy     {:.3}\n",
        matrix.accuracy()
    );
    let mut pictures = vec![("confusion.svg", plot::confusion_matrix(&matrix)?)];
    if let [_, positive] = &classes[..] {
        let (outcomes, curve) = (
            matrix.outcomes(positive.clone())?,
            roc(data.y(), probabilities.col_as_slice(1), positive.clone())?,
        );
        text += &format!("sensitivity  {:.3}  (for {positive})\n", outcomes.sensitivity()?);
        text += &format!(
            "specificity  {:.3}\nF1           {:.3}\n",
            outcomes.specificity()?,
            outcomes.f1()?
        );
        text += &format!("AUC          {:.3}\n", curve.auc());
        pictures.push(("roc.svg", plot::roc(&[(positive, &curve)])?));
    } else {
        let auc = multiclass_auc(data.y(), &probabilities, &classes, AucAverage::OneVsRest)?;
        text += &format!("macro F1     {:.3}\nmacro AUC    {auc:.3}\n", matrix.f1(Average::Macro)?);
    }
    Ok(Section { text, pictures })
}

/// Cross-validates ridge regression, which picks its penalty inside each fold, and adds the table of
/// least squares.
pub fn regress(data: Data<'_, f64>, names: &[String]) -> Result<Section> {
    let pipeline = Pipeline::new(Standardize::new(), RidgePath::new());
    let (y, predicted) =
        (data.y(), cross_predict(&pipeline, data, &KFold::new(5).seed(7).split(data.n_rows())?)?);
    let mut text = format!(
        "Ridge regression, 5-fold cross-validation\nR²    {:.3}\n",
        r_squared(y, &predicted)?
    );
    text += &format!("RMSE  {:.4e}\nMAE   {:.4e}\n\n", rmse(y, &predicted)?, mae(y, &predicted)?);
    text += &match Ols::new().fit_with(data)?.inference(data) {
        Ok(inference) => format!("{}\n", inference.names(names)?),
        Err(reason) => format!("No table of coefficients: {reason}\n"),
    };
    Ok(Section { text, pictures: vec![("residuals.svg", plot::residuals(y, &predicted)?)] })
}
