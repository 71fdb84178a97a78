//! Opens a listening socket inside bubblewrap's network namespace, for a proxy that runs outside it.
//!
//! A socket stays in the namespace in which it was created, whichever process holds it. So bubblewrap is told to pause
//! before it starts the program, a short-lived child joins its namespace and creates the socket, and the child passes the
//! socket to this process. The program then has no network, apart from that one port on its own loopback interface.

use std::fs::{self, File};
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::net::{Ipv4Addr, SocketAddrV4, TcpListener};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::fs::{CWD, FileType, Mode};
use rustix::net::{
    AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags, SocketFlags, SocketType,
};
use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};

/// The proxy's port. The namespace is new, so it is free.
pub(super) const PORT: u16 = 3128;
/// The shell redirections that give bubblewrap the two files next to `$0`.
pub(super) const REDIRECTIONS: &str = r#"8>"$0.info" 7<>"$0.start""#;
/// These make bubblewrap write its child's process id to one file, and wait for a byte from the other.
pub(super) const FLAGS: [&str; 4] = ["--info-fd", "8", "--block-fd", "7"];
const START_TIMEOUT: Duration = Duration::from_secs(30);

/// Creates the pipe on which bubblewrap will wait. `base` is the shell's `$0`.
pub(super) fn prepare(base: &Path) -> io::Result<()> {
    Ok(rustix::fs::mknodat(CWD, base.with_extension("start"), FileType::Fifo, Mode::RUSR | Mode::WUSR, 0)?)
}

/// Passes a socket in the sandbox to `serve`, and lets the program start. If that fails, `bwrap` is killed.
pub(super) fn open(base: &Path, bwrap: &mut Child, serve: &dyn Fn(TcpListener)) -> io::Result<()> {
    let started = sandbox_process(base, bwrap).and_then(listen_in_namespace_of).map(serve).and_then(|()| {
        // Opening a pipe for writing alone would block if bubblewrap had just died.
        io::Write::write_all(&mut File::options().read(true).write(true).open(base.with_extension("start"))?, b"1")
    });
    started.map_err(|error| {
        let _ = bwrap.kill().and_then(|()| bwrap.wait());
        io::Error::other(format!("the proxy for its hosts cannot be set up: {error}"))
    })
}

fn sandbox_process(base: &Path, bwrap: &mut Child) -> io::Result<u64> {
    let deadline = Instant::now() + START_TIMEOUT;
    while Instant::now() < deadline && bwrap.try_wait()?.is_none() {
        let info = fs::read(base.with_extension("info")).unwrap_or_default();
        if let Some(id) =
            serde_json::from_slice(&info).ok().and_then(|info: serde_json::Value| info["child-pid"].as_u64())
        {
            return Ok(id);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    Err(io::Error::other("bubblewrap did not start"))
}

#[allow(unsafe_code, reason = "only a process with one thread can join a user namespace, so it happens after a fork")]
fn listen_in_namespace_of(process: u64) -> io::Result<TcpListener> {
    let network = File::open(format!("/proc/{process}/ns/net"))?;
    // SAFETY: this request takes no argument, and returns a new descriptor that nothing else owns.
    let owner = match unsafe { libc::ioctl(network.as_raw_fd(), libc::NS_GET_USERNS) } {
        ..0 => return Err(io::Error::last_os_error()),
        descriptor => unsafe { OwnedFd::from_raw_fd(descriptor) },
    };
    let (ours, theirs) = UnixStream::pair()?;
    let create_and_send = move || {
        // This fails if bubblewrap needed no user namespace. Any other failure also makes the next call fail.
        let _ = move_into_link_name_space(owner.as_fd(), Some(LinkNameSpaceType::User));
        move_into_link_name_space(network.as_fd(), Some(LinkNameSpaceType::Network))?;
        let socket = rustix::net::socket_with(AddressFamily::INET, SocketType::STREAM, SocketFlags::CLOEXEC, None)?;
        // The loopback interface may not be up yet, so its address cannot be named. The namespace has no other interface.
        rustix::net::bind(&socket, &SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, PORT))?;
        rustix::net::listen(&socket, 128)?;
        let sockets = [socket.as_fd()];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut message = SendAncillaryBuffer::new(&mut space);
        message.push(SendAncillaryMessage::ScmRights(&sockets));
        rustix::net::sendmsg(&theirs, &[IoSlice::new(b"1")], &mut message, SendFlags::empty())?;
        Ok(())
    };
    let mut helper = Command::new("/bin/sh");
    helper.args(["-c", ":"]).env_clear();
    // SAFETY: the closure only makes system calls. It takes no lock and allocates nothing.
    unsafe { helper.pre_exec(create_and_send) }.status()?;

    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut message = RecvAncillaryBuffer::new(&mut space);
    let flags = RecvFlags::CMSG_CLOEXEC | RecvFlags::DONTWAIT;
    rustix::net::recvmsg(&ours, &mut [IoSliceMut::new(&mut [0])], &mut message, flags)?;
    let socket = message.drain().find_map(|part| match part {
        RecvAncillaryMessage::ScmRights(mut sockets) => sockets.next(),
        _ => None,
    });
    socket.map(TcpListener::from).ok_or_else(|| io::Error::other("no socket was received"))
}
