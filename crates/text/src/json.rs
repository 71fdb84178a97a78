//! Reading and writing JSON.

use std::io::{self, BufWriter, Write};

use serde_json::Value;

/// Writes a value as one line of JSON, and flushes it.
///
/// It is not generic, so that serde_json's inner loop is compiled in this crate, which is optimised for speed.
pub fn write_json_line(out: &mut dyn Write, value: &dyn erased_serde::Serialize) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    serde_json::to_writer(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}

/// Returns a value as JSON. It is not generic for the same reason as [`write_json_line`].
pub fn json_bytes(value: &dyn erased_serde::Serialize) -> serde_json::Result<Vec<u8>> {
    serde_json::to_vec(value)
}

/// Returns the items of a list, or any other value as the only item.
pub fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}
