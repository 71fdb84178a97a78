//! The tools that use the user's own camera and desktop. They start helper programs outside the sandbox, so a user's text
//! reaches those programs only as an argument, a variable or standard input, and never as part of a script.
//!
//! Only the Linux code has been run. The code for macOS and Windows follows the manuals of the programs that it starts.

pub(crate) mod camera;
mod desktop;
pub(crate) mod desktop_tool;
mod keys;
mod macos;
mod program;
mod windows;
mod x11;
