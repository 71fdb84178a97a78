//! Watching a running program: its output, its size, and its end.

use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use crate::group::Group;
use crate::interpreter::PreparedCommand;
use crate::job::{Finished, SandboxJob};
use crate::settings::SandboxSettings;

/// Of each stream, in bytes: what is kept for a caller, and what is passed straight on.
const MAX_KEPT: usize = 8 << 20;
const MAX_PASSED: usize = 256 << 20;
const MAX_FILES: usize = 50_000;
const TICK: Duration = Duration::from_millis(4);
const MEASURE_EVERY: Duration = Duration::from_millis(20);

/// `spawn` starts the command, in whatever confinement it adds.
pub(crate) fn run(
    mut command: Command,
    spawn: impl FnOnce(&mut Command, &Group) -> io::Result<Child>,
    job: &SandboxJob<'_>,
    launch: &PreparedCommand,
    settings: &SandboxSettings,
    sandbox: &'static str,
) -> io::Result<Finished> {
    let stdin = match job.stdin {
        Some(_) => Stdio::piped(),
        // A terminal would let it type into the user's shell.
        None if io::stdin().is_terminal() => Stdio::null(),
        None => Stdio::inherit(),
    };
    command
        .env_clear()
        .envs(launch.environment.iter().cloned())
        .stdin(stdin)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let group = Group::around(&mut command, Duration::ZERO)?;
    let mut child = spawn(&mut command, &group)?;
    if let Some((mut pipe, input)) = child.stdin.take().zip(job.stdin.clone()) {
        thread::spawn(move || pipe.write_all(&input));
    }
    let flooded = Arc::new(AtomicBool::new(false));
    let (done, drained) = mpsc::channel::<()>();
    let is_attached = job.stdin.is_none();
    let stdout = drain(child.stdout.take(), is_attached.then(io::stdout), &flooded, done.clone());
    let stderr = drain(child.stderr.take(), is_attached.then(io::stderr), &flooded, done);
    let flood = || {
        let limit = if is_attached { MAX_PASSED } else { MAX_KEPT };
        flooded.load(Ordering::Relaxed).then(|| format!("it printed more than {} MiB", limit >> 20))
    };
    let mut measure_at = Instant::now() + MEASURE_EVERY;
    let stopped = loop {
        if child.try_wait()?.is_some() {
            break None;
        }
        let mut cause = flood().or_else(|| (job.must_stop)().then(|| "its time was up".into()));
        if cause.is_none() && Instant::now() >= measure_at {
            let start = Instant::now();
            cause = excess(&group, &child, &launch.private, settings);
            measure_at = Instant::now() + MEASURE_EVERY.max(start.elapsed() * 2);
        }
        if cause.is_some() {
            break cause;
        }
        thread::sleep(TICK);
    };
    drop(group);
    let _ = child.kill();
    let code = exit_code(child.wait()?);
    // Only a process that left an unconfined group can still hold the pipes. A slow reader of ours is waited for.
    let _ = drained.recv_timeout(if job.unconfined { Duration::from_secs(2) } else { Duration::from_secs(3_600) });
    let [stdout, stderr] =
        [stdout, stderr].map(|kept| std::mem::take(&mut *kept.lock().unwrap_or_else(PoisonError::into_inner)));
    let stopped =
        stopped.or_else(flood).or_else(|| (code != 0).then(|| overfilled(&launch.private, 0, settings)).flatten());
    Ok(Finished { code, stdout, stderr, stopped, sandbox })
}

/// Reads a stream to its end, into `onward` or else into what is returned. `done` is dropped then.
fn drain(
    pipe: Option<impl Read + Send + 'static>,
    mut onward: Option<impl Write + Send + 'static>,
    flooded: &Arc<AtomicBool>,
    done: mpsc::Sender<()>,
) -> Arc<Mutex<Vec<u8>>> {
    let kept = Arc::<Mutex<Vec<u8>>>::default();
    let shared = kept.clone();
    let flooded = flooded.clone();
    thread::spawn(move || -> Option<()> {
        let _done = done;
        let mut pipe = pipe?;
        let mut chunk = vec![0; 64 << 10];
        let mut room = if onward.is_some() { MAX_PASSED } else { MAX_KEPT };
        loop {
            let bytes = pipe.read(&mut chunk).ok().filter(|length| *length > 0).map(|length| &chunk[..length])?;
            room = room.checked_sub(bytes.len()).or_else(|| {
                flooded.store(true, Ordering::Relaxed);
                None
            })?;
            match &mut onward {
                Some(onward) => onward.write_all(bytes).and_then(|()| onward.flush()).ok()?,
                None => shared.lock().ok()?.extend(bytes),
            }
        }
    });
    kept
}

#[cfg(target_os = "linux")]
fn excess(group: &Group, child: &Child, scratch: &Path, settings: &SandboxSettings) -> Option<String> {
    use crate::processes;
    let members = processes::members(group.id(), child.id() as i32);
    processes::excess(&members, settings).or_else(|| overfilled(scratch, processes::unlinked_bytes(&members), settings))
}

#[cfg(not(target_os = "linux"))]
fn excess(_: &Group, _: &Child, scratch: &Path, settings: &SandboxSettings) -> Option<String> {
    overfilled(scratch, 0, settings)
}

/// `unlinked` is in bytes.
fn overfilled(scratch: &Path, unlinked: u64, settings: &SandboxSettings) -> Option<String> {
    let files = ignore::WalkBuilder::new(scratch).standard_filters(false).build().flatten().take(MAX_FILES);
    let (count, bytes) = files
        .fold((0, unlinked), |(count, bytes), file| (count + 1, bytes + file.metadata().map_or(0, |data| data.len())));
    (count == MAX_FILES || bytes >> 20 >= settings.disk.into()).then(|| {
        format!("it filled its folder ({} MiB or {MAX_FILES} files); see `disk` under [sandbox]", settings.disk)
    })
}

fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}
