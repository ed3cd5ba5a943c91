//! Saying which marks may change which variables.
//!
//! A tool shows a dead variable's last value until a mark says that it may have been assigned, so no write may go
//! without one. An assignment has its own mark. A `mutate` argument is written back with none, so every mark of its
//! statement answers for it, unless the callee is inlined: then its exit does.

use std::rc::Rc;

use stackmark_map::{Assignment, Extent, MarkId, Original, Tables, TypeId, TypeKind};

use super::bindings::Binding;
use super::known::{Context, same_layout};
use super::{Path, Walked, Walker};
use crate::producers::Inconsistency;
use crate::producers::tolk_marks::slots::Slot;
use crate::producers::tolk_source::outline::{Referent, Write};
use crate::syntax::tolk::Node;

/// The part of a variable that a write changes.
struct Written {
    binding: Rc<Binding>,
    extent: Extent,
    assignment: Assignment,
    /// The part's type, unless the write goes to somewhere within it that is not on the stack, such as a tuple's item.
    ty: Option<TypeId>,
}

impl Written {
    fn slots(&self) -> impl Iterator<Item = Slot> {
        self.binding.slots.iter().copied().skip(self.extent.offset as usize).take(self.extent.size as usize)
    }
}

impl<'a> Walker<'a, '_> {
    /// An assignment happens as `mark` is left.
    pub(super) fn assign(&mut self, path: &mut Path<'a>, mark: MarkId, write: &Write<'a>) -> Walked {
        let Some(written) = self.record(path, mark, write)? else { return Ok(()) };
        let Some(ty) = written.ty else {
            written.slots().for_each(|slot| path.slots.unname(slot));
            return Ok(());
        };
        written.slots().for_each(|slot| path.slots.assign(slot));
        let (copy, outline) = (path.frame()?.copy, self.outline(path)?);
        if let Some(value) = outline.undisturbed_value(write).filter(|_| !written.binding.slots.is_empty()) {
            self.assign_known(
                path,
                mark,
                Context::Function(copy),
                value,
                &written.binding,
                (written.extent.offset, ty),
            );
        }
        Ok(())
    }

    /// A write may happen at some moment after `mark`. The compiler drops the old value before it does.
    pub(super) fn assign_unknown(&mut self, path: &mut Path<'a>, mark: MarkId, write: &Write<'a>) -> Walked {
        if let Some(written) = self.record(path, mark, write)? {
            written.slots().for_each(|slot| path.slots.may_change(slot));
        }
        Ok(())
    }

    /// Makes `mark` answer for the writes of the open statement that have no exact mark of their own.
    pub(super) fn unmarked_writes(&mut self, path: &mut Path<'a>, mark: MarkId) -> Walked {
        let (outline, Some(statement)) = (self.outline(path)?, path.frame()?.statement()) else { return Ok(()) };
        // A write that an outer `match` answers for is still this statement's as well.
        for write in outline.writes_within(statement).filter(|it| it.statement.range.start <= statement.range.start) {
            if !write.is_marked() || self.written(path, write)?.is_some_and(|written| written.ty.is_none()) {
                self.assign_unknown(path, mark, write)?;
            }
        }
        Ok(())
    }

    /// `call` turns out to be inlined, so the marks of the statement up to `mark` need not answer for what it mutates.
    pub(super) fn defer_write_back(&mut self, path: &Path<'a>, call: &'a Node, mark: MarkId) -> Walked {
        let Some(first) = path.frame()?.statement_mark else { return Ok(()) };
        let statement = self.tables[mark].statement;
        for written in self.sole_writes(path, call)?.into_iter().flatten() {
            let marks = self.tables.marks[first.index()..=mark.index()].iter_mut();
            for earlier in marks.filter(|earlier| earlier.statement == statement) {
                earlier.assigns.retain(|assignment| *assignment != written.assignment);
            }
        }
        Ok(())
    }

    /// The inlined `call` has returned at `exit`, and its `mutate` parameters are written back.
    pub(super) fn write_back(
        &mut self,
        path: &mut Path<'a>,
        exit: MarkId,
        call: Option<&'a Node>,
        mutated: &[Rc<Binding>],
    ) -> Walked {
        self.unmarked_writes(path, exit)?;
        let Some(call) = call else { return Ok(()) };
        let targets = self.sole_writes(path, call)?;
        if targets.len() != mutated.len() {
            // Syntax alone cannot tell which argument goes with which parameter.
            return Ok(());
        }
        for (target, parameter) in targets.into_iter().zip(mutated) {
            let parameter_type = self.tables[parameter.variable].ty;
            let Some(target) = target.filter(|it| !it.binding.slots.is_empty()) else { continue };
            if target.ty.is_some_and(|ty| same_layout(self.tables, ty, parameter_type)) {
                let assigns = self.tables[exit].assigns.iter_mut().filter(|it| **it == target.assignment);
                assigns.for_each(|it| it.copy_of = Some(Original { variable: parameter.variable, offset: 0 }));
            }
        }
        Ok(())
    }

    /// What `call` mutates, in order; absent where that is no plain path, or the statement writes the variable again.
    fn sole_writes(&self, path: &Path<'a>, call: &'a Node) -> Result<Vec<Option<Written>>, Inconsistency> {
        let (outline, Some(statement)) = (self.outline(path)?, path.frame()?.statement()) else {
            return Ok(Vec::new());
        };
        let is_sole = |write: &Write<'a>| {
            let is_plain = std::ptr::eq(write.statement, statement) && outline.path_of(write.target).is_some();
            is_plain && outline.writes_within(statement).filter(|other| other.variable == write.variable).count() == 1
        };
        let own = outline.writes_within(call).filter(|write| std::ptr::eq(write.operation, call));
        own.map(|write| Ok(self.written(path, write)?.filter(|_| is_sole(write)))).collect()
    }

    /// A handler starts at `mark`: all that `body` assigned goes back to what it was before.
    pub(super) fn roll_back(&mut self, path: &mut Path<'a>, mark: MarkId, body: &'a Node) -> Walked {
        self.outline(path)?.writes_within(body).try_for_each(|write| self.assign_unknown(path, mark, write))?;
        // The machine has rolled back already, but the source does so only as the mark is left.
        let assigns = &self.tables[mark].assigns;
        let snapshot = &mut self.snapshots[self.mark_snapshots[mark.index()]];
        snapshot.pieces.retain(|piece| assigns.iter().all(|assignment| assignment.variable != piece.variable));
        Ok(())
    }

    pub(super) fn forget_constants(&mut self, path: &mut Path<'a>, statement: &'a Node) -> Walked {
        for write in self.outline(path)?.writes_within(statement) {
            if let Some(written) = self.written(path, write)? {
                written.slots().for_each(|slot| path.slots.may_change(slot));
            }
        }
        Ok(())
    }

    fn record(&mut self, path: &Path<'a>, mark: MarkId, write: &Write<'a>) -> Result<Option<Written>, Inconsistency> {
        let written = self.written(path, write)?;
        let assigns = &mut self.tables[mark].assigns;
        if let Some(written) = &written
            && !assigns.contains(&written.assignment)
        {
            assigns.push(written.assignment);
        }
        Ok(written)
    }

    /// Absent if the variable is not declared yet, or the name is not a variable's. A global has no slots.
    fn written(&self, path: &Path<'a>, write: &Write<'a>) -> Result<Option<Written>, Inconsistency> {
        let global = || match write.variable {
            Referent::Outer(name) => {
                Some(Rc::new(Binding { variable: *self.program.globals.get(name)?, slots: Vec::new() }))
            }
            Referent::Local(_) => None,
        };
        let binding = self.copies[path.frame()?.copy].variables.get(&write.variable).cloned().or_else(global);
        Ok(binding.map(|binding| {
            let whole = self.tables[binding.variable].ty;
            let (extent, ty) = follow_fields(self.tables, whole, &write.fields);
            let is_part = extent.size != self.tables[whole].size;
            let assignment = Assignment::new(binding.variable, is_part.then_some(extent));
            Written { binding, extent, assignment, ty }
        }))
    }
}

/// Follows field names as far as they stay on the stack, and gives the type too if that is all the way.
pub(super) fn follow_fields(tables: &Tables, mut ty: TypeId, names: &[&str]) -> (Extent, Option<TypeId>) {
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
