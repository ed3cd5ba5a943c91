//! The tree.

use std::ops::Range;

use num_bigint::BigInt;

/// What a node is, with its children in order. A child marked `?` may be [`Kind::Absent`]; `…` means any number.
///
/// Any expression can stand as a statement, with no node around it.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Kind {
    /// Stands in for an optional child, with an empty range.
    Absent,
    /// An identifier, `self`, the `_` of a declaration, or the index in `pair.0`. See [`Node::name`].
    Name,
    /// A whole type, without children.
    Type,

    /// Declarations…, each after its [`Kind::Annotation`]s.
    File,
    /// `tolk 1.4`
    Version,
    /// The [`Kind::String`] that names the file.
    Import,
    /// `contract C { … }`: name, [`Kind::Field`]…
    Contract,
    /// `@method_id(1)`: arguments… [`Node::name`] gives `method_id`.
    Annotation,
    /// Name, type.
    Global,
    /// Name, type?, value.
    Constant,
    /// Name, type (or [`Kind::Builtin`]).
    TypeAlias,
    /// Opcode?, name, [`Kind::StructField`]…
    Struct,
    /// Name, type, default value?
    StructField,
    /// Name, type?, [`Kind::EnumMember`]…
    Enum,
    /// Name, value?
    EnumMember,
    /// Receiver type?, name, [`Kind::Parameters`], return type?, body. See [`Function`](super::Function).
    Function {
        /// Whether it is a `get fun`.
        getter: bool,
    },
    /// [`Kind::Parameter`]…
    Parameters,
    /// Name, type?, default value?
    Parameter {
        /// Whether it is declared `mutate`.
        mutate: bool,
    },
    /// An `asm` body: [`Kind::String`]…
    Asm,
    /// The word `builtin`, for a body.
    Builtin,

    /// Statements… A lone `;` leaves no node.
    Block,
    /// `var` or `val`: pattern, value? The pattern is a [`Kind::Local`], or a [`Kind::Tensor`] or [`Kind::Brackets`] of
    /// patterns. Without a value, the compiler's range is that of the pattern.
    Declaration {
        /// Whether it is `var`.
        mutable: bool,
    },
    /// A variable being declared: name, type?
    Local,
    /// Condition, block, else? (a block, or the `If` of `else if`).
    If,
    /// Condition, block.
    While,
    /// Block, condition.
    DoWhile,
    /// Count, block.
    Repeat,
    /// Block, [`Kind::CatchVariables`], block.
    Try,
    /// `(code, argument)`: none, one or two names.
    CatchVariables,
    /// `assert (c) throw e` and `assert (c, e)`: condition, exit code.
    Assert,
    /// Exit code, argument?
    Throw,
    /// Value?
    Return,
    /// `break`, from Tolk 1.5 on.
    Break,
    /// `continue`, from Tolk 1.5 on.
    Continue,

    /// `=`: target, value.
    Assign,
    /// `+=` and the like, with the operator as written: target, value.
    CompoundAssign(&'static str),
    /// Condition, value if true, value if false.
    Ternary,
    /// `??`: left, right.
    Coalesce,
    /// `&&`: left, right.
    And,
    /// `||`: left, right.
    Or,
    /// Any other infix operator, as written: left, right.
    Binary(&'static str),
    /// `!`, `~`, `-` or `+`: operand.
    Unary(&'static str),
    /// `is` or `!is`: value, type.
    Is {
        /// Whether it is `!is`.
        negated: bool,
    },
    /// Value, type.
    As,
    /// Postfix `!`: value.
    NotNull,
    /// Callee, [`Kind::Arguments`]. A method's callee is a [`Kind::Member`] of its receiver.
    Call,
    /// [`Kind::Argument`]…
    Arguments,
    /// Value.
    Argument {
        /// Whether it is passed with `mutate`.
        mutate: bool,
    },
    /// `object.name` or `object.0`: object, name.
    Member,
    /// A variable, constant, function or type used as an expression: name.
    Reference,
    /// `_` as an expression.
    Underscore,
    /// `(a, b)` or `()`: items…
    Tensor,
    /// `[a, b]`: items…
    Brackets,
    /// `Point { x, y: 1 }`: type?, [`Kind::Fields`].
    Object,
    /// The braces of an object: [`Kind::Field`]…
    Fields,
    /// Name, value. The shorthand `{ x }` has only the value, a [`Kind::Reference`].
    Field,
    /// Subject (an expression or a [`Kind::Declaration`]), [`Kind::Arm`]…
    Match,
    /// Pattern, body. The pattern is a type (which may turn out to name a constant), an expression or [`Kind::Else`].
    /// The body is a block, an expression or a statement.
    Arm,
    /// The `else` pattern.
    Else,
    /// [`Kind::Parameters`], return type?, block.
    Lambda,
    /// Value.
    Lazy,
    /// With its sign, if any.
    Integer,
    /// With its quotes.
    String,
    /// `true` or `false`.
    Bool(bool),
    /// `null`.
    Null,
}

/// A piece of syntax.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Node {
    /// What it is.
    pub kind: Kind,
    /// Its bytes in the text, as the compiler counts them.
    pub range: Range<usize>,
    /// As [`Kind`] lists them.
    pub children: Vec<Node>,
    pub(super) height: usize,
}

impl Node {
    pub(super) fn leaf(kind: Kind, range: Range<usize>) -> Self {
        Self { kind, range, children: Vec::new(), height: 1 }
    }

    /// The child at `index`, unless there is none or it is [`Kind::Absent`].
    pub fn child(&self, index: usize) -> Option<&Node> {
        self.children.get(index).filter(|child| child.kind != Kind::Absent)
    }

    /// The node's text in `source`, the text that was parsed.
    pub fn text<'a>(&self, source: &'a str) -> &'a str {
        let end = (self.range.end..source.len()).find(|&at| source.is_char_boundary(at)).unwrap_or(source.len());
        source.get(self.range.start..end).unwrap_or_default()
    }

    /// What a name or annotation says, without backticks or `@`; for other nodes, what their first name child says.
    pub fn name<'a>(&self, source: &'a str) -> Option<&'a str> {
        let Range { start, end } = self.range;
        match self.kind {
            Kind::Name if source.as_bytes().get(start) == Some(&b'`') => source.get(start + 1..=end),
            Kind::Name => source.get(start..end),
            Kind::Annotation => source.get(start + 1..end)?.split(|c| !super::lexer::is_annotation_char(c)).next(),
            _ => self.children.iter().find(|child| child.kind == Kind::Name)?.name(source),
        }
    }

    /// The value of a [`Kind::Integer`], whose text may have signs and parentheses before its digits.
    pub fn integer(&self, source: &str) -> Option<BigInt> {
        let text: String = self.text(source).chars().filter(|c| !"()_+".contains(*c) && !c.is_whitespace()).collect();
        let digits = text.trim_start_matches('-');
        let magnitude = match digits.split_at_checked(2) {
            Some(("0x", digits)) => BigInt::parse_bytes(digits.as_bytes(), 16),
            Some(("0b", digits)) => BigInt::parse_bytes(digits.as_bytes(), 2),
            _ => BigInt::parse_bytes(digits.as_bytes(), 10),
        }?;
        let minus_signs = text.len() - digits.len();
        Some(if minus_signs % 2 == 1 { -magnitude } else { magnitude })
    }

    /// The [`Kind::Name`] of the function or method that a [`Kind::Call`] calls, if it calls one by name.
    pub fn callee_name(&self) -> Option<&Node> {
        self.child(0)?.children.iter().rfind(|child| child.kind == Kind::Name)
    }

    /// The opening keyword of an `if` or a loop, which the compiler marks on its own before the statement runs, or of a
    /// lambda, where it stands for the name in `enter_fun` (and is `(fu` if the lambda is in parentheses).
    pub fn keyword(&self) -> Option<Range<usize>> {
        let keyword = match self.kind {
            Kind::If => "if",
            Kind::While => "while",
            Kind::DoWhile => "do",
            Kind::Repeat => "repeat",
            Kind::Lambda => "fun",
            _ => return None,
        };
        Some(self.range.start..self.range.start + keyword.len())
    }

    /// This node and all below it, parents first, in source order.
    pub fn descendants(&self) -> impl Iterator<Item = &Node> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(node.children.iter().rev());
            Some(node)
        })
    }

    /// The nodes that hold `range`, from this one inward. Several of the last may have that very range, as an argument
    /// and its value do.
    pub fn enclosing(&self, range: Range<usize>) -> impl Iterator<Item = &Node> {
        let Range { start, end } = range;
        let holds = move |node: &&Node| node.range.start <= start && end <= node.range.end;
        std::iter::successors(Some(self).filter(holds), move |node| {
            let first = node.children.partition_point(|child| child.range.end < end);
            node.children.get(first).filter(holds)
        })
    }
}

/// All of a node's text. Its range is two bytes short if it ends with a name in backticks.
pub fn extent(node: &Node, text: &str) -> Range<usize> {
    let Range { start, end } = node.range;
    let is_cut = |it: &Node| it.kind == Kind::Name && it.range.end == end && text[it.range.start..].starts_with('`');
    start..if node.descendants().any(is_cut) { end + 2 } else { end }
}
