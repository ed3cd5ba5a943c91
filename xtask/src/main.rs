//! Chores for Stackmark's developers: `cargo xtask lint-js` and `cargo xtask schema`.

use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use stackmark_testbed::{node, node_packages, tools_folder, workspace_root};

fn main() -> ExitCode {
    let succeeded = match env::args().nth(1).as_deref() {
        Some("lint-js") => lint_js(),
        Some("schema") => {
            let file = workspace_root().join("docs/map.schema.json");
            fs::write(file, stackmark_map::json_schema()).expect("the docs are writable");
            true
        }
        _ => {
            eprintln!("usage: cargo xtask lint-js | schema");
            false
        }
    };
    if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Runs ESLint on all of our JavaScript, and the type checker on what `tsconfig.json` lists.
fn lint_js() -> bool {
    let (root, packages) = (workspace_root(), node_packages());
    // The packages are under the target folder, where the checker would not look by itself.
    let config = tools_folder().join("tsconfig.json");
    let paths = serde_json::json!({ "*": [packages.join("@types/*"), packages.join("*")] });
    let options = serde_json::json!({ "typeRoots": [packages.join("@types")], "paths": paths });
    let text = serde_json::json!({ "extends": root.join("tsconfig.json"), "compilerOptions": options }).to_string();
    fs::write(&config, text).expect("the target folder is writable");

    let passes = |script: &str, arguments: &[&Path]| {
        node().arg(packages.join(script)).args(arguments).current_dir(root).status().is_ok_and(|it| it.success())
    };
    let linted = passes("eslint/bin/eslint.js", &["--max-warnings=0".as_ref(), ".".as_ref()]);
    passes("typescript/bin/tsc", &["--checkJs".as_ref(), "--project".as_ref(), &config]) && linted
}
