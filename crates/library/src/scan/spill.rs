//! Moves the texts of a large library to a temporary file, so that memory holds only what search and the catalog need.
//!
//! The skills' own files would not do, because a snapshot must keep its texts after those files are edited.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use jineng_skill::{Skill, StoredText};

/// The temporary file of one scan. It has no name, and is freed when the last of its skills is.
#[derive(Debug)]
pub(super) struct Spill<'a> {
    folder: Option<&'a Path>,
    /// How many bytes of text stay in memory before the file is used.
    allowance: usize,
    total: AtomicUsize,
    file: OnceLock<Option<Arc<Mutex<File>>>>,
}

impl<'a> Spill<'a> {
    /// Without a `folder` for the file, every text stays in memory.
    pub fn new(folder: Option<&'a Path>, allowance: usize) -> Self {
        Self { folder, allowance, total: AtomicUsize::new(0), file: OnceLock::new() }
    }

    /// Moves the skill's text to the file, unless it is within the allowance or cannot be written.
    pub fn take(&self, skill: &mut Skill) {
        let text = skill.text();
        if self.total.fetch_add(text.len(), Ordering::Relaxed) < self.allowance {
            return;
        }
        let create = |folder: &Path| fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).ok();
        let file = self.file.get_or_init(|| self.folder.and_then(create).map(|file| Arc::new(file.into())));
        if let Some(Ok(spilled)) = file.as_ref().map(|file| SpilledText::append(file, text)) {
            skill.set_stored_text(Arc::new(spilled));
        }
    }
}

#[derive(Debug)]
struct SpilledText {
    file: Arc<Mutex<File>>,
    start: u64,
    length: usize,
}

impl SpilledText {
    fn append(file: &Arc<Mutex<File>>, text: &str) -> io::Result<Self> {
        let mut locked = file.lock().unwrap_or_else(PoisonError::into_inner);
        let start = locked.seek(SeekFrom::End(0))?;
        locked.write_all(text.as_bytes())?;
        Ok(Self { file: file.clone(), start, length: text.len() })
    }
}

impl StoredText for SpilledText {
    fn read(&self) -> Option<String> {
        let mut bytes = vec![0; self.length];
        let mut locked = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let outcome = locked.seek(SeekFrom::Start(self.start)).and_then(|_| locked.read_exact(&mut bytes));
        drop(locked);
        outcome.inspect_err(|error| tracing::error!("a skill's text cannot be read from the cache: {error}")).ok()?;
        String::from_utf8(bytes).ok()
    }
}
