//! Positions from the official mark table, for code that we cannot assemble.
//!
//! The table is keyed by cell hash, so of identical bodies it keeps only the last one's marks, and it loses those of
//! empty blocks. A mark in a cell that occurs twice is therefore approximate, one that lands in another method is
//! dropped, and nothing is said about variables or branches. `docs/internals/tolk-maps.md` says how this fits in.

mod table;

use std::collections::HashMap;
use std::path::Path;

use stackmark_map::{Inlining, Mark, MarkId, MarkKind, Position, Precision, ScopeKind, SourceMap, Tables};
use stackmark_tvm_asm::limits::descend;
use stackmark_tvm_asm::{self as asm, Block, CodeTree, Construct, Item, Linkage, Listing, NodeId, Op, Place, RowKind};
use tycho_types::cell::{Cell, CellBuilder, HashBytes};

use super::tables::add_site;
use super::{Error, Inconsistency, tolk_marks};
use crate::compiler::{Compiled, Marks};
use crate::position::position;
use crate::syntax::fift::{self, Script};
use table::{Table, read_table};

/// The map of the official `code`, with paths relative to the absolute folder `base`.
pub(crate) fn map(compiled: &Compiled, marks: &Marks, code: &Cell, base: &Path) -> Result<SourceMap, Error> {
    let code = CodeTree::new(code)?;
    let unplaced = Unplaced::read(&compiled.fift);
    let (mut tables, _) = tolk_marks::resolve(compiled, marks, &unplaced.procedures, base)?;
    unplaced.place(&mut tables, &marks.table, &code)?;
    Ok(SourceMap::new(tables)?)
}

/// The block tree of the compiler's Fift text, read by its brackets alone. A place's node counts instructions and ends.
struct Unplaced {
    procedures: Vec<asm::Procedure>,
    places: HashMap<asm::MarkId, Place>,
    steps: u32,
}

impl Unplaced {
    fn read(fift: &str) -> Self {
        let mut unplaced = Self { procedures: Vec::new(), places: HashMap::new(), steps: 0 };
        for fift::Procedure { name, method_id, body, .. } in Script::read(fift).procedures {
            let body = unplaced.block(&body);
            unplaced.procedures.push(asm::Procedure { name: Some(name.into()), method_id, body });
        }
        unplaced
    }

    fn block(&mut self, block: &fift::Block) -> Block {
        let mut items = Vec::new();
        for word in &block.words {
            let id = word.code.split_once(" MARK_").and_then(|(id, _)| id.trim().parse().ok());
            let place = Place::instruction(NodeId(self.steps + 1), 0);
            if let Some(id) = id {
                items.push(Item::Mark(asm::Mark { id: asm::MarkId(id), place, guard: None }));
                continue;
            }
            self.step(&mut items, 0);
            items.push(Item::Op(Op {
                word: if word.code == "RETALT" { "RETALT" } else { "" },
                construct: Construct::Other,
                line: 0,
                places: std::iter::once(place).collect(),
                blocks: descend(|| word.blocks.iter().map(|block| self.block(block)).collect()),
                callee: None,
            }));
        }
        Block { end: Some(self.step(&mut items, 1)), items, linkage: Linkage::Inline }
    }

    /// Counts an instruction or an end, and puts the marks that `items` ends with there.
    fn step(&mut self, items: &mut [Item], end: u8) -> Place {
        self.steps += 1;
        let place = Place { end, ..Place::instruction(NodeId(self.steps), 0) };
        for item in items.iter_mut().rev() {
            let Item::Mark(mark) = item else { break };
            mark.place = place;
            self.places.insert(mark.id, place);
        }
        place
    }

    /// Moves the marks of `tables`, which were resolved on these procedures, to where `table` has them in `code`.
    fn place(&self, tables: &mut Tables, table: &str, code: &CodeTree) -> Result<(), Error> {
        let table = read_table(table).ok_or(Inconsistency("the table of mark positions is malformed"))?;
        let listing = Listing::of(code)?;
        let mut unplaced: HashMap<Position, Vec<Mark>> = HashMap::new();
        for mark in std::mem::take(&mut tables.marks).into_iter().filter(|mark| mark.kind != MarkKind::Branch) {
            unplaced.entry(mark.position).or_default().push(mark);
        }
        let arrivals = self.arrivals(&table, code, &listing);

        tables.sites.clear();
        tables.precision = Precision::Line;
        let mut owners: Vec<Option<MarkId>> = Vec::new();
        for (index, row) in listing.rows.iter().enumerate() {
            let depth = usize::from(row.depth);
            owners.resize(depth + 1, owners.last().copied().flatten());
            for &(step, approximate) in arrivals.get(&index).into_iter().flatten() {
                for mark in unplaced.get(&position(step)).into_iter().flatten() {
                    if belongs(tables, mark, row.method) {
                        let placed = Mark { position: position(row.place), approximate, ..mark.clone() };
                        owners[depth] = Some(MarkId::push(&mut tables.marks, placed));
                    }
                }
            }
            add_site(tables, position(row.place), owners[depth]);
        }
        // Whether a procedure stayed in the dictionary is decided by Fift.
        for function in &mut tables.functions {
            function.method_id = function.method_id.filter(|id| listing.methods.iter().any(|method| method.id == *id));
        }
        Ok(())
    }

    /// For each row of the listing, the steps of the text that land on it, in order, and whether that is in doubt.
    fn arrivals(&self, table: &Table, code: &CodeTree, listing: &Listing) -> HashMap<usize, Vec<(Place, bool)>> {
        let mut rows: HashMap<(NodeId, u16), Vec<usize>> = HashMap::new();
        for (index, row) in listing.rows.iter().enumerate() {
            rows.entry((row.place.node, row.place.offset.0)).or_default().push(index);
        }
        // A method is listed under its hash without the dictionary's label.
        let labels: HashMap<_, _> =
            listing.methods.iter().map(|method| (method.entry.node, method.entry.offset.0)).collect();
        let key = |node| {
            let label = labels.get(&node).copied().unwrap_or(0);
            let mut body = code.cell(node).as_slice().ok()?;
            body.skip_first(label, 0).ok()?;
            Some((node, label, *CellBuilder::build_from(body).ok()?.repr_hash()))
        };
        let bodies: Vec<_> = code.nodes().filter_map(key).collect();
        let mut occurrences: HashMap<HashBytes, u32> = HashMap::new();
        for (.., hash) in &bodies {
            *occurrences.entry(*hash).or_default() += 1;
        }

        let mut arrivals: HashMap<usize, Vec<(Place, bool)>> = HashMap::new();
        for (node, label, hash) in bodies {
            for (id, offset) in table.get(&hash).into_iter().flatten() {
                let (Some(&step), Some(rows)) = (self.places.get(id), rows.get(&(node, label + offset))) else {
                    continue;
                };
                let fits = rows.iter().find(|&&row| (listing.rows[row].place.end > 0) == (step.end > 0));
                let row = *fits.unwrap_or(&rows[0]);
                let past_jump = usize::from(matches!(listing.rows[row].kind, RowKind::Jump(_)));
                arrivals.entry(row + past_jump).or_default().push((step, occurrences[&hash] > 1));
            }
        }
        for steps in arrivals.values_mut() {
            steps.sort();
            steps.dedup();
        }
        arrivals
    }
}

/// A pasted function's code is left to the call that pastes it, since the table does not say which call that is.
fn belongs(tables: &Tables, mark: &Mark, method: Option<i64>) -> bool {
    let root = std::iter::successors(Some(mark.scope), |&scope| tables[scope].parent()).last().unwrap_or(mark.scope);
    let ScopeKind::Function { function } = tables[root].kind else { return false };
    tables[function].inlining == Inlining::Referenced || tables[function].method_id == method
}
