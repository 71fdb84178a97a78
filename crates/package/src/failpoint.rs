//! Points at which a test can make jineng fail. There is one before each step that changes the disk or the database.
//!
//! They exist only in a debug build with the `failpoints` feature, which the tests switch on. There, the variable
//! `JINENG_FAILPOINT` chooses a step by its number, counted from 1 in each process:
//!
//! - `error:N` makes that step fail with an I/O error.
//! - `outage:N` makes that step and every later one fail.
//! - `kill:N` ends the process there, with no cleaning up.
//!
//! Each failure writes `failpoint: NAME` to standard error.

use std::io;

/// Does nothing in this build.
#[cfg(not(all(feature = "failpoints", debug_assertions)))]
#[inline]
pub fn step(_name: &str) -> io::Result<()> {
    Ok(())
}

/// Counts a step, and fails if it is the chosen one.
#[cfg(all(feature = "failpoints", debug_assertions))]
pub fn step(name: &str) -> io::Result<()> {
    use std::sync::LazyLock;
    use std::sync::atomic::Ordering;

    use fault_injection::FAULT_INJECT_COUNTER;

    static MODE: LazyLock<Option<String>> = LazyLock::new(|| {
        let setting = std::env::var("JINENG_FAILPOINT").ok()?;
        let (mode, number) = setting.split_once(':')?;
        FAULT_INJECT_COUNTER.store(number.parse().ok()?, Ordering::SeqCst);
        Some(mode.into())
    });
    let Some(mode) = MODE.as_deref() else { return Ok(()) };
    fault_injection::maybe!(io::Result::Ok(())).inspect_err(|_| {
        eprintln!("failpoint: {name}");
        match mode {
            "kill" => std::process::exit(137),
            "outage" => FAULT_INJECT_COUNTER.store(1, Ordering::SeqCst),
            _ => {}
        }
    })
}
