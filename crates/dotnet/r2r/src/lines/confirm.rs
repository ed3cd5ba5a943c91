//! Confirms the line of a compiled call by finding, in the IL, everything that it can have come from.
//!
//! A call is confirmed if all of those instructions are on one line. They are looked for in two places:
//!
//! 1. In the IL from its bound up to the next higher offset that has a bound. This needs the counts to agree. With more
//!    compiled calls under the bound than that IL has, one was moved there; with fewer in the method than its IL has,
//!    two may have been merged into one that serves both lines.
//! 2. In the whole method.
//!
//! An IL call of something else counts too, if inlining it or resolving its dispatch could have made this call.

use std::collections::HashMap;
use std::rc::Rc;

use stackmark_cil::{Body, IlOffset, Operand, SourceRange};

use super::callee::{Callee, Inlined};
use super::{Origin, Points};
use crate::{Assembly, Bound, Call, Disassembly, IlPlace, Image, NativeOffset, Result};

/// An IL instruction that compiles to a call.
struct Site {
    il: IlOffset,
    source: Option<SourceRange>,
    callee: Callee,
    inlined: Rc<Inlined>,
}

pub(super) fn calls(
    image: &Image<'_>,
    assembly: &Assembly<'_>,
    body: &Body<'_>,
    points: &Points,
    disassembly: &Disassembly,
    bounds: &[Bound],
) -> Result<Vec<(NativeOffset, Origin)>> {
    // Each compiled call, with the index of its bound.
    let mut compiled = Vec::new();
    for op in disassembly.functions.iter().flat_map(|function| &function.ops) {
        if let Some(Call::Cell(cell)) = op.call
            && let Some(callee) = Callee::of_cell(image, cell)?
        {
            compiled.push((
                op.native,
                bounds.partition_point(|bound| bound.native <= op.native).checked_sub(1),
                callee,
            ));
        }
    }
    let in_method = tally(compiled.iter().map(|(_, _, callee)| callee));
    let under_bound = tally(compiled.iter().map(|(_, bound, callee)| (*bound, callee)));
    let sites = sites(assembly, body, points, &|callee| in_method.contains_key(callee))?;
    let in_il = tally(sites.iter().map(|site| &site.callee));
    let mut bounded: Vec<_> = bounds.iter().filter_map(|bound| bound.il.offset()).collect();
    bounded.sort();

    let window = |bound: Bound| {
        let (start, next) = match bound.il {
            IlPlace::At(start) => (start, bounded.partition_point(|&il| il <= start)),
            IlPlace::Prolog if bound.native.0 == 0 => (IlOffset(0), 0),
            _ => return None,
        };
        let before = |il: IlOffset| sites.partition_point(|site| site.il < il);
        Some(&sites[before(start)..bounded.get(next).map_or(sites.len(), |&end| before(end))])
    };
    let mut anywhere = HashMap::new();
    let confirm = |(native, bound, callee): &(NativeOffset, Option<usize>, Callee)| {
        // One look-up of a type's statics serves many accesses, and is made for the first.
        let merged = *callee != Callee::Statics && in_method[callee] < in_il.get(callee).copied().unwrap_or(0);
        let accounts_for_all = |window: &&[Site]| {
            under_bound[&(*bound, callee)] <= window.iter().filter(|site| site.callee == *callee).count()
        };
        let nearby = bound.and_then(|index| window(bounds[index])).filter(|_| !merged).filter(accounts_for_all);
        let origin = nearby.and_then(|window| only_line(window, callee)).or_else(|| {
            // The compiler also looks statics up only to run a type's constructor, for no instruction at all.
            *anywhere
                .entry(callee.clone())
                .or_insert_with(|| only_line(&sites, callee).filter(|_| *callee != Callee::Statics))
        });
        Some((*native, origin?))
    };
    Ok(compiled.iter().filter_map(confirm).collect())
}

fn tally<K: Eq + std::hash::Hash>(keys: impl Iterator<Item = K>) -> HashMap<K, usize> {
    let mut counts = HashMap::new();
    keys.for_each(|key| *counts.entry(key).or_default() += 1);
    counts
}

fn sites(
    assembly: &Assembly<'_>,
    body: &Body<'_>,
    points: &Points,
    compiled: &dyn Fn(&Callee) -> bool,
) -> Result<Vec<Site>> {
    let mut sites = Vec::new();
    let mut inlined_by_token: HashMap<_, Rc<Inlined>> = HashMap::new();
    for instruction in body.instructions() {
        let instruction = instruction?;
        let Some(callee) = Callee::of_instruction(&assembly.metadata, &instruction)? else { continue };
        let token = if let Operand::Token(token) = instruction.operand { Some(token) } else { None };
        let inlined = match inlined_by_token.get(&token) {
            Some(known) => known.clone(),
            None => Inlined::of(assembly, &instruction, compiled)?.into(),
        };
        inlined_by_token.insert(token, Rc::clone(&inlined));
        sites.push(Site { il: instruction.offset, source: points.at(instruction.offset), callee, inlined });
    }
    Ok(sites)
}

/// The origin of a call of `callee`, if some site is known to make one, and all that might are on its line.
fn only_line(sites: &[Site], callee: &Callee) -> Option<Origin> {
    let direct = sites.iter().find(|site| site.callee == *callee);
    let witness = direct.or_else(|| sites.iter().find(|site| site.inlined.callees.contains(callee)))?;
    let might = |site: &&Site| {
        let leads_to = |made: &Callee| made == callee || made.may_resolve_to(callee);
        site.inlined.unknown || leads_to(&site.callee) || site.inlined.callees.iter().any(leads_to)
    };
    let line = |site: &Site| site.source.map(|source| (source.document, source.line));
    let agreed = sites.iter().filter(might).all(|site| line(site) == line(witness));
    witness.source.filter(|_| agreed).map(|source| Origin { il: witness.il, source, exact: true })
}
