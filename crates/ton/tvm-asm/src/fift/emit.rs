//! Words that take operands from the stack and add code to the open block.

use smallvec::SmallVec;

use super::data::of_bytes;
use super::program::Program;
use super::stack::{Shape, Stack, Value};
use super::words::Emit;
use crate::assembly::Construct;
use crate::code::{Reference, Routine};
use crate::encode::{self, Head};
use crate::error::ErrorKind;
use crate::layout::Rules;
use crate::table::{Entry, Kind, Number, Payload, Role, forms};
use crate::writer::Writer;

type Result<T = ()> = std::result::Result<T, ErrorKind>;

impl Emit {
    fn operand_count(self) -> usize {
        match self {
            Self::Instruction(entry) | Self::PushDictionary(entry) => match entry.forms[0].payload {
                _ if !entry.preset.is_empty() => entry.preset.iter().filter(|given| given.is_none()).count(),
                Payload::None => entry.forms[0].fields.len(),
                Payload::Refs(_, count) => entry.forms[0].fields.len() + usize::from(count),
                _ => 1,
            },
            Self::CallVariable(_) | Self::Bits(_) | Self::Split => 0,
            Self::Exchange | Self::TaggedString(None) => 2,
            _ => 1,
        }
    }

    pub fn run(
        self,
        stack: &mut Stack,
        writer: &mut Writer,
        program: Option<&mut Program<'_>>,
        line: u32,
        rules: Rules,
    ) -> Result {
        stack.exactly(self.operand_count())?;
        let construct = match self {
            Self::PushContinuation => Construct::Cont,
            Self::Inline => Construct::InlineCall,
            Self::InlineCall => return inline_call(stack, writer, program, line),
            _ => Construct::Other,
        };
        writer.begin(stack.word, construct, line);
        match self {
            Self::Instruction(entry) => instruction(entry, stack, writer),
            Self::Exchange => {
                writer.exchange(stack.in_range(Kind::Stack, 0, 255)?, stack.in_range(Kind::Stack, 0, 255)?)
            }
            Self::Roll { reversed } => match stack.small(0, 16)? {
                0 => Ok(()),
                count => writer.simple("BLKSWAP", &if reversed { [count, 1] } else { [1, count] }.map(Number::integer)),
            },
            Self::PushInteger => writer.push_integer(&stack.integer()?),
            Self::PushIntegerBriefly => writer.push_integer_briefly(&stack.integer()?),
            Self::WithInteger { fused, factor, addend } => {
                let operand = Value::integer(stack.integer()? * factor + addend)?;
                stack.push(operand);
                writer.with_integer(fused, &stack.integer()?)
            }
            Self::PushSlice => writer.push_slice(rules, &stack.data(Shape::Slice)?.as_full_slice()),
            Self::WithSlice(fused) => writer.with_slice(rules, fused, &stack.data(Shape::Slice)?.as_full_slice()),
            Self::PushContinuation => writer.push_continuation(stack.code(Shape::Builder)?),
            Self::Call { mnemonic, ending } => call(mnemonic, ending, stack, writer, program),
            Self::CallVariable(ending) => writer.call_variable(Some(ending)),
            Self::Inline | Self::InlineCall => {
                writer.inline(Routine { code: stack.code(Shape::Slice)?, is_behind_ref: false })
            }
            Self::PushDictionary(entry) => match stack.at_least(2)? {
                [Value::Dictionary(None), _] => {
                    let key_bits = stack.integer()?;
                    stack.pop()?;
                    writer.simple("PUSHNULL", &[])?;
                    writer.push_integer(&key_bits)
                }
                _ => instruction(entry, stack, writer),
            },
            Self::TaggedString(mode) => {
                let mode = mode.map_or_else(|| stack.small(0, 255).map(|mode| mode as u8), Ok)?;
                debug_string(&[mode], stack, writer)
            }
            Self::Custom(shape) => match stack.top() {
                Some(Value::Code(..)) => writer.paste(stack.code(shape)?),
                _ => writer.together(&[*stack.data(shape)?]),
            },
            Self::Bits(head) => writer.plain(head),
            Self::Split => writer.split(),
        }
    }
}

fn instruction(entry: &Entry, stack: &mut Stack, writer: &mut Writer) -> Result {
    let form = entry.forms[0];
    let mut numbers = [Number::integer(0); 3];
    let numbers = &mut numbers[..form.fields.len()];
    for (index, number) in numbers.iter_mut().enumerate().rev() {
        *number = entry.preset.get(index).copied().flatten().map_or_else(|| stack.number(), Ok)?;
    }
    let head = entry.forms.iter().find_map(|form| Head::new(form, numbers));
    let head = head.ok_or_else(|| ErrorKind::operands(stack.word, &entry.forms, numbers))?;
    match form.payload {
        Payload::Refs(role, count) => {
            let mut references = SmallVec::<[_; 2]>::new();
            for _ in 0..count {
                let reference = if role == Role::Data { Reference::Data(stack.cell()?) } else { stack.reference()? };
                references.insert(0, reference);
            }
            writer.with_refs(head, references)
        }
        Payload::Text => debug_string(&[], stack, writer),
        _ => writer.plain(head),
    }
}

fn debug_string(prefix: &[u8], stack: &mut Stack, writer: &mut Writer) -> Result {
    let string = stack.string()?;
    let bytes = of_bytes(&[prefix, string.as_bytes()].concat()).ok();
    let code = bytes.and_then(|bytes| encode::embed(forms("DEBUGSTR"), &bytes.as_full_slice()));
    writer.together(&[code.ok_or_else(|| ErrorKind::Operand {
        word: stack.word,
        expected: format!("a string of {} to {} bytes", 1 - prefix.len(), 16 - prefix.len()),
        found: format!("one of {}", string.len()),
    })?])
}

fn call(
    mnemonic: &'static str,
    ending: Option<&'static str>,
    stack: &mut Stack,
    writer: &mut Writer,
    program: Option<&mut Program<'_>>,
) -> Result {
    let id = stack.integer()?;
    if let (Some(program), Ok(id)) = (program, i64::try_from(&id)) {
        program.note_call(id);
        writer.set_callee(program.name(id));
    }
    writer.call(mnemonic, ending, &id)
}

/// A procedure that is not defined yet is called instead.
fn inline_call(stack: &mut Stack, writer: &mut Writer, program: Option<&mut Program<'_>>, line: u32) -> Result {
    let defined = match (stack.top(), &program) {
        (Some(&Value::Number(Number { kind: Kind::Integer, value: id })), Some(program)) => {
            program.routine(id).map(|routine| (routine, program.name(id)))
        }
        _ => None,
    };
    let Some((routine, name)) = defined else {
        writer.begin(stack.word, Construct::Other, line);
        return call("CALLDICT", Some("EXECUTE"), stack, writer, program);
    };
    stack.pop()?;
    writer.begin(stack.word, Construct::InlineCall, line).set_callee(name);
    writer.inline(routine)
}
