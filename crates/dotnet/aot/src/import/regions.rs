//! Exception clauses: their funclets, their landings, and the ways out of them.

use stackmark_cil::{Handler, IlOffset};
use stackmark_codegen::ir::{
    Access, Block, BlockId, Clause, ClauseId, Exit, Funclet, FuncletId, FuncletKind, Op, Shape, SlotId, Start, Takes,
    Ty,
};

use super::blocks::Walk;
use super::{Importer, Item};
use crate::{Error, Result};

/// What an IL clause has become.
#[derive(Clone)]
pub struct Region {
    funclet: FuncletId,
    landing: BlockId,
    /// The innermost `catch` around its `try`, itself included.
    clause: Option<ClauseId>,
    /// For a `catch`: the slot of its exception, the block that calls it, and where it has been seen to leave to.
    catch: Option<(SlotId, BlockId, Vec<IlOffset>)>,
}

/// The IL of a clause's filter and handler.
fn handling(clause: &stackmark_cil::Clause) -> std::ops::Range<IlOffset> {
    clause.filter().start..clause.handler.end
}

impl Importer<'_, '_, '_> {
    /// A new block for code at an IL offset, which only the clauses from `first` on cover.
    pub(super) fn block_at(&mut self, walk: &mut Walk<'_>, at: IlOffset, first: usize) -> Result<BlockId> {
        let mut clauses = walk.clauses.iter().enumerate().skip(first);
        let innermost = clauses.find(|(_, clause)| clause.protected.contains(&at) || handling(clause).contains(&at));
        let covering = innermost.filter(|(_, clause)| clause.protected.contains(&at));
        let region = covering.map(|(index, _)| self.region(walk, index)).transpose()?;
        let (landing, clause) = (region.as_ref().map(|it| it.landing), region.and_then(|it| it.clause));
        Ok(self.body.blocks.add(Block { landing, clause, ..Block::default() }))
    }

    /// A new block from which a clause's handler is called.
    fn block_around(&mut self, walk: &mut Walk<'_>, index: usize) -> Result<BlockId> {
        self.block_at(walk, walk.clauses[index].handler.start, index + 1)
    }

    fn region(&mut self, walk: &mut Walk<'_>, index: usize) -> Result<Region> {
        if let Some(region) = &walk.regions[index] {
            return Ok(region.clone());
        }
        let saved = (self.block, self.origin, std::mem::take(&mut self.stack));
        self.origin.il = None;
        let region = self.open_region(walk, index);
        (self.block, self.origin, self.stack) = saved;
        region
    }

    fn open_region(&mut self, walk: &mut Walk<'_>, index: usize) -> Result<Region> {
        let clause = &walk.clauses[index];
        let (handler, kind) = (clause.handler.start, clause.kind);
        let onward = self.block_at(walk, clause.protected.start, index + 1)?;
        let Block { landing: outer, clause: next, .. } = self.body.blocks[onward];
        self.body.blocks[onward].exit = outer.map_or(Exit::Resume, |outer| Exit::Jump(outer.into()));

        let is_catch = matches!(kind, Handler::Catch(_) | Handler::Filter(_));
        let funclet = self.funclet(if is_catch { FuncletKind::Catch } else { FuncletKind::Finally });
        let landing = self.block_around(walk, index)?;
        let mut region = Region { funclet, landing, clause: next, catch: None };
        let mut entries = vec![(funclet, handler)];
        self.block = landing;
        if is_catch {
            let takes = match kind {
                Handler::Catch(class) => {
                    Takes::Class(self.analysis.describe(self.universe.type_of(self.context(), class)?))
                }
                _ => {
                    entries.push((self.funclet(FuncletKind::Filter), handling(clause).start));
                    Takes::Filter(entries[1].0)
                }
            };
            let shape = self.analysis.shapes.id(Shape::scalar(Access::Ref));
            let slot = self.slot(shape, Start::Zero);
            self.body.slots[slot].kept = true;
            region.clause = Some(self.body.clauses.add(Clause { takes, slot, next }));

            let (address, caller) = (self.slot_address(slot), self.sibling());
            let exception = self.read(Access::Ref, address, 0);
            self.end(Exit::Branch(exception, [caller.into(), onward.into()]));
            self.block = caller;
            let way = self.emit(Ty::I32, Op::CallFunclet(funclet, Some(exception)));
            let nowhere = self.sibling();
            self.end(Exit::Switch(way, vec![nowhere.into()]));
            region.catch = Some((slot, caller, Vec::new()));
        } else {
            self.effect(Op::CallFunclet(funclet, None));
            self.end(Exit::Jump(onward.into()));
        }
        walk.regions[index] = Some(region.clone());

        for (funclet, start) in entries {
            self.block = self.body.funclets[funclet].entry;
            if is_catch {
                let exception = self.block_parameter(Ty::Ref);
                self.push(exception);
            }
            self.jump(walk, start)?;
        }
        Ok(region)
    }

    fn funclet(&mut self, kind: FuncletKind) -> FuncletId {
        let entry = self.body.blocks.add(Block::default());
        self.body.funclets.add(Funclet { kind, entry })
    }

    /// `leave`: runs each `finally` on the way, and returns from each `catch`, whose caller goes on with the rest.
    pub(super) fn leave(&mut self, walk: &mut Walk<'_>, mut from: IlOffset, to: IlOffset) -> Result<()> {
        self.stack.clear();
        for (index, clause) in walk.clauses.iter().enumerate() {
            let leaves = |range: &std::ops::Range<IlOffset>| range.contains(&from) && !range.contains(&to);
            if leaves(&clause.protected) && clause.kind == Handler::Finally {
                let (funclet, caller) = (self.region(walk, index)?.funclet, self.block_around(walk, index)?);
                self.end(Exit::Jump(caller.into()));
                self.block = caller;
                self.effect(Op::CallFunclet(funclet, None));
            } else if leaves(&handling(clause)) {
                let Some((_, caller, ways)) = walk.regions[index].as_mut().and_then(|region| region.catch.as_mut())
                else {
                    return Err(Error::invalid("`leave` exits a `finally`"));
                };
                let known = ways.iter().position(|&way| way == to);
                let way = self.integer(Ty::I32, known.unwrap_or(ways.len()) as i64);
                self.end(Exit::Return(Some(way)));
                if known.is_some() {
                    return Ok(());
                }
                self.block = *caller;
                let onward = self.sibling();
                if let Exit::Switch(_, edges) = &mut self.body.blocks[*caller].exit {
                    edges.truncate(ways.len());
                    edges.push(onward.into());
                }
                ways.push(to);
                (self.block, self.origin.il, from) = (onward, None, clause.handler.start);
            }
        }
        self.jump(walk, to)
    }

    /// The kind of funclet that an IL offset is in.
    pub(super) fn enclosing_handler(walk: &Walk<'_>, at: IlOffset) -> Option<FuncletKind> {
        let clause = walk.clauses.iter().find(|clause| handling(clause).contains(&at))?;
        Some(match clause.kind {
            Handler::Finally | Handler::Fault => FuncletKind::Finally,
            _ if clause.handler.contains(&at) => FuncletKind::Catch,
            _ => FuncletKind::Filter,
        })
    }

    /// The exception of the innermost `catch` around an IL offset.
    pub(super) fn caught(&mut self, walk: &Walk<'_>, at: IlOffset) -> Result<Item> {
        let mut around = walk.clauses.iter().zip(&walk.regions).filter(|(clause, _)| clause.handler.contains(&at));
        let slot = around.find_map(|(_, region)| Some(region.as_ref()?.catch.as_ref()?.0));
        let address = self.slot_address(slot.ok_or_else(|| Error::invalid("`rethrow` is outside a `catch`"))?);
        Ok(self.read(Access::Ref, address, 0).into())
    }
}
