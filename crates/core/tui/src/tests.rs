//! Keys in, and a drawn screen out.

use std::sync::{Arc, LazyLock};

use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::KeyCode;
use stackmark_tools::debugger::Debugger;
use stackmark_tvm_build::compiler::{Choice, Options};
use stackmark_tvm_run::{Contract, Entry, Program, Run};

use super::Screen;

/// With CRLF, a tab, wide characters and an escape sequence.
const SOURCE: &str = "struct Point { x: int, y: int }\r
@noinline\r
fun check(p: Point, sizes: array<int>) {\r
    assert (p.x < sizes.size()) throw 77;\r
    return p.y;\r
}\r
fun main(n: int) {\r
    var sizes: array<int> = [];\r
    repeat (60) { sizes.push(sizes.size() * n); }\r
    var p = Point { x: n, y: n + 1 };\r
    // 点 \x1b[2J\r
\t/* 点 */ p.x *= 10;\r
    return check(p, sizes) + p.x;\r
}\r
";

static PROGRAM: LazyLock<Arc<Program>> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("point.tolk");
    std::fs::write(&source, SOURCE).unwrap();
    let compiler = Choice::Folder(stackmark_testbed::node_packages());
    let options = Options { compiler, cache_folder: Some(folder.path().join("cache")), ..Options::default() };
    let build = stackmark_tvm_build::build(&source, &options).unwrap();
    Arc::new(Program::with_map(&build.code, Arc::new(build.map)).unwrap())
});

struct User {
    screen: Screen<'static>,
    terminal: Terminal<TestBackend>,
}

impl User {
    fn new(n: i64, width: u16, height: u16) -> Self {
        let call = move || Ok(Contract::new(PROGRAM.code().clone()).get_method(0, vec![Entry::integer(n)])?);
        let screen = Screen::new(Debugger::new(Run::new(PROGRAM.clone(), "main", call), None).unwrap()).unwrap();
        Self { screen, terminal: Terminal::new(TestBackend::new(width, height)).unwrap() }
    }

    fn types(&mut self, keys: &str) -> String {
        for key in keys.chars() {
            let code = match key {
                '\n' => KeyCode::Enter,
                '\t' => KeyCode::Tab,
                '⎋' => KeyCode::Esc,
                '↑' => KeyCode::Up,
                '→' => KeyCode::Right,
                '⇟' => KeyCode::PageDown,
                '⇲' => KeyCode::End,
                key => KeyCode::Char(key),
            };
            self.screen.press(code.into());
            self.terminal.draw(|frame| self.screen.draw(frame)).unwrap();
        }
        self.terminal.backend().to_string()
    }

    #[track_caller]
    fn sees(&mut self, keys: &str, texts: &[&str]) {
        let screen = self.types(keys);
        for text in texts {
            assert!(screen.contains(text), "no `{text}` in\n{screen}");
        }
    }
}

#[test]
fn every_pane_shows_the_failure_and_the_origin_of_its_value_is_a_key_away() {
    let mut user = User::new(7, 120, 40);
    let panes = ["4▶     assert (p.x", " = Point { x: 70, y: 8 }", "▶ check point.tolk:4", "  main point.tolk:13"];
    user.sees("c", &panes);
    user.sees("", &["uncaught exception 77", "▶  77 THROWIFNOT", "s0 = 0", "│ gas "]);
    user.sees("\t\tj", &["13▶     return check", "▶ main point.tolk:13"]);
    user.sees("\t\t\t\t\tjj\nj", &["▾ p", "    x ", "    y "]);
    user.sees("W", &["12▶ ", "`p.x` changes from 7 to 70"]);
}

#[test]
fn a_breakpoint_shows_where_it_landed_and_steps_go_both_ways() {
    let mut user = User::new(2, 120, 40);
    user.sees("jjjjb", &["●12 ", "point.tolk:12"]);
    user.sees("c", &["●12▶ ", " breakpoint 1 "]);
    user.sees("ns", &[" 3▶ fun check"]);
    user.sees("SN", &["●12▶ "]);
    user.sees("b", &[" 12▶ ", "removed breakpoint 1"]);
    user.sees("c", &["ended with exit code 0, result 23"]);
    user.sees("r", &[" 7▶ fun main", "at the start"]);
}

#[test]
fn commands_answer_or_say_what_is_wrong() {
    let mut user = User::new(2, 120, 40);
    user.sees(":log check x is {p.x}\n:break point.tolk:5 hits 1 if p.y == 3\nc", &["x is 20", "● 5▶ ", "◆ 3 "]);
    user.sees("pp.y * 2\n", &["p.y * 2: int = 6"]);
    user.sees(":↑ +\n", &["expected a value at column 10, found the end"]);
    user.sees(":break 99\n", &["has no code on or after line 99"]);
    user.sees(":jump\n", &["`jump` is not a command"]);
    user.sees("m", &["this execution sent no message"]);
    user.sees("l", &["point.tolk:5 hits 1 if p.y == 3"]);
}

#[test]
fn an_exception_stop_is_limited_to_exit_codes_or_leaves_them_out() {
    let mut user = User::new(7, 120, 40);
    for (codes, stops) in [
        ("77", true),
        ("all 5, 0x40..0x4d", true),
        ("except 76 78", true),
        ("78..99", false),
        ("uncaught except 77", false),
        ("caught 77", false),
    ] {
        let screen = user.types(&format!("r:catch {codes}\nc"));
        assert_eq!(screen.contains("uncaught exception 77"), stops, "{codes}:\n{screen}");
    }
    user.sees(":catch NO_SUCH\n", &["`NO_SUCH` is not an exit code"]);
    user.sees(":catch 9..3\n", &["ends before it starts"]);
    user.sees(":catch except\n", &["expected exit codes after"]);
}

#[test]
fn a_long_array_opens_a_page_at_a_time() {
    let mut user = User::new(2, 100, 70);
    user.sees(":break check\nc\tzj\n", &["49 = 98", "… 10 more"]);
    user.sees(&format!("{}\n", "j".repeat(51)), &["59 = 118"]);
}

#[test]
fn the_help_fits_the_smallest_usual_terminal_and_the_source_cannot_command_it() {
    let mut user = User::new(2, 80, 24);
    for (keys, text) in super::keys::HELP {
        user.sees("⎋?", &[keys, text]);
    }
    let screen = user.types("⎋:break 12\nc");
    assert!(screen.contains("\u{fffd}[2J") && !screen.contains(['\x1b', '\r', '\t']), "{screen}");
}

#[test]
fn no_keys_and_no_size_make_it_panic() {
    let keys: Vec<char> = "snocSNOCgrmMeflbwWp:?zjk\t\t\n\n⎋⎋↑→⇟⇲".chars().collect();
    let mut random = fastrand::Rng::with_seed(1);
    for (width, height) in [(1, 0), (1, 1), (7, 3), (20, 9), (80, 24)] {
        let mut user = User::new(7, width, height);
        user.types(&(0..600).filter_map(|_| random.choice(&keys)).collect::<String>());
        user.types("⎋q");
        assert!(user.screen.done);
    }
}
