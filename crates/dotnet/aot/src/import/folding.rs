//! What is known before the program runs: constants, questions about types, and methods that only return those.

use rustc_hash::FxHashMap;
use stackmark_cil::{Opcode, Operand, Primitive};
use stackmark_codegen::ir::{Binary, Ty};

use super::arithmetic::{Relation, Sign};
use super::{Importer, Item, opcodes};
use crate::Result;
use crate::types::{AssemblyId, Category, Member, MethodInstance, Repr, TypeId};

/// A method that takes more steps than this to give a constant is not taken for one.
const MAX_STEPS: usize = 200;

/// What each library method that has been asked about always returns, or `None` if that is not one constant.
#[derive(Default)]
pub struct ConstantResults(FxHashMap<MethodInstance, Option<Item>>);

pub fn arithmetic(op: Binary, left: &Item, right: &Item) -> Option<Item> {
    let (&Item::Integer(ty, left), &Item::Integer(other, right)) = (left, right) else { return None };
    let exact = match op {
        Binary::Add => left.wrapping_add(right),
        Binary::Sub => left.wrapping_sub(right),
        Binary::Mul => left.wrapping_mul(right),
        Binary::Div if right > 0 => left / right,
        Binary::And => left & right,
        Binary::Or => left | right,
        Binary::Xor => left ^ right,
        _ => return None,
    };
    Some(if ty == Ty::I64 || other == Ty::I64 { Item::Integer(Ty::I64, exact) } else { Item::int(exact as i32) })
}

pub fn compare((compare, sign): Relation, left: &Item, right: &Item) -> Option<bool> {
    let order = match (left, right) {
        (Item::Integer(_, left), Item::Integer(_, right)) if sign == Sign::Signed => left.cmp(right),
        (Item::Integer(_, left), Item::Integer(_, right)) => left.cast_unsigned().cmp(&right.cast_unsigned()),
        (Item::Type(left), Item::Type(right)) => left.cmp(right),
        (_, &Item::NULL) | (&Item::NULL, _) => left.truth()?.cmp(&right.truth()?),
        _ => return None,
    };
    Some(compare.holds(order))
}

impl Importer<'_, '_, '_> {
    /// The result of a call that need not be made.
    pub(super) fn fold_call(&mut self, method: MethodInstance, arguments: &[Item]) -> Result<Option<Item>> {
        let universe = self.universe;
        if universe[method].application {
            return Ok(None);
        }
        if let Some(folded) = self.fold_intrinsic(method, arguments)? {
            return Ok(Some(folded));
        }
        if let Some(known) = self.results.0.get(&method) {
            return Ok(known.clone());
        }
        // An intrinsic's IL may call itself.
        self.results.0.insert(method, None);
        let source = self.analysis.overlay.body_for(method)?;
        // A user who calls a method on null must get the exception.
        let is_checked = source == method && !universe[method].is_static();
        let is_scalar = matches!(universe.repr(universe.signature(method)?.result)?, Repr::Scalar(_));
        let is_stand_in = source == method && self.is_marked_intrinsic(method)? && !arguments.is_empty();
        let known = if is_scalar && !is_checked && !is_stand_in { self.evaluate(source)? } else { None };
        self.results.0.insert(method, known.clone());
        Ok(known)
    }

    /// What a question such as `OperatingSystem.IsWasi()` gives within the class library: the system that it was built
    /// for. The overlay tells the program the truth, on which the library would refuse to wait, even for a finished task.
    pub(super) fn library_platform(&mut self, method: MethodInstance) -> Result<Option<Item>> {
        let info = &self.universe[method];
        let is_question =
            info.name.starts_with("Is") && self.universe.definition_name(info.owner) == "System.OperatingSystem";
        if is_question && self.universe.signature(method)?.parameters.is_empty() {
            self.evaluate(method)
        } else {
            Ok(None)
        }
    }

    /// Whether the runtime's own compiler may put something else in a method's place.
    pub(super) fn is_marked_intrinsic(&self, method: MethodInstance) -> Result<bool> {
        let def = self.universe[method].def;
        Ok(def.assembly == AssemblyId::CORE
            && self.universe[def.assembly].attribute(def.token, "IntrinsicAttribute")?.is_some())
    }

    /// Runs a method that reads nothing but constants.
    fn evaluate(&mut self, method: MethodInstance) -> Result<Option<Item>> {
        let (universe, context) = (self.universe, self.universe.context(method));
        let Some(il) = universe.body(method)? else { return Ok(None) };
        let (mut stack, mut instructions) = (Vec::new(), il.instructions());
        for _ in 0..MAX_STEPS {
            let Some(instruction) = instructions.next().transpose()? else { break };
            let mut result = opcodes::constant(&instruction);
            if let (Some(relation), Some([left, right])) = (opcodes::relation(instruction.opcode), stack.last_chunk()) {
                let Some(holds) = compare(relation, left, right) else { break };
                stack.truncate(stack.len() - 2);
                result = Some(Item::int(holds));
            }
            match (instruction.opcode, instruction.operand) {
                (Opcode::Ret, _) => return Ok(stack.pop().filter(|item| matches!(item, Item::Integer(..)))),
                (Opcode::Leave | Opcode::LeaveS, _) => break,
                (opcode, Operand::Target(target)) => {
                    let is_taken = match opcode {
                        Opcode::Br | Opcode::BrS => Some(true),
                        Opcode::Brfalse | Opcode::BrfalseS => {
                            stack.pop().and_then(|item| item.truth()).map(|truth| !truth)
                        }
                        _ => result.or_else(|| stack.pop()).and_then(|item| item.truth()),
                    };
                    if is_taken.is_none() {
                        break;
                    } else if is_taken == Some(true) {
                        instructions = instructions.at(target);
                    }
                    continue;
                }
                (Opcode::Sizeof, Operand::Token(token)) => {
                    result = Some(Item::int(universe.size_of(universe.type_of(context, token)?)?))
                }
                (Opcode::Ldtoken, Operand::Token(token)) => {
                    result = universe.type_of(context, token).ok().map(Item::TypeHandle)
                }
                (Opcode::Call | Opcode::Callvirt, Operand::Token(token)) => {
                    let Member::Method(callee) = universe.member(context, token)? else { break };
                    let Some(rest) = stack.len().checked_sub(universe.signature(callee)?.arguments().count()) else {
                        break;
                    };
                    result = match self.library_platform(callee)? {
                        Some(answer) => Some(answer),
                        None => self.fold_call(callee, &stack.split_off(rest))?,
                    };
                }
                _ => {}
            }
            let Some(result) = result else { break };
            stack.push(result);
        }
        Ok(None)
    }

    /// Answers a question that the runtime's own compiler would.
    pub(super) fn fold_intrinsic(&mut self, method: MethodInstance, arguments: &[Item]) -> Result<Option<Item>> {
        let (universe, info) = (self.universe, &self.universe[method]);
        let owner = universe.definition_name(info.owner);
        if let ("System.SR", "GetResourceString", [Item::Text(key), ..]) = (owner, info.name, arguments) {
            return Ok(universe[info.def.assembly].message(&String::from_utf16_lossy(key))?.map(Item::text));
        }
        if (owner, info.name) == ("Stackmark.Machine", "get_CollectsAlways") {
            return Ok(Some(Item::int(self.analysis.options.collect_always)));
        }
        if (owner, info.name) == ("Stackmark.Machine", "get_Settings") {
            let settings = universe.inputs.settings.iter().filter(|(name, _)| !name.contains('\0'));
            // The host passes C strings, so a value ends at its first 0 there too.
            let entries = settings.map(|(name, value)| format!("{name}\0{}\0", value.split('\0').next().unwrap_or("")));
            return Ok(Some(Item::text(&entries.collect::<String>())));
        }
        let Some(owner) = owner.strip_prefix("System.").filter(|_| info.def.assembly == AssemblyId::CORE) else {
            return Ok(None);
        };
        let is_hardware = ["X86.", "Arm.", "Wasm."]
            .iter()
            .any(|it| owner.strip_prefix("Runtime.Intrinsics.").is_some_and(|rest| rest.starts_with(it)));
        let holds =
            match (owner.trim_start_matches("Runtime.CompilerServices."), info.name, arguments, &info.arguments[..]) {
                (_, "get_IsSupported", [], _) if is_hardware => false,
                (_, "get_IsHardwareAccelerated", [], _) | ("RuntimeHelpers", "IsKnownConstant", ..) => false,
                ("RuntimeHelpers", "IsReferenceOrContainsReferences", [], &[ty]) => universe.holds_references(ty)?,
                ("RuntimeHelpers", "IsBitwiseEquatable", [], &[ty]) => match universe[ty].category {
                    Category::Primitive(primitive) => !matches!(primitive, Primitive::Single | Primitive::Double),
                    category => category == Category::Enum,
                },
                ("Unsafe", "SizeOf", [], &[ty]) => return Ok(Some(Item::int(universe.size_of(ty)?))),
                ("Object", "GetType", &[Item::Boxed(ty, _)], _) => return Ok(Some(Item::Type(ty))),
                ("Type", "GetTypeFromHandle", &[Item::TypeHandle(ty)], _) => return Ok(Some(Item::Type(ty))),
                ("Type" | "RuntimeType" | "Reflection.TypeInfo", name, &[Item::Type(one), Item::Type(other)], _) => {
                    match name {
                        "op_Equality" | "Equals" => one == other,
                        "op_Inequality" => one != other,
                        _ if universe.is_generic_definition(one) || universe.is_generic_definition(other) => {
                            return Ok(None);
                        }
                        "IsAssignableFrom" => self.is_stored_as(other, one)?,
                        "IsAssignableTo" => self.is_stored_as(one, other)?,
                        _ => return Ok(None),
                    }
                }
                ("Type" | "RuntimeType", name, &[Item::Type(ty)], _) => match name {
                    "get_IsValueType" | "get_IsActualValueType" => universe[ty].is_value_type(),
                    "get_IsEnum" | "get_IsActualEnum" => universe[ty].category == Category::Enum,
                    "get_IsPrimitive" => {
                        matches!(universe[ty].category, Category::Primitive(it) if it != Primitive::Void)
                    }
                    "get_IsGenericType" => universe.definition_of(ty).is_some_and(|it| !it.variance.is_empty()),
                    "get_IsByRefLike" => universe.is_by_ref_like(ty)?,
                    "get_TypeHandle" => return Ok(Some(Item::TypeHandle(ty))),
                    "GetEnumUnderlyingType" if universe[ty].category == Category::Enum => {
                        return Ok(Some(Item::Type(universe.underlying(ty)?)));
                    }
                    _ => return Ok(None),
                },
                _ => return Ok(None),
            };
        Ok(Some(Item::int(holds)))
    }

    fn is_stored_as(&self, from: TypeId, to: TypeId) -> Result<bool> {
        Ok(self.universe.nullable_of(to) == Some(from) || self.universe.is_assignable(from, to)?)
    }
}
