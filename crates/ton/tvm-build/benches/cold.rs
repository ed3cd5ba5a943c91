//! Times a build of 5,000 lines of Tolk with an empty cache, beside the official command line.

use std::fs;
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use stackmark_testbed::{node, node_packages};
use stackmark_tvm_build::compiler::{Choice, Options};

const LINES: usize = 5_000;
const RUNS: usize = 5;

/// A program that repeats one part. In each copy, `#` is its number.
struct Shape {
    name: &'static str,
    start: &'static str,
    part: &'static str,
}

const SHAPES: [Shape; 2] = [
    Shape {
        name: "arithmetic",
        start: "fun main() {}\n",
        part: "\
get fun step#(x: int): int {
    var y = x * #;
    if (y % 3 == 0) { y += 7; }
    return y % 1000;
}
",
    },
    Shape {
        name: "messages",
        start: "\
struct Storage { balance: coins, owner: address, seqno: uint32, limits: map<uint32, coins> }
fun Storage.load() { return Storage.fromCell(contract.getData()); }
fun Storage.save(self) { contract.setData(self.toCell()); }
fun fee(amount: int, rate: int): int { return amount > 1000 ? amount * rate / 1000 : 1; }
fun main() {}
",
        part: "\
struct (0x1#) Transfer# {
    queryId: uint64
    amount: coins
    to: address
}

get fun handle#(body: slice, sender: address): int {
    val message = lazy Transfer#.fromSlice(body);
    var storage = lazy Storage.load();
    assert (sender == storage.owner) throw 73;
    val total = message.amount + fee(message.amount, #);
    assert (storage.balance >= total) throw 47;
    val limit = storage.limits.get(#);
    if (limit.isFound && limit.loadValue() < total) {
        return 0;
    }
    storage.balance -= total;
    storage.seqno += 1;
    storage.save();
    val body# = Transfer# { queryId: message.queryId, amount: message.amount, to: sender };
    val reply = createMessage({ bounce: false, dest: message.to, value: 0, body: body# });
    reply.send(SEND_MODE_CARRY_ALL_REMAINING_MESSAGE_VALUE);
    return total;
}

",
    },
];

impl Shape {
    fn source(&self) -> String {
        let copies = LINES / self.part.lines().count();
        let parts = (1..=copies).map(|number| self.part.replace('#', &format!("{}", 1000 + number)));
        self.start.to_owned() + &parts.collect::<String>()
    }
}

fn seconds(run: impl FnOnce()) -> f64 {
    let start = Instant::now();
    run();
    start.elapsed().as_secs_f64()
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn official(entry: &Path) {
    let output = node().arg(node_packages().join("@ton/tolk-js/dist/cli.js")).arg(entry).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// Compiles, assembles and maps, and writes the map as JSON.
fn ours(entry: &Path) {
    let cache = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let cache_folder = Some(cache.path().to_owned());
    let options = Options { compiler: Choice::Folder(node_packages()), cache_folder, ..Options::default() };
    let build = stackmark_tvm_build::build(entry, &options).unwrap();
    assert!(build.fallback.is_none());
    black_box(build.map.to_json());
}

fn main() {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    node_packages();
    for shape in SHAPES {
        let (entry, source) = (folder.path().join(format!("{}.tolk", shape.name)), shape.source());
        fs::write(&entry, &source).unwrap();
        // In turns, so that a slow spell of the machine falls on both.
        let (theirs, own) = (0..RUNS).map(|_| (seconds(|| official(&entry)), seconds(|| ours(&entry)))).unzip();
        let (theirs, own, lines) = (median(theirs), median(own), source.lines().count());
        println!(
            "{:<12} {lines} lines   tolk-js {theirs:.2} s   Stackmark {own:.2} s   ratio {:.2}",
            shape.name,
            own / theirs
        );
    }
}
