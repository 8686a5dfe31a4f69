//! Every kind of pass, through a query.

use std::ops::ControlFlow;

use datafusion::prelude::SessionConfig;
use statlearn::clustering::GaussianParameters;
use statlearn::evaluation::{ClassScores, RegressionScores};
use statlearn::linear_models::{Assumptions, StandardErrors};
use statlearn::prelude::*;
use statlearn::{ErrorKind, Progress, saved};
use statlearn_datafusion::Query;

use crate::{assert_close, files, local, table};

#[tokio::test]
async fn regressions_equal_those_in_memory() {
    let folder = files();
    let context = local(SessionConfig::new(), &folder).await;
    let query = Query::new(context.sql("SELECT * FROM t WHERE a > -0.4").await.unwrap());
    let table = table().filter(|row| Ok(row.number("a")? > -0.4)).unwrap();
    let models = [
        (
            Glm::new(Family::gaussian()),
            "y ~ ns(a, df = 3) + scale(Age.Years) + shop + I(2 * Age.Years)",
        ),
        (Glm::new(Family::gaussian()), "y ~ poly(Age.Years, 6, raw = TRUE)"),
        (Glm::new(Family::poisson()), "count ~ a + shop + I(2 * a) + offset(log(w))"),
        (Glm::negative_binomial().tolerance(1e-9), "count ~ a"),
    ];
    for (glm, formula) in models {
        let pipeline = glm.formula(formula).weights("w");
        let fit = pipeline.fit_stream(&query).unwrap();
        assert_close(
            &fit.predict(&table).unwrap(),
            &pipeline.fit(&table).unwrap().predict(&table).unwrap(),
        );
        let sampled = Assumptions::new().weights_are(WeightsAre::Sampling);
        let expected = fit
            .inference_with(&table, sampled.clusters(&fit.clusters(&table, &["shop"]).unwrap()))
            .unwrap();
        assert_close(
            &fit.inference_stream_with(&query, sampled, &["shop"]).unwrap().standard_errors(),
            &expected.standard_errors(),
        );
    }

    let lasso = Lasso::new(0.01).tolerance(1e-10).formula("y ~ a + Age.Years + shop");
    let fit = lasso.fit_stream(&query).unwrap();
    assert_close(fit.coefficients(), lasso.fit(&table).unwrap().coefficients());
    let expected = mse(table.numbers("y").unwrap(), &fit.predict(&table).unwrap()).unwrap();
    assert_close(
        &[RegressionScores::of(&fit.predictions(&query).unwrap()).unwrap().mse],
        &[expected],
    );
    // With one penalty to choose, the folds play no part.
    let chosen = ElasticNetPath::lasso().lambdas(&[0.01]).tolerance(1e-10).choose_by(KFold::new(3));
    assert_close(
        chosen.formula("y ~ a + Age.Years + shop").fit_stream(&query).unwrap().coefficients(),
        fit.coefficients(),
    );
}

#[tokio::test]
async fn classifiers_and_clusters_equal_those_in_memory() {
    let folder = files();
    let query = Query::new(local(SessionConfig::new(), &folder).await.table("t").await.unwrap());
    let table = table();
    let encoder = Encoder::new().columns(["a", crate::AGE, "shop"]).target("answer");
    let steps =
        encoder.then(Standardize::new()).then(Pca::new(3)).then(Logistic::new().balanced(true));
    let fit = steps.fit_stream(&query).unwrap();
    let probabilities = fit.probability_of("yes", &table).unwrap();
    assert_close(
        &probabilities,
        &steps.fit(&table).unwrap().probability_of("yes", &table).unwrap(),
    );
    let area = ClassScores::of(&fit.predictions(&query).unwrap()).unwrap().auc.unwrap();
    assert_close(&[area], &[auc(&table.labels("answer").unwrap(), &probabilities, "yes").unwrap()]);

    let fit = Logistic::new().formula("choice ~ a").fit_stream(&query).unwrap();
    let expected =
        fit.multinomial_inference_with(&table, StandardErrors::Hc1).unwrap().standard_errors();
    assert_close(
        &fit.inference_stream_with(&query, StandardErrors::Hc1, &[]).unwrap().standard_errors(),
        &expected,
    );

    let means = KMeans::new(2).start_from(&[[0.0, -1.0], [0.0, 1.0]]).formula("~ a + y");
    assert_close(
        &[means.fit_stream(&query).unwrap().inertia()],
        &[means.fit(&table).unwrap().inertia()],
    );
    let start = [-1.0, 1.0].map(|mean| GaussianParameters::spherical(&[0.0, mean], 1.0).unwrap());
    let mixture =
        Mixture::new(2).start_from(&[1.0, 1.0], &start).max_iterations(3).formula("~ a + y");
    assert_close(
        &[mixture.fit_stream(&query).unwrap().log_likelihood()],
        &[mixture.fit(&table).unwrap().log_likelihood()],
    );
}

#[tokio::test]
async fn neither_threads_nor_batches_change_a_bit() {
    let folder = files();
    let mut fits = Vec::new();
    for (n_threads, batch_rows) in [(1, 8192), (2, 8192), (7, 33), (7, 33)] {
        let config =
            SessionConfig::new().with_target_partitions(n_threads).with_batch_size(batch_rows);
        let query = Query::new(
            local(config, &folder).await.sql("SELECT * FROM t WHERE a > -0.4").await.unwrap(),
        );
        fits.push(
            saved::to_bytes(
                &Logistic::new().formula("answer ~ scale(a) + shop").fit_stream(&query).unwrap(),
            )
            .unwrap(),
        );
    }
    assert!(fits.iter().all(|fit| *fit == fits[0]));
}

#[tokio::test]
async fn errors_keep_their_kinds() {
    let folder = files();
    let context = local(SessionConfig::new(), &folder).await;
    let query =
        Query::new(context.sql("SELECT answer, y, nullif(w, 3) AS gaps FROM t").await.unwrap());
    let error = Ols::new().formula("y ~ gaps").fit_stream(&query).unwrap_err();
    assert!(
        error.kind() == ErrorKind::InvalidData && error.to_string().contains("\"gaps\""),
        "{error}"
    );
    assert_eq!(
        Logistic::new().formula("answer ~ y").fit_stream(&query).unwrap_err().kind(),
        ErrorKind::Separation
    );

    let empty = Query::new(context.sql("SELECT * FROM t WHERE a > 9").await.unwrap());
    assert_eq!(
        Ols::new().formula("y ~ a").fit_stream(&empty).unwrap_err().kind(),
        ErrorKind::Shape
    );
    let stop = |_: Progress| ControlFlow::Break(());
    let cancelled = Query::new(context.table("t").await.unwrap()).progress(&stop);
    assert_eq!(
        Ols::new().formula("y ~ a").fit_stream(&cancelled).unwrap_err().kind(),
        ErrorKind::Cancelled
    );
}
