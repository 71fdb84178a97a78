//! The seccomp filters. A system call for a different CPU architecture kills the process.
#![allow(clippy::unnecessary_cast, reason = "libc's types differ between targets")]

use std::collections::BTreeMap;
use std::io;

use landlock::ABI;
use libc::*;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

/// A system call with conditions on its arguments, all of which must hold. A rule without conditions always matches.
type SyscallRule = (c_long, Vec<(u8, SeccompCmpOp, u64)>);

/// The `libc` crate lacks these system calls on some targets. They have the same numbers on all targets.
const FCHMODAT2: c_long = 452;
const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;

/// Returns the filter that denies what no sandboxed program may do. If the program has its own network namespace,
/// sockets are allowed, because they cannot reach anything.
pub(super) fn always_denied(network: bool, has_namespaces: bool) -> io::Result<BpfProgram> {
    let mut matches = always(&[
        SYS_io_uring_setup,
        SYS_keyctl,
        SYS_add_key,
        SYS_request_key,
        SYS_bpf,
        SYS_perf_event_open,
        SYS_userfaultfd,
        SYS_ptrace,
        SYS_process_vm_readv,
        SYS_process_vm_writev,
        SYS_mount,
        SYS_setns,
        SYS_unshare,
    ]);
    matches.extend([TIOCSTI, TIOCLINUX].map(|request| (SYS_ioctl, vec![(1, SeccompCmpOp::Eq, request as u64)])));
    if network {
        // Unix sockets are denied, because they would reach the user's desktop and daemons.
        matches.push((
            SYS_socket,
            [AF_INET, AF_INET6, AF_NETLINK].map(|family| (0, SeccompCmpOp::Ne, family as u64)).into(),
        ));
    } else if has_namespaces {
        matches.push((SYS_socket, vec![(0, SeccompCmpOp::Eq, AF_VSOCK as u64)]));
    } else {
        matches.extend(always(&[SYS_socket]));
    }
    if network || !has_namespaces {
        // A socket from `socketpair` can be pointed at another address only if it is a datagram socket.
        let kinds = [SOCK_DGRAM, SOCK_RAW];
        matches.extend(kinds.map(|kind| (SYS_socketpair, vec![(1, SeccompCmpOp::MaskedEq(0xf), kind as u64)])));
    }
    compile(matches, EPERM)
}

/// Returns the filter that denies what namespaces would confine but this version of Landlock does not.
pub(super) fn landlock_gaps(abi: ABI) -> io::Result<BpfProgram> {
    let mut matches = always(&[
        SYS_shmget,
        SYS_shmat,
        SYS_shmctl,
        SYS_msgget,
        SYS_msgsnd,
        SYS_msgrcv,
        SYS_msgctl,
        SYS_semget,
        SYS_semop,
        SYS_semtimedop,
        SYS_semctl,
        SYS_mq_open,
        SYS_mq_unlink,
        SYS_setpriority,
        SYS_inotify_add_watch,
        SYS_setxattr,
        SYS_lsetxattr,
        SYS_fsetxattr,
        SYS_removexattr,
        SYS_lremovexattr,
        SYS_fremovexattr,
        SETXATTRAT,
        REMOVEXATTRAT,
    ]);
    matches.extend([SYS_prlimit64, SYS_sched_setscheduler].map(|call| (call, vec![(0, SeccompCmpOp::Ne, 0)])));
    if abi < ABI::V6 {
        matches.extend(always(&[
            SYS_kill,
            SYS_tkill,
            SYS_tgkill,
            SYS_rt_sigqueueinfo,
            SYS_rt_tgsigqueueinfo,
            SYS_pidfd_send_signal,
        ]));
        // These requests make the kernel send a signal to another process.
        const F_SETOWN_EX: c_int = 15;
        matches.extend([F_SETOWN, F_SETOWN_EX].map(|request| (SYS_fcntl, vec![(1, SeccompCmpOp::Eq, request as u64)])));
    }
    if abi < ABI::V3 {
        // Before version 3, Landlock lets a program truncate any file that it can read.
        let empties = |at| vec![(at, SeccompCmpOp::MaskedEq((O_ACCMODE | O_TRUNC) as u64), O_TRUNC as u64)];
        matches.extend(always(&[SYS_truncate, SYS_openat2]).into_iter().chain([(SYS_openat, empties(2))]));
        #[cfg(target_arch = "x86_64")]
        matches.push((SYS_open, empties(1)));
    }
    compile(matches, EPERM)
}

/// Returns the filter that makes some calls report success without doing anything. They cannot be denied, because
/// ordinary programs make them. They cannot be allowed either: Landlock does not protect modes, owners or times, and a
/// process that left its group could not be counted or killed.
pub(super) fn silently_ignored(group: i32) -> io::Result<BpfProgram> {
    let mut calls = vec![SYS_fchmod, SYS_fchmodat, FCHMODAT2, SYS_fchown, SYS_fchownat, SYS_utimensat, SYS_setsid];
    #[cfg(target_arch = "x86_64")]
    calls.extend([SYS_chmod, SYS_chown, SYS_lchown, SYS_utime, SYS_utimes, SYS_futimesat]);
    // The first process joins its group after this filter is applied, so joining that one group must work.
    let leaving = (SYS_setpgid, vec![(1, SeccompCmpOp::Ne, group as u64)]);
    compile([always(&calls), vec![leaving]].concat(), 0)
}

/// Serialises a filter in the format that bubblewrap reads.
pub(super) fn to_bytes(program: &BpfProgram) -> Vec<u8> {
    program
        .iter()
        .flat_map(|step| [&step.code.to_ne_bytes()[..], &[step.jt, step.jf], &step.k.to_ne_bytes()].concat())
        .collect()
}

fn always(calls: &[c_long]) -> Vec<SyscallRule> {
    calls.iter().map(|call| (*call, Vec::new())).collect()
}

fn compile(matches: Vec<SyscallRule>, errno: c_int) -> io::Result<BpfProgram> {
    let build = || {
        let mut rules = BTreeMap::<i64, Vec<SeccompRule>>::new();
        for (call, tests) in matches {
            let condition = |(at, test, value)| SeccompCondition::new(at, SeccompCmpArgLen::Dword, test, value);
            let conditions = tests.into_iter().map(condition).collect::<Result<Vec<_>, _>>()?;
            let rule = (!conditions.is_empty()).then(|| SeccompRule::new(conditions)).transpose()?;
            // The x32 ABI has the same architecture tag as x86-64 and sets one extra bit in each system call number, so
            // each rule is added under both numbers.
            let aliases = [0].into_iter().chain(cfg!(target_arch = "x86_64").then_some(0x4000_0000));
            aliases.for_each(|bit| rules.entry((call | bit) as i64).or_default().extend(rule.clone()));
        }
        SeccompFilter::new(
            rules,
            SeccompAction::Allow,
            SeccompAction::Errno(errno as u32),
            std::env::consts::ARCH.try_into()?,
        )?
        .try_into()
    };
    build().map_err(|error: seccompiler::BackendError| io::Error::other(error))
}
