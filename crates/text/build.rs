//! Writes the o200k vocabulary as a hash table that `src/vocabulary.rs` uses in place. Building the table when the
//! program starts would take 150 ms and 50 MB.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

#[path = "src/slots.rs"]
mod slots;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/slots.rs");
    let encoding = tiktoken_rs::o200k_base()?;
    let mut bytes = Vec::new();
    let mut table = vec![slots::EMPTY; slots::COUNT];
    // The ranks of ordinary tokens have no gaps, and the first gap comes before the special tokens.
    for token in (0..).map_while(|rank| encoding.decode_bytes(&[rank]).ok()) {
        let free = slots::of(&token).find(|&slot| table[slot] == slots::EMPTY).ok_or("the table is full")?;
        table[free] = u32::try_from(bytes.len() << 8)? | u32::from(u8::try_from(token.len())?);
        bytes.extend(token);
    }
    let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    fs::write(folder.join("table"), Vec::from_iter(table.into_iter().flat_map(u32::to_le_bytes)))?;
    fs::write(folder.join("bytes"), bytes)?;
    Ok(fs::write(folder.join("pattern"), tiktoken_rs::O200K_BASE_PAT_STR)?)
}
