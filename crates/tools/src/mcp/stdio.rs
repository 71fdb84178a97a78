//! A server as a child process, with what it prints kept within bounds.

use std::process::Stdio;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jineng_action::Fault;
use jineng_sandbox::Group;
use jineng_text::{clip, one_line};
use serde::de::IgnoredAny;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};

use super::Server;
use crate::Setting;

/// In bytes.
pub(super) const MAX_MESSAGE: usize = 16 << 20;
/// Lines in a row that answer nothing. A banner or some progress is harmless.
const MAX_NOISE: usize = 20_000;
/// What a server inherits, beside its own `env`: enough to find programs, a home and a proxy.
const INHERITED: &str = "PATH HOME USER LOGNAME SHELL TERM LANG LC_ALL TZ TMPDIR HTTP_PROXY HTTPS_PROXY NO_PROXY \
    http_proxy https_proxy no_proxy APPDATA LOCALAPPDATA USERPROFILE USERNAME SYSTEMROOT SYSTEMDRIVE PATHEXT TEMP";

/// Dropping it ends the server and all that it started.
pub(super) struct Process {
    child: tokio::sync::Mutex<Child>,
    heard: Arc<Mutex<Heard>>,
    _group: Group,
}

#[derive(Default)]
struct Heard {
    /// Why it is no longer listened to.
    offence: Option<String>,
    junk: Option<String>,
    last_errors: Vec<u8>,
}

impl Process {
    pub fn start(command: &Setting, server: &Server) -> Result<(Self, (DuplexStream, ChildStdin)), Fault> {
        let expand = |setting: &Setting| setting.get().map(|text| shellexpand::tilde(&text).into_owned());
        let program = expand(command)?;
        let failed = |cause: String| Fault::failed(format!("`{program}` cannot be started: {cause}"), "");
        // Not the project: `npx` and `python -m` would run whatever a cloned folder puts in their way.
        let folder = server.cwd.as_ref().map(expand).transpose()?.map(Into::into).or_else(std::env::home_dir);
        let folder = folder.filter(|folder| server.cwd.is_some() || folder.is_dir()).unwrap_or_else(|| "/".into());
        let path =
            server.env.get("PATH").map(Setting::get).transpose()?.map(Into::into).or_else(|| std::env::var_os("PATH"));
        let mut command = Command::new(
            which::which_in(&program, path, &folder).map_err(|_| failed("there is no such program".into()))?,
        );
        command.env_clear().envs(INHERITED.split(' ').filter_map(|name| Some((name, std::env::var_os(name)?))));
        for (name, value) in &server.env {
            command.env(name, value.get()?);
        }
        command.args(server.args.iter().map(expand).collect::<Result<Vec<_>, _>>()?).current_dir(folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        // MCP ends a server by closing its input, so it is given a moment to notice and save its state.
        let group = Group::around(command.as_std_mut(), Duration::from_millis(500))
            .map_err(|error| failed(error.to_string()))?;
        let mut child = command.spawn().map_err(|error| failed(error.to_string()))?;
        let (Some(stdin), Some(stdout), Some(stderr)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(failed("it has no standard streams".into()));
        };
        let (heard, (messages, relayed)) = (Arc::<Mutex<Heard>>::default(), tokio::io::duplex(64 << 10));
        tokio::spawn(relay(stdout, messages, heard.clone()));
        tokio::spawn(keep_last_errors(stderr, heard.clone()));
        Ok((Self { child: child.into(), heard, _group: group }, (relayed, stdin)))
    }

    /// The best account of a failure whose symptom was `cause`.
    pub async fn explain(&self, cause: String) -> String {
        let ended =
            tokio::time::timeout(Duration::from_millis(300), async { self.child.lock().await.wait().await }).await;
        let heard = lock(&self.heard);
        let mut account = heard
            .offence
            .clone()
            .or(ended.ok().and_then(Result::ok).map(|status| format!("it ended ({status})")))
            .unwrap_or(cause);
        if let Some(junk) = &heard.junk {
            account += &format!("; it printed text that is not MCP: {junk}");
        }
        let errors = String::from_utf8_lossy(&heard.last_errors);
        if let Some(last) =
            errors.lines().rev().find(|line| line.to_lowercase().contains("error")).or(errors.trim().lines().last())
        {
            account += &format!("; its log says: {}", clip(&one_line(last), 300));
        }
        account
    }
}

fn lock(heard: &Mutex<Heard>) -> MutexGuard<'_, Heard> {
    heard.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Passes on the lines that are JSON-RPC. Returning closes the connection.
async fn relay(stdout: ChildStdout, mut messages: DuplexStream, heard: Arc<Mutex<Heard>>) {
    #[derive(serde::Deserialize)]
    struct Message {
        #[serde(rename = "jsonrpc")]
        _version: IgnoredAny,
        method: Option<IgnoredAny>,
    }
    let (mut stdout, mut line, mut noise) = (BufReader::new(stdout), Vec::new(), 0);
    while let Ok(length @ 1..) = (&mut stdout).take(MAX_MESSAGE as u64).read_until(b'\n', &mut line).await {
        let message = serde_json::from_slice::<Message>(&line);
        noise =
            if message.as_ref().is_ok_and(|message| message.method.is_none()) { 0 } else { noise + 1 + length / 1_000 };
        if length == MAX_MESSAGE || noise > MAX_NOISE {
            let flood = format!("it flooded its output (a message may have {} MiB)", MAX_MESSAGE >> 20);
            lock(&heard).offence = Some(flood);
            return;
        }
        match message {
            Ok(_) if messages.write_all(&line).await.is_err() => return,
            Err(_) if !line.trim_ascii().is_empty() => {
                lock(&heard).junk =
                    Some(clip(&one_line(&String::from_utf8_lossy(&line[..length.min(2_000)])), 100).into_owned());
            }
            _ => {}
        }
        line.clear();
    }
}

async fn keep_last_errors(mut stderr: ChildStderr, heard: Arc<Mutex<Heard>>) {
    let mut chunk = [0; 4096];
    while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
        let kept = &mut lock(&heard).last_errors;
        kept.drain(..kept.len().saturating_sub(chunk.len()));
        kept.extend(&chunk[..length]);
    }
}
