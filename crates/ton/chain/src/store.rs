//! The cache of one service. It is given only what has been checked, and what it gives is checked again.
//!
//! A cell is kept under its own hash. Any other entry is of no use until it has given the right hash once more, by
//! running a transaction or by compiling. So a damaged entry costs a request, and cannot cause a wrong result.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;
use stackmark_cache::{Key, evict, note_use, replace_file};
use tycho_types::boc::Boc;
use tycho_types::cell::{Cell, HashBytes};

use crate::{Service, Settings};

/// What is kept: the services that were used last, and so many bytes of each.
const MOST_SERVICES: usize = 16;
const MOST_BYTES: u64 = 256 << 20;
/// What a small file really takes.
const LEAST_FILE_SIZE: u64 = 4096;

pub(crate) struct Store<'a> {
    /// Absent if there is no cache, or once it has proved unwritable.
    folder: Option<PathBuf>,
    /// The cells that this process has written.
    kept: HashSet<HashBytes>,
    settings: &'a Settings<'a>,
}

impl<'a> Store<'a> {
    pub fn open(service: &Service, settings: &'a Settings<'a>) -> Self {
        let Some(cache) = &settings.cache else { return Self { folder: None, kept: HashSet::new(), settings } };
        let all = cache.join("chain");
        // The URL stands for the network. It is hashed, since it may hold a secret.
        let folder = all.join(Key::default().with(&service.url).name());
        note_use(&folder);
        evict(&all, |rank, _| rank < MOST_SERVICES);
        let mut bytes = 0;
        evict(&folder, |_, entry| {
            bytes += entry.len().max(LEAST_FILE_SIZE);
            bytes <= MOST_BYTES
        });
        Self { folder: Some(folder), kept: HashSet::new(), settings }
    }

    pub fn cell(&self, hash: &HashBytes) -> Option<Cell> {
        let cell = Boc::decode(self.read(&format!("{hash}.boc"))?).ok()?;
        (cell.repr_hash() == hash).then_some(cell)
    }

    pub fn keep_cell(&mut self, cell: &Cell) {
        // Every transaction of a chain brings the same configuration, which is large.
        if self.kept.insert(*cell.repr_hash()) {
            self.write(&format!("{}.boc", cell.repr_hash()), &Boc::encode(cell));
        }
    }

    /// What was kept about the transaction or the code with this hash.
    pub fn about<T: DeserializeOwned>(&self, hash: &HashBytes) -> Option<T> {
        serde_json::from_slice(&self.read(&format!("{hash}.json"))?).ok()
    }

    pub fn keep_about(&mut self, hash: &HashBytes, entry: &impl Serialize) {
        self.write(&format!("{hash}.json"), &serde_json::to_vec(entry).expect("an entry has only texts for keys"));
    }

    fn read(&self, name: &str) -> Option<Vec<u8>> {
        let path = self.folder.as_ref()?.join(name);
        note_use(&path);
        fs::read(path).ok()
    }

    fn write(&mut self, name: &str, contents: &[u8]) {
        let Some(folder) = &self.folder else { return };
        if let Err(error) = replace_file(&folder.join(name), contents) {
            self.settings.note(format!("Cannot cache what is fetched in {}: {error}", folder.display()));
            self.folder = None;
        }
    }
}
