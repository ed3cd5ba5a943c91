//! Where a map's files may be on disk, and how the client spells their paths.
//!
//! An editor takes two spellings of a path for two files. Compilers see folders without their symbolic links, so every
//! link that the client has used in a path is put back into the paths that it is given.

use std::fs;
use std::path::{Component, Path, PathBuf};

use stackmark_map::SourceFile;

#[derive(Default)]
pub(super) struct Workspace {
    /// Where relative paths start.
    home: PathBuf,
    /// That folder and those of the launched files, with and without links. A map's path is followed only into these.
    folders: Vec<PathBuf>,
    /// The first that leads to a file is used for it.
    links: Vec<Link>,
}

#[derive(PartialEq)]
struct Link {
    path: PathBuf,
    target: PathBuf,
}

impl Workspace {
    /// All of the paths are absolute.
    pub fn new(home: &Path, launched: &[PathBuf]) -> Self {
        let mut folders = Vec::new();
        for folder in std::iter::once(home).chain(launched.iter().filter_map(|file| file.parent())) {
            // After a link, only the file system knows where `..` leads. Windows goes by the spelling.
            if cfg!(windows) || !goes_up(folder) {
                folders.push(folder.components().collect());
            }
            if !cfg!(windows) {
                folders.extend(fs::canonicalize(folder));
            }
        }
        let paths = std::iter::once(home).chain(launched.iter().map(PathBuf::as_path));
        Self { home: home.to_owned(), folders, links: paths.flat_map(links_in).collect() }
    }

    /// The absolute form of a path from the client.
    pub fn locate(&self, path: &str) -> PathBuf {
        self.home.join(path)
    }

    /// Takes note of the links in another path from the client. Tells whether any is new.
    pub fn learn_links(&mut self, path: &Path) -> bool {
        let new: Vec<_> = links_in(path).filter(|link| !self.links.contains(link)).collect();
        let is_any_new = !new.is_empty();
        self.links.splice(..0, new);
        is_any_new
    }

    /// The files that are where `file` may be, whatever their text, nearest first.
    pub fn places_of(&self, file: &SourceFile) -> impl Iterator<Item = PathBuf> {
        let mut places = Vec::new();
        // The project may start above a launched file, as with `build/wallet.boc`.
        for root in self.folders.iter().flat_map(|folder| folder.ancestors()) {
            if let Some(path) = file.path_under(root, &self.folders)
                && path.is_file()
            {
                let path = self.with_links(path);
                if !places.contains(&path) {
                    places.push(path);
                }
            }
        }
        places.into_iter()
    }

    fn with_links(&self, path: PathBuf) -> PathBuf {
        let real = fs::canonicalize(&path).unwrap_or_else(|_| path.clone());
        for link in &self.links {
            if path.starts_with(&link.path) {
                break;
            }
            // The path itself comes first, because it may go on through a further link that leads elsewhere.
            if let Ok(rest) = path.strip_prefix(&link.target).or(real.strip_prefix(&link.target)) {
                return link.path.components().chain(rest.components()).collect();
            }
        }
        path
    }
}

/// The symbolic links that a path goes through, the last first.
fn links_in(path: &Path) -> impl Iterator<Item = Link> {
    let ancestors = path.ancestors().map(|ancestor| ancestor.components().collect::<PathBuf>());
    let links = ancestors.filter(|ancestor| ancestor.is_symlink() && !goes_up(ancestor));
    links.filter_map(|path| Some(Link { target: fs::canonicalize(&path).ok()?, path }))
}

fn goes_up(path: &Path) -> bool {
    path.components().any(|component| component == Component::ParentDir)
}
