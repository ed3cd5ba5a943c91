//! Which translation each opcode gets.

use stackmark_cil::{IlOffset, Instruction, Opcode, Operand, Primitive, Token};
use stackmark_codegen::ir::{Binary, Compare, Exit, FuncletKind, Op, Ty, Unary};

use super::arithmetic::{Relation, Sign};
use super::blocks::{Flow, Walk};
use super::{Importer, Item};
use crate::types::{Repr, TypeId};
use crate::{Error, Result};

/// The constant that an opcode pushes.
pub fn constant(Instruction { opcode, operand, .. }: &Instruction) -> Option<Item> {
    let short = (*opcode as u16).wrapping_sub(Opcode::LdcI4M1 as u16);
    match (opcode, operand) {
        (Opcode::Ldnull, _) => Some(Item::NULL),
        (Opcode::LdcI4S | Opcode::LdcI4, Operand::Integer(value)) => Some(Item::int(*value)),
        (Opcode::LdcI8, Operand::Integer(value)) => Some(Item::Integer(Ty::I64, *value)),
        _ => (short < 10).then(|| Item::int(i64::from(short) - 1)),
    }
}

/// The comparison that an opcode makes, or branches on.
pub fn relation(opcode: Opcode) -> Option<Relation> {
    use Opcode::*;
    Some(match opcode {
        Ceq | Beq | BeqS => (Compare::Eq, Sign::Signed),
        BneUn | BneUnS => (Compare::Ne, Sign::Signed),
        Clt | Blt | BltS => (Compare::Lt, Sign::Signed),
        Ble | BleS => (Compare::Le, Sign::Signed),
        Cgt | Bgt | BgtS => (Compare::Gt, Sign::Signed),
        Bge | BgeS => (Compare::Ge, Sign::Signed),
        CltUn | BltUn | BltUnS => (Compare::Lt, Sign::Unsigned),
        BleUn | BleUnS => (Compare::Le, Sign::Unsigned),
        CgtUn | BgtUn | BgtUnS => (Compare::Gt, Sign::Unsigned),
        BgeUn | BgeUnS => (Compare::Ge, Sign::Unsigned),
        _ => return None,
    })
}

/// The type in the name of an `ldind`, `stind`, `ldelem` or `stelem`.
fn suffix(opcode: Opcode) -> Primitive {
    use Opcode::*;
    match opcode {
        LdindI1 | StindI1 | LdelemI1 | StelemI1 => Primitive::SByte,
        LdindU1 | LdelemU1 => Primitive::Byte,
        LdindI2 | StindI2 | LdelemI2 | StelemI2 => Primitive::Int16,
        LdindU2 | LdelemU2 => Primitive::UInt16,
        LdindI4 | LdindU4 | StindI4 | LdelemI4 | LdelemU4 | StelemI4 => Primitive::Int32,
        LdindI8 | LdindI | StindI8 | StindI | LdelemI8 | LdelemI | StelemI8 | StelemI => Primitive::Int64,
        LdindR4 | StindR4 | LdelemR4 | StelemR4 => Primitive::Single,
        LdindR8 | StindR8 | LdelemR8 | StelemR8 => Primitive::Double,
        _ => Primitive::Object,
    }
}

impl Importer<'_, '_, '_> {
    /// Translates an instruction if it is one that ends a block.
    pub(super) fn control(
        &mut self,
        walk: &mut Walk<'_>,
        instruction: &Instruction,
        next: IlOffset,
    ) -> Result<Option<Flow>> {
        use Opcode::*;
        let (opcode, at) = (instruction.opcode, instruction.offset);
        match (opcode, &instruction.operand) {
            (Leave | LeaveS, &Operand::Target(target)) => self.leave(walk, at, target)?,
            (Br | BrS, &Operand::Target(target)) => self.jump(walk, target)?,
            (_, &Operand::Target(target)) => {
                let test = match relation(opcode) {
                    Some(relation) => self.relate(relation)?,
                    None => self.pop()?,
                };
                self.branch(walk, test, !matches!(opcode, Brfalse | BrfalseS), [target, next])?;
            }
            (_, Operand::Targets(targets)) => match self.pop()? {
                Item::Integer(_, case) if !self.application => {
                    self.jump(walk, targets.get(case as usize).copied().unwrap_or(next))?;
                }
                case => {
                    let case = self.scalar_as(case, Ty::I32)?;
                    self.fork(walk, &[targets, &[next][..]].concat(), |edges| Exit::Switch(case, edges))?;
                }
            },
            (Ret | Endfinally | Endfilter, _) => match (opcode, Self::enclosing_handler(walk, at)) {
                (Ret, None) => {
                    let has_result = self.universe.repr(self.signature.result)? != Repr::Void;
                    let result = has_result.then(|| self.pop()).transpose()?;
                    self.leave_with(result)?;
                }
                (Endfinally, Some(FuncletKind::Finally)) => self.end(Exit::Return(None)),
                (Endfilter, Some(FuncletKind::Filter)) => {
                    let verdict = self.pop_as(Ty::I32)?;
                    self.end(Exit::Return(Some(verdict)));
                }
                _ => return Err(Error::Invalid(format!("`{}` is in the wrong kind of block", opcode.name()))),
            },
            (Throw | Rethrow, _) => {
                let (helper, exception) = match opcode {
                    Throw => ("Exceptions.Throw", self.pop()?),
                    _ => ("Exceptions.Rethrow", self.caught(walk, at)?),
                };
                self.stack.clear();
                self.helper(helper, &[], vec![exception])?;
                self.end(Exit::Unreachable);
            }
            _ => return Ok(None),
        }
        Ok(Some(Flow::Ends))
    }

    /// Translates an instruction that falls through. `constraint` carries a `constrained.` to its call.
    pub(super) fn operation(
        &mut self,
        instruction: &Instruction,
        next: Option<&Instruction>,
        constraint: &mut Option<TypeId>,
    ) -> Result<()> {
        use Opcode::*;
        let opcode = instruction.opcode;
        if let Some((variable, usage)) = instruction.variable() {
            return self.use_variable(variable, usage);
        }
        let token = if let Operand::Token(token) = instruction.operand { token } else { Token(0) };
        let ty = |this: &Self| match token.0 {
            0 => this.primitive(suffix(opcode)),
            _ => this.universe.type_of(this.context(), token),
        };
        let result = match opcode {
            Nop | Break | Unaligned | Volatile | Tail | No => return Ok(()),
            Readonly => return self.primitive(Primitive::Void).map(|void| *constraint = Some(void)),
            Constrained => return ty(self).map(|ty| *constraint = Some(ty)),
            Dup => return self.duplicate(),
            Pop => return self.pop().map(drop),
            LdcR4 | LdcR8 => match instruction.operand {
                Operand::Single(value) => self.emit(Ty::F32, Op::Const(value.to_bits().into())).into(),
                Operand::Double(value) => self.float(Ty::F64, value).into(),
                _ => return Err(Error::invalid("a constant is missing")),
            },
            Ldstr => Item::Text(self.universe[self.context().assembly].metadata.user_string(token)?.collect()),
            Ldtoken => self.handle(token)?,
            Sizeof => Item::int(self.universe.size_of(ty(self)?)?),

            Add => self.arithmetic(Binary::Add)?,
            Sub => self.arithmetic(Binary::Sub)?,
            Mul => self.arithmetic(Binary::Mul)?,
            Div => self.arithmetic(Binary::Div)?,
            DivUn => self.arithmetic(Binary::DivU)?,
            Rem => self.arithmetic(Binary::Rem)?,
            RemUn => self.arithmetic(Binary::RemU)?,
            And => self.arithmetic(Binary::And)?,
            Or => self.arithmetic(Binary::Or)?,
            Xor => self.arithmetic(Binary::Xor)?,
            Shl => self.shift(Binary::Shl)?,
            Shr => self.shift(Binary::Shr)?,
            ShrUn => self.shift(Binary::ShrU)?,
            AddOvf => self.checked(Binary::Add, Sign::Signed)?,
            AddOvfUn => self.checked(Binary::Add, Sign::Unsigned)?,
            SubOvf => self.checked(Binary::Sub, Sign::Signed)?,
            SubOvfUn => self.checked(Binary::Sub, Sign::Unsigned)?,
            MulOvf => self.checked(Binary::Mul, Sign::Signed)?,
            MulOvfUn => self.checked(Binary::Mul, Sign::Unsigned)?,
            Neg | Not => {
                let value = self.pop().and_then(|item| self.scalar(item))?;
                match (opcode, self.ty(value)) {
                    (Neg, ty) if ty.is_float() => self.emit(ty, Op::Unary(Unary::Neg, value)).into(),
                    (_, ty) if ty.is_float() => return Err(Error::invalid("`not` is applied to a float")),
                    (Neg, ty) => {
                        let zero = self.integer(ty, 0);
                        self.binary(Binary::Sub, zero, value).into()
                    }
                    _ => self.binary_with(Binary::Xor, value, -1).into(),
                }
            }

            LdindI1 | LdindU1 | LdindI2 | LdindU2 | LdindI4 | LdindU4 | LdindI8 | LdindI | LdindR4 | LdindR8
            | LdindRef | Ldobj => {
                let address = self.pop_address()?;
                self.load(address, 0, ty(self)?)?
            }
            StindRef | StindI1 | StindI2 | StindI4 | StindI8 | StindR4 | StindR8 | StindI | Stobj | Cpobj => {
                let item = match opcode {
                    Cpobj => self.pop_address().and_then(|from| self.load(from, 0, ty(self)?))?,
                    _ => self.pop()?,
                };
                let address = self.pop_address()?;
                self.settle()?;
                return self.store(address, 0, ty(self)?, item);
            }
            Initobj => {
                let address = self.pop_address()?;
                self.settle()?;
                return self.clear(address, ty(self)?);
            }
            Cpblk | Initblk => {
                let (length, source, to) = (self.pop_as(Ty::I32)?, self.pop_as(Ty::ByRef)?, self.pop_as(Ty::ByRef)?);
                self.settle()?;
                self.effect(if opcode == Cpblk { Op::CopyBytes } else { Op::FillBytes }(to, source, length));
                return Ok(());
            }
            Localloc => self.stack_allocate()?,

            Ldfld => self.load_field(token)?,
            Ldflda => self.field_address(token)?,
            Stfld => return self.store_field(token),
            Ldsfld => self.load_static(token)?,
            Ldsflda => self.static_address(self.universe.field_of(self.context(), token)?)?.0.into(),
            Stsfld => return self.store_static(token),

            Newarr => self.new_vector(ty(self)?)?,
            Ldlen => self.length()?,
            Ldelema => self.element_reference(ty(self)?, constraint.take().is_some())?,
            LdelemI1 | LdelemU1 | LdelemI2 | LdelemU2 | LdelemI4 | LdelemU4 | LdelemI8 | LdelemI | LdelemR4
            | LdelemR8 | LdelemRef | Ldelem => self.load_element(ty(self)?)?,
            StelemI | StelemI1 | StelemI2 | StelemI4 | StelemI8 | StelemR4 | StelemR8 | StelemRef | Stelem => {
                return self.store_element(ty(self)?);
            }

            Box => self.pop().and_then(|item| self.boxed(item, ty(self)?))?,
            Unbox => self.unbox(ty(self)?)?.into(),
            UnboxAny => self.unbox_any(ty(self)?)?,
            Isinst => self.cast(ty(self)?, false)?,
            Castclass => self.cast(ty(self)?, true)?,
            Mkrefany | Refanyval | Refanytype => {
                let mut arguments = vec![self.pop()?];
                arguments.extend((token.0 != 0).then(|| ty(self).map(Item::Type)).transpose()?);
                self.helper_value(&format!("TypedReferences.{opcode:?}"), &[], arguments)?
            }

            Call | Callvirt => return self.call_token(token, opcode == Callvirt, constraint.take()),
            Calli => return self.call_pointer(token),
            Newobj => self.new_object(token)?,
            Ldftn => Item::Function(
                self.constrain_static(self.universe.method_of(self.context(), token)?, constraint.take())?,
            ),
            Ldvirtftn => self.virtual_function(token)?,
            Jmp | Arglist | Ckfinite => return Err(Error::Unsupported(format!("the `{}` instruction", opcode.name()))),
            _ => match (constant(instruction), relation(opcode)) {
                (Some(constant), _) => constant,
                (_, Some(relation)) => self.relate(relation)?,
                _ => self.convert(opcode, next.map(|next| next.opcode))?,
            },
        };
        self.push(result);
        Ok(())
    }
}
