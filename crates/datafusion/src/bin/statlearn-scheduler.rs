//! Ballista's scheduler, with statlearn's functions.

use clap::Parser;
use statlearn_datafusion::cluster::Scheduler;

#[tokio::main]
async fn main() -> statlearn::Result<()> {
    Scheduler::parse().run().await
}
