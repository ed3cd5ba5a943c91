//! Which methods count in coverage, and the statements and decisions of those that do.

use rustc_hash::FxHashMap;
use stackmark_map::{Counted, MarkKind, Span, Statement, StatementId, Tables};

use super::outline::Outline;
use super::{attributes, decisions};
use crate::Result;
use crate::types::{Def, Universe};

/// Takes the outlines in the order of their assemblies' rows, so that ids are the same in every build.
pub fn list(universe: &Universe<'_>, outlines: &mut [(Def, Outline<'_>)], tables: &mut Tables) -> Result<()> {
    let is_generated: Vec<_> = tables.files.iter().map(attributes::is_generated_file).collect();
    let mut excluded = Vec::new();
    for (def, outline) in outlines.iter_mut() {
        let assembly = &universe[def.assembly];
        if attributes::is_excluded(assembly, outline.declared)? {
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
        if outline.counted == Counted::Nothing {
            continue;
        }
        for step in outline.steps.iter_mut().filter(|step| step.kind == Some(MarkKind::Statement)) {
            let statement = Statement { kind: step.construct, span: step.span, condition: None };
            let id =
                statements.entry(step.span).or_insert_with(|| StatementId::push(&mut tables.statements, statement));
            step.statement = Some(*id);
        }
        outline.arms = decisions::find(outline, &universe[def.assembly].metadata, tables);
    }
    Ok(())
}
