//! The two texts, written at once from lines with signs for what differs.
//!
//! | sign | in the probed program |
//! |---|---|
//! | `§` | the line's probe, as a statement |
//! | `#` | the line's probe, before a condition |
//! | `¶` | counts a line that has no statement |
//! | `⟦text⟧` | text that only it has |
//! | `⟨text⟩` | nothing: only the plain program has the text |
//! | `‹7›` | nothing: decision 7 starts here |

use std::collections::HashMap;
use std::fmt::Write;

use stackmark_map::LineColumn;

const PRELUDE: &str = "\
const K = 5
struct P { x: int = 3, y: int = K }
struct (0x1) A { a: uint8, m: int8?, b: uint8 }
struct (0x2) B { c: uint8 }
type AB = A | B
global g: int
fun main() {}
fun touch(): void asm \"NOP\"
fun A.sum(self): int { return self.a + self.b; }
@noinline fun whole(value: A): int { return value.b; }
@noinline fun pack(n: int): cell { return (A { a: n & 7, m: (n & 1) == 0 ? null : 3, b: 9 }).toCell(); }
@noinline fun either(n: int): cell { return (n & 1) == 0 ? pack(n >> 1) : (B { c: n & 15 }).toCell(); }
@noinline fun bits(n: int): slice { return beginCell().storeInt(n * 77, 256).storeInt(-n, 256).storeInt(n, 256).endCell().beginParse(); }
";

const REPORTERS: &str = "\
@noinline fun reach(line: int) { touch(); }
@noinline fun took(decision: int, arm: int): bool { touch(); return true; }
@noinline fun firstIf(decision: int, c: bool): bool { took(decision, c ? 0 : 1); return c; }
@noinline fun firstUnless(decision: int, c: bool): bool { took(decision, c ? 1 : 0); return c; }
@noinline fun firstIfNull<T>(decision: int, value: T?): T? { took(decision, value == null ? 0 : 1); return value; }
";

/// The lines before this one are the prelude's, and have no probes.
pub fn first_line() -> u32 {
    PRELUDE.lines().count() as u32 + 1
}

pub struct Twins {
    pub plain: String,
    pub probed: String,
    /// Where each decision starts in the plain program, by the number that it reports.
    pub decisions: HashMap<u32, LineColumn>,
    /// By line: variables, or fields such as `v.a`, whose values must be shown there.
    pub promised: HashMap<u32, Vec<String>>,
    /// The method ids of the functions to call, each with two integers.
    pub entries: Vec<i32>,
    probes: String,
    line: u32,
}

impl Twins {
    pub(super) fn new() -> Self {
        let (decisions, promised, entries) = Default::default();
        let (plain, probed, probes) = (PRELUDE.into(), PRELUDE.into(), REPORTERS.into());
        Self { plain, probed, decisions, promised, entries, probes, line: first_line() }
    }

    /// `variables` has the name and type of each one in scope.
    pub(super) fn write_line(&mut self, text: &str, variables: &[(String, &str)]) {
        let line = self.line;
        let names: Vec<_> = variables.iter().map(|(name, _)| name.as_str()).collect();
        let probe = format!("probe{line}({})", names.join(", "));
        if text.contains(['§', '#']) {
            let typed: Vec<_> = variables.iter().map(|(name, ty)| format!("_{name}: {ty}")).collect();
            let typed = typed.join(", ");
            writeln!(self.probes, "@noinline fun probe{line}({typed}): bool {{ touch(); return true; }}").unwrap();
        }
        if text.starts_with('}') {
            // The block has ended, and with it what its last statement declared.
            self.promised.remove(&line);
        }

        let (mut plain, mut probed) = (String::new(), String::new());
        let (mut in_plain, mut in_probed) = (true, true);
        let mut signs = text.chars();
        while let Some(sign) = signs.next() {
            match sign {
                '§' => probed += &format!("{probe}; "),
                '#' => probed += &format!("{probe} && "),
                '¶' => probed += &format!(" reach({line});"),
                '⟦' | '⟧' => in_plain = sign == '⟧',
                '⟨' | '⟩' => in_probed = sign == '⟩',
                '‹' => {
                    let number: String = signs.by_ref().take_while(|&digit| digit != '›').collect();
                    self.decisions.insert(number.parse().unwrap(), LineColumn { line, column: plain.len() as u32 + 1 });
                }
                _ => {
                    plain.extend(in_plain.then_some(sign));
                    probed.extend(in_probed.then_some(sign));
                }
            }
        }
        writeln!(self.plain, "{plain}").unwrap();
        writeln!(self.probed, "{probed}").unwrap();
        self.line += 1;
    }

    /// The value must be shown on the next line.
    pub(super) fn promise(&mut self, value: &str) {
        self.promised.entry(self.line).or_default().push(value.to_owned());
    }

    pub(super) fn finish(mut self, line_end: &str) -> Self {
        self.probed += &self.probes;
        self.plain = self.plain.replace('\n', line_end);
        self
    }
}
