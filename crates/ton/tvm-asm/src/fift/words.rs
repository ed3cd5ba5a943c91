//! What each built-in word means.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::arithmetic::{ARITHMETIC, SHUFFLES};
use super::control::{CONTROLS, Control};
use super::data::{APPENDICES, Appendix, COMPUTATIONS, Computation};
use super::stack::Shape;
use crate::assembly::Construct;
use crate::encode::Head;
use crate::layout::{Conditional, Definition, Fused};
use crate::table::{Entry, Number, TABLE};

#[derive(Clone, Copy)]
pub(super) enum Word {
    Register(Number),
    Compute(Computation),
    Control(Control),
    Append(Appendix),
    Emit(Emit),
    Mark,
    Open(Opener),
    Close(Closer),
    Declare(Declaration),
    /// `PROC`, `PROCREF` and `PROCINLINE` after a finished block.
    Define(Definition),
    OpenProgram,
    CloseProgram(Shape),
    RemoveUnused(bool),
}

/// A word that adds code to the open block.
#[derive(Clone, Copy)]
pub(super) enum Emit {
    /// One instruction from the table.
    Instruction(&'static Entry),
    Exchange,
    /// `ROLL`, or `-ROLL` if reversed.
    Roll {
        reversed: bool,
    },
    PushInteger,
    PushIntegerBriefly,
    /// The operand is `factor * n + addend`.
    WithInteger {
        fused: Fused,
        factor: i8,
        addend: i8,
    },
    PushSlice,
    WithSlice(Fused),
    PushContinuation,
    Call {
        mnemonic: &'static str,
        ending: Option<&'static str>,
    },
    CallVariable(&'static str),
    Inline,
    InlineCall,
    /// `DICTPUSHCONST`, whose dictionary may be empty.
    PushDictionary(&'static Entry),
    /// A debug string, after a mode byte that is an operand (`None`) or implied.
    TaggedString(Option<u8>),
    /// Any bits and references, which stay in one cell.
    Custom(Shape),
    /// A fixed operand of an instruction with a payload, or a prefix.
    Bits(Head),
    Split,
}

/// What is done with a block when it closes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Opener {
    /// `<{`: the closing word decides.
    Plain,
    Conditional(Conditional),
    /// The block is pushed, and this instruction, if any, follows.
    Push(Option<&'static str>, Construct),
    /// A loop's instruction, and the one for a body that is the rest of the continuation.
    While(&'static str, &'static str),
    Try,
    Procedure(Definition),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Closer {
    /// `}>`, `}>c` or `}>s`.
    End(Shape),
    /// `}>IF` and its like, which close a plain block as if this had opened it.
    As(Opener),
    Else,
    ElseRest,
    Do,
    DoRest,
    Catch,
}

#[derive(Clone, Copy)]
pub(super) enum Declaration {
    NewProcedure,
    Procedure,
    Method,
    Global,
}

pub(super) static WORDS: LazyLock<FxHashMap<&'static str, Word>> = LazyLock::new(|| {
    let mut words = FxHashMap::default();
    words.extend(TABLE.names.iter().map(|(&name, entry)| (name, Word::Emit(meaning(entry)))));
    for computations in [SHUFFLES, ARITHMETIC, COMPUTATIONS] {
        words.extend(computations.iter().map(|&(name, computation)| (name, Word::Compute(computation))));
    }
    words.extend(CONTROLS.iter().map(|&(name, control)| (name, Word::Control(control))));
    words.extend(APPENDICES.iter().map(|&(name, appendix)| (name, Word::Append(appendix))));
    let mut define = |names: &str, word| words.extend(names.split(' ').map(|name| (&*name.to_owned().leak(), word)));
    registers(&mut define);
    macros(&mut |names, emit| define(names, Word::Emit(emit)));
    blocks(&mut define);
    programs(&mut define);
    words
});

type Define<'a, T> = &'a mut dyn FnMut(&str, T);

/// Most names in the table are just their instruction; for some, Fift has more to decide.
fn meaning(entry: &'static Entry) -> Emit {
    let mnemonic = entry.forms[0].mnemonic;
    let fused = |all: &[Fused]| all.iter().copied().find(|fused| fused.mnemonic == mnemonic);
    match mnemonic {
        _ if !entry.preset.is_empty() => Emit::Instruction(entry),
        "XCHG" => Emit::Exchange,
        "PUSHINT" => Emit::PushInteger,
        "PUSHSLICE" => Emit::PushSlice,
        "PUSHCONT" => Emit::PushContinuation,
        "CALLDICT" => Emit::Call { mnemonic, ending: Some("EXECUTE") },
        "JMPDICT" => Emit::Call { mnemonic, ending: Some("JMPX") },
        "PREPAREDICT" => Emit::Call { mnemonic, ending: None },
        "DICTPUSHCONST" => Emit::PushDictionary(entry),
        _ => (fused(&Fused::SLICES).map(Emit::WithSlice))
            .or(fused(&Fused::INTEGERS).map(|fused| Emit::WithInteger { fused, factor: 1, addend: 0 }))
            .unwrap_or(Emit::Instruction(entry)),
    }
}

fn registers(define: Define<'_, Word>) {
    for index in 0..16 {
        define(&format!("s{index}"), Word::Register(Number::stack(index)));
    }
    for index in [-1, -2] {
        define(&format!("s({index})"), Word::Register(Number::stack(index)));
    }
    for index in [0, 1, 2, 3, 4, 5, 7] {
        define(&format!("c{index}"), Word::Register(Number::control(index)));
    }
}

fn macros(define: Define<'_, Emit>) {
    let [add, _, _, less, greater, _] = Fused::INTEGERS;
    define("SUBCONST SUBINT", Emit::WithInteger { fused: add, factor: -1, addend: 0 });
    define("LEQINT", Emit::WithInteger { fused: less, factor: 1, addend: 1 });
    define("GEQINT", Emit::WithInteger { fused: greater, factor: 1, addend: -1 });
    define("ROLL", Emit::Roll { reversed: false });
    define("-ROLL ROLLREV", Emit::Roll { reversed: true });
    define("PUSHINTX INTX", Emit::PushIntegerBriefly);
    define("CALLVAR", Emit::CallVariable("EXECUTE"));
    define("JMPVAR", Emit::CallVariable("JMPX"));
    define("INLINE", Emit::Inline);
    define("INLINECALL INLINECALLDICT", Emit::InlineCall);
    define("DEBUGSTRI", Emit::TaggedString(None));
    define("LOGSTR", Emit::TaggedString(Some(0)));
    define("PRINTSTR", Emit::TaggedString(Some(1)));
    for (name, value, bits) in
        [("STZERO", 0xCF81, 16), ("STONE", 0xCF83, 16), ("LOGFLUSH", 0xFEF000, 24), ("QUIET", 0xB7, 8)]
    {
        define(name, Emit::Bits(Head { value, bits }));
    }
    define("CUSTOMOP @addop", Emit::Custom(Shape::Slice));
    define("@addopb", Emit::Custom(Shape::Builder));
    define("@|", Emit::Split);
}

fn blocks(define: Define<'_, Word>) {
    let conditionals = Conditional::ALL.map(|conditional| (conditional.with_pushed, Opener::Conditional(conditional)));
    let pushes = [
        ("REPEAT", Construct::Repeat),
        ("REPEATBRK", Construct::Repeat),
        ("UNTIL", Construct::Until),
        ("UNTILBRK", Construct::Until),
        ("AGAIN", Construct::Again),
        ("AGAINBRK", Construct::Again),
        ("ATEXIT", Construct::Other),
        ("ATEXITALT", Construct::Other),
        ("SETEXITALT", Construct::Other),
    ]
    .map(|(name, construct)| (name, Opener::Push(Some(name), construct)));
    for (name, opener) in conditionals.into_iter().chain(pushes).chain([("CONT", Opener::Push(None, Construct::Cont))])
    {
        define(&format!("{name}:<{{"), Word::Open(opener));
        define(&format!("}}>{name}"), Word::Close(Closer::As(opener)));
    }
    define("<{", Word::Open(Opener::Plain));
    define("WHILE:<{", Word::Open(Opener::While("WHILE", "WHILEEND")));
    define("WHILEBRK:<{", Word::Open(Opener::While("WHILEBRK", "WHILEENDBRK")));
    define("TRY:<{", Word::Open(Opener::Try));
    define("}>", Word::Close(Closer::End(Shape::Builder)));
    define("}>c", Word::Close(Closer::End(Shape::Cell)));
    define("}>s", Word::Close(Closer::End(Shape::Slice)));
    define("}>ELSE<{", Word::Close(Closer::Else));
    define("}>ELSE:", Word::Close(Closer::ElseRest));
    define("}>DO<{", Word::Close(Closer::Do));
    define("}>DO:", Word::Close(Closer::DoRest));
    define("}>CATCH<{", Word::Close(Closer::Catch));
    define("DEBUGMARK", Word::Mark);
    for kind in "LOC STACK ENTER_FUN LEAVE_FUN VAR LAZY_VAR SCOPE_START SCOPE_END SMART_CAST SET_GLOB".split(' ') {
        define(&format!("MARK_{kind}"), Word::Mark);
    }
}

fn programs(define: Define<'_, Word>) {
    define("PROGRAM{", Word::OpenProgram);
    define("}END>", Word::CloseProgram(Shape::Builder));
    define("}END>c }END>cd", Word::CloseProgram(Shape::Cell));
    define("}END>s", Word::CloseProgram(Shape::Slice));
    define("NEWPROC", Word::Declare(Declaration::NewProcedure));
    define("DECLPROC", Word::Declare(Declaration::Procedure));
    define("DECLMETHOD", Word::Declare(Declaration::Method));
    define("DECLGLOBVAR", Word::Declare(Declaration::Global));
    define("asm-remove-unused", Word::RemoveUnused(true));
    define("asm-no-remove-unused", Word::RemoveUnused(false));
    for (name, definition) in
        [("PROC", Definition::Proc), ("PROCREF", Definition::ProcRef), ("PROCINLINE", Definition::ProcInline)]
    {
        define(name, Word::Define(definition));
        define(&format!("{name}:<{{"), Word::Open(Opener::Procedure(definition)));
    }
}
