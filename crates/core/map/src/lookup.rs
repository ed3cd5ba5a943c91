//! A checked map, and look-ups in both directions in logarithmic time.

use std::ops::{Deref, Range};
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::validate::validate;
use crate::{
    Constant, ConstantPart, FileId, FunctionId, Lines, MapError, Mark, MarkId, MarkKind, Point, Position, Precision,
    Producer, ScopeId, ScopeKind, Site, Span, Tables, Target, Type, TypeId, TypeKind, VariableId,
};

/// [`Tables`] that are known to be consistent, with their indices. Index it with any id: `map[mark.scope]`.
#[derive(Clone, Debug)]
pub struct SourceMap {
    tables: Tables,
    /// Every mark, by the start of its span.
    marks_by_source: Vec<MarkId>,
    /// Every variable of the source, by scope, globals first.
    variables_by_scope: Vec<VariableId>,
    /// The others, which are resumable, by scope.
    resumables: Vec<VariableId>,
    lines: Vec<OnceLock<Lines>>,
}

/// One function's part in a position: the function that the code is in, or one that it is inlined into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceFrame {
    /// The function.
    pub function: FunctionId,
    /// The innermost scope of that function.
    pub scope: ScopeId,
    /// What it is doing: for all but the innermost, the inlined call. Absent if the line is unknown.
    pub span: Option<Span>,
    /// Whether it runs in its caller's frame of the machine.
    pub inlined: bool,
}

impl SourceMap {
    /// Puts marks and sites in order of position, which renumbers the marks, and checks the tables.
    pub fn new(mut tables: Tables) -> Result<Self, MapError> {
        sort_marks(&mut tables);
        tables.sites.sort_by_key(|site| site.position);
        validate(&tables)?;

        let mut marks_by_source: Vec<_> = (0..tables.marks.len()).map(MarkId::from_index).collect();
        marks_by_source.sort_by_key(|&id| (tables[id].span.file, tables[id].span.start));
        let mut variables_by_scope: Vec<_> = (0..tables.variables.len()).map(VariableId::from_index).collect();
        variables_by_scope.sort_by_key(|&id| tables[id].scope);
        let resumables = variables_by_scope.extract_if(.., |id| tables[*id].resumable.is_some()).collect();
        let lines = vec![OnceLock::new(); tables.files.len()];
        Ok(Self { tables, marks_by_source, variables_by_scope, resumables, lines })
    }

    /// A map that says nothing, for code without source.
    pub fn blank() -> Self {
        let tables = Tables::new(Target::Other(String::new()), String::new(), Producer::new("", "", ""));
        Self::new(Tables { precision: Precision::Function, ..tables }).expect("empty tables are consistent")
    }

    /// The tables, to change them.
    pub fn into_tables(self) -> Tables {
        self.tables
    }

    /// The site that governs `position`. Its stack height holds only if its position is the same.
    pub fn site(&self, position: Position) -> Option<&Site> {
        let index = self.sites.partition_point(|site| site.position <= position).checked_sub(1)?;
        Some(&self.sites[index]).filter(|site| site.position.unit == position.unit)
    }

    /// How many entries on top of the machine's stack are the frame's own at `position`.
    pub fn stack_height(&self, position: Position) -> Option<u32> {
        self.site(position).filter(|site| site.position == position)?.stack_height
    }

    /// The marks at `position`, in the order in which they are passed.
    pub fn marks_at(&self, position: Position) -> impl ExactSizeIterator<Item = MarkId> + Clone + use<> {
        equal_range(&self.marks, |mark| mark.position, position).map(MarkId::from_index)
    }

    /// The moment at which a mark is reached.
    pub fn point_of(&self, mark: MarkId) -> Point {
        let position = self[mark].position;
        let first = self.marks.partition_point(|mark| mark.position < position);
        Point { position, step: (mark.index() - first) as u32 }
    }

    /// The marks whose span starts on a line, by column.
    pub fn marks_on_line(&self, file: FileId, line: u32) -> &[MarkId] {
        let key = |&id: &MarkId| (self[id].span.file, self[id].span.start.line);
        &self.marks_by_source[equal_range(&self.marks_by_source, key, (file, line))]
    }

    /// The first line of the file, from `line` on, that has a mark.
    pub fn next_line_with_marks(&self, file: FileId, line: u32) -> Option<u32> {
        let index =
            self.marks_by_source.partition_point(|&id| (self[id].span.file, self[id].span.start.line) < (file, line));
        let span = self[*self.marks_by_source.get(index)?].span;
        (span.file == file).then_some(span.start.line)
    }

    /// The entry marks of the copies of functions that run in frames of their own.
    pub fn entries(&self) -> impl Iterator<Item = &Mark> {
        let framed = |mark: &Mark| matches!(self[mark.scope].kind, ScopeKind::Function { .. });
        self.marks.iter().filter(move |mark| mark.kind == MarkKind::Entry && framed(mark))
    }

    /// Whether passing a mark proves a new call of its function. Resuming one is none.
    pub fn begins_call(&self, mark: &Mark) -> bool {
        match self[self.function_around(mark.scope).1].start {
            None => mark.kind == MarkKind::Entry,
            Some(start) => mark.span == start && matches!(mark.kind, MarkKind::Statement | MarkKind::Expression),
        }
    }

    /// Whether steps pass over a mark unless the user asks for the library too.
    pub fn is_passed_over(&self, mark: &Mark) -> bool {
        self[mark.span.file].library || self[self.function_around(mark.scope).1].hidden
    }

    /// `scope` and the scopes around it, innermost first, up to a [`ScopeKind::Function`].
    pub fn scope_chain(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self[scope].parent())
    }

    /// The copy of a function that `scope` is or is a block of, inlined or not, and that function.
    pub fn function_around(&self, mut scope: ScopeId) -> (ScopeId, FunctionId) {
        loop {
            match self[scope].kind {
                ScopeKind::Block { parent } => scope = parent,
                ScopeKind::Function { function } | ScopeKind::Inlined { function, .. } => return (scope, function),
            }
        }
    }

    /// The functions that the code at `position` is in, innermost first. Empty for code of no function.
    pub fn source_frames(&self, position: Position) -> Vec<SourceFrame> {
        let Some(Site { scope: Some(scope), owner, .. }) = self.site(position) else { return Vec::new() };
        self.source_frames_in(*scope, owner.map(|owner| self[owner].span))
    }

    /// The functions that `scope` is in, innermost first, the innermost being at `span`.
    pub fn source_frames_in(&self, scope: ScopeId, span: Option<Span>) -> Vec<SourceFrame> {
        let mut frames = Vec::new();
        let mut at = (scope, span);
        for outer in self.scope_chain(scope) {
            let (scope, span) = at;
            match self[outer].kind {
                ScopeKind::Block { .. } => {}
                ScopeKind::Function { function } => frames.push(SourceFrame { function, scope, span, inlined: false }),
                ScopeKind::Inlined { function, parent, call_site } => {
                    frames.push(SourceFrame { function, scope, span, inlined: true });
                    at = (parent, Some(call_site));
                }
            }
        }
        frames
    }

    /// The variables that a scope declares, or with `None` the globals.
    pub fn variables_of(&self, scope: Option<ScopeId>) -> &[VariableId] {
        &self.variables_by_scope[equal_range(&self.variables_by_scope, |&id| self[id].scope, scope)]
    }

    /// The variables that hold the states of calls which can be suspended.
    pub fn resumables(&self) -> &[VariableId] {
        &self.resumables
    }

    /// Of [`Self::resumables`], that of the copy of a function whose own scope this is.
    pub fn resumable_in(&self, scope: ScopeId) -> Option<VariableId> {
        self.resumables[equal_range(&self.resumables, |&id| self[id].scope, Some(scope))].first().copied()
    }

    /// How many inlined calls a scope is in.
    pub fn inlining_level(&self, scope: ScopeId) -> u32 {
        self.scope_chain(scope).filter(|&scope| matches!(self[scope].kind, ScopeKind::Inlined { .. })).count() as u32
    }

    /// The parameters and locals that a frame's source can name, outermost first. Shadowed ones are left out.
    pub fn visible_variables(&self, frame: &SourceFrame) -> Vec<VariableId> {
        let (mut visible, mut names, mut declarations) = (Vec::new(), FxHashSet::default(), FxHashMap::default());
        for scope in self.scope_chain(frame.scope) {
            for &id in self.variables_of(Some(scope)).iter().rev() {
                let variable = &self[id];
                let declared = variable.visible_from.zip(frame.span).is_none_or(|(from, span)| from <= span.start);
                // A map may split one declaration into parts such as `pair.first`, which are shadowed together.
                let whole = variable.name.split('.').next().unwrap_or_default();
                if declared
                    && *declarations.entry(whole).or_insert(variable.span) == variable.span
                    && names.insert(&variable.name)
                {
                    visible.push(id);
                }
            }
            if !matches!(self[scope].kind, ScopeKind::Block { .. }) {
                break;
            }
        }
        visible.reverse();
        visible
    }

    /// The user's file that has the main function, or else the function that is nearest to being that.
    pub fn main_file(&self) -> Option<FileId> {
        let own = self.functions.iter().filter(|function| function.span.is_some_and(|span| !self[span.file].library));
        let main = own.min_by_key(|function| function.method_id.map_or(u64::MAX, i64::unsigned_abs))?;
        Some(main.span?.file)
    }

    /// The functions that have this very name or, failing that, that [are called](crate::Function::is_called) so.
    pub fn functions_matching(&self, name: &str) -> FxHashSet<FunctionId> {
        let is_exact = self.functions.iter().any(|function| function.name == name);
        let fits = |&id: &FunctionId| if is_exact { self[id].name == name } else { self[id].is_called(name) };
        (0..self.functions.len()).map(FunctionId::from_index).filter(fits).collect()
    }

    /// The files whose path is `path` or, failing that, ends in it or is its end, folder by folder.
    pub fn files_matching(&self, path: &str) -> Vec<FileId> {
        let parts = |path: &str| -> Vec<String> {
            path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).map(str::to_owned).collect()
        };
        let wanted = parts(path);
        let select = |matches: &dyn Fn(&[String]) -> bool| -> Vec<FileId> {
            let found = self.files.iter().enumerate().filter(|(_, file)| matches(&parts(&file.path)));
            found.map(|(index, _)| FileId::from_index(index)).collect()
        };
        let exact = select(&|have| have == wanted);
        if exact.is_empty() { select(&|have| have.ends_with(&wanted) || wanted.ends_with(have)) } else { exact }
    }

    /// A line of a file, without its line ending.
    pub fn line_text(&self, file: FileId, line: u32) -> Option<&str> {
        let (text, lines) = self.indexed_text(file)?;
        text.get(lines.range(text, line)?)
    }

    /// The source that a span covers.
    pub fn span_text(&self, span: Span) -> Option<&str> {
        let (text, lines) = self.indexed_text(span.file)?;
        text.get(lines.offset(text, span.start)?..lines.offset(text, span.end)?)
    }

    fn indexed_text(&self, file: FileId) -> Option<(&str, &Lines)> {
        let text = self[file].text.as_deref()?;
        Some((text, self.lines[file.index()].get_or_init(|| Lines::new(text))))
    }
}

impl Tables {
    /// What the source calls an integer: the constants that have this value, and such members of enums as `Enum.member`.
    pub fn names_of(&self, number: i64) -> Vec<String> {
        let decimal = number.to_string();
        let mut names = Vec::new();
        for constant in &self.constants {
            // In FunC, every `int` may be null.
            let kind = match &self.unaliased(constant.ty).kind {
                TypeKind::Nullable { inner } => &self.unaliased(*inner).kind,
                kind => kind,
            };
            let is_number = matches!(kind, TypeKind::Integer { .. } | TypeKind::Enum { .. });
            if let [ConstantPart { value: Constant::Integer(value), .. }] = constant.parts.as_slice()
                && is_number
                && *value == decimal
            {
                names.push(constant.name.clone());
            }
        }
        for ty in &self.types {
            if let TypeKind::Enum { members, .. } = &ty.kind {
                let members = members.iter().filter(|member| member.value == decimal);
                names.extend(members.map(|member| format!("{}.{}", ty.name, member.name)));
            }
        }
        names.sort();
        names.dedup();
        names
    }

    /// The type behind any aliases.
    pub fn unaliased(&self, mut ty: TypeId) -> &Type {
        while let TypeKind::Alias { target, .. } = self[ty].kind {
            ty = target;
        }
        &self[ty]
    }
}

impl Deref for SourceMap {
    type Target = Tables;

    fn deref(&self) -> &Tables {
        &self.tables
    }
}

fn equal_range<T, K: Ord>(sorted: &[T], key: impl Fn(&T) -> K, wanted: K) -> Range<usize> {
    sorted.partition_point(|entry| key(entry) < wanted)..sorted.partition_point(|entry| key(entry) <= wanted)
}

fn sort_marks(tables: &mut Tables) {
    if tables.marks.is_sorted_by_key(|mark| mark.position) {
        return;
    }
    let mut marks: Vec<_> = std::mem::take(&mut tables.marks).into_iter().enumerate().collect();
    marks.sort_by_key(|(_, mark)| mark.position);
    let mut renumbered = vec![MarkId(0); marks.len()];
    for (new, (old, mark)) in marks.into_iter().enumerate() {
        renumbered[old] = MarkId::from_index(new);
        tables.marks.push(mark);
    }
    for owner in tables.sites.iter_mut().filter_map(|site| site.owner.as_mut()) {
        // An owner that is out of range stays so, for the validator to name.
        *owner = renumbered.get(owner.index()).copied().unwrap_or(*owner);
    }
}
