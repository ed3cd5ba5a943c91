//! Tying the compiler's `var` events to declarations in the syntax, and narrowing unions.

use std::rc::Rc;

use stackmark_map::{Assignment, Constant, MarkKind, TypeId, TypeKind, Variable, VariableId};

use super::bindings::Binding;
use super::known::Context;
use super::{FunctionCopy, Path, Walked, Walker};
use crate::producers::Inconsistency;
use crate::producers::tolk_marks::input::IrSlot;
use crate::producers::tolk_marks::slots::Slot;
use crate::producers::tolk_source::outline::{BodyLocalId, Local, Referent};
use crate::syntax::tolk::{Kind, Node};

/// The compiler's name for the one parameter that a message handler really has, whatever the source calls it.
const MESSAGE_BODY: &str = "in.body";

/// A `var` event.
pub(super) struct Declared<'a> {
    name: &'a str,
    variable: Variable,
    slots: Vec<Slot>,
}

impl<'a> Walker<'a, '_> {
    pub(super) fn declared(
        &self,
        path: &Path,
        name: &'a str,
        ty: TypeId,
        slots: &[IrSlot],
        lazy: bool,
    ) -> Result<Declared<'a>, Inconsistency> {
        self.tables.types.get(ty.index()).ok_or(Inconsistency("a variable's type is not in the table"))?;
        let variable = Variable { lazy, ..Variable::new(if name.is_empty() { "_" } else { name }, ty, None) };
        Ok(Declared { name, variable, slots: slots.iter().map(|&ir| path.slots.slot(ir)).collect() })
    }

    pub(super) fn parameter(&mut self, path: &mut Path<'a>, mut declared: Declared<'a>) -> Walked {
        let (frame, outline) = (path.frame()?, self.outline(path)?);
        if frame.builtins > 0 {
            return Ok(());
        }
        let (copy, text, parameters) = (&self.copies[frame.copy], outline.file.text(), outline.parameters());
        let is_message_body = declared.name == MESSAGE_BODY;
        let message = parameters.first().and_then(|first| first.name(text)).filter(|_| is_message_body);
        if let Some(name) = message {
            let bounced = self.tables[copy.function].name == "onBouncedMessage";
            declared.variable.name = format!("{name}.{}", if bounced { "bouncedBody" } else { "body" });
            declared.name = name;
        }
        let index = parameters.iter().position(|parameter| parameter.name(text) == Some(declared.name));
        declared.variable.span =
            index.and_then(|index| parameters[index].child(0)).map(|it| outline.file.span(&it.range));
        declared.variable.scope = Some(copy.scope);
        declared.variable.parameter = true;
        if declared.variable.lazy {
            path.slots.copy_lazy(&declared.slots);
        }

        if is_message_body && let [.., caller, _] = path.frames.as_mut_slice() {
            // The handler of bounced messages works on its caller's very slot, where any other callee gets a copy.
            caller.bindings.remove(&declared.slots);
        }
        let binding = self.bind(path, Referent::Outer(declared.name), declared)?;
        self.pass_argument(path, index, &binding)?;
        if let Some(name) = message {
            self.add_message_fields(outline, name, binding.variable);
        }
        // The event comes after the function's entry mark, where the parameter should be visible already.
        if let Some(entry) = path.owner.filter(|&mark| self.tables[mark].kind == MarkKind::Entry) {
            self.add_to_snapshot(entry, &path.slots, &binding);
        }
        Ok(())
    }

    /// If the innermost function is inlined, has its call assign `parameter`, which is at `index` of those it declares.
    fn pass_argument(&mut self, path: &mut Path<'a>, index: Option<usize>, parameter: &Binding) -> Walked {
        let FunctionCopy { outline, call, call_mark, .. } = self.copies[path.frame()?.copy];
        let (Some(mark), [.., caller, _]) = (call_mark, path.frames.as_slice()) else { return Ok(()) };
        let caller = caller.copy;
        self.tables[mark].assigns.push(Assignment::new(parameter.variable, None));

        let (Some(call), Some(index)) = (call, index) else { return Ok(()) };
        let parameters = outline.parameters();
        let takes_self = parameters.first().is_some_and(|first| first.name(outline.file.text()) == Some("self"));
        // A write in a later argument could change what an earlier one names.
        let is_undisturbed = self.copies[caller].outline.writes_within(call).all(|it| std::ptr::eq(it.operation, call));
        if is_undisturbed && let Some(value) = argument(call, index, takes_self, parameters) {
            let whole = (0, self.tables[parameter.variable].ty);
            self.assign_known(path, mark, Context::Function(caller), value, parameter, whole);
        }
        Ok(())
    }

    pub(super) fn local(&mut self, path: &mut Path<'a>, mut declared: Declared<'a>) -> Walked {
        let (copy, outline) = (path.frame()?.copy, self.outline(path)?);
        let Some(index) = self.find_local(path, declared.name)? else { return Ok(()) };
        let local = &outline.locals[index];

        let source = outline.file.bytes(&local.node.range);
        let mark = match path.owner {
            Some(handler_start) if local.is_caught() => handler_start,
            _ => {
                self.move_to(path, source)?;
                self.mark(path, MarkKind::Expression, source)?
            }
        };
        declared.variable.span = Some(outline.file.span(&local.node.child(0).unwrap_or(local.node).range));
        declared.variable.visible_from = Some(outline.file.span(&(local.visible_from..local.visible_from)).start);
        declared.variable.scope = Some(self.scope_around(copy, outline.file.bytes(&local.scope.range)));
        if local.late {
            path.slots.declare_unassigned(&declared.slots);
        }
        if declared.variable.lazy {
            path.slots.declare_lazy(&declared.slots);
        }

        let binding = self.bind(path, Referent::Local(index), declared)?;
        self.tables[mark].assigns.push(Assignment::new(binding.variable, None));
        if let Some(value) = outline.undisturbed_initial_value(local) {
            self.assign_known(
                path,
                mark,
                Context::Function(copy),
                value,
                &binding,
                (0, self.tables[binding.variable].ty),
            );
        }
        // A caught value may be dropped before the handler's first statement, so it gets a mark to be seen at.
        if outline.is_last_caught(index) {
            let brace = local.scope.range.start..local.scope.range.start + 1;
            self.mark(path, MarkKind::Expression, outline.file.bytes(&brace))?;
        }
        Ok(())
    }

    /// The event has no range. It follows its declaration's location, its handler's start or, if the variable is
    /// declared without a value, whatever came before.
    fn find_local(&self, path: &Path<'a>, name: &str) -> Result<Option<BodyLocalId>, Inconsistency> {
        let (frame, outline) = (path.frame()?, self.outline(path)?);
        let from = path.origin.filter(|&origin| outline.holds(origin)).map_or(0, |origin| origin.start);
        let find = |fits: &dyn Fn(&Local) -> bool| {
            let is_bound = |index| self.copies[frame.copy].variables.contains_key(&Referent::Local(index));
            outline.locals_named(name).find(|&(index, local)| !is_bound(index) && fits(local)).map(|(index, _)| index)
        };
        let is_open = |scope| frame.levels.iter().any(|level| std::ptr::eq(level.node(), scope));
        Ok(find(&|local| if local.is_caught() { local.scope.range.start } else { local.node.range.start } == from)
            .or_else(|| find(&|local| local.late && local.node.range.start >= from && is_open(local.scope)))
            .or_else(|| find(&|local| local.late && local.node.range.start >= from))
            .or_else(|| find(&|local| local.visible_from >= from)))
    }

    fn bind(
        &mut self,
        path: &mut Path<'a>,
        key: Referent<'a>,
        declared: Declared,
    ) -> Result<Rc<Binding>, Inconsistency> {
        let variable = VariableId::push(&mut self.tables.variables, declared.variable);
        let binding = Rc::new(Binding { variable, slots: declared.slots });
        let frame = path.frame_mut()?;
        frame.bindings.add(binding.clone());
        self.copies[frame.copy].variables.insert(key, binding.clone());
        Ok(binding)
    }

    /// Takes in a `smart_cast` event: if it narrows a union to one variant, the tag is known. A lazy union has no
    /// other.
    pub(super) fn narrow(&mut self, path: &mut Path<'a>, name: &str, ty: TypeId, slots: &[IrSlot]) -> Walked {
        let slots: Vec<Slot> = slots.iter().map(|&ir| path.slots.slot(ir)).collect();
        let named = path.frame()?.bindings.iter().filter(|binding| self.tables[binding.variable].name == name);
        // Several variables may have the name. The variant's slots tell which is meant, unless it has none.
        let mut meant = named.filter(|binding| slots.iter().all(|slot| binding.slots.contains(slot)));
        let (Some(binding), None) = (meant.next().cloned(), meant.next()) else { return Ok(()) };
        if let TypeKind::Union { tag_offset, variants } = &self.tables.unaliased(self.tables[binding.variable].ty).kind
            // All function types are one type in the table, so several variants can match.
            && let [variant] = variants.iter().filter(|variant| variant.ty == ty).collect::<Vec<_>>()[..]
            && let Some(&tag) = binding.slots.get(*tag_offset as usize)
        {
            path.slots.set_constant(tag, Constant::Integer(variant.tag.to_string()));
        }
        Ok(())
    }
}

/// What a call passes for the parameter at `index`. Syntax cannot tell `value.method(…)` from `Type.method(value, …)`
/// with an argument left out, so the call of a method that has defaults is not read.
fn argument<'a>(call: &'a Node, index: usize, takes_self: bool, parameters: &[Node]) -> Option<&'a Node> {
    let (callee, arguments) = (call.child(0)?, call.child(1)?);
    match index.checked_sub(1) {
        _ if !takes_self || arguments.children.len() == parameters.len() => arguments.child(index)?.child(0),
        _ if parameters.iter().any(|it| it.child(2).is_some()) || callee.kind != Kind::Member => None,
        None => callee.child(0),
        Some(index) => arguments.child(index)?.child(0),
    }
}
