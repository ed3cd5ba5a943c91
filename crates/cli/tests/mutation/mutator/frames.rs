//! Changes to what a backtrace is made of: functions, scopes, inlining and suspended calls.

use stackmark_map::{Counted, Function, Inlining, Resumable, ScopeKind, Tables};

use super::dice::part;
use super::{Dice, Kind, kinds};

pub const KINDS: &[Kind] = kinds! { |tables, dice|
    "Tables.functions" "one more" => {
        let span = dice.pick(&tables.statements)?.span;
        tables.functions.push(Function::new("ghost", Some(span)))
    };
    "Function.name" "another" => {
        let (own, other) = (dice.function()?, dice.function()?);
        dice.rename(&mut tables[own].name, [&dice.map[other].name])
    };
    "Function.span" "other source" => function(tables, dice)?.span.as_mut().and_then(|span| dice.displace(span))?;
    "Function.inlining" "another" => {
        use Inlining::*;
        function(tables, dice)?.inlining = dice.pick([Called, InPlace, Pasted, Referenced])?
    };
    "Function.method_id" "another" => {
        let id = dice.pick(tables.functions.iter_mut().filter_map(|function| function.method_id.as_mut()))?;
        dice.nudge(id)?
    };
    "Function.parameters" "one fewer" => function(tables, dice).and_then(|it| dice.remove_one(&mut it.parameters))?;
    "Parameter.name" "another" => function(tables, dice).and_then(|it| dice.pick(&mut it.parameters))?.name.push('x');
    "Parameter.type" "another" => {
        let parameter = function(tables, dice).and_then(|it| dice.pick(&mut it.parameters))?;
        dice.retype(&mut parameter.ty)?
    };
    "Function.returns" "another" => function(tables, dice)?.returns.as_mut().and_then(|ty| dice.retype(ty))?;
    "Function.owner" "another" => function(tables, dice)?.owner.as_mut().and_then(|ty| dice.retype(ty))?;
    "Function.generic_name" "another" => function(tables, dice)?.generic_name = Some(dice.map[dice.function()?].name.clone());
    "Function.start" "another" => {
        let function = function(tables, dice)?;
        function.start = if function.start.is_some() { None } else { dice.neighbouring_span(function.span?) }
    };
    "Function.hidden" "flipped" => function(tables, dice).map(|it| dice.flip(&mut it.hidden))?;
    "Function.counted" "another" => {
        function(tables, dice)?.counted = dice.pick([Counted::Whole, Counted::Body, Counted::Nothing])?
    };

    "Tables.scopes" "an inlined call becomes a block" => {
        let kind = dice.pick(scope_kinds(tables).filter(|kind| matches!(kind, ScopeKind::Inlined { .. })))?;
        let ScopeKind::Inlined { parent, .. } = *kind else { return None };
        *kind = ScopeKind::Block { parent }
    };
    "Scope.kind" "an inlined call gets a frame" => {
        let kind = dice.pick(scope_kinds(tables).filter(|kind| matches!(kind, ScopeKind::Inlined { .. })))?;
        let ScopeKind::Inlined { function, .. } = *kind else { return None };
        *kind = ScopeKind::Function { function }
    };
    "Scope.kind" "a block becomes an inlined call" => {
        let scope = dice.pick(tables.scopes.iter_mut().filter(|it| matches!(it.kind, ScopeKind::Block { .. })))?;
        scope.kind = ScopeKind::Inlined { function: dice.function()?, parent: scope.parent()?, call_site: scope.span? }
    };
    "Scope.function" "another" => {
        let (scope, _) = dice.map.function_around(dice.scope()?);
        let (ScopeKind::Function { function } | ScopeKind::Inlined { function, .. }) = &mut tables[scope].kind else {
            return None;
        };
        *function = dice.function()?
    };
    "Scope.parent" "a nearby one" => {
        let parent = dice.pick(scope_kinds(tables).filter_map(
            part!(ScopeKind::Inlined { parent, .. } | ScopeKind::Block { parent } => parent),
        ))?;
        *parent = dice.neighbouring_scope(*parent)?
    };
    "Scope.call_site" "other source" => {
        let call = dice.pick(scope_kinds(tables).filter_map(part!(ScopeKind::Inlined { call_site, .. } => call_site)))?;
        dice.displace(call)?
    };
    "Scope.span" "other source" => tables[dice.scope()?].span.as_mut().and_then(|span| dice.displace(span))?;

    "Variable.resumable" "none" => tables[dice.variable(|it| it.resumable.is_some())?].resumable = None;
    "Resumable.kept" "one fewer" => resumable(tables, dice).and_then(|it| dice.remove_one(&mut it.kept))?;
    "Resumable.waits" "one fewer" => resumable(tables, dice).and_then(|it| dice.remove_one(&mut it.waits))?;
    "Wait.number" "another" => {
        let wait = resumable(tables, dice).and_then(|it| dice.pick(&mut it.waits))?;
        dice.nudge(&mut wait.number)?
    };
    "Wait.span" "other source" => {
        let wait = resumable(tables, dice).and_then(|it| dice.pick(&mut it.waits))?;
        dice.displace(&mut wait.span)?
    };
    "Wait.yields" "flipped" => {
        let wait = resumable(tables, dice).and_then(|it| dice.pick(&mut it.waits))?;
        dice.flip(&mut wait.yields)
    };
};

fn function<'t>(tables: &'t mut Tables, dice: &mut Dice<'_>) -> Option<&'t mut Function> {
    Some(&mut tables[dice.function()?])
}

fn scope_kinds(tables: &mut Tables) -> impl Iterator<Item = &mut ScopeKind> {
    tables.scopes.iter_mut().map(|scope| &mut scope.kind)
}

fn resumable<'t>(tables: &'t mut Tables, dice: &mut Dice<'_>) -> Option<&'t mut Resumable> {
    dice.pick(tables.variables.iter_mut().filter_map(|variable| variable.resumable.as_deref_mut()))
}
