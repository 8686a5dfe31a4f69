//! A scheduler and its executors as processes on this machine.

use std::io;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

const LONGEST_START: Duration = Duration::from_secs(60);
const POLLING: Duration = Duration::from_millis(50);

/// A process that is stopped when this is dropped.
pub struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub fn free_port() -> io::Result<u16> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port())
}

/// Starts a program with these ports as its flags, and waits until it listens on the first.
fn start(mut program: Command, ports: &[(&str, u16)]) -> io::Result<Process> {
    for (flag, port) in ports {
        program.args([flag, port.to_string().as_str()]);
    }
    let mut process = Process(program.spawn()?);
    let started = Instant::now();
    while TcpStream::connect((Ipv4Addr::LOCALHOST, ports[0].1)).is_err() {
        if process.0.try_wait()?.is_some() || started.elapsed() > LONGEST_START {
            return Err(io::Error::other(format!("{program:?} did not start")));
        }
        std::thread::sleep(POLLING);
    }
    Ok(process)
}

pub fn start_scheduler(program: Command, port: u16) -> io::Result<Process> {
    start(program, &[("--port", port)])
}

pub fn start_executor(program: Command, scheduler_port: u16) -> io::Result<Process> {
    start(
        program,
        &[
            ("--port", free_port()?),
            ("--task-port", free_port()?),
            ("--scheduler-port", scheduler_port),
        ],
    )
}
