//! Starts a scheduler and two executors on this machine, fits a GLM on them, checks it against the fit
//! in memory, and stops them.

mod processes;

use std::path::Path;
use std::process::Command;

use clap::Parser;
use datafusion::prelude::ParquetReadOptions;
use processes::{free_port, start_executor, start_scheduler};
use statlearn::data::Column;
use statlearn::prelude::*;
use statlearn::stream::uniform;
use statlearn_datafusion::Query;
use statlearn_datafusion::cluster::{Executor, Scheduler, connect};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const N_FILES: u64 = 4;
const ROWS_IN_A_FILE: u64 = 2000;

/// The example plays every part, so that it needs no other program.
#[derive(Parser)]
struct Options {
    #[command(subcommand)]
    part: Option<Part>,
}

#[derive(clap::Subcommand)]
enum Part {
    Scheduler(Scheduler),
    Executor(Executor),
}

#[tokio::main]
async fn main() -> Result {
    match Options::parse().part {
        Some(Part::Scheduler(scheduler)) => Ok(scheduler.run().await?),
        Some(Part::Executor(executor)) => Ok(executor.run().await?),
        None => fit_on_a_cluster().await,
    }
}

async fn fit_on_a_cluster() -> Result {
    let folder = tempfile::tempdir()?;
    let policies = folder.path().join("policies");
    write_policies(&policies)?;
    let program = std::env::current_exe()?;
    let playing = |part: &str| {
        let mut command = Command::new(&program);
        command.arg(part).env("TMPDIR", folder.path());
        command
    };
    let port = free_port()?;
    let _scheduler = start_scheduler(playing("scheduler"), port)?;
    let _executors =
        [start_executor(playing("executor"), port)?, start_executor(playing("executor"), port)?];

    let context = connect(&format!("df://127.0.0.1:{port}")).await?;
    context
        .register_parquet("policies", policies.to_string_lossy(), ParquetReadOptions::default())
        .await?;
    let query = Query::new(context.sql("SELECT * FROM policies WHERE age >= 21").await?);
    let glm = Glm::new(Family::poisson()).formula("claims ~ log(age) + region");
    let fit = glm.fit_stream(&query)?;
    println!(
        "Fitted in {} passes on two executors.\n{}",
        query.n_passes(),
        fit.inference_stream(&query)?
    );

    let in_memory =
        glm.fit(&Table::read(&policies)?.filter(|row| Ok(row.number("age")? >= 21.0))?)?;
    let differences =
        fit.coefficients().iter().zip(in_memory.coefficients()).map(|(a, b)| (a - b).abs());
    let largest = differences.fold((fit.intercept() - in_memory.intercept()).abs(), f64::max);
    println!("The largest difference from the fit in memory is {largest:.1e}.");
    if largest <= 1e-8 { Ok(()) } else { Err("the two fits differ".into()) }
}

/// Simulated insurance policies, whose claims fall with age. Each file is one region's.
fn write_policies(folder: &Path) -> Result {
    std::fs::create_dir(folder)?;
    for (file, region) in (0..N_FILES).zip(["north", "east", "south", "west"]) {
        let rows = file * ROWS_IN_A_FILE..(file + 1) * ROWS_IN_A_FILE;
        let age = |row: u64| (18.0 + 60.0 * uniform(1, row)).floor();
        // The number of a thousand small chances that come true is nearly Poisson.
        let claims = |row: u64| {
            (0..1000).filter(|&chance| uniform(row + 2, chance) < 0.03 / age(row)).count() as f64
        };
        let table = Table::new(vec![
            Column::numeric("claims", Vec::from_iter(rows.clone().map(claims))),
            Column::numeric("age", Vec::from_iter(rows.clone().map(age))),
            Column::textual("region", rows.map(|_| region)),
        ])?;
        table.write_parquet(folder.join(format!("{region}.parquet")))?;
    }
    Ok(())
}
