//! What a corpus comes to. Every program and every run of it is in one of these counts, or is named.

use std::collections::{BTreeMap, HashSet};
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use stackmark_map::target::Code;
use stackmark_map::{MarkKind, Precision, SourceMap, Span};
use stackmark_report::problem_text;
use stackmark_testbed::assert_snapshot;
use stackmark_tools::verify::{Comparison, Problem, Verdict};
use stackmark_tvm_build::compiler::{Error, Options, compile};
use stackmark_tvm_run::parse_argument;

use crate::built::Built;

/// The instructions of some code, its method dispatcher included.
#[derive(Clone, Copy, Default)]
pub struct Instructions {
    all: usize,
    /// Those that belong to a statement, and not by a guess.
    with_line: usize,
}

impl Instructions {
    pub fn of(map: &SourceMap) -> Self {
        let mut instructions = Self::default();
        instructions.add(map);
        instructions
    }

    /// On TVM each instruction has a site. So has the implicit return at the end of a cell or a block.
    fn add(&mut self, map: &SourceMap) {
        for site in map.sites.iter().filter(|site| site.position.end == 0) {
            self.all += 1;
            if let Some(owner) = site.owner.map(|owner| &map[owner]) {
                let is_of_statement = map.precision != Precision::Function && owner.kind != MarkKind::Entry;
                self.with_line += usize::from(is_of_statement && !owner.approximate);
            }
        }
    }
}

impl Display for Instructions {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} of {} ({:.1}%)", self.with_line, self.all, 100.0 * self.with_line as f64 / self.all as f64)
    }
}

#[derive(Default)]
pub struct Figures {
    /// Programs are named from here.
    root: PathBuf,
    programs: usize,
    instructions: Instructions,
    /// Lines on which statements start.
    placed_lines: usize,
    unplaced_lines: usize,
    runs: usize,
    verdict: Verdict,
    /// How often each thing fell short, by what it is and its program.
    shortfalls: BTreeMap<(&'static str, String), u64>,
}

impl Figures {
    pub fn of(root: &Path) -> Self {
        Self { root: root.to_owned(), ..Self::default() }
    }

    /// Builds a program and checks its map. Gives nothing if the official compiler itself refuses the program.
    pub fn build(&mut self, path: &Path, options: &Options) -> Option<Built> {
        if let Err(Error::Compile(_) | Error::Refused(_)) = compile(path, options) {
            self.note("refused by the official compiler", path, 1);
            return None;
        }
        let built = Built::with(path, options);
        let map = &*built.map;
        assert_eq!(built.static_verdict().findings, [], "{}", path.display());
        assert!(map.notes.iter().all(|note| !note.contains("only the methods")), "{}: {:?}", path.display(), map.notes);
        self.note("mapped by function only", path, u64::from(map.precision == Precision::Function));

        self.programs += 1;
        self.instructions.add(map);
        let listed = built.program.instructions().unwrap().into_iter().filter(|it| it.position.end == 0).count();
        assert_eq!(Instructions::of(map).all, listed, "{} has instructions without a site", path.display());
        let line = |span: &Span| (span.file, span.start.line);
        let unplaced: HashSet<_> = map.unplaced.iter().map(line).collect();
        let lines: HashSet<_> = map.statements.iter().map(|it| line(&it.span)).collect();
        self.placed_lines += lines.difference(&unplaced).count();
        self.unplaced_lines += unplaced.len();
        Some(built)
    }

    /// Runs and verifies a case of the program at `path`.
    pub fn run(&mut self, path: &Path, built: &Built, method_id: i32, arguments: &[String]) {
        let arguments = arguments.iter().map(|text| parse_argument(text).unwrap()).collect();
        let Verdict { skipped, withheld, .. } = self.verdict;
        match built.verify(&mut self.verdict, method_id, arguments) {
            Comparison::Whole => {}
            Comparison::WithoutValues(None) => self.note("runs that only a twin without values follows", path, 1),
            Comparison::WithoutValues(Some(_)) => self.note("runs whose twin with values does not compile", path, 1),
            Comparison::Unmatched => self.note("runs that no twin follows", path, 1),
            Comparison::NoTwin(why) => {
                println!("{}: {why}", path.display());
                self.note("runs without a twin", path, 1);
            }
        }
        self.runs += 1;
        self.note("runs whose arguments are not of the parameters' types", path, self.verdict.skipped - skipped);
        self.note("values withheld", path, self.verdict.withheld - withheld);
    }

    pub fn note(&mut self, what: &'static str, path: &Path, times: u64) {
        if times > 0 {
            let name = path.strip_prefix(&self.root).unwrap().to_string_lossy().replace('\\', "/");
            *self.shortfalls.entry((what, name)).or_default() += times;
        }
    }

    pub fn assert_nothing_is_wrong(&self) {
        let describe = |problem: &Problem| {
            let (file, line) = problem.place.as_ref().map_or((None, None), |place| (place.file.as_deref(), place.line));
            format!("{}:{}: {}\n", file.unwrap_or_default(), line.unwrap_or_default(), problem_text(problem))
        };
        assert!(self.verdict.wrong == 0, "{}", self.verdict.findings.iter().map(describe).collect::<String>());
    }

    /// Fails if anything is wrong, or if a figure is not the one in the snapshot of this name.
    pub fn assert_are(&self, name: &str) {
        self.assert_nothing_is_wrong();
        assert_figures(&self.to_string(), name);
    }
}

impl Display for Figures {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "programs: {}", self.programs)?;
        writeln!(out, "instructions with a line: {}", self.instructions)?;
        writeln!(out, "lines: {} placed, {} unplaced", self.placed_lines, self.unplaced_lines)?;
        if let Some(share) = self.verdict.variables.known_share() {
            writeln!(out, "runs: {}\navailability: {:.1}%", self.runs, 100.0 * share)?;
        }
        if let Some(twin) = self.verdict.twin {
            writeln!(out, "compared with twins: {:?}\nnot compared: {:?}", twin.compared, twin.not_compared)?;
        }
        for ((what, program), times) in &self.shortfalls {
            match times {
                1 => writeln!(out, "{what}: {program}")?,
                _ => writeln!(out, "{what}: {program} ({times})")?,
            }
        }
        Ok(())
    }
}

/// `docs/figures.md` quotes these snapshots, so change it with them.
#[track_caller]
pub fn assert_figures(text: &str, name: &str) {
    assert_snapshot(text, format!("tests/maps/figures/{name}.txt"));
}
