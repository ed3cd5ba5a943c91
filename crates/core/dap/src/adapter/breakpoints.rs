//! Breakpoints as the client states them: whole lists at a time, with numbers that outlast a restart.

use stackmark_map::Span;
use stackmark_tools::debugger::{self, BreakpointId, DataTarget, Landing, Trigger};

use super::Adapter;
use super::handles::ValuePath;
use crate::client::Client;
use crate::protocol::{
    AccessType, Body, Breakpoint, BreakpointReason, BreakpointRules, ClientSource, DataBreakpointInfoArguments, Event,
    Range, SetBreakpointsArguments, SetDataBreakpointsArguments, SetFunctionBreakpointsArguments,
};
use crate::refusal::Refusal;
use crate::sources::{MapFile, SourceName, find_file};
use crate::units::Units;

/// Where the client wants a breakpoint, in its own terms.
enum Place {
    Line { source: Option<SourceName>, line: u32, column: Option<u32> },
    Function(String),
    Data(String),
}

/// A breakpoint of the client's.
struct Stated {
    number: u32,
    place: Place,
    rules: BreakpointRules,
    /// The debugger's breakpoint, if it could be set.
    placed: Option<BreakpointId>,
}

#[derive(Default)]
pub(super) struct Breakpoints {
    stated: Vec<Stated>,
    last_number: u32,
    /// By data id. A restart empties each, since it names a call of the former run.
    targets: Vec<Option<DataTarget>>,
}

impl Breakpoints {
    /// The client's numbers for some of the debugger's breakpoints.
    pub fn numbers(&self, ids: &[BreakpointId]) -> Vec<u32> {
        self.stated.iter().filter(|it| it.placed.is_some_and(|id| ids.contains(&id))).map(|it| it.number).collect()
    }

    fn data_id(&mut self, target: DataTarget) -> String {
        if let Some(index) = self.targets.iter().position(|known| known.as_ref() == Some(&target)) {
            return index.to_string();
        }
        self.targets.push(Some(target));
        (self.targets.len() - 1).to_string()
    }

    fn target(&self, data_id: &str) -> Option<DataTarget> {
        self.targets.get(data_id.parse::<usize>().ok()?)?.clone()
    }
}

impl Adapter<'_> {
    pub fn set_lines(&mut self, arguments: SetBreakpointsArguments, units: Units) -> Body {
        let name = source_name(arguments.source);
        self.remove(|place| matches!(place, Place::Line { source, .. } if *source == name));
        let at = |line, column| Place::Line { source: name.clone(), line, column };
        if let Some(breakpoints) = arguments.breakpoints {
            return self.add(breakpoints.into_iter().map(|it| (at(it.line, it.column), it.rules)), units);
        }
        let lines = arguments.lines.unwrap_or_default();
        self.add(lines.into_iter().map(|line| (at(line, None), BreakpointRules::default())), units)
    }

    pub fn set_functions(&mut self, arguments: SetFunctionBreakpointsArguments, units: Units) -> Body {
        self.remove(|place| matches!(place, Place::Function(_)));
        self.add(arguments.breakpoints.into_iter().map(|it| (Place::Function(it.name), it.rules)), units)
    }

    pub fn set_data(&mut self, arguments: SetDataBreakpointsArguments, units: Units) -> Body {
        self.remove(|place| matches!(place, Place::Data(_)));
        self.add(arguments.breakpoints.into_iter().map(|it| (Place::Data(it.data_id), it.rules)), units)
    }

    pub fn data_breakpoint_info(&mut self, arguments: DataBreakpointInfoArguments) -> Result<Body, Refusal> {
        let ValuePath { expression, frame, .. } = match arguments.variables_reference {
            None | Some(0) => ValuePath::new(arguments.name, self.frame_or_top(arguments.frame_id)?),
            Some(parent) => self.path_of_child(parent, &arguments.name)?,
        };
        Ok(match self.debugger.data_target(&expression, frame.as_ref()) {
            Ok(target) => Body::DataBreakpointInfo {
                data_id: Some(self.breakpoints.data_id(target)),
                description: expression,
                access_types: vec![AccessType::Write],
            },
            Err(error) => {
                Body::DataBreakpointInfo { data_id: None, description: error.to_string(), access_types: Vec::new() }
            }
        })
    }

    /// Sets every breakpoint in a new debugger, and tells the client where each is now.
    pub(super) fn place_again(&mut self, client: &mut Client) {
        self.breakpoints.targets.fill(None);
        for mut stated in std::mem::take(&mut self.breakpoints.stated) {
            let breakpoint = self.place(&mut stated, client.units);
            client.tell(Event::Breakpoint { reason: BreakpointReason::Changed, breakpoint });
            self.breakpoints.stated.push(stated);
        }
    }

    fn remove(&mut self, is_replaced: impl Fn(&Place) -> bool) {
        for old in self.breakpoints.stated.extract_if(.., |stated| is_replaced(&stated.place)) {
            if let Some(id) = old.placed {
                self.debugger.remove_breakpoint(id);
            }
        }
    }

    fn add(&mut self, wanted: impl Iterator<Item = (Place, BreakpointRules)>, units: Units) -> Body {
        let mut breakpoints = Vec::new();
        for (place, rules) in wanted {
            self.breakpoints.last_number += 1;
            let mut stated = Stated { number: self.breakpoints.last_number, place, rules, placed: None };
            breakpoints.push(self.place(&mut stated, units));
            self.breakpoints.stated.push(stated);
        }
        Body::Breakpoints { breakpoints }
    }

    /// Sets a breakpoint in the debugger, and says where it landed or why it did not.
    fn place(&mut self, stated: &mut Stated, units: Units) -> Breakpoint {
        stated.placed = None;
        let mut breakpoint = match self.try_to_place(stated, units) {
            Ok(breakpoint) => breakpoint,
            Err(refusal) => Breakpoint::failed(refusal.to_string()),
        };
        breakpoint.id = Some(stated.number);
        // One that did not land stays where it was put. Helix would move it to line 1 if it were not told so.
        if breakpoint.range.is_none()
            && let Place::Line { line, column, .. } = stated.place
        {
            breakpoint.range = Some(Range::at(line, column));
        }
        breakpoint
    }

    fn try_to_place(&mut self, stated: &mut Stated, units: Units) -> Result<Breakpoint, Refusal> {
        if self.launch.no_debug {
            return Err(Refusal::Impossible("the program runs without debugging"));
        }
        let (trigger, file) = self.trigger(&stated.place, units)?;
        let BreakpointRules { condition, hit_condition, log_message } = stated.rules.clone();
        let wanted = debugger::Breakpoint { trigger, condition, hit_condition, log_message };
        let placed = self.debugger.add_breakpoint(wanted)?;
        stated.placed = Some(placed.id);

        let Some(Landing { path, span }) = placed.landing else { return Ok(Breakpoint::verified()) };
        let Some((map, file)) = file.or_else(|| find_file(self.debugger.maps(), |file| file.path == path)) else {
            return Ok(Breakpoint::verified());
        };
        let range = match stated.place {
            // A client takes a column for a breakpoint within the line, and would send it back as one.
            Place::Line { column: None, .. } => Range::at(units.line_for_client(span.start.line), None),
            _ => units.range_for_client(&map, Span { file, ..span }),
        };
        Ok(Breakpoint { source: Some(self.sources.describe(&map[file])), range: Some(range), ..Breakpoint::verified() })
    }

    /// A place in the debugger's terms, and the file that it is in if it names one.
    fn trigger(&mut self, place: &Place, units: Units) -> Result<(Trigger, Option<MapFile>), Refusal> {
        match place {
            Place::Line { source: None, .. } => {
                Err(Refusal::Impossible("the source has neither a path nor a reference"))
            }
            Place::Line { source: Some(source), line, column } => {
                let (map, file) = self.sources.identify(source, self.debugger.maps())?;
                let line = units.line_in_map(*line);
                let column = column.map(|column| units.column_in_map(map.line_text(file, line), column));
                Ok((Trigger::Line { path: map[file].path.clone(), line, column }, Some((map, file))))
            }
            Place::Function(name) => Ok((Trigger::Function(name.clone()), None)),
            Place::Data(id) => match self.breakpoints.target(id) {
                Some(target) => Ok((Trigger::Data(target), None)),
                None => Err(Refusal::Impossible("the value is not of this run: watch it again")),
            },
        }
    }
}

/// The path is only a label if there is a reference.
fn source_name(source: ClientSource) -> Option<SourceName> {
    match source.source_reference {
        None | Some(0) => source.path.map(SourceName::Path),
        Some(reference) => Some(SourceName::Reference(reference)),
    }
}
