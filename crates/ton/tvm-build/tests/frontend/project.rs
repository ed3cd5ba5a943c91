//! A throwaway project with a cache of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use stackmark_testbed::node_packages;
use stackmark_tvm_build::compiler::{Choice, Compiled, Error, Options, Progress, compile};
use tempfile::TempDir;

/// The testbed's compiler, and a cache that outlives the test run.
pub fn shared_options() -> Options {
    let cache_folder = Some(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    Options { compiler: Choice::Folder(node_packages()), cache_folder, ..Options::default() }
}

pub struct Project {
    folder: TempDir,
    pub options: Options,
    runs: Arc<AtomicUsize>,
}

impl Project {
    pub fn new(main: impl AsRef<[u8]>) -> Self {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let runs = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&runs);
        let options = Options {
            cache_folder: Some(folder.path().join("cache")),
            on_progress: Some(Arc::new(move |progress| {
                counter.fetch_add(matches!(progress, Progress::Compiling { .. }).into(), Ordering::Relaxed);
            })),
            ..shared_options()
        };
        let project = Self { folder, options, runs };
        project.write("main.tolk", main);
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Writes a package that has the compiler's name and files, and `module` for its code.
    pub fn write_compiler(&self, folder: &str, version: &str, module: &str) {
        self.write(&format!("{folder}/package.json"), format!(r#"{{"name":"@ton/tolk-js","version":"{version}"}}"#));
        self.write(&format!("{folder}/dist/tolkfiftlib.js"), module);
        self.write(&format!("{folder}/dist/tolkfiftlib.wasm.js"), "module.exports = '';");
        self.write(&format!("{folder}/dist/stdlib.tolk.js"), "");
    }

    pub fn compile(&self) -> Result<Compiled, Error> {
        compile(&self.path("main.tolk"), &self.options)
    }

    /// The error's message, with the project's folder left out.
    pub fn error(&self) -> String {
        self.without_folder(&self.compile().expect_err("the program is wrong").to_string())
    }

    pub fn without_folder(&self, text: &str) -> String {
        let relative = self.folder.path().strip_prefix(std::env::current_dir().unwrap()).unwrap_or(self.folder.path());
        text.replace(&format!("{}/", self.folder.path().display()), "").replace(&format!("{}/", relative.display()), "")
    }

    /// How often the compiler has run.
    pub fn runs(&self) -> usize {
        self.runs.load(Ordering::Relaxed)
    }
}
