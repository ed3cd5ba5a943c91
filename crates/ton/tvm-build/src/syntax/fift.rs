//! A compiler's Fift text as a tree of lines, with what its comments say of each.

/// A line of the Fift text, counted from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FiftLine(usize);

impl FiftLine {
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// The lines of a Fift text, each with its index.
pub(crate) fn lines(fift: &str) -> impl Iterator<Item = (FiftLine, &str)> {
    (0..).map(FiftLine).zip(fift.split('\n'))
}

/// A program in Fift, as a compiler lays it out: one instruction a line.
pub(crate) struct Script<'a> {
    pub procedures: Vec<Procedure<'a>>,
    /// In the order that numbers them from 1.
    pub globals: Vec<&'a str>,
}

pub(crate) struct Procedure<'a> {
    pub name: &'a str,
    pub method_id: Option<i64>,
    /// The file and line that the comment above it gives.
    pub origin: Option<(&'a str, u32)>,
    pub body: Block<'a>,
}

#[derive(Default)]
pub(crate) struct Block<'a> {
    /// The first line inside it.
    pub start: FiftLine,
    /// The line that closes it.
    pub end: FiftLine,
    pub words: Vec<Word<'a>>,
    /// The stack comment at its start.
    pub first_stack: Option<&'a str>,
    /// The stack comment at its end.
    pub last_stack: Option<&'a str>,
}

/// A line of code, with the blocks that it opens.
pub(crate) struct Word<'a> {
    pub line: FiftLine,
    pub code: &'a str,
    pub blocks: Vec<Block<'a>>,
    /// The number of the latest source line that was quoted. The compiler quotes a line only when the number changes.
    pub quote: Option<u32>,
    /// The comment that names the stack's entries just before it, bottom first.
    pub stack: Option<&'a str>,
}

impl Word<'_> {
    /// The line that closes its last block, or else its own.
    pub fn last_line(&self) -> FiftLine {
        self.blocks.last().map_or(self.line, |last| last.end)
    }

    /// For a conditional, whether it jumps to its block, so that control does not come back.
    pub fn jumps(&self) -> bool {
        self.code.contains("JMP")
    }

    /// For a conditional, whether its first block runs on a value other than zero.
    pub fn first_if_nonzero(&self) -> Option<bool> {
        match self.code {
            "IF:<{" | "IFJMP:<{" => Some(true),
            "IFNOT:<{" | "IFNOTJMP:<{" => Some(false),
            _ => None,
        }
    }

    /// For a conditional throw, whether it goes on if the value is other than zero.
    pub fn passes_if_nonzero(&self) -> Option<bool> {
        match self.code.rsplit(' ').next()? {
            "THROWIFNOT" | "THROWANYIFNOT" | "THROWARGIFNOT" | "THROWARGANYIFNOT" => Some(true),
            "THROWIF" | "THROWANYIF" | "THROWARGIF" | "THROWARGANYIF" => Some(false),
            _ => None,
        }
    }
}

impl<'a> Script<'a> {
    pub fn read(fift: &'a str) -> Self {
        let mut script = Self { procedures: Vec::new(), globals: Vec::new() };
        let mut ids = std::collections::HashMap::new();
        let (mut declared, mut origin) = (0, None);
        let mut reader = Reader::default();
        for (index, line) in lines(fift) {
            let (code, stack) = split(line);
            if !reader.open.is_empty() {
                if let Some(body) = reader.take(index, line, code, stack)
                    && let Some(procedure) = script.procedures.last_mut()
                {
                    procedure.body = body;
                }
                continue;
            }
            match code.split(' ').collect::<Vec<_>>()[..] {
                ["DECLPROC", name] => {
                    let fixed = stackmark_tvm_asm::entry_point_id(name);
                    declared += i64::from(fixed.is_none());
                    ids.insert(name, fixed.unwrap_or(declared));
                }
                [id, "DECLMETHOD", name] => ids.extend(id.parse().map(|id| (name, id))),
                ["DECLGLOBVAR", name] => script.globals.push(name),
                [name, "PROC:<{" | "PROCREF:<{" | "PROCINLINE:<{"] => {
                    let (method_id, body) = (ids.get(name).copied(), Block::default());
                    script.procedures.push(Procedure { name, method_id, origin: origin.take(), body });
                    reader.open_block(index, stack);
                }
                _ => {
                    origin = line.trim().strip_prefix("// ").and_then(place);
                }
            }
        }
        script
    }
}

/// The file and line of `file:line` or `file:line:column`.
fn place(comment: &str) -> Option<(&str, u32)> {
    let (rest, last) = comment.rsplit_once(':')?;
    let with_column = rest.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)));
    with_column.or(Some((rest, last.parse().ok()?)))
}

/// A line's code, and its stack comment.
fn split(line: &str) -> (&str, Option<&str>) {
    let line = line.trim_start();
    if line.starts_with("//") {
        return ("", None);
    }
    let (code, stack) = line.rsplit_once("\t//").map_or((line, None), |(code, stack)| (code, Some(stack.trim())));
    (code.split(" //").next().unwrap_or(code).trim_end(), stack)
}

#[derive(Default)]
struct Reader<'a> {
    open: Vec<Block<'a>>,
    quote: Option<u32>,
    /// How many blocks are open that an `asm` body opened in the middle of a line. Their lines are plain words.
    irregular: usize,
}

impl<'a> Reader<'a> {
    fn open_block(&mut self, line: FiftLine, stack: Option<&'a str>) {
        self.open.push(Block { start: line.next(), first_stack: stack, last_stack: stack, ..Block::default() });
    }

    /// Takes in a line of a procedure, and gives the procedure's body if the line ends it.
    fn take(&mut self, index: FiftLine, line: &'a str, code: &'a str, stack: Option<&'a str>) -> Option<Block<'a>> {
        if code.is_empty() {
            // A number after `...` is of the last line of what has just been quoted, and is left out here.
            let (number, _) = line.trim().strip_prefix("// ")?.split_once(": ")?;
            self.quote = Some(number.parse().ok()?);
            return None;
        }
        let count = |test: fn(&&str) -> bool| code.split(' ').filter(test).count();
        let (closed, opened) = (count(|token| token.starts_with("}>")), count(|token| token.ends_with("<{")));
        let is_regular = self.irregular == 0
            && closed == usize::from(code.starts_with("}>"))
            && opened == usize::from(code.ends_with("<{"));
        if !is_regular {
            self.irregular = (self.irregular + opened).saturating_sub(closed);
        }

        if is_regular && closed == 1 {
            let block = Block { end: index, ..self.open.pop()? };
            let Some(outer) = self.open.last_mut() else { return Some(block) };
            let word = outer.words.last_mut()?;
            word.blocks.push(block);
            if code == "}>CONT" {
                word.code = "CONT:<{";
            }
        } else {
            let (quote, block) = (self.quote, self.open.last_mut()?);
            block.words.push(Word { line: index, code, blocks: Vec::new(), quote, stack: block.last_stack });
        }
        self.open.last_mut()?.last_stack = stack;
        if is_regular && opened == 1 {
            self.open_block(index, stack);
        }
        None
    }
}
