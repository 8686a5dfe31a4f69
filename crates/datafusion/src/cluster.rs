//! A Ballista cluster that has statlearn's functions (feature `ballista`).
//!
//! Ballista has no authentication: whoever reaches its ports can run queries, and so read and write
//! the executors' files. Both programs bind to 127.0.0.1 unless they are told otherwise.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;

use ballista::prelude::{SessionConfigExt, SessionContextExt};
use ballista_core::registry::BallistaFunctionRegistry;
use ballista_core::utils::default_session_builder;
use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::SchedulerConfig;
use ballista_scheduler::scheduler_process::start_server;
use clap::Parser;
use datafusion::error::Result as EngineResult;
use datafusion::execution::SessionState;
use datafusion::prelude::{SessionConfig, SessionContext};
use statlearn::{Error, Result};

const LOOPBACK: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
/// A pass's parameters can hold a matrix of 4,096 × 4,096 numbers, 134 MB.
const MOST_MESSAGE_BYTES: u32 = 256 << 20;
const HEARTBEAT_SECONDS: u64 = 1;
/// How long an executor that is started first waits for its scheduler.
const SECONDS_TO_CONNECT: u16 = 60;

fn session(config: SessionConfig) -> EngineResult<SessionState> {
    let mut state = default_session_builder(config)?;
    crate::register(&mut state)?;
    Ok(state)
}

/// A context whose queries, and so whose fits, run on the cluster at a URL such as `df://127.0.0.1:50050`.
pub async fn connect(url: &str) -> EngineResult<SessionContext> {
    let config = SessionConfig::new_with_ballista()
        .with_ballista_grpc_client_max_message_size(MOST_MESSAGE_BYTES as usize);
    // Connecting replaces the state's functions, so ours come after it.
    let mut context =
        SessionContext::remote_with_state(url, default_session_builder(config)?).await?;
    crate::register(&mut context)?;
    Ok(context)
}

/// Ballista's scheduler, with statlearn's functions. It has no authentication.
#[derive(Debug, Parser)]
pub struct Scheduler {
    /// The address to listen on
    #[arg(long, default_value_t = LOOPBACK)]
    pub bind: IpAddr,
    /// The name by which executors reach it, if that is not its address
    #[arg(long)]
    pub host: Option<String>,
    /// The port for clients and executors
    #[arg(long, default_value_t = 50050)]
    pub port: u16,
    /// The seconds of silence after which an executor's tasks go to the others
    #[arg(long, default_value_t = 10)]
    pub executor_timeout: u64,
}

/// The name by which others reach a program.
fn external_host(host: Option<String>, bind: IpAddr) -> Result<String> {
    let unknown = || Error::setting("--host", "not", format_args!("given where --bind is {bind}"));
    host.or((!bind.is_unspecified()).then(|| bind.to_string())).ok_or_else(unknown)
}

impl Scheduler {
    /// Serves until the process ends.
    pub async fn run(self) -> Result<()> {
        let config = SchedulerConfig {
            bind_host: self.bind.to_string(),
            bind_port: self.port,
            external_host: external_host(self.host, self.bind)?,
            executor_timeout_seconds: self.executor_timeout,
            expire_dead_executor_interval_seconds: HEARTBEAT_SECONDS,
            grpc_server_max_decoding_message_size: MOST_MESSAGE_BYTES,
            grpc_server_max_encoding_message_size: MOST_MESSAGE_BYTES,
            grpc_client_max_message_size: MOST_MESSAGE_BYTES as _,
            override_session_builder: Some(Arc::new(session)),
            ..SchedulerConfig::default()
        };
        let cluster = BallistaCluster::new_from_config(&config).await.map_err(Error::other)?;
        start_server(cluster, SocketAddr::new(self.bind, self.port), Arc::new(config))
            .await
            .map_err(Error::other)
    }
}

/// Ballista's executor, with statlearn's functions. It has no authentication.
#[derive(Debug, Parser)]
pub struct Executor {
    /// The address to listen on
    #[arg(long, default_value_t = LOOPBACK)]
    pub bind: IpAddr,
    /// The name by which others reach it, if that is not its address
    #[arg(long)]
    pub host: Option<String>,
    /// The port from which results are fetched
    #[arg(long, default_value_t = 50051)]
    pub port: u16,
    /// The port on which it takes tasks
    #[arg(long, default_value_t = 50052)]
    pub task_port: u16,
    /// The scheduler's name or address
    #[arg(long, default_value_t = LOOPBACK.to_string())]
    pub scheduler_host: String,
    /// The scheduler's port
    #[arg(long, default_value_t = 50050)]
    pub scheduler_port: u16,
    /// The tasks that it runs at once; by default, one for each core
    #[arg(long)]
    pub cores: Option<usize>,
}

impl Executor {
    /// Serves until the process is told to end.
    pub async fn run(self) -> Result<()> {
        let state = session(SessionConfig::new_with_ballista()).map_err(Error::other)?;
        let defaults = ExecutorProcessConfig::default();
        let config = ExecutorProcessConfig {
            bind_host: self.bind.to_string(),
            external_host: Some(external_host(self.host, self.bind)?),
            port: self.port,
            grpc_port: self.task_port,
            scheduler_host: self.scheduler_host,
            scheduler_port: self.scheduler_port,
            scheduler_connect_timeout_seconds: SECONDS_TO_CONNECT,
            vcores: self.cores.unwrap_or(defaults.vcores),
            executor_heartbeat_interval_seconds: HEARTBEAT_SECONDS,
            grpc_max_decoding_message_size: MOST_MESSAGE_BYTES,
            grpc_max_encoding_message_size: MOST_MESSAGE_BYTES,
            override_function_registry: Some(Arc::new(BallistaFunctionRegistry::from(&state))),
            ..defaults
        };
        start_executor_process(Arc::new(config)).await.map_err(Error::other)
    }
}
