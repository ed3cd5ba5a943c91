//! The scopes and variables of each copy of a function in the code.

use std::collections::HashMap;

use cranelift_entity::PrimaryMap;
use stackmark_map::{
    Function, FunctionId, Inlining, Location, MarkId, Parameter, Scope, ScopeId, ScopeKind, Span, Tables, Variable,
    VariableId,
};

use super::events::{Event, Events, LocatedEntry, ProcedureEntry};
use crate::index::index_type;
use crate::syntax::routine::{Global, Layout, LocalId, Routine, RoutineId, Target};

index_type! {
    /// One copy of a routine in the code.
    pub(crate) struct CopyId;
}

pub(crate) struct Copies<'a> {
    pub routines: &'a PrimaryMap<RoutineId, Routine>,
    copies: PrimaryMap<CopyId, RoutineCopy>,
    /// By routine and name.
    functions: HashMap<(RoutineId, String), FunctionId>,
    /// For each local, each suffix that the compiler's names for its entries have.
    observed: HashMap<(RoutineId, LocalId), Vec<&'a str>>,
    globals: HashMap<&'a str, VariableId>,
}

struct RoutineCopy {
    routine: RoutineId,
    function: FunctionId,
    /// Each after the one around it.
    scopes: Vec<(Span, ScopeId)>,
    /// With their suffixes. A local has several only if its layout is [`Layout::Observed`].
    variables: PrimaryMap<LocalId, Vec<(String, VariableId)>>,
}

impl<'a> Copies<'a> {
    pub fn new(routines: &'a PrimaryMap<RoutineId, Routine>, events: &'a Events) -> Self {
        let mut observed: HashMap<_, Vec<&str>> = HashMap::new();
        for event in events.iter() {
            let Event::Stop { routine, entries, .. } = event else { continue };
            for LocatedEntry { local, suffix, .. } in entries {
                let known = observed.entry((*routine, *local)).or_default();
                if !known.contains(&suffix.as_str()) {
                    known.push(suffix);
                }
            }
        }
        Self { routines, copies: PrimaryMap::new(), functions: HashMap::new(), observed, globals: HashMap::new() }
    }

    /// Adds the globals that Fift declares under these names, in this order.
    pub fn add_globals(&mut self, tables: &mut Tables, globals: &'a [Global], declared: &[&str]) {
        for global in globals {
            let name = global.name.replace([' ', '\t'], "`");
            let index = declared.iter().position(|&it| it == name || it.strip_prefix('$') == Some(&name));
            let Some(index) = index.filter(|_| !self.globals.contains_key(global.name.as_str())) else { continue };
            let (span, home) = (Some(global.span), Some(Location::Global(index as u32 + 1)));
            let variable = Variable { span, home, ..Variable::new(&global.name, global.ty, None) };
            self.globals.insert(&global.name, VariableId::push(&mut tables.variables, variable));
        }
    }

    /// Adds a copy of a routine, inlined if it has a `call`. A `procedure` has a name and arguments of its own.
    pub fn add(
        &mut self,
        tables: &mut Tables,
        id: RoutineId,
        procedure: Option<&ProcedureEntry>,
        call: Option<MarkId>,
    ) -> CopyId {
        let routine = &self.routines[id];
        let name = procedure.map_or(&routine.name, |entry| &entry.name);
        let function = *self.functions.entry((id, name.clone())).or_insert_with(|| {
            let inlining = if procedure.is_some() { routine.inlining } else { Inlining::InPlace };
            let function = Function { inlining, ..Function::new(name, Some(routine.name_span)) };
            FunctionId::push(&mut tables.functions, function)
        });
        let kind = match call {
            Some(call) => ScopeKind::Inlined { function, parent: tables[call].scope, call_site: tables[call].span },
            None => ScopeKind::Function { function },
        };
        let whole = ScopeId::push(&mut tables.scopes, Scope { kind, span: Some(routine.span) });
        let mut copy =
            RoutineCopy { routine: id, function, scopes: vec![(routine.span, whole)], variables: PrimaryMap::new() };

        let mut blocks: Vec<Span> =
            routine.locals.values().map(|it| it.scope).filter(|&it| it != routine.span).collect();
        // In this order, each block comes after those around it.
        blocks.sort_by_key(|block| (block.start, std::cmp::Reverse(block.end)));
        blocks.dedup();
        for block in blocks {
            let scope = Scope { kind: ScopeKind::Block { parent: copy.scope_around(block) }, span: Some(block) };
            copy.scopes.push((block, ScopeId::push(&mut tables.scopes, scope)));
        }

        let mut parameters = Vec::new();
        for (index, local) in &routine.locals {
            let suffixes = match (&local.layout, procedure) {
                (Layout::Typed { .. }, _) => vec![""],
                (_, Some(entry)) if local.is_parameter => {
                    entry.arguments.iter().filter(|it| it.local == index).map(|it| it.suffix.as_str()).collect()
                }
                _ => self.observed.get(&(id, index)).cloned().unwrap_or(vec![""]),
            };
            let add = |suffix: &str| {
                let ty = match local.layout {
                    Layout::Observed { part, .. } if !suffix.is_empty() => part,
                    Layout::Typed { ty, .. } | Layout::Observed { whole: ty, .. } => ty,
                };
                let variable = Variable {
                    span: Some(local.span),
                    visible_from: (!local.is_parameter).then_some(local.visible_from),
                    parameter: local.is_parameter,
                    ..Variable::new(format!("{}{suffix}", local.name), ty, Some(copy.scope_around(local.scope)))
                };
                if local.is_parameter {
                    parameters.push(Parameter { name: variable.name.clone(), ty });
                }
                (suffix.to_owned(), VariableId::push(&mut tables.variables, variable))
            };
            let variables = suffixes.into_iter().map(add).collect();
            copy.variables.push(variables);
        }
        tables[function].parameters = parameters;
        self.copies.push(copy)
    }

    pub fn function(&self, copy: CopyId) -> FunctionId {
        self.copies[copy].function
    }

    pub fn scope_around(&self, copy: CopyId, span: Span) -> ScopeId {
        self.copies[copy].scope_around(span)
    }

    pub fn parameters(&self, copy: CopyId) -> impl Iterator<Item = VariableId> {
        let copy = &self.copies[copy];
        let parameters = self.routines[copy.routine].parameters();
        parameters.flat_map(|(local, _)| &copy.variables[local]).map(|&(_, variable)| variable)
    }

    pub fn variables(&self, copy: CopyId, target: &Target) -> Vec<VariableId> {
        match target {
            Target::Local(local) => self.copies[copy].variables[*local].iter().map(|&(_, id)| id).collect(),
            Target::Global(name) => self.globals.get(name.as_str()).copied().into_iter().collect(),
        }
    }

    /// The variable, and the offset in it, that the entry with this suffix is.
    pub fn piece(&self, copy: CopyId, local: LocalId, suffix: &str) -> Option<(VariableId, u32)> {
        let copy = &self.copies[copy];
        match &self.routines[copy.routine].locals[local].layout {
            Layout::Typed { suffixes, .. } => {
                let offset = suffixes.iter().position(|known| known.as_deref() == Some(suffix))?;
                Some((copy.variables[local][0].1, offset as u32))
            }
            Layout::Observed { .. } => copy.variables[local].iter().find(|it| it.0 == suffix).map(|it| (it.1, 0)),
        }
    }
}

impl RoutineCopy {
    fn scope_around(&self, span: Span) -> ScopeId {
        self.scopes.iter().rfind(|(around, _)| around.contains(span)).unwrap_or(&self.scopes[0]).1
    }
}
