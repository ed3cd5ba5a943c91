//! A map's texts as read-only files, for clients that can show only what is on disk.
//!
//! A copy is in the user's cache, in a folder that is named by a hash of the text. So its path means the same text in
//! every session, and so does a breakpoint that an editor keeps in it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use stackmark_cache::{Key, evict, note_use, replace_file, users_folder};
use stackmark_map::{SourceFile, file_name};

/// How many copies of earlier sessions stay.
const KEPT: usize = 256;

pub(super) struct Copies {
    /// Absent for a user without a cache.
    folder: Option<PathBuf>,
    has_evicted: bool,
}

impl Default for Copies {
    fn default() -> Self {
        let folder = users_folder().and_then(|cache| std::path::absolute(cache.join("sources")).ok());
        Self { folder, has_evicted: false }
    }
}

impl Copies {
    pub fn contains(&self, path: &Path) -> bool {
        self.folder.as_ref().is_some_and(|folder| path.starts_with(folder))
    }

    /// Where the copy of a file is or would be. It keeps its name, by which an editor tells its language.
    pub fn path_of(&self, file: &SourceFile) -> Option<PathBuf> {
        let entry = Key::default().with(&file.path).with(file.text.as_ref()?).name();
        Some(self.folder.as_ref()?.join(entry).join(plain_name(&file.path)))
    }

    /// Makes sure that there is a true copy. Gives nothing if the cache cannot be written.
    pub fn write(&mut self, file: &SourceFile) -> Option<PathBuf> {
        let (path, text) = (self.path_of(file)?, file.text.as_ref()?);
        // Only before the first copy, so that none goes that this session has handed out.
        if !self.has_evicted {
            self.has_evicted = true;
            evict(self.folder.as_ref()?, |rank, _| rank < KEPT);
        }
        if !fs::read(&path).is_ok_and(|bytes| bytes == text.as_bytes()) {
            write_read_only(&path, text).ok()?;
        }
        note_use(path.parent()?);
        Some(path)
    }
}

fn write_read_only(path: &Path, text: &str) -> io::Result<()> {
    replace_file(path, text.as_bytes())?;
    let mut permissions = fs::metadata(path)?.permissions();
    permissions.set_readonly(true);
    fs::set_permissions(path, permissions)
}

/// A stranger's map may name any path. This is one name that stays in its folder on every system.
fn plain_name(path: &str) -> String {
    let is_odd = |character: char| !character.is_alphanumeric() && !"._-".contains(character);
    match file_name(path).replace(is_odd, "_").trim_matches('.') {
        "" => "source".to_owned(),
        name => name.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_stays_in_its_folder() {
        let names = ["../../wallet.tolk", "a/..", "", "C:кошелёк.tolk", r"a\b.cs"].map(plain_name);
        assert_eq!(names, ["wallet.tolk", "source", "source", "C_кошелёк.tolk", "b.cs"]);
    }
}
