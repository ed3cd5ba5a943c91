//! The invariant that every look-up leans on: all ids are in range, nothing contains itself, and all that is searched
//! is in order. A map from a stranger is checked here once, and indexed freely afterwards.

use crate::{Heap, MapError, MemberKind, Property, ScopeId, ScopeKind, Span, Tables, Type, TypeId};

/// How deeply types may lie within each other. It bounds the recursion of all that walks a layout.
const MAX_TYPE_DEPTH: u32 = 200;

/// How many arms all decisions may have. Coverage lists each one, though it takes no room in the map.
const MAX_ARMS: u32 = 1 << 22;

type Verdict = Result<(), &'static str>;

pub(crate) fn validate(tables: &Tables) -> Result<(), MapError> {
    let ids = Ids(tables);
    each("types", &tables.types, |_, ty| {
        ty.kind.embedded().into_iter().chain(ty.kind.referenced()).try_for_each(|inner| ids.ty(inner))
    })?;
    let mut depths = vec![None; tables.types.len()];
    each("types", &tables.types, |index, _| type_depth(&tables.types, &mut depths, index, MAX_TYPE_DEPTH).map(drop))?;
    each("interface", &tables.interface.types(), |_, ty| ids.ty(*ty))?;
    let Heap { classes, views, declarations, tuple_names, .. } = &tables.heap;
    each("classes", classes, |index, class| {
        require(index == 0 || classes[index - 1].address < class.address, "is out of order")?;
        ids.ty(class.ty)
    })?;
    each("views", views, |index, view| {
        require(index == 0 || views[index - 1].ty < view.ty, "is out of order")?;
        ids.ty(view.ty)
    })?;
    each("declarations", declarations, |index, declared| {
        require(index == 0 || declarations[index - 1].ty < declared.ty, "is out of order")?;
        let related = declared.base.iter().chain(&declared.enclosing).chain(&declared.supertypes);
        related.chain([&declared.ty]).try_for_each(|&ty| ids.ty(ty))?;
        declared.members.iter().try_for_each(|member| ids.member(&member.kind))
    })?;
    each("tuple_names", tuple_names, |index, names| {
        let key = |index: usize| (tuple_names[index].alias, tuple_names[index].tuple);
        require(index == 0 || key(index - 1) < key(index), "is out of order")?;
        ids.ty(names.alias).and(ids.ty(names.tuple))
    })?;
    each("functions", &tables.functions, |_, function| {
        ids.spans(function.span.into_iter().chain(function.start))?;
        function.owner.into_iter().try_for_each(|ty| ids.ty(ty))?;
        function.parameters.iter().map(|parameter| parameter.ty).chain(function.returns).try_for_each(|ty| ids.ty(ty))
    })?;
    each("statements", &tables.statements, |_, statement| {
        ids.spans(statement.condition.into_iter().chain([statement.span]))
    })?;
    let mut arms = 0_u32;
    each("decisions", &tables.decisions, |_, decision| {
        arms = arms.saturating_add(decision.arms);
        require(arms <= MAX_ARMS, "has more arms than the limit of 4,194,304 for all decisions together")?;
        ids.spans([decision.span])
    })?;
    each("unplaced", &tables.unplaced, |_, span| ids.spans([*span]))?;
    each("scopes", &tables.scopes, |index, scope| {
        require(scope.parent().is_none_or(|parent| parent.index() < index), "does not come after its parent")?;
        if let ScopeKind::Function { function } | ScopeKind::Inlined { function, .. } = scope.kind {
            require(function.index() < tables.functions.len(), "names a function that is not there")?;
        }
        if let ScopeKind::Inlined { call_site, .. } = scope.kind {
            ids.spans([call_site])?;
        }
        ids.spans(scope.span)
    })?;
    each("variables", &tables.variables, |_, variable| {
        ids.ty(variable.ty)?;
        ids.scope(variable.scope)?;
        ids.spans(variable.span)?;
        if let Some(resumable) = &variable.resumable {
            let are_there = resumable.kept.iter().all(|kept| kept.index() < tables.variables.len());
            require(are_there, "keeps a variable that is not there")?;
            ids.spans(resumable.waits.iter().map(|wait| wait.span))?;
        }
        variable.pieces.iter().try_for_each(|piece| {
            let bounds = piece.ranges.iter().flat_map(|range| [range.start, range.end]);
            require(bounds.is_sorted(), "has ranges that overlap or are out of order")
        })
    })?;
    each("constants", &tables.constants, |_, constant| {
        ids.ty(constant.ty)?;
        ids.scope(constant.scope)
    })?;
    each("marks", &tables.marks, |_, mark| {
        ids.spans([mark.span])?;
        ids.scope(Some(mark.scope))?;
        let statement = mark.statement.is_none_or(|id| id.index() < tables.statements.len());
        require(statement, "names a statement that is not there")?;
        let arms = |id: crate::DecisionId| tables.decisions.get(id.index()).map_or(0, |decision| decision.arms);
        require(mark.arm.is_none_or(|arm| arm.index < arms(arm.decision)), "names an arm that is not there")?;
        let assigned = mark
            .assigns
            .iter()
            .flat_map(|it| it.copy_of.map(|original| original.variable).into_iter().chain([it.variable]))
            .all(|variable| variable.index() < tables.variables.len());
        let read = mark.reads.iter().all(|variable| variable.index() < tables.variables.len());
        require(read, "reads a variable that is not there")?;
        require(assigned, "assigns a variable that is not there")
    })?;
    each("sites", &tables.sites, |index, site| {
        ids.scope(site.scope)?;
        require(index == 0 || tables.sites[index - 1].position < site.position, "shares its position with another")?;
        let owned =
            site.owner.is_none_or(|id| tables.marks.get(id.index()).is_some_and(|m| Some(m.scope) == site.scope));
        require(owned, "has an owner that is not a mark of its scope")
    })
}

fn each<T>(table: &'static str, entries: &[T], mut check: impl FnMut(usize, &T) -> Verdict) -> Result<(), MapError> {
    entries.iter().enumerate().try_for_each(|(index, entry)| {
        check(index, entry).map_err(|problem| MapError::Damaged { table, index, problem })
    })
}

fn require(holds: bool, problem: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(problem) }
}

fn type_depth(types: &[Type], depths: &mut [Option<u32>], index: usize, room: u32) -> Result<u32, &'static str> {
    const PROBLEM: &str = "contains itself, or types nested too deeply";
    let inner_room = room.checked_sub(1).ok_or(PROBLEM)?;
    if let Some(depth) = depths[index] {
        return require(depth <= room, PROBLEM).map(|()| depth);
    }
    let mut depth = 1;
    for inner in types[index].kind.embedded() {
        depth = depth.max(1 + type_depth(types, depths, inner.index(), inner_room)?);
    }
    depths[index] = Some(depth);
    Ok(depth)
}

struct Ids<'a>(&'a Tables);

impl Ids<'_> {
    fn ty(&self, id: TypeId) -> Verdict {
        require(id.index() < self.0.types.len(), "names a type that is not there")
    }

    fn member(&self, kind: &MemberKind) -> Verdict {
        match *kind {
            // A class that has no objects may list no fields, so whoever reads a field checks its index.
            MemberKind::Field { .. } => Ok(()),
            MemberKind::Static { variable } => {
                require(variable.index() < self.0.variables.len(), "names a variable that is not there")
            }
            MemberKind::Constant { index } => {
                require((index as usize) < self.0.constants.len(), "names a constant that is not there")
            }
            MemberKind::Unused { ty } | MemberKind::Property(Property { ty, .. }) => self.ty(ty),
        }
    }

    fn scope(&self, id: Option<ScopeId>) -> Verdict {
        require(id.is_none_or(|id| id.index() < self.0.scopes.len()), "names a scope that is not there")
    }

    fn spans(&self, spans: impl IntoIterator<Item = Span>) -> Verdict {
        spans.into_iter().try_for_each(|span| {
            require(span.file.index() < self.0.files.len(), "names a file that is not there")?;
            require(span.start <= span.end, "has a span that ends before it starts")
        })
    }
}
