//! Random programs, each written twice with the same lines: plainly, and with probes that tell what really runs.
//!
//! A probed twin calls two functions. `probe(line, values…)` comes before each statement, with the values of
//! [`Twins::names`]. `note(line, what)` tells of an arm of a decision by its number, or of a function's [`ENTRY`].
//! All functions draw on the same few names, so that variables shadow each other and callees repeat their callers'.

pub mod func;
pub mod tolk;

/// The names of the integer variables.
const INTEGERS: [&str; 6] = ["a", "b", "s", "x", "y", "z"];
/// A failure's exit code is this plus its line.
pub const FAILURE: i64 = 1000;
/// The ids that a program's methods may have, each of which takes two integers.
pub const ENTRIES: std::ops::Range<i32> = 70_000..70_003;
/// What `note` is given when a function starts.
pub const ENTRY: u32 = 2;

pub struct Twins {
    pub plain: String,
    pub probed: String,
    /// The variables, or their fields, that a probe is given. It gets 0 for one that is not in scope.
    pub names: Vec<&'static str>,
    /// The lines before this have no probes.
    pub first_line: u32,
    /// The number of the next line.
    line: u32,
    /// The variables of each open block.
    scopes: Vec<Vec<&'static str>>,
}

impl Twins {
    fn new(prelude: &str, names: Vec<&'static str>) -> Self {
        let line = prelude.lines().count() as u32 + 1;
        Self {
            plain: prelude.to_owned(),
            probed: prelude.to_owned(),
            names,
            first_line: line,
            line,
            scopes: Vec::new(),
        }
    }

    /// Writes a line that differs between the twins.
    fn write_each(&mut self, plain: &str, probed: &str) {
        self.plain += &format!("{plain}\n");
        self.probed += &format!("{probed}\n");
        self.line += 1;
    }

    /// Writes a line with one statement.
    fn statement(&mut self, text: &str) {
        self.write_each(text, &format!("{} {text}", self.probe(self.line)));
    }

    /// Writes the line that opens a function's body.
    fn open_function(&mut self, header: &str, parameters: &[&'static str]) {
        self.write_each(header, &format!("{header} {}", note(self.line, ENTRY)));
        self.scopes = vec![parameters.to_vec()];
    }

    /// Writes an `if` on one line, whose only arm is one statement or none.
    fn short_if(&mut self, head: &str, statement: Option<&str>) {
        let line = self.line;
        // The line's hits are those of the `if`, so the inner probe is told apart by its sign.
        let (plain, probed) = match statement {
            Some(text) => (text, format!("{} {text}", self.probe(-i64::from(line)))),
            None => ("", String::new()),
        };
        self.write_each(
            &format!("{head} {{ {plain} }}"),
            &format!("{} {head} {{ {} {probed} }} else {{ {} }}", self.probe(line), note(line, 0), note(line, 1)),
        );
    }

    /// The call of `probe` for a line, with the variables that are in scope now.
    fn probe(&self, line: impl Into<i64>) -> String {
        let value = |name: &&'static str| if self.has(name.split('.').next().unwrap()) { *name } else { "0" };
        format!("probe({}, {});", line.into(), self.names.iter().map(value).collect::<Vec<_>>().join(", "))
    }

    fn has(&self, name: &str) -> bool {
        self.scopes.iter().flatten().any(|it| *it == name)
    }

    /// Whether the innermost block has not declared this name.
    fn is_free(&self, name: &str) -> bool {
        !self.scopes.last().unwrap().contains(&name)
    }

    fn declare(&mut self, name: &'static str) {
        self.scopes.last_mut().unwrap().push(name);
    }

    /// The integer variables that are in scope.
    fn integers(&self) -> Vec<&'static str> {
        self.scopes.iter().flatten().copied().filter(|name| INTEGERS.contains(name)).collect()
    }
}

fn note(line: u32, what: u32) -> String {
    format!("note({line}, {what});")
}
