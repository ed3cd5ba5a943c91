//! Walking through the user's own source in one execution, and remembering the way.

use stackmark_map::target::{Machine, TargetError, Value};
use stackmark_map::{Assignment, Extent, MarkId, SourceMap, TypeId, TypeKind, VariableId};

use crate::Label;
use crate::cursor::{Cursor, Moment, StackFrame};
use crate::route::Route;

/// One time that a mark was passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Visit {
    pub moment: Moment,
    pub mark: MarkId,
    /// How many calls were in progress beneath the mark's own.
    depth: usize,
}

/// It stands at the start, then on each mark outside the library, and last at its end.
pub(super) struct Walk<'m> {
    map: &'m SourceMap,
    cursor: Cursor<'m>,
    end: Moment,
    is_over: bool,
    /// The marks that lie behind.
    behind: Vec<Visit>,
    /// The one that it stands on.
    present: Option<Visit>,
}

impl<'m> Walk<'m> {
    /// It ends at `end`, or with the execution.
    pub fn new(map: &'m SourceMap, machine: Box<dyn Machine>, end: Moment) -> Self {
        Self { map, cursor: Cursor::new(map, machine), end, is_over: false, behind: Vec::new(), present: None }
    }

    pub fn machine(&self) -> &dyn Machine {
        self.cursor.machine()
    }

    pub fn now(&self) -> Moment {
        self.cursor.now()
    }

    /// Moves on, unless it is at its end already.
    pub fn advance(&mut self) -> Result<bool, TargetError> {
        if self.is_over {
            return Ok(false);
        }
        self.behind.extend(self.present.take());
        while self.now() < self.end
            && let Some(mark) = self.cursor.advance(self.map, self.end.steps, |_, _| {})?
        {
            if !self.map[self.map[mark].span.file].library {
                self.present = Some(Visit { moment: self.now(), mark, depth: self.cursor.depth(self.map) });
                return Ok(true);
            }
        }
        self.is_over = true;
        Ok(true)
    }

    /// The variables of the innermost call, and the globals. There are none unless it stands on a mark.
    pub fn variables(&self) -> Result<Vec<(VariableId, Value)>, TargetError> {
        let (map, mut variables) = (self.map, Vec::new());
        let Some(frame) = self.present.and_then(|_| self.cursor.frames(map).next()) else { return Ok(variables) };
        for id in map.visible_variables(&frame.source) {
            variables.push((id, self.cursor.local(map, &frame, id)?));
        }
        for &id in map.variables_of(None) {
            variables.push((id, self.cursor.global(map, id)?));
        }
        Ok(variables)
    }

    /// The latest mark behind.
    pub fn previous(&self) -> Option<Visit> {
        self.behind.last().copied()
    }

    /// The latest mark behind of the user's innermost call that is in progress, and so not of one that has returned.
    pub fn previous_in_call(&self) -> Option<Visit> {
        let is_library = |frame: &StackFrame| frame.source.span.is_some_and(|span| self.map[span.file].library);
        let depth =
            self.cursor.depth(self.map).saturating_sub(self.cursor.frames(self.map).take_while(is_library).count());
        self.behind.iter().rfind(|visit| visit.depth <= depth).copied()
    }

    /// The latest mark behind that assigns a variable, or for a parameter, the call.
    pub fn assignment_of(&self, variable: VariableId) -> Option<Visit> {
        let depth = self.present?.depth;
        let is_global = self.map[variable].scope.is_none();
        let gives_value = |visit: &&Visit| {
            let is_caller = visit.depth < depth && !is_global;
            is_caller || self.map[visit.mark].assigns.iter().any(|assignment| assignment.variable == variable)
        };
        self.behind.iter().rfind(gives_value).copied().or(self.previous())
    }

    /// The latest mark after `since` that assigns the field at `route`, in a variable of the struct with this name.
    pub fn assignment_to_field(&self, record: &str, route: &Route, since: Moment) -> Option<Visit> {
        // A variable that was assigned as a whole has nothing left of its earlier fields.
        let mut replaced = Vec::new();
        for visit in self.behind.iter().rev().take_while(|visit| visit.moment >= since) {
            for &Assignment { variable, part, .. } in &self.map[visit.mark].assigns {
                let ty = self.map[variable].ty;
                match part {
                    _ if self.map.unaliased(ty).name != record || replaced.contains(&variable) => {}
                    Some(part) if part.overlaps(extent_of(self.map, ty, route)) => return Some(*visit),
                    Some(_) => {}
                    None => replaced.push(variable),
                }
            }
        }
        None
    }

    /// Within the statement of `visit`, a mark on a line that names `field`, or else the statement's start.
    pub fn line_of_field(&self, visit: Visit, field: Option<&str>) -> Visit {
        let map = self.map;
        let is_within = |other: &Visit| {
            other.depth > visit.depth
                || other.depth == visit.depth && map[other.mark].statement == map[visit.mark].statement
        };
        let place = self.behind.partition_point(|other| other.moment <= visit.moment);
        let start = self.behind[..place].iter().rposition(|other| !is_within(other)).map_or(0, |before| before + 1);
        let statement = self.behind[start..].iter().take_while(|other| is_within(other));
        let own: Vec<&Visit> = statement.filter(|other| other.depth == visit.depth).collect();

        let names_field = |other: &&&Visit| {
            let span = map[other.mark].span;
            let line = map.line_text(span.file, span.start.line).unwrap_or_default();
            line.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|word| Some(word) == field)
        };
        own.iter().find(names_field).or(own.first()).map_or(visit, |chosen| **chosen)
    }
}

/// Where a route leads in a variable of type `ty`, as far as it goes through fields.
fn extent_of(map: &SourceMap, mut ty: TypeId, route: &Route) -> Extent {
    let mut offset = 0u32;
    for label in route {
        let (TypeKind::Struct { fields, .. }, Label::Name(name)) = (&map.unaliased(ty).kind, label) else { break };
        let Some(field) = fields.iter().find(|field| field.name == *name) else { break };
        (ty, offset) = (field.ty, offset.saturating_add(field.offset));
    }
    Extent { offset, size: map[ty].size }
}
