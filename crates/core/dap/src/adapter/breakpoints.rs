//! Breakpoints as the client states them: whole lists at a time, with numbers that outlast a restart.

use serde::Deserialize;
use serde_json::{Value, json};
use stackmark_map::{FileId, Span};
use stackmark_tools::debugger::{Breakpoint, BreakpointId, DataTarget, ExceptionFilter, Trigger};

use super::Adapter;
use crate::client::Client;
use crate::refusal::{Answer, Refusal};
use crate::sources::Named;

#[derive(Deserialize)]
pub(super) struct LineArguments {
    source: Named,
    breakpoints: Option<Vec<Wanted<Line>>>,
    /// The protocol's older form.
    #[serde(default)]
    lines: Vec<u32>,
}

#[derive(Deserialize)]
pub(super) struct List<Place> {
    breakpoints: Vec<Wanted<Place>>,
}

#[derive(Deserialize)]
struct Wanted<Place> {
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    rules: Rules,
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Rules {
    condition: Option<String>,
    hit_condition: Option<String>,
    log_message: Option<String>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
struct Line {
    line: u32,
    column: Option<u32>,
}

#[derive(Deserialize)]
pub(super) struct Function {
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Data {
    data_id: String,
}

#[derive(Deserialize)]
pub(super) struct ExceptionArguments {
    filters: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct InfoArguments {
    variables_reference: Option<usize>,
    name: String,
    frame_id: Option<usize>,
}

#[derive(Clone, PartialEq)]
enum Place {
    Line(Named, Line),
    Function(String),
    Data(String),
}

struct Stated {
    number: u32,
    place: Place,
    rules: Rules,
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
}

impl Adapter<'_> {
    pub(super) fn set_lines(&mut self, request: LineArguments, client: &Client) -> Value {
        let source = request.source.normal();
        let plain = |line| Wanted { place: Line { line, column: None }, rules: Rules::default() };
        let wanted = request.breakpoints.unwrap_or_else(|| request.lines.into_iter().map(plain).collect());
        let is_replaced = |place: &Place| matches!(place, Place::Line(own, _) if *own == source);
        self.replace(is_replaced, wanted, |line| Place::Line(source.clone(), line), client)
    }

    pub(super) fn set_functions(&mut self, request: List<Function>, client: &Client) -> Value {
        let is_replaced = |place: &Place| matches!(place, Place::Function(_));
        self.replace(is_replaced, request.breakpoints, |function| Place::Function(function.name), client)
    }

    pub(super) fn set_data(&mut self, request: List<Data>, client: &Client) -> Value {
        let is_replaced = |place: &Place| matches!(place, Place::Data(_));
        self.replace(is_replaced, request.breakpoints, |data| Place::Data(data.data_id), client)
    }

    pub(super) fn set_exceptions(&mut self, ExceptionArguments { filters }: ExceptionArguments) -> Answer {
        let has = |name: &str| filters.iter().any(|filter| filter == name);
        self.debugger.exceptions = ExceptionFilter { caught: has("caught"), uncaught: has("uncaught") };
        let described = filters.iter().map(|filter| match filter.as_str() {
            "caught" | "uncaught" => json!({ "verified": true }),
            _ => json!({ "verified": false, "message": format!("there is no filter `{filter}`") }),
        });
        Ok(json!({ "breakpoints": described.collect::<Vec<_>>() }))
    }

    pub(super) fn data_breakpoint_info(&mut self, request: InfoArguments) -> Answer {
        let (expression, frame) = match request.variables_reference.filter(|reference| *reference > 0) {
            Some(reference) => self.path_of_child(reference, &request.name)?,
            None => (request.name, self.frame_or_top(request.frame_id)?),
        };
        Ok(match self.debugger.data_target(&expression, frame.as_ref()) {
            Ok(target) => {
                let (targets, target) = (&mut self.breakpoints.targets, Some(target));
                let index = targets.iter().position(|known| *known == target).unwrap_or_else(|| {
                    targets.push(target);
                    targets.len() - 1
                });
                json!({ "dataId": index.to_string(), "description": expression, "accessTypes": ["write"] })
            }
            Err(error) => json!({ "dataId": null, "description": error.to_string() }),
        })
    }

    /// Sets every breakpoint in a new debugger, and tells the client where each is now.
    pub(super) fn place_again(&mut self, client: &mut Client) {
        self.breakpoints.targets.fill(None);
        for mut stated in std::mem::take(&mut self.breakpoints.stated) {
            let breakpoint = self.place(&mut stated, client);
            client.event("breakpoint", json!({ "reason": "changed", "breakpoint": breakpoint }));
            self.breakpoints.stated.push(stated);
        }
    }

    fn replace<T>(
        &mut self,
        is_replaced: impl Fn(&Place) -> bool,
        wanted: Vec<Wanted<T>>,
        place_of: impl Fn(T) -> Place,
        client: &Client,
    ) -> Value {
        for old in self.breakpoints.stated.extract_if(.., |stated| is_replaced(&stated.place)) {
            old.placed.map(|id| self.debugger.remove_breakpoint(id));
        }
        let mut described = Vec::new();
        for Wanted { place, rules } in wanted {
            self.breakpoints.last_number += 1;
            let mut stated =
                Stated { number: self.breakpoints.last_number, place: place_of(place), rules, placed: None };
            described.push(self.place(&mut stated, client));
            self.breakpoints.stated.push(stated);
        }
        json!({ "breakpoints": described })
    }

    /// Gives the protocol's `Breakpoint`: where it landed, or why it did not.
    fn place(&mut self, stated: &mut Stated, client: &Client) -> Value {
        stated.placed = None;
        let mut described = self
            .try_to_place(stated, client)
            .unwrap_or_else(|refusal| json!({ "verified": false, "reason": "failed", "message": refusal.to_string() }));
        described["id"] = stated.number.into();
        described
    }

    fn try_to_place(&mut self, stated: &mut Stated, client: &Client) -> Answer {
        let mut home = None;
        let trigger = match &stated.place {
            _ if self.launch.no_debug => return Err(Refusal::Impossible("the program runs without debugging")),
            Place::Line(source, Line { line, column }) => {
                let (map, file) = self.sources.identify(source, self.debugger.maps())?;
                let line = client.units.line_in(*line);
                let column = column.map(|column| client.units.column_in(map.line_text(file, line), column));
                let path = map[file].path.clone();
                home = Some((map, file));
                Trigger::Line { path, line, column }
            }
            Place::Function(name) => Trigger::Function(name.clone()),
            Place::Data(id) => {
                let target = id.parse().ok().and_then(|index: usize| self.breakpoints.targets.get(index)?.clone());
                Trigger::Data(target.ok_or(Refusal::Impossible("the value is not of this run: watch it again"))?)
            }
        };
        let Rules { condition, hit_condition, log_message } = stated.rules.clone();
        let placed = self.debugger.add_breakpoint(Breakpoint { trigger, condition, hit_condition, log_message })?;
        stated.placed = Some(placed.id);

        let mut described = json!({ "verified": true });
        let Some(landing) = placed.landing else { return Ok(described) };
        let in_any_map = || {
            self.debugger.maps().iter().find_map(|map| {
                let index = map.files.iter().position(|file| file.path == landing.path)?;
                Some((map.clone(), FileId::from_index(index)))
            })
        };
        if let Some((map, file)) = home.or_else(in_any_map) {
            described["source"] = self.sources.describe(&map[file]);
            // A client takes a column for a breakpoint within the line, and would send it back as one.
            if matches!(stated.place, Place::Line(_, Line { column: None, .. })) {
                described["line"] = client.units.line_out(landing.span.start.line).into();
            } else {
                client.units.locate(&mut described, &map, Span { file, ..landing.span });
            }
        }
        Ok(described)
    }
}
