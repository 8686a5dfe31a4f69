//! Ballista's executor, with statlearn's functions.

use clap::Parser;
use statlearn_datafusion::cluster::Executor;

#[tokio::main]
async fn main() -> statlearn::Result<()> {
    Executor::parse().run().await
}
