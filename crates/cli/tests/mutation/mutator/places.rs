//! Changes to what ties code to source: files, marks, sites, statements and decisions.

use stackmark_map::{
    Arm, Decision, DecisionId, DecisionKind, Mark, MarkId, MarkKind, Precision, Site, Statement, StatementId,
    StatementKind, Tables, Target,
};

use super::{Dice, Kind, kinds};

pub const KINDS: &[Kind] = kinds! { |tables, dice|
    "Tables.target" "another machine" => tables.target = Target::Native;
    "Tables.code_hash" "other code" => tables.code_hash = tables.code_hash.chars().rev().collect();
    "Tables.producer" "none" => tables.producer = stackmark_map::Producer::new("", "", "");
    "Producer.language" "another" => tables.producer.language = dice.pick(["tolk", "func", "csharp"])?.into();
    "Producer.compiler" "another" => tables.producer.compiler.push('x');
    "Producer.compiler_version" "another" => tables.producer.compiler_version.push('1');
    "Tables.precision" "another" => {
        tables.precision = dice.pick([Precision::Expression, Precision::Line, Precision::Function])?
    };
    "Tables.whole_source" "flipped" => dice.flip(&mut tables.whole_source);
    "Tables.notes" "one more" => tables.notes.push("a note".into());
    "Tables.unplaced" "one more" => tables.unplaced.push(dice.pick(&tables.statements)?.span);
    "Tables.unplaced" "one fewer" => dice.remove_one(&mut tables.unplaced)?;

    "Tables.files" "two change places" => {
        let [first, second] = dice.two(&mut tables.files)?;
        std::mem::swap(first, second)
    };
    "SourceFile.path" "another" => {
        let file = dice.pick(&tables.marks)?.span.file;
        dice.rename(&mut tables[file].path, dice.map.files.iter().filter(|it| !it.library).map(|it| &it.path))
    };
    "SourceFile.text" "a line more" => {
        let file = dice.pick(&tables.marks)?.span.file;
        let text = tables[file].text.as_mut()?;
        let (at, _) = dice.pick(text.match_indices('\n'))?;
        text.insert(at, '\n')
    };
    "SourceFile.library" "flipped" => {
        let file = dice.pick(&tables.marks)?.span.file;
        dice.flip(&mut tables[file].library)
    };

    "Tables.marks" "one fewer" => remove_mark(tables, MarkId::from_index(dice.pick(0..tables.marks.len())?));
    "Tables.marks" "one twice" => {
        let mut copy = dice.pick(&tables.marks)?.clone();
        copy.position = dice.neighbouring_position(copy.position)?;
        tables.marks.push(copy)
    };
    "Tables.marks" "two change their order" => {
        let second = dice.pick(1..tables.marks.len())?;
        swap_marks(tables, [second - 1, second].map(MarkId::from_index))?
    };
    "Mark.position" "a nearby instruction" => {
        let mark = dice.pick(&mut tables.marks)?;
        mark.position = dice.neighbouring_position(mark.position)?
    };
    "Mark.kind" "another" => {
        use MarkKind::*;
        dice.pick(&mut tables.marks)?.kind = dice.pick([Statement, Expression, Entry, Exit, Branch])?
    };
    "Mark.span" "another line" => {
        let mark = dice.pick(&mut tables.marks)?;
        mark.span = dice.on_other_line(mark.span)?
    };
    "Mark.span" "another column" => {
        let mark = dice.pick(&mut tables.marks)?;
        mark.span = dice.with_other_column(mark.span)?
    };
    "Mark.span" "another file" => {
        let mark = dice.pick(&mut tables.marks)?;
        mark.span = dice.in_other_file(mark.span)?
    };
    "Mark.span" "that of a neighbour" => {
        let mark = dice.pick(&mut tables.marks)?;
        mark.span = dice.neighbouring_span(mark.span)?
    };
    "Mark.span" "all of a line on another" => move_line(tables, dice)?;
    "Mark.scope" "a nearby one" => {
        let id = MarkId::from_index(dice.pick(0..tables.marks.len())?);
        let scope = dice.neighbouring_scope(tables[id].scope)?;
        tables[id].scope = scope;
        for site in tables.sites.iter_mut().filter(|site| site.owner == Some(id)) {
            site.scope = Some(scope);
        }
    };
    "Mark.statement" "a nearby one" => dice.pick(&mut tables.marks)?.statement.as_mut().and_then(|id| dice.nudge(&mut id.0))?;
    "Mark.statement" "none" => dice.pick(&mut tables.marks)?.statement = None;
    "Mark.approximate" "flipped" => {
        let mark = dice.pick(&mut tables.marks)?;
        dice.flip(&mut mark.approximate)
    };
    "Mark.arm" "none" => branch(tables, dice)?.arm = None;
    "Mark.arm" "that of another mark" => dice.pick(&mut tables.marks)?.arm = dice.pick(dice.map.marks.iter().filter_map(|it| it.arm));
    "Arm.decision" "a nearby one" => arm(tables, dice).and_then(|arm| dice.nudge(&mut arm.decision.0))?;
    "Arm.index" "another" => {
        let arm = arm(tables, dice)?;
        arm.index = dice.other(arm.index, 0..dice.map[arm.decision].arms)?
    };
    "Arm.index" "two arms swapped" => swap_arms(tables, dice)?;
    "Arm.may_be_swapped" "flipped" => arm(tables, dice).map(|arm| dice.flip(&mut arm.may_be_swapped))?;
    "Mark.guard" "none" => guarded(tables, dice)?.guard = None;
    "Guard.location" "a nearby one" => {
        let guard = guarded(tables, dice)?.guard.as_mut()?;
        dice.shift(&mut guard.location)?
    };
    "Guard.nonzero" "flipped" => {
        let guard = guarded(tables, dice)?.guard.as_mut()?;
        dice.flip(&mut guard.nonzero)
    };

    "Tables.sites" "one fewer" => {
        let position = site(tables, dice)?.position;
        tables.sites.retain(|site| site.position != position)
    };
    "Site.position" "a nearby instruction" => {
        let site = site(tables, dice)?;
        site.position = dice.neighbouring_position(site.position)?
    };
    "Site.owner" "a nearby mark" => {
        let site = site(tables, dice)?;
        let owner = site.owner.as_mut()?;
        dice.nudge(&mut owner.0)?;
        site.scope = Some(dice.map.marks.get(owner.index())?.scope)
    };
    "Site.owner" "none" => site(tables, dice)?.owner = None;
    "Site.scope" "a nearby one" => {
        let site = site(tables, dice)?;
        (site.scope, site.owner) = (dice.neighbouring_scope(site.scope?), None)
    };
    "Site.stack_height" "another" => {
        let height = site(tables, dice)?.stack_height.as_mut()?;
        dice.nudge(height)?
    };

    "Tables.statements" "one more" => {
        let original = *dice.pick(&tables.statements)?;
        let span = dice.on_other_line(original.span)?;
        StatementId::push(&mut tables.statements, Statement { span, condition: None, ..original })
    };
    "Statement.kind" "another" => {
        use StatementKind::*;
        let kinds = [Declaration, Assignment, Expression, Conditional, Match, Loop, Assert, Throw, Try, Return];
        dice.pick(&mut tables.statements)?.kind = dice.pick(kinds)?
    };
    "Statement.span" "other source" => dice.pick(&mut tables.statements).and_then(|it| dice.displace(&mut it.span))?;
    "Statement.condition" "other source" => {
        let condition = dice.pick(tables.statements.iter_mut().filter_map(|it| it.condition.as_mut()))?;
        dice.displace(condition)?
    };

    "Tables.decisions" "one more" => {
        let span = dice.pick(&tables.statements)?.span;
        DecisionId::push(&mut tables.decisions, Decision { kind: DecisionKind::Conditional, span, arms: 2 })
    };
    "Decision.kind" "another" => {
        use DecisionKind::*;
        dice.pick(&mut tables.decisions)?.kind = dice.pick([Conditional, Loop, Assert, Match, Ternary, ShortCircuit])?
    };
    "Decision.span" "other source" => dice.pick(&mut tables.decisions).and_then(|it| dice.displace(&mut it.span))?;
    "Decision.arms" "one more" => dice.pick(&mut tables.decisions)?.arms += 1;
};

fn branch<'t>(tables: &'t mut Tables, dice: &mut Dice<'_>) -> Option<&'t mut Mark> {
    dice.pick(tables.marks.iter_mut().filter(|mark| mark.arm.is_some()))
}

fn arm<'t>(tables: &'t mut Tables, dice: &mut Dice<'_>) -> Option<&'t mut Arm> {
    branch(tables, dice)?.arm.as_mut()
}

fn guarded<'t>(tables: &'t mut Tables, dice: &mut Dice<'_>) -> Option<&'t mut Mark> {
    dice.pick(tables.marks.iter_mut().filter(|mark| mark.guard.is_some()))
}

/// One that has a line.
fn site<'t>(tables: &'t mut Tables, dice: &mut Dice<'_>) -> Option<&'t mut Site> {
    dice.pick(tables.sites.iter_mut().filter(|site| site.owner.is_some()))
}

/// Its code is left without a line.
fn remove_mark(tables: &mut Tables, id: MarkId) {
    tables.marks.remove(id.index());
    for site in &mut tables.sites {
        site.owner = match site.owner {
            Some(owner) if owner == id => None,
            Some(owner) if owner > id => Some(MarkId(owner.0 - 1)),
            owner => owner,
        };
    }
}

/// Each keeps the code that it owns.
fn swap_marks(tables: &mut Tables, ids: [MarkId; 2]) -> Option<()> {
    let [first, second] = tables.marks.get_disjoint_mut(ids.map(MarkId::index)).ok()?;
    std::mem::swap(first, second);
    std::mem::swap(&mut first.position, &mut second.position);
    for owner in tables.sites.iter_mut().filter_map(|site| site.owner.as_mut()) {
        if let Some(index) = ids.iter().position(|id| id == owner) {
            *owner = ids[1 - index];
        }
    }
    Some(())
}

/// All tables tell the same untruth, so that none contradicts another.
fn move_line(tables: &mut Tables, dice: &mut Dice<'_>) -> Option<()> {
    let from = dice.pick(&tables.marks)?.span;
    let to = dice.on_other_line(from)?;
    for span in tables.spans_mut() {
        if (span.file, span.start.line, span.end.line) == (from.file, from.start.line, from.start.line) {
            (span.start.line, span.end.line) = (to.start.line, to.start.line);
        }
    }
    Some(())
}

/// In every copy of the decision.
fn swap_arms(tables: &mut Tables, dice: &mut Dice<'_>) -> Option<()> {
    let Arm { decision, index: first, .. } = *arm(tables, dice)?;
    let second = dice.other(first, 0..tables[decision].arms)?;
    for arm in tables.marks.iter_mut().filter_map(|mark| mark.arm.as_mut()).filter(|arm| arm.decision == decision) {
        if arm.index == first || arm.index == second {
            arm.index = first + second - arm.index;
        }
    }
    Some(())
}
