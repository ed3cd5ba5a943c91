//! Entering and leaving functions, and the scopes of their blocks.

use std::collections::{HashMap, HashSet};

use stackmark_map::{Inlining, MarkId, MarkKind, Scope, ScopeId, ScopeKind};

use super::bindings::{Binding, Bindings};
use super::{Frame, FunctionCopy, Path, Walked, Walker};
use crate::producers::Inconsistency;
use crate::producers::tolk_marks::input::{FunctionIndex, IrSlot};
use crate::producers::tolk_marks::slots::CopyId;
use crate::producers::tolk_source::files::Bytes;
use crate::producers::tolk_source::outline::Referent;
use crate::syntax::tolk::{Kind, Node};

impl<'a> Walker<'a, '_> {
    /// A function that was compiled on its own: it has a frame, unless it is pasted here.
    pub(super) fn enter_procedure(
        &mut self,
        path: &mut Path<'a>,
        f_idx: FunctionIndex,
        name: Option<Bytes>,
        arguments: &[IrSlot],
    ) -> Walked {
        path.slots.enter(self.copies.next_key(), arguments);
        let call = path.pasting.take().zip(path.owner);
        self.enter(path, f_idx, call, name)
    }

    pub(super) fn enter_inlined(&mut self, path: &mut Path<'a>, f_idx: FunctionIndex, call: Option<Bytes>) -> Walked {
        let outline = self.outline(path)?;
        // A default value's call is outside the function; the statement that uses it stands in.
        let open = path.frame()?.statement().unwrap_or(outline.node);
        let call = call.filter(|&call| outline.holds(call)).unwrap_or(outline.file.bytes(&open.range));
        self.move_to(path, call)?;
        let mark = self.mark(path, MarkKind::Expression, call)?;
        if self.hide_call(path, f_idx)? {
            return Ok(());
        }
        self.enter(path, f_idx, Some((call, mark)), None)?;
        let function = self.copies[path.frame()?.copy].function;
        self.tables[function].inlining = Inlining::InPlace;
        Ok(())
    }

    pub(super) fn enter_builtin(&mut self, path: &mut Path<'a>, call: Option<Bytes>) -> Walked {
        // Its code may be dead, and yet it may be all that a statement consists of.
        if let Some(call) = call {
            self.move_to(path, call)?;
        }
        path.frame_mut()?.builtins += 1;
        Ok(())
    }

    fn enter(
        &mut self,
        path: &mut Path<'a>,
        f_idx: FunctionIndex,
        call: Option<(Bytes, MarkId)>,
        name: Option<Bytes>,
    ) -> Walked {
        let (function, outline) = self.program.function(f_idx).ok_or(Inconsistency("a mark names no function"))?;
        let mut call_node = None;
        let kind = match call {
            Some((call, mark)) => {
                call_node = self.outline(path)?.call_at(call.range(), outline.node.name(outline.file.text()));
                if let Some(node) = call_node {
                    self.defer_write_back(path, node, mark)?;
                }
                ScopeKind::Inlined {
                    function,
                    parent: self.tables[mark].scope,
                    call_site: self.program.sources.span(call),
                }
            }
            None => ScopeKind::Function { function },
        };
        let scope =
            ScopeId::push(&mut self.tables.scopes, Scope { kind, span: Some(outline.file.span(&outline.node.range)) });
        let frame = Frame {
            copy: self.copies.next_key(),
            levels: Vec::new(),
            statement_mark: None,
            bindings: Bindings::default(),
            builtins: 0,
            hidden_calls: 0,
            tail: 0..0,
        };
        path.frames.push(frame);
        self.copies.push(FunctionCopy {
            function,
            outline,
            scope,
            call: call_node,
            is_in_place: call.is_some() && name.is_none(),
            call_mark: call.map(|(_, mark)| mark),
            block_scopes: HashMap::new(),
            variables: HashMap::new(),
            is_specialized: name.is_none() || self.tables[function].name.contains('<'),
            started: Vec::new(),
            decided: HashSet::new(),
            keywords: HashSet::new(),
            executed: HashSet::new(),
        });

        let declared = outline.node.child(1).filter(|node| node.kind == Kind::Name).unwrap_or(outline.node);
        self.mark(path, MarkKind::Entry, name.unwrap_or(outline.file.bytes(&declared.range)))?;
        // A procedure's prologue is its entry's doing. In an inlined call there is none.
        path.origin_is_fresh = name.is_some();
        Ok(())
    }

    pub(super) fn leave(&mut self, path: &mut Path<'a>, exit: Option<Bytes>, returned: &[IrSlot]) -> Walked {
        if let Some(fewer) = path.frame()?.builtins.checked_sub(1) {
            path.frame_mut()?.builtins = fewer;
            return Ok(());
        }
        let outline = self.outline(path)?;
        let is_return = |exit: &Bytes| {
            outline.holds(*exit) && outline.nodes_around(exit.range()).any(|node| node.kind == Kind::Return)
        };
        // Where several returns have met, the exit is not that of the last.
        let is_shared = path.frame()?.tail.end == outline.body.range.end;
        let source = match exit.filter(|exit| is_return(exit) && !is_shared) {
            Some(statement) => {
                self.move_to(path, statement)?;
                statement
            }
            // A function that returns nothing gives its closing brace, even for a `return`.
            None => {
                // A message handler's first exit is for bounced messages, and comes before its body.
                let function = &self.tables[self.copies[path.frame()?.copy].function];
                if path.frame()?.levels.is_empty() && function.name != "onInternalMessage" {
                    self.move_to(path, outline.file.bytes(&outline.body.range))?;
                }
                let brace = outline.body.range.end - 1..outline.body.range.end;
                let returned = self.close_levels(path, 0)?.filter(|last| last.kind == Kind::Return);
                outline.file.bytes(returned.map_or(&brace, |statement| &statement.range))
            }
        };
        let mark = self.mark(path, MarkKind::Exit, source)?;

        // By now a `mutate` parameter may be on the stack only under the name of a result.
        let copy = &self.copies[path.frame()?.copy];
        let declared = outline.parameters().iter().filter(|it| it.kind == Kind::Parameter { mutate: true });
        let bound = |node: &Node| copy.variables.get(&Referent::Outer(node.name(outline.file.text())?)).cloned();
        let (mutated, call) = (declared.map(bound).collect::<Option<Vec<_>>>().unwrap_or_default(), copy.call);
        let mut results = returned.iter();
        for parameter in &mutated {
            let slots = results.by_ref().take(parameter.slots.len()).map(|&ir| path.slots.slot(ir)).collect();
            if !self.tables[parameter.variable].lazy {
                self.add_to_snapshot(mark, &path.slots, &Binding { variable: parameter.variable, slots });
            }
        }
        path.frames.pop();
        if !path.frames.is_empty() {
            self.write_back(path, mark, call, &mutated)?;
        }
        path.origin_is_fresh = false;
        Ok(())
    }

    /// The scope of the innermost block around `source` that declares something.
    pub(super) fn scope_around(&mut self, copy: CopyId, source: Bytes) -> ScopeId {
        let FunctionCopy { outline, mut scope, .. } = self.copies[copy];
        // The first node is the body, whose scope is the function's own.
        for block in outline.nodes_around(source.range()).skip(1).filter(|node| outline.is_scope(node)) {
            let new = Scope { kind: ScopeKind::Block { parent: scope }, span: Some(outline.file.span(&block.range)) };
            let known = self.copies[copy].block_scopes.entry(block.range.start);
            scope = *known.or_insert_with(|| ScopeId::push(&mut self.tables.scopes, new));
        }
        scope
    }
}
