//! The scopes and variables of each copy of a function in the code.

use std::collections::HashMap;

use stackmark_map::{
    Function, FunctionId, Inlining, Location, MarkId, Parameter, Scope, ScopeId, ScopeKind, Span, Tables, Variable,
    VariableId,
};

use super::events::{Event, Seen};
use super::routine::{Global, Layout, Routine, Target};

#[derive(Clone, Copy)]
pub(super) struct CopyId(usize);

pub(super) struct Copies<'a> {
    pub routines: &'a [Routine],
    copies: Vec<FunctionCopy>,
    /// By routine and name.
    functions: HashMap<(usize, String), FunctionId>,
    /// By routine and local, each suffix that the compiler's names for its entries have.
    observed: HashMap<(usize, usize), Vec<&'a str>>,
    globals: HashMap<&'a str, VariableId>,
}

struct FunctionCopy {
    routine: usize,
    function: FunctionId,
    /// Each after the one around it.
    scopes: Vec<(Span, ScopeId)>,
    /// By local, with their suffixes. There are several only if its layout is [`Layout::Observed`].
    variables: Vec<Vec<(String, VariableId)>>,
}

impl<'a> Copies<'a> {
    pub fn new(routines: &'a [Routine], events: &'a [(usize, Event)]) -> Self {
        let mut observed: HashMap<_, Vec<&str>> = HashMap::new();
        for (_, event) in events {
            let Event::Stop { routine, seen, .. } = event else { continue };
            for Seen { local, suffix, .. } in seen {
                let known = observed.entry((*routine, *local)).or_default();
                known.extend(Some(suffix.as_str()).filter(|suffix| !known.contains(suffix)));
            }
        }
        Self { routines, copies: Vec::new(), functions: HashMap::new(), observed, globals: HashMap::new() }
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
        id: usize,
        procedure: Option<(&String, &Vec<Seen>)>,
        call: Option<MarkId>,
    ) -> CopyId {
        let routine = &self.routines[id];
        let name = procedure.map_or(&routine.name, |(name, _)| name);
        let function = *self.functions.entry((id, name.clone())).or_insert_with(|| {
            let inlining = if procedure.is_some() { routine.inlining } else { Inlining::InPlace };
            let function = Function { inlining, ..Function::new(name, Some(routine.name_span)) };
            FunctionId::push(&mut tables.functions, function)
        });
        let kind = call.map_or(ScopeKind::Function { function }, |call| ScopeKind::Inlined {
            function,
            parent: tables[call].scope,
            call_site: tables[call].span,
        });
        let whole = ScopeId::push(&mut tables.scopes, Scope { kind, span: Some(routine.span) });
        let mut copy =
            FunctionCopy { routine: id, function, scopes: vec![(routine.span, whole)], variables: Vec::new() };

        let mut blocks: Vec<Span> = routine.locals.iter().map(|it| it.scope).filter(|&it| it != routine.span).collect();
        blocks.sort_by_key(|block| (block.start, std::cmp::Reverse(block.end)));
        blocks.dedup();
        for block in blocks {
            let scope = Scope { kind: ScopeKind::Block { parent: copy.scope_around(block) }, span: Some(block) };
            copy.scopes.push((block, ScopeId::push(&mut tables.scopes, scope)));
        }

        let mut parameters = Vec::new();
        for (index, local) in routine.locals.iter().enumerate() {
            let suffixes = match (&local.layout, procedure) {
                (Layout::Typed { .. }, _) => vec![""],
                (_, Some((_, passed))) if local.is_parameter => {
                    passed.iter().filter(|it| it.local == index).map(|it| it.suffix.as_str()).collect()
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
                    visible_from: Some(local.visible_from).filter(|_| !local.is_parameter),
                    parameter: local.is_parameter,
                    ..Variable::new(format!("{}{suffix}", local.name), ty, Some(copy.scope_around(local.scope)))
                };
                parameters.extend(local.is_parameter.then(|| Parameter { name: variable.name.clone(), ty }));
                (suffix.to_owned(), VariableId::push(&mut tables.variables, variable))
            };
            let variables = suffixes.into_iter().map(add).collect();
            copy.variables.push(variables);
        }
        tables[function].parameters = parameters;
        self.copies.push(copy);
        CopyId(self.copies.len() - 1)
    }

    pub fn function(&self, copy: CopyId) -> FunctionId {
        self.copies[copy.0].function
    }

    pub fn scope_around(&self, copy: CopyId, span: Span) -> ScopeId {
        self.copies[copy.0].scope_around(span)
    }

    pub fn parameters(&self, copy: CopyId) -> impl Iterator<Item = VariableId> {
        let copy = &self.copies[copy.0];
        let count = self.routines[copy.routine].locals.iter().take_while(|local| local.is_parameter).count();
        copy.variables[..count].iter().flatten().map(|&(_, variable)| variable)
    }

    pub fn variables(&self, copy: CopyId, target: &Target) -> Vec<VariableId> {
        match target {
            Target::Local(local) => self.copies[copy.0].variables[*local].iter().map(|&(_, id)| id).collect(),
            Target::Global(name) => self.globals.get(name.as_str()).copied().into_iter().collect(),
        }
    }

    /// The variable, and the offset in it, that the entry with this suffix is.
    pub fn piece(&self, copy: CopyId, local: usize, suffix: &str) -> Option<(VariableId, u32)> {
        let copy = &self.copies[copy.0];
        match &self.routines[copy.routine].locals[local].layout {
            Layout::Typed { suffixes, .. } => {
                let offset = suffixes.iter().position(|known| known.as_deref() == Some(suffix))?;
                Some((copy.variables[local][0].1, offset as u32))
            }
            Layout::Observed { .. } => copy.variables[local].iter().find(|it| it.0 == suffix).map(|it| (it.1, 0)),
        }
    }
}

impl FunctionCopy {
    fn scope_around(&self, span: Span) -> ScopeId {
        self.scopes.iter().rfind(|(around, _)| around.contains(span)).unwrap_or(&self.scopes[0]).1
    }
}
