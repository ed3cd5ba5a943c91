//! What recording adds to the calls of a C# library in Node.js: `cargo bench -p stackmark --bench library`.

use std::fs;

use stackmark_testbed::{Run, node_24, stackmark};

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("Work.cs"), include_str!("Work.cs")).unwrap();
    fs::write(folder.join("calls.mjs"), include_str!("calls.mjs")).unwrap();
    let stackmark = |line| stackmark!().in_folder(folder).with_dotnet().with_cache(folder).line(line);
    stackmark("build Work.cs").run().succeeds();

    let heading = "| a call with | µs | recorded, µs | added | other threads, µs |\n|---|---|---|---|---|";
    let asked = node_24().current_dir(folder).args(["calls.mjs", "asked"]).run().succeeds();
    println!("With `record: true`:\n\n{heading}\n{}", asked.stdout);
    let recorded = stackmark("record --").arg(node_24().get_program()).arg("calls.mjs").run().succeeds();
    println!("Under `stackmark record`:\n\n{heading}\n{}", recorded.stdout);
}
