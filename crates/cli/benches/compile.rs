//! The time, memory and size of compiling C#: `cargo bench -p stackmark --bench compile`.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use stackmark_testbed::dotnet;
use wait4::Wait4;

const RUNS: usize = 5;
const HELLO: &str = r#"Console.WriteLine("Hello, world");"#;
const LINQ: &str = r#"
    var words = "the quick brown fox jumps over the lazy dog".Split(' ');
    var counts = words.GroupBy(word => word.Length).ToDictionary(same => same.Key, same => same.Count());
    foreach (var (length, count) in counts.Where(pair => pair.Value > 1).OrderBy(pair => pair.Key))
        Console.WriteLine($"{length,2}: {count} of {words.Select(word => word.Length).Average():F2}");"#;

/// Builds after forgetting these kinds of the cache's entries. The first run fills the cache and is not counted.
fn measure(folder: &Path, line: &str, forgotten: &[&str]) {
    let (mut wall, mut cpu, mut memory) = (Vec::new(), Vec::new(), 0);
    for run in 0..=RUNS {
        forgotten.iter().for_each(|kind| _ = fs::remove_dir_all(folder.join("dotnet").join(kind)));
        let mut build = Command::new(env!("CARGO_BIN_EXE_stackmark"));
        build.arg("build").args(line.split(' ')).current_dir(folder).stdout(Stdio::null());
        build.env("DOTNET_ROOT", dotnet().root()).env("STACKMARK_CACHE_DIR", folder);
        let start = Instant::now();
        let used = build.spawn().and_then(|mut child| child.wait4()).unwrap();
        assert!(used.status.success(), "{line}");
        if run > 0 {
            wall.push(start.elapsed().as_millis());
            cpu.push((used.rusage.utime + used.rusage.stime).as_millis());
            memory = memory.max(used.rusage.maxrss / 1_000_000);
        }
    }
    let [wall, cpu] = [wall, cpu].map(|mut times| *times.select_nth_unstable(RUNS / 2).1);
    let module = folder.join("build").join(line.split(' ').next().unwrap()).with_extension("wasm");
    let size = fs::metadata(module).unwrap().len() / 1000;
    println!("{wall:9} {cpu:9} {memory:9} {size:9}  {line}{}", if forgotten.is_empty() { " (cached)" } else { "" });
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    println!("runtime {}\n  wall ms    CPU ms   peak MB module KB", dotnet().runtime_version);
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
