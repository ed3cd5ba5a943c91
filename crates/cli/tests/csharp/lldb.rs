//! `stackmark gdb`, with the real LLDB attached, and with clients that misbehave.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use stackmark_testbed::{PATIENCE, Run, Trial, program, read_json, trials};

use crate::exports::{LEVELS, built, line};
use crate::{folder_of, stackmark};

pub fn trials() -> Vec<Trial> {
    trials![
        lldb_stops_at_lines_and_shows_the_variables_of_every_frame,
        a_trap_stops_at_its_line,
        an_endless_loop_can_be_interrupted,
        a_client_that_leaves_or_talks_nonsense_ends_the_server,
        what_cannot_be_served_is_refused,
    ]
}

struct Server {
    process: Child,
    out: BufReader<ChildStdout>,
    address: SocketAddr,
}

impl Server {
    fn start(folder: &Path, program: &str) -> Self {
        let mut command = stackmark(folder, &format!("gdb --json {program}"));
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut out, mut line) = (BufReader::new(process.stdout.take().unwrap()), String::new());
        out.read_line(&mut line).unwrap();
        let address = read_json("gdb", &line)[0]["address"].as_str().unwrap().parse().unwrap();
        let server = Self { process, out, address };
        assert!(server.address.ip().is_loopback());
        server
    }

    fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    }

    /// Has LLDB carry out each command, and expects its answer to have these texts in this order.
    #[track_caller]
    fn debug(&self, script: &[(&str, &[&str])]) {
        let connect = format!("process connect --plugin wasm connect://{}", self.address);
        let mut lldb = program("lldb-22");
        lldb.args(["--no-lldbinit", "--batch", "-o", &connect]);
        // After a signal, batch mode goes on with the commands of `-k`, which count from the stop.
        let signal = script.iter().position(|(_, texts)| texts.iter().any(|text| text.starts_with("SIG")));
        for (index, (command, _)) in script.iter().enumerate() {
            lldb.args([if signal.is_some_and(|signal| signal < index) { "-k" } else { "-o" }, command]);
        }
        let ran = lldb.run().succeeds();
        let answers: Vec<_> = ran.stdout.split("(lldb) ").skip(2).collect();
        assert_eq!(answers.len(), script.len(), "{}{}", ran.stdout, ran.stderr);
        for (mut answer, (command, texts)) in answers.into_iter().zip(script) {
            for text in *texts {
                answer = answer
                    .split_once(text)
                    .unwrap_or_else(|| panic!("no {text:?} after `{command}`:\n{}", ran.stdout))
                    .1;
            }
        }
    }

    /// Its exit status, and all that it printed.
    fn finish(&mut self) -> (Option<i32>, String) {
        let mut text = String::new();
        (&mut self.out).chain(self.process.stderr.take().unwrap()).read_to_string(&mut text).unwrap();
        (self.process.wait().unwrap().code(), text)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn place(comment: &str) -> String {
    format!("Debugged.cs:{}", line(comment))
}

fn lldb_stops_at_lines_and_shows_the_variables_of_every_frame() {
    let stop_at = |comment| format!("tbreak {}", place(comment));
    let total = [
        "discount = 0.5",
        "debt = -7",
        "sum = 1099511627769",
        "(Row = -14, Height = 0.5, Floor = -5000000000)",
        "amount = 3",
    ];
    let reserve = ["captured = 22", "_length = 2", "last = 1"];
    for level in LEVELS {
        let mut server = Server::start(built(), &format!("{level}/Debugged.wasm"));
        server.debug(&[
            ("tbreak Total", &[]),
            ("continue", &["Shop.Total(order=0x", "discount=0.5, debt=-7)", "long sum = (1L << 40) + debt;"]),
            ("frame variable sum", &["<variable not available>"]),
            (&stop_at("loop"), &[]),
            ("continue", &[&place("loop")]),
            ("frame variable", &total),
            ("print (long long)debt", &["(long long) -7"]),
            ("print *order", &["Size = Large"]),
            ("print *order->Customer", &["Length = 3", "u\"Zoë\""]),
            ("print order->Amounts->items[2]", &["(int) 5"]),
            (&stop_at("inlined"), &[]),
            ("continue", &["Shop.Doubled(single=3)", &place("inlined")]),
            ("frame variable twice", &["= 6"]),
            ("bt", &["Shop.Doubled", "Shop.Total", &place("loop"), "Program.Main", &place("main")]),
            ("up", &[]),
            ("frame variable", &total),
            ("up", &[]),
            ("print order->Amounts->Length", &["(int) 3"]),
            (&stop_at("next"), &[]),
            ("continue", &[&place("next")]),
            ("next", &[&format!("Debugged.cs:{}", line("next") + 1)]),
            ("print sum + Shop::calls", &["1099511627816"]),
            (&stop_at("deepest"), &[]),
            ("continue", &["recursive", "Shop.Count(depth=0, step=12)"]),
            ("finish", &["Shop.Count(depth=1, step=11)", &place("recursion")]),
            ("frame variable above", &["= 10"]),
            (&stop_at("stackalloc"), &[]),
            ("continue", &["Shop.Reserve(count=2)"]),
            ("frame variable", &reserve),
            (&stop_at("funclet"), &[]),
            ("continue", &[&place("funclet")]),
            ("frame variable", &reserve),
            ("print seats._reference[last]", &["(int) 22"]),
            ("continue", &["SIGABRT"]),
            ("bt", &["Program.Main", &place("unhandled")]),
            ("continue", &["exited with status = 134"]),
        ]);
        let (status, printed) = server.finish();
        assert!(status == Some(1) && printed.starts_with("Zoë 1099511627793"), "{status:?}: {printed}");
    }
}

fn a_trap_stops_at_its_line() {
    let mut server = Server::start(built(), "O2/Debugged.wasm -- trap");
    server
        .debug(&[("continue", &["SIGSEGV", "Shop.Trap", &place("trap")]), ("continue", &["exited with status = 134"])]);
    assert_eq!(server.finish().0, Some(1));
}

fn an_endless_loop_can_be_interrupted() {
    let folder = folder_of(&[("Spin.cs", "Console.WriteLine(\"in\");\nwhile (true) { }")]);
    let mut server = Server::start(folder.path(), "Spin.cs");
    let mut client = server.connect();
    client.write_all(b"$c#63").unwrap();
    server.out.read_line(&mut String::new()).unwrap();
    client.write_all(b"\x03").unwrap();
    let mut reply = [0; 5];
    client.read_exact(&mut reply).unwrap();
    assert_eq!(&reply, b"+$T02", "SIGINT");

    // Nor does the program outlive a client that goes while it runs.
    client.write_all(b"$c#63").unwrap();
    drop(client);
    assert_eq!(server.finish().0, Some(0));
}

fn a_client_that_leaves_or_talks_nonsense_ends_the_server() {
    let cases: [(&[u8], _); 4] =
        [(b"", 0), (b"$qWasmCallStack", 0), (b"GET / HTTP/1.1\r\n\r\n", 2), (b"$qWasmLocal:0;0#00", 2)];
    for (bytes, expected) in cases {
        let mut server = Server::start(built(), "O2/Debugged.wasm");
        server.connect().write_all(bytes).unwrap();
        let (status, printed) = server.finish();
        assert!(status == Some(expected) && printed.contains("gdb-remote") == (expected == 2), "{status:?}: {printed}");
    }
}

fn what_cannot_be_served_is_refused() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let gdb = |line: &str| stackmark(built(), &format!("gdb {line}")).run();
    gdb(&format!("O2/Debugged.wasm --port {port}")).assert_ends(2, &[&format!("cannot listen on port {port}")]);
    fs::copy(built().join("O2/Debugged.wasm"), built().join("Alone.wasm")).unwrap();
    gdb("Alone.wasm").assert_ends(2, &["Alone.wasm has no map"]);
    gdb("wallet.tolk").assert_ends(2, &["only C#"]);
}
