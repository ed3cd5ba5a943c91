//! The time, memory and size of compiling C#: `cargo bench -p stackmark --bench compile`.

use std::fs;
use std::path::Path;

use stackmark_testbed::{Used, dotnet, stackmark};

const RUNS: usize = 5;
const HELLO: &str = r#"Console.WriteLine("Hello, world");"#;
const LINQ: &str = r#"
    var words = "the quick brown fox jumps over the lazy dog".Split(' ');
    var counts = words.GroupBy(word => word.Length).ToDictionary(same => same.Key, same => same.Count());
    foreach (var (length, count) in counts.Where(pair => pair.Value > 1).OrderBy(pair => pair.Key))
        Console.WriteLine($"{length,2}: {count} of {words.Select(word => word.Length).Average():F2}");"#;

/// Builds after forgetting these kinds of the cache's entries. The first run fills the cache and is not counted.
fn measure(folder: &Path, line: &str, forgotten: &[&str]) {
    let mut build = stackmark!().in_folder(folder).with_dotnet().with_cache(folder).line(&format!("build {line}"));
    let mut run = || {
        forgotten.iter().for_each(|kind| _ = fs::remove_dir_all(folder.join("dotnet").join(kind)));
        Used::by(&mut build)
    };
    run();
    let used = Used::median((0..RUNS).map(|_| run()));
    let module = folder.join("build").join(line.split(' ').next().unwrap()).with_extension("wasm");
    let size = fs::metadata(module).unwrap().len() / 1000;
    used.print(&format!("{line}{}: {size} KB", if forgotten.is_empty() { " (cached)" } else { "" }));
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    println!("runtime {}\n{}", dotnet().runtime_version, Used::HEADING);
    for (name, source) in [("Hello", HELLO), ("Linq", LINQ)] {
        let path = folder.path().join(name).with_extension("cs");
        fs::write(&path, source).unwrap();
        dotnet().compile_program(&path, &path.with_extension("dll"));
        for flags in ["-O0", "-O2", "-O2 --strip"] {
            measure(folder.path(), &format!("{name}.dll {flags}"), &["modules"]);
        }
    }
    measure(folder.path(), "Linq.cs", &["modules", "assemblies"]);
    measure(folder.path(), "Linq.cs", &[]);
}
