//! Runs an MCP server as a child process, and limits how much of its output is held in memory.

use std::process::Stdio;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jineng_action::{Fault, Setting};
use jineng_sandbox::Group;
use jineng_text::{clip, one_line};
use serde::de::IgnoredAny;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};

use super::config::McpServerConfig;

/// The largest message that a server may send, in bytes.
pub(super) const MAX_MESSAGE_SIZE: usize = 16 << 20;
/// How many lines in a row a server may print without answering a request. A long line counts once more for each 1,000
/// bytes. The limit is high, because a banner or progress messages are harmless.
const MAX_NOISE: usize = 20_000;
/// The environment variables that a server inherits in addition to its own `env`. They are enough to find programs, the
/// home folder and a proxy.
const INHERITED_VARIABLES: &str = "PATH HOME USER LOGNAME SHELL TERM LANG LC_ALL TZ TMPDIR HTTP_PROXY HTTPS_PROXY NO_PROXY \
    http_proxy https_proxy no_proxy APPDATA LOCALAPPDATA USERPROFILE USERNAME SYSTEMROOT SYSTEMDRIVE PATHEXT TEMP \
    DISPLAY WAYLAND_DISPLAY XAUTHORITY XDG_RUNTIME_DIR";

/// A running server. Dropping this stops the server and every process that it started.
pub(super) struct ServerProcess {
    child: tokio::sync::Mutex<Child>,
    output: Arc<Mutex<ServerOutput>>,
    _group: Group,
}

/// What is remembered of a server's output, in order to explain a failure.
#[derive(Default)]
struct ServerOutput {
    /// Why jineng stopped reading the server's output, if it did.
    disconnect_reason: Option<String>,
    /// The last line on standard output that was not a JSON-RPC message.
    stray_text: Option<String>,
    /// The end of the server's standard error.
    stderr_tail: Vec<u8>,
}

impl ServerProcess {
    pub fn start(command: &Setting, server: &McpServerConfig) -> Result<(Self, (DuplexStream, ChildStdin)), Fault> {
        let expand = |setting: &Setting| setting.get().map(|text| shellexpand::tilde(&text).into_owned());
        let program = expand(command)?;
        let failed = |cause: String| Fault::failed(format!("`{program}` cannot be started: {cause}"), "");
        // The default is the home folder and not the project's, because `npx` and `python -m` would run code that a
        // cloned project contains.
        let folder = server.cwd.as_ref().map(expand).transpose()?.map(Into::into).or_else(std::env::home_dir);
        let folder = folder.filter(|folder| server.cwd.is_some() || folder.is_dir()).unwrap_or_else(|| "/".into());
        let path =
            server.env.get("PATH").map(Setting::get).transpose()?.map(Into::into).or_else(|| std::env::var_os("PATH"));
        let mut command = Command::new(
            which::which_in(&program, path, &folder).map_err(|_| failed("there is no such program".into()))?,
        );
        command
            .env_clear()
            .envs(INHERITED_VARIABLES.split(' ').filter_map(|name| Some((name, std::env::var_os(name)?))));
        for (name, value) in &server.env {
            command.env(name, value.get()?);
        }
        command.args(server.args.iter().map(expand).collect::<Result<Vec<_>, _>>()?).current_dir(folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        // An MCP client stops a server by closing its input, so give the server a moment to notice and save its state.
        let group = Group::around(command.as_std_mut(), Duration::from_millis(500))
            .map_err(|error| failed(error.to_string()))?;
        let mut child = command.spawn().map_err(|error| failed(error.to_string()))?;
        let (Some(stdin), Some(stdout), Some(stderr)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(failed("it has no standard streams".into()));
        };
        let output = Arc::<Mutex<ServerOutput>>::default();
        let (messages, relayed) = tokio::io::duplex(64 << 10);
        tokio::spawn(relay(stdout, messages, output.clone()));
        tokio::spawn(record_stderr_tail(stderr, output.clone()));
        Ok((Self { child: child.into(), output, _group: group }, (relayed, stdin)))
    }

    /// Explains a failure from the server's exit status and output. `cause` is used if there is no better reason.
    pub async fn explain(&self, cause: String) -> String {
        let ended =
            tokio::time::timeout(Duration::from_millis(300), async { self.child.lock().await.wait().await }).await;
        let output = lock(&self.output);
        let mut explanation = output
            .disconnect_reason
            .clone()
            .or(ended.ok().and_then(Result::ok).map(|status| format!("it ended ({status})")))
            .unwrap_or(cause);
        if let Some(stray_text) = &output.stray_text {
            explanation += &format!("; it printed text that is not MCP: {stray_text}");
        }
        let errors = String::from_utf8_lossy(&output.stderr_tail);
        if let Some(last) =
            errors.lines().rev().find(|line| line.to_lowercase().contains("error")).or(errors.trim().lines().last())
        {
            explanation += &format!("; its log says: {}", clip(&one_line(last), 300));
        }
        explanation
    }
}

fn lock(output: &Mutex<ServerOutput>) -> MutexGuard<'_, ServerOutput> {
    output.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Copies the lines that are JSON-RPC messages from `stdout` to `messages`. The connection closes when this returns.
async fn relay(stdout: ChildStdout, mut messages: DuplexStream, output: Arc<Mutex<ServerOutput>>) {
    #[derive(serde::Deserialize)]
    struct RpcMessage {
        #[serde(rename = "jsonrpc")]
        _version: IgnoredAny,
        method: Option<IgnoredAny>,
    }
    let mut stdout = BufReader::new(stdout);
    let mut line = Vec::new();
    let mut noise = 0;
    while let Ok(length @ 1..) = (&mut stdout).take(MAX_MESSAGE_SIZE as u64).read_until(b'\n', &mut line).await {
        let message = serde_json::from_slice::<RpcMessage>(&line);
        noise =
            if message.as_ref().is_ok_and(|message| message.method.is_none()) { 0 } else { noise + 1 + length / 1_000 };
        if length == MAX_MESSAGE_SIZE || noise > MAX_NOISE {
            let flood = format!("it flooded its output (a message may have {} MiB)", MAX_MESSAGE_SIZE >> 20);
            lock(&output).disconnect_reason = Some(flood);
            return;
        }
        match message {
            Ok(_) if messages.write_all(&line).await.is_err() => return,
            Err(_) if !line.trim_ascii().is_empty() => {
                lock(&output).stray_text =
                    Some(clip(&one_line(&String::from_utf8_lossy(&line[..length.min(2_000)])), 100).into_owned());
            }
            _ => {}
        }
        line.clear();
    }
}

async fn record_stderr_tail(mut stderr: ChildStderr, output: Arc<Mutex<ServerOutput>>) {
    let mut chunk = [0; 4096];
    while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
        let tail = &mut lock(&output).stderr_tail;
        tail.drain(..tail.len().saturating_sub(chunk.len()));
        tail.extend(&chunk[..length]);
    }
}
