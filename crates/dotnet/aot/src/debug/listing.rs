//! Which methods count in coverage, and the statements and decisions of those that do.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use stackmark_map::{Counted, MarkKind, Span, Statement, StatementId, StatementKind, Tables};

use super::outline::Outline;
use super::{attributes, decisions};
use crate::types::{Def, Universe};
use crate::{Result, names};

/// Takes the outlines in the order of their assemblies' rows, so that ids are the same in every build.
pub fn list(universe: &Universe<'_>, outlines: &mut [(Def, Outline<'_>)], tables: &mut Tables) -> Result<()> {
    let is_generated: Vec<_> = tables.files.iter().map(attributes::is_generated_file).collect();
    let mut excluded = Vec::new();
    // Where each method that is in no other is declared, with how the names of those in it start if it is excluded.
    let mut outermost = BTreeMap::new();
    for (def, outline) in outlines.iter_mut() {
        let assembly = &universe[def.assembly];
        let is_excluded = attributes::is_excluded(assembly, outline.declared)?;
        if !outline.is_nested {
            let prefix = if is_excluded { Some(names::of_definition(universe, *def)? + ".") } else { None };
            outermost.insert(outline.name, prefix);
        }
        if is_excluded {
            excluded.extend(outline.body());
            outline.counted = Counted::Nothing;
        } else if attributes::is_synthesized(assembly, outline.declared)?
            || outline.steps.iter().all(|step| is_generated[step.span.file.index()])
        {
            outline.counted = Counted::Nothing;
        }
    }

    // A field's initializer is in every constructor.
    let mut statements: FxHashMap<Span, StatementId> = FxHashMap::default();
    for (def, outline) in outlines {
        // A lambda or a local function goes with the method that it is in.
        if outline.is_nested && excluded.iter().any(|body| body.contains(outline.name)) {
            outline.counted = Counted::Nothing;
        }
        // Optimized IL has no steps for braces, so a local function may come after all steps of that method.
        if outline.is_nested
            && let Some((_, Some(prefix))) = outermost.range(..outline.name).next_back()
            && names::of_definition(universe, *def)?.starts_with(prefix)
        {
            outline.counted = Counted::Nothing;
        }
        if outline.counted == Counted::Nothing {
            continue;
        }
        let tests: Vec<_> = outline.steps.iter().filter(|step| step.is_foreach_test()).map(|step| step.span).collect();
        for step in outline.steps.iter_mut().filter(|step| step.kind == Some(MarkKind::Statement)) {
            // The words that start a `foreach` are one step, and its test is another.
            let is_head = step.construct == StatementKind::Loop && step.text.ends_with("foreach");
            let condition = tests.iter().copied().filter(|&test| is_head && test > step.span).min();
            let statement = Statement { kind: step.construct, span: step.span, condition };
            let id =
                statements.entry(step.span).or_insert_with(|| StatementId::push(&mut tables.statements, statement));
            step.statement = Some(*id);
        }
        outline.arms = decisions::find(outline, &universe[def.assembly].metadata, tables);
    }
    Ok(())
}
