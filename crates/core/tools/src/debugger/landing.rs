//! From a line or a function's name to marks.

use std::collections::BTreeMap;
use std::sync::Arc;

use stackmark_map::{FileId, LineColumn, MarkId, MarkKind, SourceMap, Span};

use super::timeline::Pass;
use super::{BreakpointError, DataTarget, Landing, Trigger};

/// A trigger, settled for all of a session's maps at once. A line that has code in one program must not slide down to
/// the next function in another, which shares the file but not that code.
pub(super) enum Anchor {
    /// By path, the line or the very place that it landed on.
    Line {
        places: BTreeMap<String, LineColumn>,
        exact: bool,
    },
    Function(String),
    Data(DataTarget),
}

/// The passes that reach an anchor in one map.
pub(super) struct Marks {
    /// In order.
    ids: Vec<MarkId>,
    when: When,
}

enum When {
    Always,
    StartingLine,
    EnteringLine,
}

impl Marks {
    pub fn ids(&self) -> &[MarkId] {
        &self.ids
    }

    /// As [`Self::has`], without a record of the marks before. A line without statements has one mark for each time
    /// that it is entered.
    #[inline]
    pub fn counts(&self, mark: MarkId, starts_line: impl FnOnce() -> bool) -> bool {
        self.ids.binary_search(&mark).is_ok() && (!matches!(self.when, When::StartingLine) || starts_line())
    }

    #[inline]
    pub fn has(&self, pass: &Pass) -> bool {
        let counts = match self.when {
            When::Always => true,
            When::StartingLine => pass.starts_line,
            When::EnteringLine => pass.enters_line,
        };
        counts && pass.mark().is_some_and(|mark| self.ids.binary_search(&mark).is_ok())
    }
}

impl Anchor {
    pub fn of(trigger: &Trigger, maps: &[Arc<SourceMap>]) -> Result<(Self, Option<Landing>), BreakpointError> {
        let (anchor, error) = match trigger {
            Trigger::Data(target) => return Ok((Self::Data(target.clone()), None)),
            Trigger::Function(name) => (Self::Function(name.trim().into()), BreakpointError::NoFunction(name.clone())),
            Trigger::Line { path, line, column } => {
                let places = places(maps, path, LineColumn::new(*line, column.unwrap_or(0)))?;
                let exact = column.is_some() && places.values().all(|place| place.line == *line);
                (Self::Line { places, exact }, BreakpointError::NoCode { path: path.clone(), line: *line })
            }
        };
        let landings = maps.iter().flat_map(|map| {
            let ids = anchor.marks_in(map).map(|marks| marks.ids).unwrap_or_default();
            ids.into_iter().map(|id| (&map[map[id].span.file], map[id].span))
        });
        // A listing may have a function of the same name as the source's.
        let (file, span) = landings.min_by_key(|(file, span)| (file.is_listing(), span.start)).ok_or(error)?;
        let landing = Landing { path: file.path.clone(), span };
        Ok((anchor, Some(landing)))
    }

    pub fn marks_in(&self, map: &SourceMap) -> Option<Marks> {
        let (mut ids, when): (Vec<MarkId>, _) = match self {
            Self::Data(_) => return None,
            Self::Function(name) => (entries(map, name), When::Always),
            Self::Line { places, exact } => {
                let landed = files(map).filter_map(|file| Some((file, places.get(&map[file].path)?)));
                let on_line = landed.flat_map(|(file, place)| {
                    let marks = map.marks_on_line(file, place.line).iter().copied();
                    marks.filter(move |&id| !exact || map[id].span.start == *place)
                });
                let (coarse, fine): (Vec<_>, Vec<_>) = on_line.partition(|&id| map[id].kind.is_coarse());
                match (*exact, coarse.is_empty()) {
                    (true, false) => (first_to_run(map, coarse), When::Always),
                    (true, true) => (first_to_run(map, fine), When::Always),
                    (false, false) => (coarse, When::StartingLine),
                    (false, true) => (fine, When::EnteringLine),
                }
            }
        };
        ids.sort_unstable();
        (!ids.is_empty()).then_some(Marks { ids, when })
    }
}

fn files(map: &SourceMap) -> impl Iterator<Item = FileId> {
    (0..map.files.len()).map(FileId::from_index)
}

/// For each file that `path` may mean, the first place with code from `from` on, in any map.
fn places(
    maps: &[Arc<SourceMap>],
    path: &str,
    from: LineColumn,
) -> Result<BTreeMap<String, LineColumn>, BreakpointError> {
    let matching = |map| files_matching(map, path);
    let mut files: Vec<_> = maps.iter().flat_map(matching).collect();
    // `/project/a/file` ends in both `file` and `a/file`, and means the second.
    let shared = |(map, file): &(&SourceMap, FileId)| folders(&map[*file].path).min(folders(path));
    let best = files.iter().map(shared).max().ok_or_else(|| BreakpointError::NoFile(path.to_owned()))?;
    files.retain(|file| shared(file) == best);

    let mut places = BTreeMap::new();
    for (map, file) in files {
        let starts_on = |line| map.marks_on_line(file, line).iter().map(|&id| map[id].span.start);
        let later_line = || starts_on(map.next_line_with_marks(file, from.line.checked_add(1)?)?).next();
        if let Some(place) = starts_on(from.line).find(|&start| start >= from).or_else(later_line) {
            let first = places.entry(map[file].path.clone()).or_insert(place);
            *first = place.min(*first);
        }
    }
    Ok(places)
}

fn files_matching<'m>(map: &'m Arc<SourceMap>, path: &str) -> impl Iterator<Item = (&'m SourceMap, FileId)> + use<'m> {
    let files = if folders(path) == 0 { Vec::new() } else { map.files_matching(path) };
    files.into_iter().map(|file| (&**map, file))
}

fn folders(path: &str) -> usize {
    path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).count()
}

/// Of marks that start at one place, those of the narrowest source: in `a * b + c`, the product runs first.
fn first_to_run(map: &SourceMap, mut ids: Vec<MarkId>) -> Vec<MarkId> {
    let rank = |id: &MarkId| {
        let Span { end, .. } = map[*id].span;
        (matches!(map[*id].kind, MarkKind::Exit | MarkKind::Branch), end)
    };
    let first = ids.iter().map(rank).min();
    ids.retain(|id| Some(rank(id)) == first);
    ids
}

fn entries(map: &SourceMap, wanted: &str) -> Vec<MarkId> {
    let is_entry =
        |&id: &MarkId| map.begins_call(&map[id]) && map[map.function_around(map[id].scope).1].is_called(wanted);
    (0..map.marks.len()).map(MarkId::from_index).filter(is_entry).collect()
}
