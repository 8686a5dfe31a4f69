//! Fits on real processes, on this machine's loopback address.

#[path = "../../examples/cluster/processes.rs"]
mod processes;

use std::ops::ControlFlow;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::SchedulerConfig;
use ballista_scheduler::scheduler_process::start_server;
use datafusion::prelude::{SessionConfig, SessionContext};
use processes::{Process, free_port, start_executor, start_scheduler};
use statlearn::prelude::*;
use statlearn::{Progress, saved};
use statlearn_datafusion::Query;
use statlearn_datafusion::cluster::connect;
use tempfile::TempDir;

use crate::functions::{check_groups, check_predictions};
use crate::{files, local, with_files};

fn scheduler(port: u16) -> Process {
    start_scheduler(Command::new(env!("CARGO_BIN_EXE_statlearn-scheduler")), port).unwrap()
}

/// An executor that keeps its files in this folder, since one that is killed cannot remove them.
fn executor(port: u16, scratch: &TempDir) -> Process {
    let mut program = Command::new(env!("CARGO_BIN_EXE_statlearn-executor"));
    program.env("TMPDIR", scratch.path());
    start_executor(program, port).unwrap()
}

async fn remote(port: u16, folder: &TempDir) -> SessionContext {
    with_files(connect(&format!("df://127.0.0.1:{port}")).await.unwrap(), folder).await
}

/// The bits of a GLM that takes several passes.
fn fit(query: &Query<'_>) -> statlearn::Result<Vec<u8>> {
    saved::to_bytes(
        &Glm::new(Family::poisson()).formula("count ~ scale(a) + shop").fit_stream(query)?,
    )
}

#[tokio::test]
async fn executors_change_no_bit() {
    let [folder, scratch] = [files(), tempfile::tempdir().unwrap()];
    let expected =
        fit(&Query::new(local(SessionConfig::new(), &folder).await.table("t").await.unwrap()))
            .unwrap();
    let port = free_port().unwrap();
    let mut processes = vec![scheduler(port)];
    let context = remote(port, &folder).await;
    for _ in 0..2 {
        processes.push(executor(port, &scratch));
        assert!(fit(&Query::new(context.table("t").await.unwrap())).unwrap() == expected);
    }
    check_groups(&context).await;
    check_predictions(&context).await;
}

#[tokio::test]
async fn a_fit_outlives_an_executor() {
    let [folder, scratch] = [files(), tempfile::tempdir().unwrap()];
    let port = free_port().unwrap();
    let _lasting = [scheduler(port), executor(port, &scratch)];
    let doomed = Arc::new(Mutex::new(Some(executor(port, &scratch))));
    let frame = remote(port, &folder).await.table("t").await.unwrap();
    let expected = fit(&Query::new(frame.clone())).unwrap();

    // The executor is killed a moment into the second pass. A fit that takes a minute more is cancelled.
    let killed_at = std::sync::OnceLock::new();
    let watch = |progress: Progress| {
        if progress.done == 1 && killed_at.set(std::time::Instant::now()).is_ok() {
            let doomed = Arc::clone(&doomed);
            std::thread::spawn(move || {
                std::thread::sleep(Duration::from_millis(30));
                doomed.lock().unwrap().take();
            });
        }
        let is_late = killed_at.get().is_some_and(|time| time.elapsed() > Duration::from_secs(60));
        if is_late { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    assert!(fit(&Query::new(frame).progress(&watch)).unwrap() == expected);
    assert!(doomed.lock().unwrap().is_none());
}

async fn assert_lacks_functions(port: u16) {
    let folder = files();
    let error =
        fit(&Query::new(remote(port, &folder).await.table("t").await.unwrap())).unwrap_err();
    assert!(error.to_string().contains("lacks statlearn's functions"), "{error}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_scheduler_without_our_functions_is_named() {
    let port = free_port().unwrap();
    let config = SchedulerConfig { bind_port: port, ..SchedulerConfig::default() };
    let cluster = BallistaCluster::new_from_config(&config).await.unwrap();
    tokio::spawn(start_server(cluster, ([127, 0, 0, 1], port).into(), Arc::new(config)));
    assert_lacks_functions(port).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_executor_without_our_functions_is_named() {
    let scheduler_port = free_port().unwrap();
    let _scheduler = scheduler(scheduler_port);
    tokio::spawn(start_executor_process(Arc::new(ExecutorProcessConfig {
        external_host: Some("127.0.0.1".into()),
        port: free_port().unwrap(),
        grpc_port: free_port().unwrap(),
        scheduler_host: "127.0.0.1".into(),
        scheduler_port,
        executor_heartbeat_interval_seconds: 1,
        ..ExecutorProcessConfig::default()
    })));
    assert_lacks_functions(scheduler_port).await;
}
