//! Chores for Stackmark's developers, which `cargo xtask` runs.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Parser;
use stackmark_testbed::{node, node_packages, tools_folder, workspace_root};
use xtask::Destination;

/// Chores for Stackmark's developers.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Build this system's archive, the npm packages and the VS Code extension
    Dist {
        /// Pack this executable, and build none
        #[arg(long, value_name = "FILE")]
        binary: Option<PathBuf>,
        /// Let the npm package depend on every system's package, as it must when they are all published
        #[arg(long)]
        for_registry: bool,
        /// The folder for the results
        #[arg(long, value_name = "DIR", default_value = "target/dist")]
        out: PathBuf,
    },
    /// Check the JavaScript with ESLint and tsc
    LintJs,
    /// Renew docs/map.schema.json
    Schema,
}

fn main() -> Result<()> {
    match Chore::parse() {
        Chore::Dist { binary, for_registry, out } => {
            let binary = match binary {
                Some(binary) => binary,
                None => xtask::build_release()?,
            };
            let destination = if for_registry { Destination::Registry } else { Destination::Files };
            for file in xtask::dist(&binary, destination, &out)? {
                println!("{}", file.display());
            }
        }
        Chore::LintJs => ensure!(lint_js(), "the JavaScript has faults"),
        Chore::Schema => fs::write(workspace_root().join("docs/map.schema.json"), stackmark_map::json_schema())?,
    }
    Ok(())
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
