//! The functions of SQL.

use datafusion::arrow::array::AsArray;
use datafusion::arrow::compute::concat_batches;
use datafusion::arrow::datatypes::Float64Type;
use datafusion::prelude::{DataFrame, SessionConfig, SessionContext, col};
use statlearn::prelude::*;
use statlearn::saved;
use statlearn_datafusion::SavedModel;

use crate::{assert_close, files, local, table};

async fn collect(frame: DataFrame) -> Table {
    Table::from_record_batches(&frame.collect().await.unwrap()).unwrap()
}

pub async fn check_groups(context: &SessionContext) {
    let sql = "SELECT shop, fit['coefficients'], fit['standard_errors'], fit['r_squared'] \
               FROM (SELECT shop, statlearn_ols(y, a, \"Age.Years\") AS fit FROM t GROUP BY shop) ORDER BY shop";
    let batches = context.sql(sql).await.unwrap().collect().await.unwrap();
    let fits = concat_batches(batches[0].schema_ref(), &batches).unwrap();
    assert_eq!(fits.num_rows(), 3);
    for (index, shop) in ["late", "north", "south"].into_iter().enumerate() {
        let rows = table().filter(|row| Ok(row.text("shop")? == Some(shop))).unwrap();
        let expected =
            Ols::new().formula("y ~ a + Age.Years").fit(&rows).unwrap().inference(&rows).unwrap();
        let list = |column: usize| {
            fits.column(column)
                .as_list::<i32>()
                .value(index)
                .as_primitive::<Float64Type>()
                .values()
                .to_vec()
        };
        assert_close(&list(1), &Vec::from_iter(expected.terms().iter().map(|term| term.estimate)));
        assert_close(&list(2), &expected.standard_errors());
        assert_close(
            &[fits.column(3).as_primitive::<Float64Type>().value(index)],
            &[expected.r_squared().unwrap()],
        );
    }
}

pub async fn check_predictions(context: &SessionContext) {
    let table = table().sort_by(&["a"]).unwrap();
    let fit = Standardize::new()
        .formula("answer ~ a + Age.Years + shop")
        .then(Logistic::new())
        .fit(&table)
        .unwrap();
    let model = SavedModel::new(&saved::to_bytes(&fit).unwrap()).unwrap();
    let columns =
        vec![col("a"), model.class().alias("class"), model.column("probability_yes").alias("yes")];
    let predicted = collect(context.table("t").await.unwrap().select(columns).unwrap())
        .await
        .sort_by(&["a"])
        .unwrap();
    assert_eq!(predicted.labels("class"), fit.predict(&table));
    assert_close(predicted.numbers("yes").unwrap(), &fit.probability_of("yes", &table).unwrap());

    let fit = Ols::new().formula("y ~ a + shop").fit(&table).unwrap();
    let model = SavedModel::new(&saved::to_bytes(&fit).unwrap()).unwrap();
    let sql = "SELECT statlearn_predict($model, named_struct('shop', shop, 'a', a)) AS fitted FROM t ORDER BY a";
    let frame = context
        .sql(sql)
        .await
        .unwrap()
        .with_param_values(vec![("model", model.parameter())])
        .unwrap();
    assert_close(collect(frame).await.numbers("fitted").unwrap(), &fit.predict(&table).unwrap());
}

#[tokio::test]
async fn each_group_has_its_regression() {
    let folder = files();
    check_groups(&local(SessionConfig::new(), &folder).await).await;
}

#[tokio::test]
async fn a_group_that_cannot_be_fitted_says_why() {
    let folder = files();
    let sql = "SELECT fit['n'] AS n, fit['error'] AS why FROM (SELECT statlearn_ols(y, a, 2 * a + nullif(w, 3) * 0) AS fit FROM t)";
    let result = collect(local(SessionConfig::new(), &folder).await.sql(sql).await.unwrap()).await;
    assert_eq!(result.numbers("n").unwrap(), [800.0]);
    assert!(result.labels("why").unwrap()[0].contains("dependent"));
}

#[tokio::test]
async fn a_saved_model_predicts() {
    let folder = files();
    let context = local(SessionConfig::new(), &folder).await;
    check_predictions(&context).await;

    let bytes = saved::to_bytes(&Ols::new().formula("y ~ a").fit(&table()).unwrap()).unwrap();
    let classes = context
        .table("t")
        .await
        .unwrap()
        .select(vec![SavedModel::new(&bytes).unwrap().class()])
        .unwrap();
    assert!(classes.collect().await.unwrap_err().to_string().contains("use statlearn_predict"));
    assert!(SavedModel::new(&bytes[1..]).is_err());
}
