//! Every picture is well-formed, labelled and small, and keeps users' words as text.

use statlearn::clustering::{Agglomerative, EllipticalLaplace, KMeans, Linkage, Mixture};
use statlearn::data::{TableReader, samples};
use statlearn::decomposition::Pca;
use statlearn::evaluation::{self, Binning, Binormal, SilhouetteSweep};
use statlearn::formula::WithFormula;
use statlearn::kernels_svm::Svc;
use statlearn::linear_models::{ElasticNetPath, Logistic, Ols};
use statlearn::plot::{self, Picture};
use statlearn::{Data, ErrorKind, Features, KFold, Result, Standardize};
use statlearn_tests::{normal, normal_mat};

/// The words of a picture, which must parse as XML and hold nothing but shapes and text.
fn words(picture: &Picture) -> Vec<String> {
    let svg = picture.to_svg().unwrap();
    assert!(svg.len() < 500_000, "{} bytes", svg.len());
    let document = roxmltree::Document::parse(&svg).unwrap();
    let shapes = ["svg", "text", "line", "polyline", "polygon", "rect", "circle"];
    assert!(
        document
            .descendants()
            .filter(|node| node.is_element())
            .all(|node| shapes.contains(&node.tag_name().name()))
    );
    document
        .descendants()
        .filter(|node| node.has_tag_name("text"))
        .filter_map(|node| Some(node.text()?.trim().to_owned()))
        .collect()
}

/// Each picture, with a name and some words that it must show.
fn gallery() -> Result<Vec<(&'static str, Picture, Vec<&'static str>)>> {
    let (iris, faithful, diabetes, cancer) =
        (samples::iris(), samples::old_faithful(), samples::diabetes(), samples::breast_cancer());
    let sepals = iris.x.as_mat::<f64>().unwrap().subcols(0, 2);
    let few: Vec<usize> = (0..150).step_by(5).collect();
    let few = iris.data().select(&few)?;
    let ward = Agglomerative::new(Linkage::Ward);
    let mixture = Mixture::new(2).trim(0.05).fit(&faithful.x)?;
    let sweep = SilhouetteSweep::new(2..=7).fit(iris.data(), KMeans::new)?;
    let pca = Pca::new(10).standardize(true).fit(&cancer.x)?;
    let column = |j: usize| (0..569).filter_map(|row| cancer.x.get(row, j)).collect::<Vec<f64>>();
    let [radius, texture] =
        [0, 1].map(|j| evaluation::roc(&cancer.y, &column(j), "malignant").unwrap());
    let curves = [("radius", &radius), ("texture", &texture)];
    let binormal = evaluation::binormal(&cancer.y, &column(1), "malignant")?;
    let logistic = Logistic::new().l2(0.1).fit(sepals, &iris.y)?;
    let cv = ElasticNetPath::lasso()
        .standardize(true)
        .cross_validate(diabetes.data(), &KFold::new(10).split(442)?)?;
    let petals = TableReader::new().parse(iris.csv)?.features(&["petal_length", "petal_width"])?;
    let petals = petals.view().select(&Vec::from_iter(50..150))?;
    let pair = (&petals, &iris.y[50..]);
    Ok(vec![
        (
            "dendrogram",
            plot::dendrogram(&ward.fit(&cancer.x)?)?,
            vec!["height", "569 rows in 200 clusters"],
        ),
        (
            "named_dendrogram",
            plot::named_dendrogram(&ward.fit(few.view().x())?, few.view().y())?,
            vec!["setosa"],
        ),
        (
            "kmeans",
            plot::kmeans_clusters(&KMeans::new(3).fit(sepals)?, sepals)?,
            vec!["cluster 2", "center"],
        ),
        (
            "mixture",
            plot::mixture_clusters(&mixture, &faithful.x, 0.95)?,
            vec!["trimmed", "waiting"],
        ),
        (
            "em",
            plot::em_trace(Mixture::new(4).fit(&iris.x)?.trace())?,
            vec!["iteration", "lower bound"],
        ),
        (
            "elbow",
            plot::elbow(&KMeans::new(1).inertia_curve(Data::unlabeled(&iris.x), 1..=8)?)?,
            vec!["k", "elbow"],
        ),
        (
            "silhouette",
            plot::silhouette(sweep.silhouette(), sweep.assignments())?,
            vec!["mean 0.681"],
        ),
        ("sweep", plot::silhouette_sweep(&sweep)?, vec!["mean silhouette", "best"]),
        ("scree", plot::scree(&pca)?, vec!["component", "total"]),
        (
            "scores",
            plot::scores(&pca, &cancer.x, &cancer.y)?,
            vec!["component 1 (44.3%)", "benign"],
        ),
        ("roc", plot::roc(&curves)?, vec!["radius (AUC 0.938)", "equal error"]),
        ("binormal", plot::roc_with_binormal(&texture, &binormal)?, vec!["empirical (AUC 0.776)"]),
        ("precision_recall", plot::precision_recall(&curves)?, vec!["recall", "precision"]),
        (
            "densities",
            plot::score_densities(&Binormal::new((0.0, 2.0), (5.0, 1.0))?, 10.0 / 3.0)?,
            vec!["false positives 4.8%", "false negatives 4.8%"],
        ),
        (
            "confusion",
            plot::confusion_matrix(&evaluation::confusion_matrix(
                &iris.y,
                &logistic.predict(sepals)?,
            )?)?,
            vec!["truth", "50"],
        ),
        (
            "path",
            plot::coefficient_path(cv.path(), &diabetes.feature_names)?,
            vec!["bmi", "log₁₀ λ"],
        ),
        ("cv", plot::cv_curve(&cv)?, vec!["least error"]),
        (
            "residuals",
            plot::residuals(
                &diabetes.y,
                &Ols::new().fit_with(diabetes.data())?.predict(&diabetes.x)?,
            )?,
            vec!["predicted"],
        ),
        ("regions", plot::decision_regions(&logistic, sepals, &iris.y)?, vec!["virginica"]),
        (
            "svm",
            plot::svm_regions(&Svc::new().c(10.0).fit(pair.0, pair.1)?, pair.0, pair.1)?,
            vec!["margins", "support vector"],
        ),
    ])
}

/// More of them: those of regressions, and those that combine others.
fn second_gallery() -> Result<Vec<(&'static str, Picture, Vec<&'static str>)>> {
    let patients = TableReader::new().parse(samples::diabetes().csv)?;
    let fit = |formula: &str| Ols::new().formula(formula).fit(&patients);
    let inference =
        fit("progression ~ scale(age) + factor(sex) + scale(bmi) + scale(bp) + scale(s5)")?
            .inference(&patients)?;
    let curve = |formula| plot::fitted_curve(&fit(formula)?, &patients, "s3", 0.95);
    let wine = samples::wine();
    let pca = Pca::new(2).standardize(true).fit(&wine.x)?;
    let few = wine.x.view().select(&Vec::from_iter((0..178).step_by(6)))?;
    let scaled = Standardize::new().fit(&few)?.transform(&few)?;
    let wines = Vec::from_iter((0..178).map(|row| format!("wine {row}")));
    let few_wines = Vec::from_iter(wines.iter().step_by(6));
    let ward = Agglomerative::new(Linkage::Ward);
    let heat = plot::heat_map(
        &scaled,
        &ward.fit(&scaled)?,
        &ward.fit(scaled.view().transpose())?,
        &few_wines,
    )?;
    let faithful = samples::old_faithful();
    let waits = TableReader::new().parse(faithful.csv)?.features(&["waiting"])?;
    let laplace = Mixture::of(EllipticalLaplace::new(), 2).fit(&faithful.x)?;
    let iris = samples::iris();
    let petals = TableReader::new().parse(iris.csv)?.features(&["petal_length"])?;
    let is_middle = Vec::from_iter(
        iris.y.iter().map(|&species| if species == "versicolor" { species } else { "other" }),
    );
    let cancer = samples::breast_cancer();
    let texture = TableReader::new().parse(cancer.csv)?.features(&["mean_texture"])?;
    let risks = Logistic::new().fit(&texture, &cancer.y)?.positive_probabilities(&texture)?;
    let calibration =
        evaluation::calibration(&cancer.y, &risks, "malignant", Binning::Quantile(10))?;
    let x = [1.0, 2.0, 3.0, 4.0];
    let plain = plot::points(&x, &[1.2, 3.7, 9.4, 15.6])?
        .named("observed")
        .overlay(plot::line(&x, &[1, 4, 9, 16])?.named("square"));
    Ok(vec![
        (
            "diagnostics",
            plot::diagnostics(&inference)?,
            vec!["Normal quantiles", "Influence", "56"],
        ),
        (
            "coefficients",
            plot::coefficients(&inference, 0.95)?,
            vec!["factor(sex)=2", "estimate, with its 95% interval"],
        ),
        (
            "curves",
            curve("progression ~ s3 + bmi")?
                .named("line")
                .overlay(curve("progression ~ ns(s3, 4) + bmi")?.named("spline")),
            vec!["s3", "progression", "line: fit", "spline: 95% band"],
        ),
        ("biplot", plot::biplot(&pca, &wine.x)?, vec!["proline", "component 1 (36.2%)"]),
        (
            "labelled",
            plot::labelled_points(&pca.transform(&few)?, &few_wines)?,
            vec!["wine 0", "PC2"],
        ),
        ("heat", heat, vec!["wine 174", "proline"]),
        (
            "many_names",
            plot::named_dendrogram(&ward.fit(&wine.x)?, &wines)?,
            vec!["wine 0", "wine 177"],
        ),
        (
            "contours",
            plot::mixture_density(&laplace, &faithful.x)?,
            vec!["95% of rows", "eruptions"],
        ),
        (
            "density",
            plot::mixture_density(&Mixture::new(2).fit(&waits)?, &waits)?,
            vec!["density", "waiting"],
        ),
        (
            "hard_em",
            plot::hard_em_trace(Mixture::new(5).hard().fit(&iris.x)?.trace())?,
            vec!["own component"],
        ),
        (
            "intervals",
            plot::decision_regions(
                &Logistic::new().l2(1.0).fit(&petals, &iris.y)?,
                &petals,
                &iris.y,
            )?,
            vec!["true class"],
        ),
        (
            "svm_line",
            plot::svm_regions(&Svc::new().fit(&petals, &is_middle)?, &petals, &is_middle)?,
            vec!["decision function"],
        ),
        ("calibration", plot::calibration(&[("texture", &calibration)])?, vec!["observed share"]),
        (
            "panels",
            plot::panels([plain.title("Plain"), plot::scree(&pca)?], 2)?.title("Side & side"),
            vec!["Side & side", "square", "total"],
        ),
    ])
}

#[test]
fn a_path_names_its_slopes_in_their_order_of_entry() -> Result<()> {
    // Efron, Hastie, Johnstone and Tibshirani (2004), figure 1.
    let diabetes = samples::diabetes();
    let path = ElasticNetPath::lasso().standardize(true).fit_with(diabetes.data())?;
    let mut shown = words(&plot::coefficient_path(&path, &[""; 0])?);
    shown.retain(|word| diabetes.feature_names.contains(&word.as_str()));
    assert_eq!(shown, ["bmi", "s5", "bp", "s3", "sex", "s6", "s1", "s4", "s2", "age"]);
    Ok(())
}

#[test]
fn the_bound_of_em_is_never_drawn_above_the_likelihood() -> Result<()> {
    let svg = plot::em_trace(Mixture::new(4).fit(&samples::iris().x)?.trace())?.to_svg()?;
    let document = roxmltree::Document::parse(&svg).unwrap();
    let longest_line = |colour: &str| {
        let lines = document.descendants().filter(|node| node.attribute("stroke") == Some(colour));
        let text = lines
            .filter_map(|node| node.attribute("points"))
            .max_by_key(|text| text.len())
            .unwrap();
        let pixels = text.split([' ', ',']).filter_map(|number| number.parse::<i32>().ok());
        Vec::from_iter(pixels).as_chunks::<2>().0.to_vec()
    };
    let likelihood = longest_line("#0072B2");
    for [x, y] in longest_line("#D55E00") {
        // Pixels count downwards.
        assert!(likelihood.iter().any(|at| at[0] == x && at[1] <= y), "the bound is at ({x}, {y})");
    }
    Ok(())
}

/// Leaves the pictures in cargo's temporary folder, to be looked at.
fn keep(name: &str, picture: &Picture) {
    picture.save(format!("{}/{name}.svg", env!("CARGO_TARGET_TMPDIR"))).unwrap();
}

#[test]
fn every_picture_shows_its_labels() {
    for (name, picture, expected) in
        [gallery(), second_gallery()].into_iter().flat_map(Result::unwrap)
    {
        keep(name, &picture);
        let words = words(&picture);
        assert!(
            expected.iter().all(|word| words.iter().any(|shown| shown == word)),
            "{name} shows {words:?}"
        );
    }
}

#[test]
fn a_million_rows_stay_small() {
    let (n, mut x) = (1_000_000, normal_mat(1, 1_000_000, 2));
    let labels: Vec<bool> = (0..n).map(|row| row >= n / 2).collect();
    (n / 2..n).for_each(|row| x[(row, 0)] += 3.0);
    let curve = evaluation::roc(&labels, x.col_as_slice(0), true).unwrap();
    for (name, picture) in [
        ("million_groups", plot::groups(&x, &labels)),
        ("million_roc", plot::roc(&[("x", &curve)])),
        ("million_precision", plot::precision_recall(&[("x", &curve)])),
        ("million_residuals", plot::residuals(&normal(2, n), x.col_as_slice(0))),
    ] {
        let picture = picture.unwrap();
        keep(name, &picture);
        assert!(!words(&picture).is_empty());
    }
}

#[test]
fn users_words_stay_text() {
    let labels = ["<script>alert(1)</script>", "a & \"b\" ]]>", "bell\u{7}\u{0}\u{FFFF}x"];
    let picture = plot::groups(&[[0.0, 0.0], [1.0, 1.0], [2.0, 0.0]], &labels).unwrap();
    let shown = words(&picture.title("</text><g>").labels("<x>", "&y;"));
    for expected in [labels[0], labels[1], "bell   x", "</text><g>", "<x>", "&y;"] {
        assert!(shown.iter().any(|word| word == expected), "{expected} is not among {shown:?}");
    }
}

#[test]
fn awkward_ranges_are_drawn_or_refused() {
    for [low, high] in [
        [0.0, 0.0],
        [5.0, 5.0],
        [1e9, 1e9 + 1e-6],
        [1e9, 1e9 + 1.0],
        [0.0, 1e-200],
        [-1e299, 1e299],
    ] {
        assert!(words(&plot::groups(&[[low, low], [high, high]], &[0, 1]).unwrap()).len() > 6);
    }
    let kind = |x: &[f64]| {
        plot::groups(Features::column(x), &vec![0; x.len()])
            .and_then(|picture| picture.to_svg())
            .unwrap_err()
            .kind()
    };
    assert_eq!(
        [kind(&[f64::NAN]), kind(&[f64::MAX]), kind(&[])],
        [ErrorKind::InvalidData, ErrorKind::InvalidData, ErrorKind::Shape]
    );
}

#[test]
fn residuals_of_counts_in_an_array_are_those_of_floats() -> Result<()> {
    let predicted = [0.5, 2.5, 3.0];
    let table = ndarray::array![[0_u32, 9], [2, 9], [4, 9]];
    let of_counts = plot::residuals(&table.column(0), &predicted)?;
    assert_eq!(of_counts.to_svg()?, plot::residuals(&[0.0, 2.0, 4.0], &predicted)?.to_svg()?);
    Ok(())
}
