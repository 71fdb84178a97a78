//! Tests of the conversion of files to Markdown.
#![allow(clippy::unwrap_used)]

mod convert;
