//! How the time of each command grows at ten times the input: `cargo bench -p stackmark --bench growth`.
//!
//! Times are CPU times of whole processes. The official compilers' results are cached, so they are our part alone.

use std::fs;
use std::path::Path;

use stackmark_testbed::{Used, node_packages, stackmark};

const SIZES: [usize; 2] = [40, 400];

/// A generated program.
struct Shape {
    name: &'static str,
    extension: &'static str,
    source: fn(usize) -> String,
}

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|number| line(number) + "\n").collect()
}

/// Statements that are Tolk and C# alike.
fn calls(count: usize) -> String {
    format!("var total = a;\n{}return total;", each(count, |n| format!("total += step{n}(total % 100);")))
}

fn body(n: usize) -> String {
    format!("{{\nvar y = x * {n};\nif (y % 3 == 0) {{ y += 7; }}\nreturn y % 1000;\n}}")
}

fn variables(count: usize) -> String {
    format!("var v0 = a;\n{}return v{count};", each(count, |n| format!("var v{n} = step1(v{}) + {n};", n - 1)))
}

fn tolk(functions: usize, main: &str) -> String {
    let functions = each(functions, |n| format!("@noinline fun step{n}(x: int): int {}", body(n)));
    format!("{functions}fun main(a: int): int {{\n{main}\n}}")
}

fn csharp(methods: usize, main: &str) -> String {
    let methods = each(methods, |n| format!("static int step{n}(int x) {}", body(n)));
    let entry = "static void Main(string[] args) { Run(args.Length); }";
    format!("static class Program {{\n{methods}static int Run(int a) {{\n{main}\n}}\n{entry}\n}}")
}

const SHAPES: [Shape; 4] = [
    Shape { name: "Tolk, functions", extension: "tolk", source: |size| tolk(size, &calls(size)) },
    Shape { name: "Tolk, variables of one function", extension: "tolk", source: |size| tolk(1, &variables(size)) },
    Shape { name: "C#, methods", extension: "cs", source: |size| csharp(size, &calls(size)) },
    Shape { name: "C#, variables of one method", extension: "cs", source: |size| csharp(1, &variables(size)) },
];

fn cpu_seconds(folder: &Path, source: &str, line: &str) -> f64 {
    let (verb, options) = line.split_once(' ').unwrap_or((line, ""));
    let mut command = stackmark!().in_folder(folder).with_dotnet().with_cache(folder).command([verb, source]);
    command.args(options.split_whitespace());
    let run = |_| {
        if verb == "build" {
            let _ = fs::remove_dir_all(folder.join("dotnet/modules"));
        }
        Used::by(&mut command).cpu
    };
    // The first run fills the caches.
    (0..4).map(run).fold(f64::INFINITY, f64::min)
}

fn main() {
    // Below the pinned packages, so that the compiler is found.
    let folder = tempfile::tempdir_in(node_packages().parent().unwrap()).unwrap();
    let lines = ["build", "run -- 1", "show", "profile --html report -- 1", "verify -- 1"];
    println!("| {} and {} | {} |\n{}|", SIZES[0], SIZES[1], lines.join(" | "), "|---".repeat(1 + lines.len()));
    for Shape { name, extension, source } in SHAPES {
        let [small, large] = SIZES.map(|size| {
            let file = format!("main.{extension}");
            fs::write(folder.path().join(&file), source(size)).unwrap();
            lines.map(|line| 1e3 * cpu_seconds(folder.path(), &file, line))
        });
        let cells =
            small.iter().zip(large).map(|(small, large)| format!("{small:.0}, {large:.0} ms: {:.1}×", large / small));
        println!("| {name} | {} |", cells.collect::<Vec<_>>().join(" | "));
    }
}
