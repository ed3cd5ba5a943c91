//! Every rule by which Fift's assembler chooses instructions and spreads them over cells.
//!
//! The hash of a contract depends on each threshold here, including those that are more cautious than they need be.
//! Nothing else in the crate knows them: the disassembler and the mark stripper ask [`Room`] what Fift would do.

use std::rc::Rc;

use num_bigint::BigInt;
use tycho_types::cell::{CellBuilder, CellSlice, MAX_BIT_LEN, Size};

use crate::assembly::{Construct, Guard};
use crate::code::{Code, Held, Methods, Reference, Routine};
use crate::encode::{self, Head};
use crate::error::ErrorKind;
use crate::table::{Number, form, forms};
use crate::writer::Writer;

type Result<T = ()> = std::result::Result<T, ErrorKind>;

/// Bits that `PROC:<{` keeps free in a procedure's first cell, for its dictionary label.
pub(crate) const LABEL_ROOM: u16 = 32;

/// The longest procedure that a dictionary leaf holds itself.
const LONGEST_LEAF: u16 = 1000;

/// The version of Asm.fif whose layout to follow, oldest first. They differ only in when a slice is embedded.
///
/// Before 0.4.4, `STSLICECONST` also asked for less room, but in whole bytes of code that could only make it fail.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rules {
    /// As the next, and `PUSHSLICE` asks for less room.
    Before043,
    /// `SDBEGINS` embeds a short operand even if that takes a new cell.
    Before046,
    /// Those of Asm.fif 0.4.6.
    #[default]
    Current,
}

impl Rules {
    /// Newest first.
    pub const ALL: [Self; 3] = [Self::Current, Self::Before046, Self::Before043];
}

/// What is left of a cell.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Room(Size);

const fn size(bits: u16, refs: u8) -> Size {
    Size { bits, refs }
}

impl Room {
    pub fn after(used: Size) -> Self {
        Self(size(MAX_BIT_LEN.saturating_sub(used.bits), 4u8.saturating_sub(used.refs)))
    }

    /// Whether code of this size joins the cell. One reference always stays spare, to link the next cell.
    pub fn holds(self, code: Size) -> bool {
        code.bits <= self.0.bits && code.refs < self.0.refs
    }

    fn holds_bodies(self, bodies: &[Size], besides: Size) -> bool {
        bodies.iter().all(|body| body.bits % 8 == 0) && self.holds(bodies.iter().fold(besides, |sum, &body| sum + body))
    }

    /// Whether `PUSHCONT` embeds this body. The long header is assumed even where the short one is used.
    pub fn embeds_body(self, body: Size) -> bool {
        self.holds_bodies(&[body], size(16, 0))
    }

    /// Whether `PUSHSLICE` embeds this data.
    pub fn embeds_slice(self, rules: Rules, data: Size) -> bool {
        self.holds(data + size(if rules == Rules::Before043 { 17 } else { 26 }, 0))
    }

    /// Whether the word for `fused` embeds this data, rather than pushing it for its plain twin.
    pub fn embeds_operand(self, rules: Rules, fused: Fused, data: Size) -> bool {
        Head::embedding(form(fused.mnemonic), data).is_some_and(|(head, padded)| match fused {
            Fused::STORE => self.holds(data + size(22, 0)),
            _ => head.bits + padded <= self.0.bits || rules <= Rules::Before046 && data.bits <= 26,
        })
    }
}

/// An instruction with an embedded operand, and its twin that takes the operand from the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fused {
    pub mnemonic: &'static str,
    pub plain: &'static str,
}

impl Fused {
    const STORE: Self = Self { mnemonic: "STSLICECONST", plain: "STSLICER" };

    pub const SLICES: [Self; 3] = [
        Self::STORE,
        Self { mnemonic: "SDBEGINS", plain: "SDBEGINSX" },
        Self { mnemonic: "SDBEGINSQ", plain: "SDBEGINSXQ" },
    ];

    pub const INTEGERS: [Self; 6] = [
        Self { mnemonic: "ADDCONST", plain: "ADD" },
        Self { mnemonic: "MULCONST", plain: "MUL" },
        Self { mnemonic: "EQINT", plain: "EQUAL" },
        Self { mnemonic: "LESSINT", plain: "LESS" },
        Self { mnemonic: "GTINT", plain: "GREATER" },
        Self { mnemonic: "NEQINT", plain: "NEQ" },
    ];
}

/// A conditional with one arm, and the three instructions that can stand for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Conditional {
    pub guard: Guard,
    pub jumps: bool,
    without_body: &'static str,
    pub with_pushed: &'static str,
    pub with_ref: &'static str,
}

impl Conditional {
    pub const ALL: [Self; 4] = [
        Self::new(Guard::NonZero, false),
        Self::new(Guard::Zero, false),
        Self::new(Guard::NonZero, true),
        Self::new(Guard::Zero, true),
    ];

    pub fn construct(self) -> Construct {
        match (self.guard, self.jumps) {
            (Guard::NonZero, false) => Construct::If,
            (Guard::Zero, false) => Construct::IfNot,
            (Guard::NonZero, true) => Construct::IfJmp,
            (Guard::Zero, true) => Construct::IfNotJmp,
        }
    }

    pub const fn new(guard: Guard, jumps: bool) -> Self {
        let (without_body, with_pushed, with_ref) = match (guard, jumps) {
            (Guard::NonZero, false) => ("DROP", "IF", "IFREF"),
            (Guard::Zero, false) => ("DROP", "IFNOT", "IFNOTREF"),
            (Guard::NonZero, true) => ("IFRET", "IFJMP", "IFJMPREF"),
            (Guard::Zero, true) => ("IFNOTRET", "IFNOTJMP", "IFNOTJMPREF"),
        };
        Self { guard, jumps, without_body, with_pushed, with_ref }
    }
}

/// The word that defines a procedure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Definition {
    Proc,
    ProcRef,
    ProcInline,
}

impl Definition {
    pub fn routine(self, code: Rc<Code>) -> Routine {
        let longest = match self {
            Self::ProcRef => 0,
            Self::ProcInline if code.is_split() => 0,
            Self::Proc | Self::ProcInline => LONGEST_LEAF,
        };
        Routine { is_behind_ref: code.size().bits > longest, code }
    }
}

/// The code of a whole program: it runs the method whose id is on the stack.
pub(crate) fn dispatcher(methods: Methods) -> Result<Rc<Code>> {
    let mut writer = Writer::default();
    writer.begin("}END>", Construct::Other, 0).simple("SETCP0", &[])?;
    let key_bits = Number::integer(methods.keys.bits.into());
    writer.with_refs(head("DICTPUSHCONST", &[key_bits])?, [Reference::Methods(methods.into())])?;
    writer.simple("DICTIGETJMPZ", &[])?;
    writer.simple("THROWARG", &[Number::integer(11)])?;
    writer.finish()
}

fn head(mnemonic: &'static str, numbers: &[Number]) -> Result<Head> {
    let forms = forms(mnemonic);
    let found = forms.iter().find_map(|form| Head::new(form, numbers));
    found.ok_or_else(|| ErrorKind::operands(mnemonic, forms, numbers))
}

fn integer(value: &BigInt) -> Result<CellBuilder> {
    encode::integer(value).ok_or(ErrorKind::CellOverflow)
}

impl Writer {
    fn make_room(&mut self, code: Size) -> Result {
        if self.room().holds(code) { Ok(()) } else { self.split() }
    }

    pub fn plain(&mut self, head: Head) -> Result {
        self.make_room(size(head.bits, 0))?;
        self.start_instruction();
        self.append_bits(head.value, head.bits)
    }

    pub fn simple(&mut self, mnemonic: &'static str, numbers: &[Number]) -> Result {
        self.plain(head(mnemonic, numbers)?)
    }

    /// Instructions that stay in one cell.
    pub fn together(&mut self, instructions: &[CellBuilder]) -> Result {
        self.make_room(instructions.iter().fold(Size::ZERO, |sum, code| sum + code.size()))?;
        for code in instructions {
            if code.size_bits() > 0 {
                self.start_instruction();
            }
            self.append(code)?;
        }
        Ok(())
    }

    pub fn with_refs<I>(&mut self, head: Head, references: I) -> Result
    where
        I: IntoIterator<Item = Reference, IntoIter: ExactSizeIterator>,
    {
        let mut references = references.into_iter();
        self.make_room(size(head.bits, references.len() as u8))?;
        self.start_instruction();
        self.append_bits(head.value, head.bits)?;
        references.try_for_each(|reference| self.append_reference(reference))
    }

    fn with_code<const N: usize>(&mut self, mnemonic: &'static str, bodies: [Rc<Code>; N]) -> Result {
        self.with_refs(head(mnemonic, &[])?, bodies.map(Reference::Code))
    }

    /// `XCHG`: one instruction where there is one, else three through `s0`.
    pub fn exchange(&mut self, first: i64, second: i64) -> Result {
        let (low, high) = (first.min(second), first.max(second));
        let direct = |low, high| head("XCHG", &[Number::stack(low), Number::stack(high)]);
        if low == high {
            return self.together(&[]);
        } else if low == 0 || high < 16 {
            return self.plain(direct(low, high)?);
        }
        let (outer, inner) = (direct(0, low)?.builder(), direct(0, high)?.builder());
        self.together(&[outer.clone(), inner, outer])
    }

    pub fn push_integer(&mut self, value: &BigInt) -> Result {
        match Head::of_integer(forms("PUSHINT"), value) {
            Some(head) => self.plain(head),
            None => self.together(&[integer(value)?]),
        }
    }

    /// `PUSHINTX`: powers of two and their neighbours have shorter spellings.
    pub fn push_integer_briefly(&mut self, value: &BigInt) -> Result {
        let factor = |value: &BigInt| {
            let power = value.trailing_zeros().unwrap_or(0);
            (value >> power, [Number::integer(power as i64)])
        };
        let ((odd, power), (odd_above, power_above)) = (factor(value), factor(&(value + 1)));
        if i8::try_from(value).is_ok() {
            self.push_integer(value)
        } else if odd == BigInt::from(1) {
            self.simple("PUSHPOW2", &power)
        } else if odd == BigInt::from(-1) {
            self.simple("PUSHNEGPOW2", &power)
        } else if power[0].value >= 20 {
            self.push_integer(&odd)?;
            self.simple("LSHIFT#", &power)
        } else if odd_above == BigInt::from(1) {
            self.simple("PUSHPOW2DEC", &power_above)
        } else {
            self.push_integer(value)
        }
    }

    pub fn with_integer(&mut self, fused: Fused, value: &BigInt) -> Result {
        match i8::try_from(value) {
            Ok(small) => self.simple(fused.mnemonic, &[Number::integer(small.into())]),
            Err(_) => self.together(&[integer(value)?, head(fused.plain, &[])?.builder()]),
        }
    }

    fn embed(&mut self, mnemonic: &str, payload: &CellSlice<'_>) -> Result {
        self.together(&[encode::embed(forms(mnemonic), payload).ok_or(ErrorKind::CellOverflow)?])
    }

    pub fn push_slice(&mut self, rules: Rules, data: &CellSlice<'_>) -> Result {
        if self.room().embeds_slice(rules, data.size()) {
            return self.embed("PUSHSLICE", data);
        }
        self.with_refs(head("PUSHREFSLICE", &[])?, [Reference::Data(CellBuilder::build_from(data)?)])
    }

    pub fn with_slice(&mut self, rules: Rules, fused: Fused, data: &CellSlice<'_>) -> Result {
        if self.room().embeds_operand(rules, fused, data.size()) {
            return self.embed(fused.mnemonic, data);
        }
        self.push_slice(rules, data)?;
        self.simple(fused.plain, &[])
    }

    pub fn push_continuation(&mut self, body: Rc<Code>) -> Result {
        if !self.room().embeds_body(body.size()) {
            return self.with_code("PUSHREFCONT", [body]);
        }
        let embedding = forms("PUSHCONT").iter().find_map(|form| Head::embedding(form, body.size()));
        let (head, _) = embedding.ok_or(ErrorKind::CellOverflow)?;
        let spot = self.start_instruction().after(head.bits, 0);
        self.append_bits(head.value, head.bits)?;
        self.append(&body.head)?;
        self.hold(Held::Inline(spot, body))
    }

    pub fn conditional(&mut self, conditional: Conditional, body: Rc<Code>) -> Result {
        if body.is_empty() {
            self.simple(conditional.without_body, &[])?;
            return self.hold(Held::Elided(conditional.guard, body));
        }
        if !self.room().embeds_body(body.size()) && !self.room().holds(size(16, 1)) {
            self.split()?;
        }
        if self.room().embeds_body(body.size()) {
            self.push_continuation(body)?;
            self.simple(conditional.with_pushed, &[])
        } else {
            self.with_code(conditional.with_ref, [body])
        }
    }

    /// Records the arms in the order `then`, `otherwise`.
    pub fn if_else(&mut self, then: Rc<Code>, otherwise: Rc<Code>) -> Result {
        let room = self.room();
        if otherwise.is_empty() {
            self.conditional(Conditional::new(Guard::NonZero, false), then)?;
            self.hold(Held::Elided(Guard::Zero, otherwise))
        } else if then.is_empty() {
            self.hold(Held::Elided(Guard::NonZero, then))?;
            self.conditional(Conditional::new(Guard::Zero, false), otherwise)
        } else if room.holds_bodies(&[then.size(), otherwise.size()], size(32, 0)) {
            self.push_continuation(then)?;
            self.push_continuation(otherwise)?;
            self.simple("IFELSE", &[])
        } else if room.holds_bodies(&[otherwise.size()], size(32, 1)) {
            self.push_continuation(otherwise)?;
            self.with_code("IFREFELSE", [then])?;
            self.swap_held();
            Ok(())
        } else if room.holds_bodies(&[then.size()], size(32, 1)) {
            self.push_continuation(then)?;
            self.with_code("IFELSEREF", [otherwise])
        } else if room.holds(size(32, 2)) {
            self.with_code("IFREFELSEREF", [then, otherwise])
        } else {
            self.split()?;
            self.if_else(then, otherwise)
        }
    }

    /// `INLINE`: a body with bits of its own is pasted whole, and one that is only a reference is called.
    pub fn inline(&mut self, routine: Routine) -> Result {
        let Routine { code, is_behind_ref } = routine;
        if is_behind_ref {
            return self.with_code("CALLREF", [code]);
        }
        match code.head.references().first() {
            Some(first) if code.size().bits == 0 => {
                let is_link = code.is_split() && code.size().refs == 1;
                let rest = if is_link { Reference::Code(code.rest()?) } else { Reference::Data(first.clone()) };
                self.with_refs(head("CALLREF", &[])?, [rest])
            }
            _ if code.is_empty() => self.append_block(code),
            _ => self.paste(code),
        }
    }

    /// A block that stays in one cell, as part of this one.
    pub fn paste(&mut self, code: Rc<Code>) -> Result {
        self.make_room(code.size())?;
        self.append_block(code)
    }

    /// `CALLDICT`, `JMPDICT` or `PREPAREDICT`. An id that none of them holds goes through `c3`, then `ending`.
    pub fn call(&mut self, mnemonic: &'static str, ending: Option<&'static str>, id: &BigInt) -> Result {
        if let Some(head) = Head::of_integer(forms(mnemonic), id) {
            return self.plain(head);
        }
        self.push_integer(id)?;
        self.call_variable(ending)
    }

    pub fn call_variable(&mut self, ending: Option<&'static str>) -> Result {
        self.simple("PUSHCTR", &[Number::control(3)])?;
        ending.map_or(Ok(()), |ending| self.simple(ending, &[]))
    }
}
