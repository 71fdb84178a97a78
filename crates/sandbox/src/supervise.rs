//! Supervising a running program: collecting its output, enforcing its resource limits and waiting for it to end.

use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use crate::group::Group;
use crate::job::{Finished, SandboxJob};
use crate::prepare::PreparedCommand;
use crate::settings::SandboxSettings;

/// The limit on each output stream when it is captured for the caller, in bytes.
const MAX_CAPTURED: usize = 8 << 20;
/// The limit on each output stream when it is forwarded to the streams of this process, in bytes.
const MAX_FORWARDED: usize = 256 << 20;
/// How many bytes are remembered from the end of a stream that is forwarded.
const TAIL: usize = 16 << 10;
const MAX_FILES: usize = 50_000;
const TICK: Duration = Duration::from_millis(4);
const MEASURE_EVERY: Duration = Duration::from_millis(20);
const REPORT_EVERY: Duration = Duration::from_secs(2);

/// Runs a command until it ends or breaks a limit. `spawn` starts the command, and may add its own confinement.
pub(crate) fn run(
    mut command: Command,
    spawn: impl FnOnce(&mut Command, &Group) -> io::Result<Child>,
    job: &SandboxJob<'_>,
    prepared: &PreparedCommand,
    settings: &SandboxSettings,
    sandbox: &'static str,
) -> io::Result<Finished> {
    let stdin = match job.stdin {
        Some(_) => Stdio::piped(),
        // With access to the terminal, the program could type into the user's shell.
        None if io::stdin().is_terminal() => Stdio::null(),
        None => Stdio::inherit(),
    };
    command
        .env_clear()
        .envs(prepared.environment.iter().cloned())
        .stdin(stdin)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let group = Group::around(&mut command, Duration::ZERO)?;
    let mut child = spawn(&mut command, &group)?;
    if let Some((mut pipe, input)) = child.stdin.take().zip(job.stdin.clone()) {
        thread::spawn(move || pipe.write_all(&input));
    }
    let has_too_much_output = Arc::new(AtomicBool::new(false));
    let (done, drained) = mpsc::channel::<()>();
    let is_attached = job.stdin.is_none();
    let stdout = drain(child.stdout.take(), is_attached.then(io::stdout), &has_too_much_output, done.clone());
    let stderr = drain(child.stderr.take(), is_attached.then(io::stderr), &has_too_much_output, done);
    let exceeded_output_limit = || {
        let limit = if is_attached { MAX_FORWARDED } else { MAX_CAPTURED };
        has_too_much_output.load(Ordering::Relaxed).then(|| format!("it printed more than {} MiB", limit >> 20))
    };
    let scratch = Vec::from_iter([&prepared.private].into_iter().chain(&job.resources.output).map(PathBuf::as_path));
    let mut measure_at = Instant::now() + MEASURE_EVERY;
    let mut report_at = Instant::now() + REPORT_EVERY;
    let stopped = loop {
        if child.try_wait()?.is_some() {
            break None;
        }
        let mut cause = exceeded_output_limit().or_else(|| (job.must_stop)().then(|| "its time was up".into()));
        if cause.is_none() && Instant::now() >= measure_at {
            let start = Instant::now();
            cause = exceeded_limit(&group, &child, &scratch, settings);
            measure_at = Instant::now() + MEASURE_EVERY.max(start.elapsed() * 2);
        }
        if cause.is_some() {
            break cause;
        }
        if Instant::now() >= report_at {
            (job.on_progress)(&last_line(&stdout).or_else(|| last_line(&stderr)).unwrap_or_default());
            report_at = Instant::now() + REPORT_EVERY;
        }
        thread::sleep(TICK);
    };
    drop(group);
    let _ = child.kill();
    let code = exit_code(child.wait()?);
    // Wait for the output threads. Without a sandbox, a process that left the group may still hold the pipes, so the
    // wait is short. In a sandbox, only a slow reader of our own output can cause a delay, so the wait is long.
    let _ = drained.recv_timeout(if job.unconfined { Duration::from_secs(2) } else { Duration::from_secs(3_600) });
    let [stdout, stderr] =
        [stdout, stderr].map(|captured| std::mem::take(&mut *captured.lock().unwrap_or_else(PoisonError::into_inner)));
    let stopped = stopped
        .or_else(exceeded_output_limit)
        .or_else(|| (code != 0).then(|| exceeded_disk_limit(&scratch, 0, settings)).flatten());
    let stdout = if is_attached { Vec::new() } else { stdout };
    Ok(Finished { code, stdout, stderr, stopped, sandbox, kept: Vec::new(), changed: Vec::new() })
}

/// Returns the last complete line that is not blank. An unfinished line could end in half of a secret, which redaction
/// would not recognise.
fn last_line(captured: &Mutex<Vec<u8>>) -> Option<String> {
    let bytes = captured.lock().ok()?;
    let lines = bytes.rsplit(|byte| matches!(byte, b'\n' | b'\r')).skip(1);
    lines.map(<[u8]>::trim_ascii).find(|line| !line.is_empty()).map(|line| String::from_utf8_lossy(line).into_owned())
}

/// Reads a stream to its end on a new thread. The data goes to the returned buffer. If `forward_to` is given, it goes
/// there, and the buffer keeps only its end. `done` is dropped when the stream ends.
fn drain(
    pipe: Option<impl Read + Send + 'static>,
    mut forward_to: Option<impl Write + Send + 'static>,
    has_too_much_output: &Arc<AtomicBool>,
    done: mpsc::Sender<()>,
) -> Arc<Mutex<Vec<u8>>> {
    let captured = Arc::<Mutex<Vec<u8>>>::default();
    let shared = captured.clone();
    let has_too_much_output = has_too_much_output.clone();
    thread::spawn(move || -> Option<()> {
        let _done = done;
        let mut pipe = pipe?;
        let mut chunk = vec![0; 64 << 10];
        let mut bytes_left = if forward_to.is_some() { MAX_FORWARDED } else { MAX_CAPTURED };
        loop {
            let bytes = pipe.read(&mut chunk).ok().filter(|length| *length > 0).map(|length| &chunk[..length])?;
            bytes_left = bytes_left.checked_sub(bytes.len()).or_else(|| {
                has_too_much_output.store(true, Ordering::Relaxed);
                None
            })?;
            if let Some(forward_to) = &mut forward_to {
                forward_to.write_all(bytes).and_then(|()| forward_to.flush()).ok()?;
            }
            let mut captured = shared.lock().ok()?;
            captured.extend(bytes);
            let excess = if forward_to.is_some() { captured.len().saturating_sub(TAIL) } else { 0 };
            captured.drain(..excess);
        }
    });
    captured
}

#[cfg(target_os = "linux")]
fn exceeded_limit(group: &Group, child: &Child, scratch: &[&Path], settings: &SandboxSettings) -> Option<String> {
    use crate::processes;
    let members = processes::members(group.id(), child.id() as i32);
    processes::exceeded_limit(&members, settings)
        .or_else(|| exceeded_disk_limit(scratch, processes::unlinked_bytes(&members), settings))
}

#[cfg(not(target_os = "linux"))]
fn exceeded_limit(_: &Group, _: &Child, scratch: &[&Path], settings: &SandboxSettings) -> Option<String> {
    exceeded_disk_limit(scratch, 0, settings)
}

/// Returns a message if the scratch and output folders are over their limit. `unlinked` is the size in bytes of the files that are
/// deleted but still open.
fn exceeded_disk_limit(scratch: &[&Path], unlinked: u64, settings: &SandboxSettings) -> Option<String> {
    let walk = |folder: &&Path| ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
    let files = scratch.iter().flat_map(walk).take(MAX_FILES);
    let (count, bytes) = files
        .fold((0, unlinked), |(count, bytes), file| (count + 1, bytes + file.metadata().map_or(0, |data| data.len())));
    if count == MAX_FILES {
        return Some(format!("it filled its folder with {MAX_FILES} files"));
    }
    (bytes >> 20 >= settings.disk.into())
        .then(|| format!("it filled its folder with {} MiB; see `disk` under [sandbox]", settings.disk))
}

fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}
