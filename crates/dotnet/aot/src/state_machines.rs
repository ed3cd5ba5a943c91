//! What the importer and the map agree on about the state machines of iterators and `async` methods.

use stackmark_cil::{Instruction, Metadata, Opcode, Operand, Table, Token, Usage, Variable, rows};

use crate::Result;
use crate::types::Assembly;

pub const STATE: &str = "<>1__state";
/// Only the state machines of `async` methods have this field.
pub const BUILDER: &str = "<>t__builder";
/// Among those, only `async` iterators have this one.
const DISPOSING: &str = "<>w__disposeMode";
/// The state of an `async` method that has not begun.
pub const NOT_BEGUN: i32 = -1;

/// A test for [`NOT_BEGUN`] that the importer adds. Both ways lead on, and that of a new call is the first.
///
/// In optimized IL, a loop may start at the very instruction to which both a new call and a resumed one go. Nothing
/// there is passed once in each call, so nothing could count the calls.
#[derive(Clone, Copy)]
pub struct StartTest {
    /// The index of the instruction that it comes after.
    pub after: usize,
    /// What that instruction has stored the state in.
    pub state: Variable,
}

impl StartTest {
    /// The test of a method with this code, if it needs one. That does not depend on a PDB, which changes no code.
    pub fn of(assembly: &Assembly<'_>, code: &[Instruction]) -> Result<Option<Self>> {
        let [_, load, store, ..] = code else { return Ok(None) };
        let Some((state, Usage::Store)) = store.variable() else { return Ok(None) };
        let field = |instruction: &Instruction| match (instruction.opcode, &instruction.operand) {
            (Opcode::Ldfld | Opcode::Ldflda, &Operand::Token(token)) => member_name(&assembly.metadata, token),
            _ => Ok(""),
        };
        if !assembly.optimized || field(load)? != STATE {
            return Ok(None);
        }
        let fields = code.iter().map(field).collect::<Result<Vec<_>>>()?;
        let has_loop = code.iter().any(|it| it.operand.targets().iter().any(|&target| target <= it.offset));
        let is_needed = has_loop && fields.contains(&BUILDER) && !fields.contains(&DISPOSING);
        Ok(is_needed.then_some(Self { after: 2, state }))
    }
}

/// Empty for an instance of a generic method.
pub fn member_name<'a>(metadata: &Metadata<'a>, token: Token) -> Result<&'a str> {
    let name = match token.table() {
        Some(Table::MethodDef) => metadata.get::<rows::MethodDef>(token)?.name,
        Some(Table::Field) => metadata.get::<rows::Field>(token)?.name,
        Some(Table::MemberRef) => metadata.get::<rows::MemberRef>(token)?.name,
        _ => return Ok(""),
    };
    Ok(metadata.string(name)?)
}
