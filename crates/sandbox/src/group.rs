//! A process group that ends with its owner, even if the owner is killed.

use std::io;
use std::process::{Child, Command};
use std::time::Duration;

/// A process group. Dropping it kills every process in the group. On systems other than Unix, it does nothing.
pub struct Group(Option<Child>);

impl Group {
    /// Creates a group that `command` will join when it is spawned. If the owner exits without dropping the group, its
    /// processes are killed after the `grace` period.
    pub fn around(command: &mut Command, grace: Duration) -> io::Result<Self> {
        #[cfg(unix)]
        {
            use std::os::unix::process::CommandExt;
            use std::process::Stdio;
            // The group's leader waits for its standard input to close, which happens when this process ends. Then it
            // kills the group.
            let mut leader = Command::new("/bin/sh");
            let pause = if grace.is_zero() { ":".into() } else { format!("sleep {}", grace.as_secs_f32()) };
            leader
                .args(["-c", &format!("trap '' TERM INT HUP; read _; {pause}; kill -s KILL 0")])
                .env_clear()
                .current_dir("/")
                .process_group(0);
            let leader = leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
            command.process_group(leader.id() as i32);
            Ok(Self(Some(leader)))
        }
        #[cfg(not(unix))]
        {
            let _ = (command, grace);
            Ok(Self(None))
        }
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn id(&self) -> i32 {
        self.0.as_ref().map_or(0, |leader| leader.id() as i32)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(leader) = &mut self.0 {
            #[cfg(unix)]
            let _ = rustix::process::kill_process_group(
                rustix::process::Pid::from_child(leader),
                rustix::process::Signal::KILL,
            );
            let _ = leader.wait();
        }
    }
}
