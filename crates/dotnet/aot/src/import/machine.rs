//! The overlay's `Machine` class: what its C# cannot say.

use stackmark_codegen::ir::{Exit, Op, Ty, Unary};

use super::intrinsics::Expansion;
use super::{Importer, Item};
use crate::reach::{Datum, Dispatch, Need};
use crate::types::{AssemblyId, Category, Repr, TypeId};
use crate::{Error, Result};

impl Importer<'_, '_, '_> {
    pub(super) fn machine(&mut self, name: &str, types: &[TypeId], arguments: &[Item]) -> Result<Expansion> {
        let words = |this: &mut Self| {
            arguments.iter().map(|item| this.scalar_as(item.clone(), Ty::I32)).collect::<Result<Vec<_>>>()
        };
        let result = match (name, types, arguments) {
            ("Needs", _, &[Item::Integer(_, need)]) => {
                self.analysis.virtuals.needs.extend(Need::ALL.get(need as usize));
                None
            }
            ("CanConstruct", &[ty], []) => Some(Item::int(self.can_construct(ty)?)),
            ("Construct", &[ty], []) => self.construct_default(ty)?,
            ("Allocate", &[ty], []) => Some(Item::Value(self.allocate(ty)?, Some(ty))),
            ("FoldFields", &[ty], [Item::Text(helper), rest @ ..]) => {
                Some(self.fold_fields(ty, &String::from_utf16_lossy(helper), rest)?)
            }
            ("RunMain", _, []) => Some(self.run_main()?),
            _ => match (name, &words(self)?[..]) {
                ("At", &[address]) => Some(address.into()),
                ("Address", &[object]) => Some(self.emit(Ty::I32, Op::Unary(Unary::Reinterpret, object)).into()),
                ("Object", &[address]) => Some(self.emit(Ty::Ref, Op::Unary(Unary::Reinterpret, address)).into()),
                ("ClassOf", &[object]) => Some(self.read_fixed(object, 0).into()),
                ("get_StackPointer", []) => Some(self.emit(Ty::I32, Op::StackPointer).into()),
                ("get_Directory", []) => Some(self.datum(Ty::I32, Datum::Directory).into()),
                ("get_Roots", []) => Some(self.datum(Ty::I32, Datum::Roots).into()),
                ("get_Literals", []) => Some(self.datum(Ty::I32, Datum::Literals).into()),
                ("get_Attributes", []) => Some(self.datum(Ty::I32, Datum::Attributes).into()),
                ("get_DelegateMethods", []) => Some(self.datum(Ty::I32, Datum::DelegateMethods).into()),
                ("get_DeclaringTypes", []) => Some(self.datum(Ty::I32, Datum::DeclaringTypes).into()),
                ("get_FrameNames", []) => Some(self.datum(Ty::I32, Datum::FrameNames).into()),
                ("get_ResourceFiles", []) => Some(self.datum(Ty::I32, Datum::ResourceFiles).into()),
                ("get_ResourceStrings", []) => Some(self.datum(Ty::I32, Datum::ResourceStrings).into()),
                ("get_Pages", []) => Some(self.emit(Ty::I32, Op::MemorySize).into()),
                ("Grow", &[pages]) => Some(self.emit(Ty::I32, Op::MemoryGrow(pages)).into()),
                ("CallFilter", &[filter, frame, exception]) => {
                    Some(self.emit(Ty::I32, Op::CallFilter(filter, frame, exception)).into())
                }
                ("Multicast", &[delegate]) => {
                    let selector = self.analysis.selector(Dispatch::Multicast)?;
                    Some(self.emit(Ty::I32, Op::VirtualAddress(selector, delegate)).into())
                }
                ("Copy" | "Fill", &[to, source, length]) => {
                    self.settle()?;
                    self.effect(if name == "Copy" { Op::CopyBytes } else { Op::FillBytes }(to, source, length));
                    None
                }
                ("Raise" | "Trap", []) => {
                    self.end(if name == "Raise" { Exit::Raise } else { Exit::Unreachable });
                    self.block = self.sibling();
                    None
                }
                _ => return Err(Error::Missing(format!("Machine.{name} is no intrinsic"))),
            },
        };
        Ok(Expansion::Done(result))
    }

    /// Passes a number through `Structs.HELPER<F>(number, ref F, ref F)` for each field of two structs.
    fn fold_fields(&mut self, ty: TypeId, helper: &str, arguments: &[Item]) -> Result<Item> {
        let [number, one, other] = arguments else { return Err(Error::invalid("FoldFields takes four arguments")) };
        if self.universe.inline_array_length(ty)?.is_some() {
            return self.helper_value("Structs.RefuseInlineArray", &[], Vec::new());
        }
        let (mut number, structs) = (number.clone(), [self.scalar(one.clone())?, self.scalar(other.clone())?]);
        for field in &self.universe.layout(ty)?.fields {
            let is_pointer = self.universe[field.ty].category == Category::Pointer;
            let field_type = if is_pointer { self.primitive(stackmark_cil::Primitive::IntPtr)? } else { field.ty };
            let [one, other] = structs.map(|address| self.offset(address, field.offset).into());
            number = self.helper_value(&format!("Structs.{helper}"), &[field_type], vec![number, one, other])?;
        }
        Ok(number)
    }

    /// Runs the module initializer and `Main`, and gives the exit code.
    pub(super) fn run_main(&mut self) -> Result<Item> {
        let universe = self.universe;
        self.initialize(universe.module_type(AssemblyId::MAIN)?)?;
        let main = universe.main()?.ok_or_else(|| Error::invalid("a library has no Main to run"))?;
        let signature = universe.signature(main)?;
        let arguments = match (signature.this, &signature.parameters[..]) {
            (None, []) => Vec::new(),
            (None, [_]) => vec![self.helper_value("Process.Arguments", &[], Vec::new())?],
            _ => return Err(Error::invalid("the entry point has the wrong parameters")),
        };
        let code = self.call_direct(main, arguments)?;
        match code.filter(|_| universe.repr(signature.result).is_ok_and(|repr| repr != Repr::Struct)) {
            Some(code) => Ok(code),
            None => self.helper_value("Process.get_ExitCode", &[], Vec::new()),
        }
    }
}
