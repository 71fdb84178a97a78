//! Reading ZIP and tar.gz archives, and writing ZIP archives. Sizes are counted while the data is read, because the
//! sizes in headers cannot be trusted.

use std::io::{self, Cursor, Read, Write};

use encoding_rs::{Encoding, GBK, UTF_8};
use flate2::read::MultiGzDecoder;
use jineng_text::ErrorCode;
use zip::System;
use zip::write::SimpleFileOptions;

use crate::error::Error;
pub use crate::limits::MAX_STORED;
use crate::limits::{MAX_BYTES, MAX_FILES, too_large, too_many_entries};
use crate::listing::{FileListing, ListedItem};
use crate::tree::{Tree, TreeFile, is_junk, safe_path};

/// The limit on the entries of an archive. Unlike [`MAX_FILES`], it also counts folders and ignored junk files.
const MAX_ENTRIES: usize = 3 * MAX_FILES;
/// The flag with which a ZIP entry says that its name is UTF-8. Without it, Windows writes names in its code page, which is
/// GBK in China, and other systems write UTF-8 anyway.
const UTF8_FLAG: u16 = 1 << 11;
const EXTENSIONS: [&str; 4] = [".zip", ".skill", ".tar.gz", ".tgz"];

/// Returns whether a path or URL has the extension of an archive.
pub fn is_named_like_one(name: &str) -> bool {
    EXTENSIONS.iter().any(|extension| name.to_ascii_lowercase().ends_with(extension))
}

/// Returns whether the bytes start with the signature of a ZIP or gzip file.
pub fn has_signature(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK") || bytes.starts_with(&[0x1f, 0x8b])
}

/// Unpacks an archive into memory. If a skill at the top level has no name of its own, it is named after `name`.
pub fn unpack(bytes: &[u8], name: &str) -> Result<FileListing, Error> {
    let stem = EXTENSIONS.iter().find_map(|extension| name.strip_suffix(extension)).unwrap_or(name);
    let mut unpacker = Unpacker { listing: FileListing::named(stem), bytes_left: MAX_BYTES, entries: 0 };
    match bytes {
        [b'P', b'K', ..] => unpacker.zip(bytes),
        [0x1f, 0x8b, ..] => unpacker.tar(bytes),
        _ if name.is_empty() => Err(Error::new(
            ErrorCode::PackageInvalid,
            "the upload is neither a ZIP nor a tar.gz",
            "send the archive itself as the body, as `curl --data-binary @FILE` does",
        )),
        _ => Err(Error::package(format!("`{name}` is neither a ZIP nor a tar.gz"))),
    }?;
    Ok(unpacker.listing)
}

/// Packs the files as a ZIP archive. The bytes depend only on the paths, the contents and the executable bits.
pub fn pack(tree: &Tree) -> Result<Vec<u8>, Error> {
    let write = || -> zip::result::ZipResult<Vec<u8>> {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let options = SimpleFileOptions::default().last_modified_time(zip::DateTime::default()).system(System::Unix);
        for (path, file) in &tree.0 {
            zip.start_file(path, options.unix_permissions(if file.executable { 0o755 } else { 0o644 }))?;
            zip.write_all(&file.bytes)?;
        }
        Ok(zip.finish()?.into_inner())
    };
    write().map_err(|error| Error::package(format!("the archive cannot be created: {error}")))
}

/// Collects the entries of an archive and enforces the limits on their size and number.
struct Unpacker {
    listing: FileListing,
    bytes_left: u64,
    entries: usize,
}

enum ArchiveEntryKind {
    Regular {
        executable: bool,
    },
    Folder,
    /// A link, with its target. If the target is `None`, the content of the entry is the target.
    Link(Option<String>),
    Other,
}

impl Unpacker {
    fn zip(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let mut zip = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        if zip.len() > MAX_ENTRIES {
            return Err(too_many_entries());
        }
        if zip.has_duplicate_names() {
            // The `zip` crate keeps only one entry for each name, so the duplicate is found by reading the records of
            // the central directory.
            let mut directory = bytes.get(zip.central_directory_start() as usize..).unwrap_or_default();
            let mut names = std::iter::from_fn(|| {
                let length =
                    |at: usize| Some(usize::from(u16::from_le_bytes([*directory.get(at)?, *directory.get(at + 1)?])));
                let name = directory.get(46..46 + length(28)?)?;
                let rest = 46 + length(28)? + length(30)? + length(32)?;
                directory = directory.get(rest..)?;
                Some(name)
            });
            let mut seen = std::collections::HashSet::new();
            let duplicate = names.find(|name| !seen.insert(*name)).unwrap_or_default();
            return Err(Error::package(format!("`{}` is in the archive twice", String::from_utf8_lossy(duplicate))));
        }
        for index in 0..zip.len() {
            let mut entry = zip.by_index(index).map_err(|error| match error {
                zip::result::ZipError::UnsupportedArchive(cause) => Error::package(format!(
                    "the archive cannot be read ({cause}); zip it with no password, using deflate"
                )),
                other => damaged(other),
            })?;
            // The `zip` crate sets the flag for a name that it took from the Unicode path field.
            let is_windows = matches!(entry.system(), System::Dos | System::WindowsNTFS | System::VFAT);
            let encoding = if is_windows && entry.flags().as_u16() & UTF8_FLAG == 0 { GBK } else { UTF_8 };
            let name = decode_name(entry.name_raw(), encoding)?;
            self.listing.read_as_gbk.extend((encoding == GBK && !name.is_ascii()).then(|| name.clone()));
            let mode = entry.unix_mode().unwrap_or(0);
            let kind = match mode & 0o170_000 {
                _ if name.ends_with(['/', '\\']) => ArchiveEntryKind::Folder,
                0 | 0o100_000 => ArchiveEntryKind::Regular { executable: mode & 0o100 != 0 },
                0o040_000 => ArchiveEntryKind::Folder,
                0o120_000 => ArchiveEntryKind::Link(None),
                _ => ArchiveEntryKind::Other,
            };
            self.add(&name, kind, &mut entry)?;
        }
        Ok(())
    }

    fn tar(&mut self, bytes: &[u8]) -> Result<(), Error> {
        // The `tar` crate reads long names and padding itself, so the whole stream needs a size limit too.
        let mut archive = tar::Archive::new(MultiGzDecoder::new(bytes).take(2 * MAX_STORED));
        for entry in archive.entries().map_err(damaged)? {
            let mut entry = entry.map_err(damaged)?;
            let name = decode_name(&entry.path_bytes(), UTF_8)?;
            let target = entry.link_name_bytes().map(|target| decode_name(&target, UTF_8)).transpose()?;
            let kind = match entry.header().entry_type() {
                tar::EntryType::Regular => {
                    ArchiveEntryKind::Regular { executable: entry.header().mode().is_ok_and(|mode| mode & 0o100 != 0) }
                }
                tar::EntryType::Directory | tar::EntryType::XGlobalHeader => ArchiveEntryKind::Folder,
                tar::EntryType::Symlink => ArchiveEntryKind::Link(target),
                // The target of a hard link is relative to the top of the archive.
                tar::EntryType::Link => {
                    let up = "../".repeat(safe_path(&name)?.matches('/').count());
                    ArchiveEntryKind::Link(Some(up + &safe_path(&target.unwrap_or_default())?))
                }
                _ => ArchiveEntryKind::Other,
            };
            self.add(&name, kind, &mut entry)?;
        }
        // The gzip checksum is at the end of the stream, so the rest must be read to verify it.
        let mut rest = archive.into_inner();
        io::copy(&mut rest, &mut io::sink()).map_err(damaged)?;
        if rest.limit() == 0 { Err(too_large("its padding")) } else { Ok(()) }
    }

    fn add(&mut self, name: &str, kind: ArchiveEntryKind, content: &mut dyn Read) -> Result<(), Error> {
        let path = safe_path(name)?;
        self.entries += 1;
        if self.entries > MAX_ENTRIES || self.listing.items.len() > MAX_FILES {
            return Err(too_many_entries());
        }
        if matches!(kind, ArchiveEntryKind::Folder) || path.is_empty() || path.split('/').any(is_junk) {
            return Ok(());
        }
        let mut bytes = Vec::new();
        let length = content
            .take(self.bytes_left + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| damaged(format!("`{path}`: {error}")))?;
        self.bytes_left = self.bytes_left.checked_sub(length as u64).ok_or_else(|| too_large(&path))?;
        let item = match kind {
            ArchiveEntryKind::Regular { executable } => ListedItem::Loaded(TreeFile { bytes, executable }),
            ArchiveEntryKind::Link(target) => ListedItem::Link(target.map_or_else(|| decode_name(&bytes, UTF_8), Ok)?),
            _ => return Err(Error::package(format!("`{path}` is a device, a FIFO or a sparse file"))),
        };
        match self.listing.items.insert(path.clone(), item) {
            Some(_) => Err(Error::package(format!("`{path}` is in the archive twice"))),
            None => Ok(()),
        }
    }
}

fn decode_name(raw: &[u8], encoding: &'static Encoding) -> Result<String, Error> {
    encoding.decode_without_bom_handling_and_without_replacement(raw).map(String::from).ok_or_else(|| {
        let message = format!("the name `{}` is not in the {} encoding", String::from_utf8_lossy(raw), encoding.name());
        Error::new(
            ErrorCode::PackageInvalid,
            message,
            "unpack it where it was made, and pack it again with UTF-8 names",
        )
    })
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorCode::PackageInvalid,
        format!("the archive is damaged or incomplete ({cause})"),
        "nothing was changed; fetch it again",
    )
}
