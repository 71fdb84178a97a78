//! Runs a helper program within the time of a run.

use std::io::ErrorKind;
use std::process::{Output, Stdio};
use std::time::Duration;

use jineng_action::{CallContext, Fault};
use jineng_text::{clip, one_line};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::waiting::wait_cancellably;

/// How long a program may take. It is long enough to type the longest text.
const TIMEOUT: Duration = Duration::from_secs(90);

/// Runs a program with `input` on its standard input, and returns its output whether or not it succeeded.
pub(super) fn run(context: &CallContext, command: &mut Command, input: &str) -> Result<Output, Fault> {
    let name = name_of(command);
    let work = async {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true).spawn()?;
        if let Some(mut stdin) = child.stdin.take() {
            // A program that ends early does not read its input, and its exit status then says why.
            let _ = stdin.write_all(input.as_bytes()).await;
        }
        child.wait_with_output().await
    };
    let timed = async {
        match tokio::time::timeout(TIMEOUT, work).await {
            Ok(Ok(output)) => Ok(output),
            Ok(Err(error)) if error.kind() == ErrorKind::NotFound => {
                Err(Fault::failed(format!("`{name}` is not installed"), "install it with the system's package manager"))
            }
            Ok(Err(error)) => Err(Fault::failed(format!("`{name}` cannot be started: {error}"), "")),
            Err(_) => Err(Fault::failed(
                format!("`{name}` did not finish in {} seconds", TIMEOUT.as_secs()),
                "the system may be waiting for the user to allow access",
            )),
        }
    };
    wait_cancellably(timed, &|| context.remaining().map(drop))
}

/// Like [`run`], but fails with the program's own message unless it succeeds.
pub(super) fn output_of(context: &CallContext, command: &mut Command, input: &str) -> Result<Vec<u8>, Fault> {
    let output = run(context, command, input)?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(Fault::failed(
            format!(
                "`{}` failed: {}",
                name_of(command),
                clip(&one_line(&String::from_utf8_lossy(&output.stderr)), 400)
            ),
            "",
        )),
    }
}

pub(super) fn text_of(context: &CallContext, command: &mut Command, input: &str) -> Result<String, Fault> {
    output_of(context, command, input).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

/// Returns the ffmpeg command that writes one frame of `input` to its standard output. A file name would have any `%d` in
/// it expanded.
pub(super) fn ffmpeg_frame(input: &[&str], codec: &str) -> Command {
    let mut command = Command::new("ffmpeg");
    command.args(["-nostdin", "-loglevel", "error"]).args(input);
    command.args(["-frames:v", "1", "-q:v", "3", "-f", "image2pipe", "-c:v", codec, "pipe:1"]);
    command
}

fn name_of(command: &Command) -> String {
    command.as_std().get_program().to_string_lossy().into_owned()
}
