//! Links and paths lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use stackmark_testbed::workspace_root;
use walkdir::{DirEntry, WalkDir};

use crate::read;

/// The project's own files that have one of these extensions.
fn files(extensions: &[&str]) -> Vec<PathBuf> {
    let is_own = |entry: &DirEntry| {
        // `src/target` is source, unlike the `target` at the root.
        let is_build_folder = entry.file_name() == "target" && entry.depth() <= 2;
        !is_build_folder && entry.file_name() != "node_modules" && entry.file_name() != ".git"
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(workspace_root()).into_iter().filter_entry(is_own) {
        let path = entry.unwrap().into_path();
        if path.is_file() && extensions.iter().any(|wanted| path.extension() == Some(wanted.as_ref())) {
            files.push(path);
        }
    }
    assert!(!files.is_empty());
    files
}

/// A page without its blocks of code.
fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

/// The anchor that GitHub gives each heading.
fn anchors(page: &Path) -> Vec<String> {
    let mut anchors = Vec::new();
    for heading in prose(page).lines().filter(|line| line.starts_with('#')) {
        let mut anchor = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        anchor.retain(|character| character.is_alphanumeric() || matches!(character, '-' | '_'));
        anchors.push(anchor);
    }
    anchors
}

fn resolves(page: &Path, link: &str) -> bool {
    let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
    let file = if path.is_empty() { page.to_owned() } else { page.with_file_name(path) };
    file.exists() && (anchor.is_empty() || anchors(&file).iter().any(|known| known == anchor))
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in files(&["md"]) {
        for rest in prose(&page).split("](").skip(1) {
            let (link, _) = rest.split_once(')').unwrap();
            if !link.starts_with("https://") && !resolves(&page, link) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

/// Any file may name a page of the manual, and a page may name any of the crates' files.
#[test]
fn every_path_from_the_root_exists() {
    let is_in_path = |character: char| character.is_alphanumeric() || "/.-_".contains(character);
    let mut broken = Vec::new();
    for file in files(&["md", "rs", "cjs", "js", "cs", "toml", "json"]) {
        let is_page = file.extension() == Some("md".as_ref());
        let text = String::from_utf8_lossy(&fs::read(&file).unwrap()).into_owned();
        for word in text.split(|character| !is_in_path(character)) {
            let path = word.trim_start_matches(['.', '/']).trim_end_matches('.');
            let is_checked = path.starts_with("docs/") || is_page && path.starts_with("crates/");
            if is_checked && !workspace_root().join(path).exists() {
                broken.push(format!("{}: {path}", file.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_index_lists_every_page() {
    let (docs, index) = (workspace_root().join("docs"), read("docs/README.md"));
    for page in files(&["md"]) {
        let Ok(name) = page.strip_prefix(&docs) else { continue };
        let name = name.to_str().unwrap().replace('\\', "/");
        assert!(name == "README.md" || index.contains(&format!("]({name})")), "{name}");
    }
}
