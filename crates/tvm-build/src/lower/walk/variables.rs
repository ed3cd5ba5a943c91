//! Declaring variables, and saying which marks may change them.
//!
//! A tool shows a dead variable's last value until a mark says that it may have been assigned, so no write may go
//! without one. An assignment has its own mark. A `mutate` argument is written back with none, so every mark of its
//! statement answers for it.

use std::rc::Rc;

use num_bigint::BigInt;
use stackmark_map::{Assignment, Constant, Extent, MarkId, MarkKind, Tables, TypeId, TypeKind, Variable, VariableId};

use super::{Binding, Path, Step, Walker};
use crate::lower::Inconsistency;
use crate::lower::input::IrSlot;
use crate::lower::outline::{Referent, Write};
use crate::lower::slots::{Slot, Whereabouts};
use crate::syntax::{Kind, Node};

/// The compiler's name for the one parameter that a message handler really has, whatever the source calls it.
const MESSAGE_BODY: &str = "in.body";

/// A `var` event.
pub(super) struct Declared<'a> {
    name: &'a str,
    variable: Variable,
    slots: Vec<Slot>,
}

/// The part of a variable that a write changes.
struct Written {
    assignment: Assignment,
    slots: Vec<Slot>,
    /// The part's type, unless the write goes to somewhere within it that is not on the stack, such as a tuple's item.
    ty: Option<TypeId>,
}

impl<'a> Walker<'a, '_> {
    pub(super) fn declared(
        &self,
        path: &Path,
        name: &'a str,
        ty: usize,
        slots: &[IrSlot],
        lazy: bool,
    ) -> Result<Declared<'a>, Inconsistency> {
        self.tables.types.get(ty).ok_or(Inconsistency("a variable's type is not in the table"))?;
        let variable = Variable { lazy, ..Variable::new(name, TypeId::from_index(ty), None) };
        Ok(Declared { name, variable, slots: slots.iter().map(|&ir| path.slots.slot(ir)).collect() })
    }

    pub(super) fn parameter(&mut self, path: &mut Path<'a>, mut declared: Declared<'a>) -> Step {
        let (frame, outline) = (path.frame()?, self.outline(path)?);
        if frame.builtins > 0 {
            return Ok(());
        }
        let (copy, text) = (&self.copies[frame.copy], outline.file.text());
        let list = outline.node.children.iter().find(|node| node.kind == Kind::Parameters);
        let parameters = list.map_or(&[][..], |list| &list.children);
        if let (MESSAGE_BODY, Some(name)) = (declared.name, parameters.first().and_then(|first| first.name(text))) {
            let bounced = self.tables[copy.function].name == "onBouncedMessage";
            declared.variable.name = format!("{name}.{}", if bounced { "bouncedBody" } else { "body" });
            declared.name = name;
        }
        let index = parameters.iter().position(|parameter| parameter.name(text) == Some(declared.name));
        declared.variable.span =
            index.and_then(|index| parameters[index].child(0)).map(|it| outline.file.span(&it.range));
        declared.variable.scope = Some(copy.scope);
        declared.variable.parameter = true;

        // With `self`, the syntax cannot tell which argument goes to which parameter.
        let plain_call = copy.call.filter(|call| call.child(0).is_some_and(|callee| callee.kind == Kind::Reference));
        let argument = plain_call.zip(index).and_then(|(call, index)| call.child(1)?.child(index)?.child(0));
        let caller = path.frames.len().checked_sub(2).map(|caller| self.copies[path.frames[caller].copy].outline);
        let constant = argument
            .zip(caller)
            .and_then(|(argument, caller)| literal(argument, caller.file.text(), self.tables, declared.variable.ty));
        if let (Some(constant), [slot]) = (constant, declared.slots.as_slice()) {
            path.slots.set_constant(*slot, constant);
        }
        if declared.variable.lazy {
            path.slots.copy_lazy(&declared.slots);
        }

        let call_mark = copy.call_mark;
        let binding = self.bind(path, Referent::Outer(declared.name), declared)?;
        if let Some(mark) = call_mark {
            self.tables[mark].assigns.push(Assignment::new(binding.variable, None));
        }
        self.show_at_entry(path, &binding);
        Ok(())
    }

    /// A parameter's event comes after the function's entry mark, where it should be visible already.
    fn show_at_entry(&mut self, path: &Path<'a>, binding: &Binding) {
        let Some(entry) = path.owner.filter(|&mark| self.tables[mark].kind == MarkKind::Entry) else { return };
        let position = self.tables[entry].position;
        let Some(snapshot) = self.snapshots.iter_mut().rev().find(|it| it.at_mark && it.position == position) else {
            return;
        };
        let condition = u32::from(self.tables[entry].guard.is_some());
        // Only a function's prologue can lie between, and it leaves the stack as it is.
        let same_stack = snapshot.height == path.slots.height().map(|height| height + condition);
        for (&slot, offset) in binding.slots.iter().zip(0..) {
            snapshot.pieces.extend(match path.slots.find(slot) {
                Some(Whereabouts::Depth(depth)) if same_stack => {
                    Some((binding.variable, offset, Whereabouts::Depth(depth + condition)))
                }
                Some(Whereabouts::Depth(_)) | None => None,
                Some(constant) => Some((binding.variable, offset, constant)),
            });
        }
    }

    pub(super) fn local(&mut self, path: &mut Path<'a>, mut declared: Declared<'a>) -> Step {
        let (copy, outline) = (path.frame()?.copy, self.outline(path)?);
        // The event has no range, but follows its declaration's location or, without a value, the statement before.
        let from = path.origin.filter(|&origin| outline.holds(origin)).map_or(0, |origin| origin.start);
        let open = |index: usize| {
            let scope = outline.locals[index].scope;
            path.frames.last().is_some_and(|frame| frame.levels.iter().any(|it| std::ptr::eq(it.node(), scope)))
        };
        let unbound = (0..outline.locals.len()).filter(|&index| {
            outline.locals[index].name == declared.name
                && !self.copies[copy].variables.contains_key(&Referent::Local(index))
        });
        let unbound: Vec<usize> = unbound.collect();
        let at_origin = |&&index: &&usize| {
            let local = &outline.locals[index];
            local.node.range.start == from || local.node.kind == Kind::Name && local.scope.range.start == from
        };
        let late = || unbound.iter().filter(|&&index| outline.locals[index].late);
        let found = (unbound.iter().find(at_origin))
            .or_else(|| late().find(|&&index| open(index) && outline.locals[index].node.range.start >= from))
            .or_else(|| late().find(|&&index| outline.locals[index].node.range.start >= from))
            .or_else(|| unbound.iter().find(|&&index| outline.locals[index].visible_from >= from));
        let Some(&index) = found else { return Ok(()) };
        let local = &outline.locals[index];

        let (source, is_caught) = (outline.file.bytes(&local.node.range), local.node.kind == Kind::Name);
        let mark = match path.owner {
            Some(handler_start) if is_caught => handler_start,
            _ => self.move_to(path, source).and_then(|()| self.mark(path, MarkKind::Expression, source))?,
        };
        let name = local.node.child(0).unwrap_or(local.node);
        declared.variable.span = Some(outline.file.span(&name.range));
        declared.variable.visible_from = Some(outline.file.span(&(local.visible_from..local.visible_from)).start);
        declared.variable.scope = Some(self.scope_around(copy, outline.file.bytes(&local.scope.range)));

        let constant =
            local.value.and_then(|value| literal(value, outline.file.text(), self.tables, declared.variable.ty));
        if let (Some(constant), [slot]) = (constant, declared.slots.as_slice()) {
            path.slots.set_constant(*slot, constant);
        }
        if local.late {
            path.slots.declare_unassigned(&declared.slots);
        }
        if declared.variable.lazy {
            path.slots.declare_lazy(&declared.slots);
        }
        let variable = self.bind(path, Referent::Local(index), declared)?.variable;
        self.tables[mark].assigns.push(Assignment::new(variable, None));
        Ok(())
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
        frame.bindings.push(binding.clone());
        self.copies[frame.copy].variables.insert(key, binding.clone());
        Ok(binding)
    }

    /// Takes in a `smart_cast` event: if it narrows a union to one variant, the tag is known. A lazy union has no other.
    pub(super) fn narrow(&mut self, path: &mut Path<'a>, name: &str, ty: usize, slots: &[IrSlot]) -> Step {
        let slots: Vec<Slot> = slots.iter().map(|&ir| path.slots.slot(ir)).collect();
        let named = path.frame()?.bindings.iter().filter(|binding| self.tables[binding.variable].name == name);
        // Several variables may have the name. The variant's slots tell which is meant, unless it has none.
        let mut meant = named.filter(|binding| slots.iter().all(|slot| binding.slots.contains(slot)));
        let (Some(binding), None) = (meant.next().cloned(), meant.next()) else { return Ok(()) };
        if let TypeKind::Union { tag_offset, variants } = &self.tables.unaliased(self.tables[binding.variable].ty).kind
            && let Some(variant) = variants.iter().find(|variant| variant.ty.index() == ty)
            && let Some(&tag) = binding.slots.get(*tag_offset as usize)
        {
            path.slots.set_constant(tag, Constant::Integer(variant.tag.to_string()));
        }
        Ok(())
    }

    /// An assignment happens as `mark` is left.
    pub(super) fn assign(&mut self, path: &mut Path<'a>, mark: MarkId, write: &Write<'a>) -> Step {
        let text = self.outline(path)?.file.text();
        if let Some(written) = self.record(path, mark, write)? {
            let constant = write.value.zip(written.ty).and_then(|(value, ty)| literal(value, text, self.tables, ty));
            for slot in written.slots {
                match written.ty {
                    Some(_) => path.slots.assign(slot, constant.clone()),
                    None => path.slots.may_change(slot),
                }
            }
        }
        Ok(())
    }

    /// A write that left no code may happen as `mark` is left.
    pub(super) fn assign_unknown(&mut self, path: &mut Path<'a>, mark: MarkId, write: &Write<'a>) -> Step {
        let slots = self.record(path, mark, write)?.map(|written| written.slots);
        slots.into_iter().flatten().for_each(|slot| path.slots.forget_constant(slot));
        Ok(())
    }

    /// Makes `mark` answer for the writes of the open statement that have no exact mark of their own.
    pub(super) fn unmarked_writes(&mut self, path: &mut Path<'a>, mark: MarkId) -> Step {
        let (outline, Some(statement)) = (self.outline(path)?, path.frame()?.statement()) else { return Ok(()) };
        // A write that an outer `match` answers for is still this statement's as well.
        let is_own = |write: &&Write| write.statement.range.start <= statement.range.start;
        for write in outline.writes_within(statement).filter(is_own) {
            if !write.is_marked() || self.written(path, write)?.is_some_and(|written| written.ty.is_none()) {
                self.assign_unknown(path, mark, write)?;
            }
        }
        Ok(())
    }

    /// A handler starts at `mark`: all that `body` assigned is as it was before.
    pub(super) fn roll_back(&mut self, path: &mut Path<'a>, mark: MarkId, body: &'a Node) -> Step {
        self.outline(path)?.writes_within(body).try_for_each(|write| self.assign_unknown(path, mark, write))
    }

    pub(super) fn forget_constants(&mut self, path: &mut Path<'a>, statement: &'a Node) -> Step {
        for write in self.outline(path)?.writes_within(statement) {
            let slots = self.written(path, write)?.map(|written| written.slots);
            slots.into_iter().flatten().for_each(|slot| path.slots.forget_constant(slot));
        }
        Ok(())
    }

    fn record(&mut self, path: &Path<'a>, mark: MarkId, write: &Write<'a>) -> Result<Option<Written>, Inconsistency> {
        let written = self.written(path, write)?;
        let assigns = &mut self.tables[mark].assigns;
        assigns.extend(written.as_ref().map(|written| written.assignment).filter(|new| !assigns.contains(new)));
        Ok(written)
    }

    /// Absent if the variable is not declared yet, or the name is not a variable's.
    fn written(&self, path: &Path<'a>, write: &Write<'a>) -> Result<Option<Written>, Inconsistency> {
        let (variable, slots) = match (self.copies[path.frame()?.copy].variables.get(&write.variable), write.variable) {
            (Some(binding), _) => (binding.variable, binding.slots.as_slice()),
            (None, Referent::Outer(name)) if self.program.globals.contains_key(name) => {
                (self.program.globals[name], &[][..])
            }
            (None, _) => return Ok(None),
        };
        let whole = self.tables[variable].ty;
        let (extent, ty) = follow_fields(self.tables, whole, &write.fields);
        let part = Some(extent).filter(|extent| extent.size != self.tables[whole].size);
        let slots = slots.iter().copied().skip(extent.offset as usize).take(extent.size as usize).collect();
        Ok(Some(Written { assignment: Assignment::new(variable, part), slots, ty }))
    }
}

/// Follows field names as far as they stay on the stack, and gives the type too if that is all the way.
fn follow_fields(tables: &Tables, mut ty: TypeId, names: &[&str]) -> (Extent, Option<TypeId>) {
    let mut offset = 0;
    for name in names {
        let Some((inner_offset, inner)) = field(tables, ty, name) else {
            return (Extent { offset, size: tables[ty].size }, None);
        };
        (offset, ty) = (offset + inner_offset, inner);
    }
    (Extent { offset, size: tables[ty].size }, Some(ty))
}

fn field(tables: &Tables, ty: TypeId, name: &str) -> Option<(u32, TypeId)> {
    match &tables.unaliased(ty).kind {
        TypeKind::Struct { fields, .. } | TypeKind::Tensor { fields } => {
            fields.iter().find(|field| field.name == name).map(|field| (field.offset, field.ty))
        }
        // The variable is narrowed there; the name tells to what if only one variant has it.
        TypeKind::Union { variants, .. } => {
            let mut found = variants.iter().filter_map(|variant| {
                field(tables, variant.ty, name).map(|(offset, ty)| (variant.offset + offset, ty))
            });
            let is_indexable =
                |ty| matches!(tables.unaliased(ty).kind, TypeKind::Tuple { .. } | TypeKind::Array { .. });
            found.next().filter(|_| found.next().is_none() && !variants.iter().any(|variant| is_indexable(variant.ty)))
        }
        _ => None,
    }
}

/// The one stack entry that a literal becomes as a value of type `ty`.
fn literal(value: &Node, source: &str, tables: &Tables, ty: TypeId) -> Option<Constant> {
    if tables[ty].size != 1 || matches!(tables.unaliased(ty).kind, TypeKind::Union { .. }) {
        return None;
    }
    match value.kind {
        Kind::Null => Some(Constant::Null),
        Kind::Bool(truth) => Some(Constant::Integer(if truth { "-1" } else { "0" }.into())),
        Kind::Integer => {
            let text: String =
                value.text(source).chars().filter(|c| !"()_+".contains(*c) && !c.is_whitespace()).collect();
            let digits = text.trim_start_matches('-');
            let magnitude = match digits.split_at_checked(2) {
                Some(("0x", digits)) => BigInt::parse_bytes(digits.as_bytes(), 16),
                Some(("0b", digits)) => BigInt::parse_bytes(digits.as_bytes(), 2),
                _ => BigInt::parse_bytes(digits.as_bytes(), 10),
            }?;
            let negative = (text.len() - digits.len()) % 2 == 1;
            Some(Constant::Integer(if negative { -magnitude } else { magnitude }.to_string()))
        }
        _ => None,
    }
}
