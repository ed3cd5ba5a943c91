//! How long the page of a recording takes to write, to open and to step through, and how large it is:
//! `cargo bench -p stackmark --bench report -- RECORDING`. It needs `chromium`.

use std::fs;

use serde_json::{Value, json};
use stackmark_testbed::{Run, Used, read_pages, stackmark};

const ROUNDS: usize = 5;

/// The milliseconds from each of many keys to the frame that shows its step. They go in, over, out and back.
const STEP_TIMES: &str = "(async () => {
    const times = [];
    for (const key of 'ssssnsSsNsssoSsssssn'.repeat(8)) {
        const start = performance.now();
        document.body.dispatchEvent(new KeyboardEvent('keydown', { key, bubbles: true }));
        await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
        times.push(performance.now() - start);
    }
    return times;
})()";

fn print_times<'a>(name: &str, times: impl IntoIterator<Item = &'a Value>) {
    let mut times: Vec<f64> = times.into_iter().filter_map(Value::as_f64).collect();
    times.sort_by(f64::total_cmp);
    println!("{name}: median {:.0} ms, at most {:.0} ms", times[times.len() / 2], times[times.len() - 1]);
}

/// Each round has its wall time, and the CPU time of the page's main thread.
fn print_opening(name: &str, rounds: &[Value]) {
    print_times(name, rounds.iter().map(|round| &round[0]));
    print_times("  its CPU time", rounds.iter().map(|round| &round[1]));
}

fn main() {
    let Some(recording) = std::env::args().skip(1).find(|argument| argument != "--bench") else {
        return eprintln!("skipped: name a recording, by its path from the root");
    };
    let folder = tempfile::tempdir().unwrap();
    let (stackmark, page) = (stackmark!().in_folder(&folder), folder.path().join("report.html"));

    println!("{}", stackmark.command(["report", &recording]).run().succeeds().stdout.trim());
    println!("{} bytes\n{}", fs::metadata(&page).unwrap().len(), Used::HEADING);
    for (name, options) in
        [("report", &[][..]), ("report --max-size 0", &["--max-size", "0", "--out", "bare.html"][..])]
    {
        let write = |_| Used::by(stackmark.command(["report", &recording]).args(options));
        Used::median((0..ROUNDS).map(write)).print(name);
    }

    let executions = stackmark.command(["run", &recording, "--json"]).run().json_lines();
    let dearest = &executions.iter().max_by_key(|line| line["gas"].as_u64()).unwrap()["execution"];
    let at_steps = format!("view=steps&execution={dearest}&step=1");
    // The page's clock starts with its navigation, and is read once the view has been drawn.
    let open = |at: &str| vec![json!({ "open": page, "at": at, "read": "performance.now()", "timed": true }); ROUNDS];
    let steps = [open(""), open(&at_steps), vec![json!({ "read": STEP_TIMES, "timed": true })]].concat();
    let times = read_pages(folder.path(), &steps.into());
    print_opening("opening", &times[..ROUNDS]);
    print_opening(&format!("opening on the steps of execution {dearest}"), &times[ROUNDS..2 * ROUNDS]);
    let (each, cpu) = (times[2 * ROUNDS][0].as_array().unwrap(), times[2 * ROUNDS][1].as_f64().unwrap());
    print_times("a step", each);
    println!("  its CPU time: mean {:.1} ms", cpu / each.len() as f64);
}
