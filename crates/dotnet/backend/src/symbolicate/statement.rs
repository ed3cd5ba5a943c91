//! The statement that a frame's IL offset stands for.
//!
//! A runtime reports the last offset before the frame's instruction at which the IL stack was empty. In optimized IL a
//! value may stay on the stack from one statement into the next, and then the offset is that of the earlier one. So a
//! line is exact only if no other line starts before the stack is empty again.

use stackmark_cil::{
    Body, IlOffset, Instruction, Metadata, Opcode, Operand, Primitive, Result, SequencePoint, SourceRange, Table,
    Token, Type, rows,
};

/// The source at an offset, and whether the frame can be on no other line.
pub fn statement_at(
    metadata: &Metadata<'_>,
    body: &Body<'_>,
    points: &[SequencePoint],
    il: IlOffset,
) -> Result<Option<(SourceRange, bool)>> {
    let mut earlier = points.iter().rev().skip_while(|point| point.offset > il).peekable();
    // Code that the compiler made up takes the line before it, as in .NET's own traces.
    let is_hidden = earlier.peek().is_some_and(|point| point.source.is_none());
    let Some(source) = earlier.find_map(|point| point.source) else { return Ok(None) };

    let starts_other_line = |offset| {
        let point = points.binary_search_by_key(&offset, |point| point.offset).ok();
        point.and_then(|index| points[index].source).is_some_and(|other| other.line != source.line)
    };
    let (mut instructions, mut depth) = (body.instructions().at(il), 0);
    while let Some(instruction) = instructions.next().transpose()? {
        if starts_other_line(instruction.offset) {
            return Ok(Some((source, false)));
        }
        match stack_effect(metadata, &instruction)? {
            Some(effect) if depth + effect > 0 => depth += effect,
            _ => break,
        }
        // The two arms of `?:` each push their value.
        if let (Opcode::Br | Opcode::BrS, Operand::Target(target)) = (instruction.opcode, &instruction.operand)
            && *target > instruction.offset
        {
            instructions = instructions.at(*target);
        }
    }
    Ok(Some((source, !is_hidden)))
}

/// By how many values an instruction grows the stack; `None` if no instruction follows it.
fn stack_effect(metadata: &Metadata<'_>, instruction: &Instruction) -> Result<Option<i64>> {
    let family = instruction.opcode.name().split('.').next().unwrap_or_default();
    Ok(Some(match (family, &instruction.operand) {
        ("ret" | "throw" | "rethrow" | "leave" | "endfinally" | "endfilter" | "jmp", _) => return Ok(None),
        ("call" | "callvirt" | "calli" | "newobj", &Operand::Token(token)) => {
            let signature = metadata.method_signature(signature_of(metadata, token)?)?;
            let parameters = signature.parameters.len() as i64;
            if family == "newobj" {
                return Ok(Some(1 - parameters));
            }
            let taken = parameters + i64::from(signature.has_implicit_this()) + i64::from(family == "calli");
            i64::from(!is_void(&signature.result)) - taken
        }
        ("ldarg" | "ldarga" | "ldloc" | "ldloca" | "ldc" | "ldnull" | "ldstr" | "ldsfld" | "ldsflda", _) => 1,
        ("ldtoken" | "ldftn" | "sizeof" | "dup" | "arglist", _) => 1,
        ("starg" | "stloc" | "stsfld" | "pop" | "brtrue" | "brfalse" | "switch" | "initobj", _) => -1,
        ("add" | "sub" | "mul" | "div" | "rem" | "and" | "or" | "xor" | "shl" | "shr", _) => -1,
        ("ceq" | "cgt" | "clt" | "ldelem" | "ldelema", _) => -1,
        ("stfld" | "stind" | "stobj" | "cpobj" | "beq" | "bne" | "bge" | "bgt" | "ble" | "blt", _) => -2,
        ("stelem" | "cpblk" | "initblk", _) => -3,
        _ => 0,
    }))
}

fn signature_of(metadata: &Metadata<'_>, mut token: Token) -> Result<stackmark_cil::BlobIndex> {
    if token.is(Table::MethodSpec) {
        token = metadata.get::<rows::MethodSpec>(token)?.method;
    }
    Ok(match token.table() {
        Some(Table::MemberRef) => metadata.get::<rows::MemberRef>(token)?.signature,
        Some(Table::StandAloneSig) => metadata.get::<rows::StandAloneSig>(token)?.signature,
        _ => metadata.get::<rows::MethodDef>(token)?.signature,
    })
}

/// The result of an `init` accessor is a `void` with a modifier.
fn is_void(ty: &Type) -> bool {
    match ty {
        Type::Modified { inner, .. } => is_void(inner),
        _ => *ty == Type::Primitive(Primitive::Void),
    }
}
