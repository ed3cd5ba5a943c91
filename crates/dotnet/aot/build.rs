//! Lists the overlay's sources, which the compiler carries within it.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=overlay");
    let mut entries = Vec::new();
    let mut folders = vec![String::new()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(Path::new("overlay").join(&folder))? {
            let path = entry?.path();
            let name = format!("{folder}{}", path.file_name().unwrap_or_default().display());
            if path.is_dir() {
                folders.push(name + "/");
            } else if name.ends_with(".cs") {
                // No absolute path goes into the list, which a target folder may carry to another checkout.
                let text = format!(r#"include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/overlay/", {name:?}))"#);
                entries.push(format!("({name:?}, {text}),\n"));
            }
        }
    }
    entries.sort();
    let out = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&out).join("overlay.rs"), format!("&[\n{}]", entries.concat()))
}
