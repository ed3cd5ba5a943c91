//! Where a value came from, when that is an earlier transaction.

use std::sync::atomic::{AtomicBool, Ordering};

use stackmark_map::VariableId;
use stackmark_map::target::{ExecutionId, Group, MessagePart, StorageSource, Transactions, Value, Values};

use super::names::Names;
use super::{BreakpointId, Change, DebugError, Debugger, Stop};
use crate::cursor::Moment;
use crate::expression::{Expression, ExpressionError};
use crate::provenance::{
    Carried, Copied, Visit, Wanted, body_label, copied_from, field_name, message_source, storage_writes,
};
use crate::route::{Fingerprint, Route, follow, record_name};
use crate::{Label, Outline, StackFrame};

/// Why the debugger cannot go to where a value came from. It then stays where it is.
#[derive(Debug, thiserror::Error)]
pub enum OriginError {
    /// The value is older than the execution, and nothing is known of what came before.
    #[error("`{0}` has not changed since this execution began")]
    Unchanged(String),
    /// The value came from something that has no source.
    #[error("`{expression}` {source_text}")]
    NoSource {
        /// What was asked for.
        expression: String,
        /// Where it came from.
        source_text: String,
    },
    /// The expression has no value.
    #[error(transparent)]
    Expression(#[from] ExpressionError),
    /// The debugger cannot move.
    #[error(transparent)]
    Debug(#[from] DebugError),
}

/// What a part is a part of.
enum Whole {
    Storage,
    Message,
}

/// Where a search through transactions ends.
enum Ending {
    At(ExecutionId, Visit),
    /// This says where the value came from.
    NoSource(String),
    Interrupted,
}

impl Debugger<'_> {
    /// Goes back to the source that gave an expression its value, past any breakpoint.
    ///
    /// For a part of the storage that may be in an earlier transaction, and for a part of the incoming message it is in
    /// the sender. The same holds for a variable that was read from one of those, and not assigned since.
    pub fn trace_origin(
        &mut self,
        expression: &str,
        frame: Option<&StackFrame>,
        interrupt: &AtomicBool,
    ) -> Result<Stop, OriginError> {
        let target = self.data_target(expression, frame)?;
        let path = match self.session.transactions() {
            Some(_) => {
                Expression::parse(expression, self.machine().language())?.route(&Names::at(&self.timeline, frame))
            }
            None => None,
        };
        if let Some((whole, route)) = path.as_ref().and_then(|(name, route)| self.part_by_name(name, route)) {
            return self.go_to_source(expression, &whole, &route, interrupt);
        }

        let variable = path.as_ref().and_then(|(name, _)| self.variable_named(name, frame));
        let stop = self.go_to_origin(target, interrupt)?;
        // It has had this value from the first moment on at which it had one.
        if let (Some(Stop::Data(Change { old: None, .. })), Some(variable), Some((_, route))) = (&stop, variable, &path)
            && let Some((whole, route)) = self.original_part(variable, route)?
        {
            match self.go_to_source(expression, &whole, &route, interrupt) {
                // The line that read it is as far back as there is any source.
                Err(error @ OriginError::NoSource { .. }) => {
                    self.output.push(super::Output::Problem(error.to_string()))
                }
                result => return result,
            }
        }
        stop.ok_or_else(|| OriginError::Unchanged(expression.to_owned()))
    }

    /// The part of the storage or the message that a name and a route stand for.
    fn part_by_name(&self, name: &str, route: &Route) -> Option<(Whole, Vec<Label>)> {
        if name == Group::STORAGE.name {
            return Some((Whole::Storage, route.to_vec()));
        }
        self.machine().group(Group::MESSAGE.name)?;
        if name == Group::MESSAGE.name {
            return Some((Whole::Message, route.to_vec()));
        }
        let [Label::Name(field), rest @ ..] = route else { return None };
        let field = self.session.transactions()?.message_field(&format!("{name}.{field}"))?;
        Some((Whole::Message, [&[Label::Name(field.to_owned())], rest].concat()))
    }

    fn variable_named(&self, name: &str, frame: Option<&StackFrame>) -> Option<VariableId> {
        let map = self.map();
        let locals = frame.map(|frame| map.visible_variables(&frame.source)).unwrap_or_default();
        locals.iter().chain(map.variables_of(None)).copied().find(|&id| map[id].name == name)
    }

    /// The part of the storage or the message that a part of a variable is about to be read from.
    fn original_part(&self, variable: VariableId, route: &Route) -> Result<Option<(Whole, Vec<Label>)>, DebugError> {
        let machine = self.session.start(self.execution)?;
        let (whole, first) = match copied_from(self.map(), machine, variable, self.timeline.now())? {
            Some(Copied::Storage) => (Whole::Storage, None),
            Some(Copied::StorageField) => (Whole::Storage, Some(Label::Name(field_name(self.map(), variable).into()))),
            Some(Copied::Body) => (Whole::Message, Some(body_label())),
            None => return Ok(None),
        };
        Ok(Some((whole, first.into_iter().chain(route.iter().cloned()).collect())))
    }

    fn go_to_source(
        &mut self,
        expression: &str,
        whole: &Whole,
        route: &Route,
        interrupt: &AtomicBool,
    ) -> Result<Stop, OriginError> {
        let unchanged = || OriginError::Unchanged(expression.to_owned());
        let transactions = self.session.transactions().ok_or_else(unchanged)?;
        let group = if matches!(whole, Whole::Storage) { Group::STORAGE } else { Group::MESSAGE };
        let value = self.machine().group(group.name).ok_or_else(unchanged)?;
        let new = follow(self.machine(), &value, route).map(|part| Outline::of(self.machine(), &part).into());
        let ending = match whole {
            Whole::Storage => self.source_in_storage(transactions, &value, route, interrupt)?,
            Whole::Message => self.source_in_message(transactions, &value, route)?,
        };
        let expression = expression.to_owned();
        match ending {
            Ending::At(execution, visit) => {
                self.stand_at(execution, visit.moment)?;
                Ok(self.stopped(Stop::Data(Change { breakpoint: BreakpointId(0), expression, old: None, new }))?)
            }
            Ending::NoSource(source_text) => Err(OriginError::NoSource { expression, source_text }),
            Ending::Interrupted => Ok(Stop::Interrupted),
        }
    }

    fn source_in_storage(
        &self,
        transactions: &dyn Transactions,
        storage: &Value,
        route: &Route,
        interrupt: &AtomicBool,
    ) -> Result<Ending, DebugError> {
        let Some(value) = Fingerprint::at(self.machine(), storage, route) else {
            return Ok(Ending::NoSource("is too large to follow: ask for a part of it".to_owned()));
        };
        let wanted = Wanted { route, value };
        let (mut execution, mut until) = (self.execution, self.timeline.now());
        while !interrupt.load(Ordering::Relaxed) {
            let machine = self.session.start(execution)?;
            let at_start = machine.group(Group::STORAGE.name);
            let had_it =
                at_start.as_ref().and_then(|storage| Fingerprint::at(&*machine, storage, route)) == Some(value);
            // An earlier execution that started with the value also ended with it, whatever it did in between.
            if !had_it || execution == self.execution {
                let map = self.session.map(execution);
                let write = match &map {
                    Some(map) => storage_writes(map, self.session.start(execution)?, &[wanted], until)?[0],
                    None => None,
                };
                match write {
                    Some(visit) => return Ok(Ending::At(execution, visit)),
                    None if had_it => {}
                    None => {
                        let lack = if map.is_some() { "reads the storage in another way" } else { "has no source" };
                        let writer = self.name_of(execution);
                        return Ok(Ending::NoSource(format!(
                            "is in the storage that {writer} left, whose code {lack}"
                        )));
                    }
                }
            }
            match transactions.storage_source(execution)? {
                StorageSource::Execution(earlier) => (execution, until) = (earlier, Moment::instruction(u64::MAX)),
                StorageSource::Message => {
                    let carried = carried(&*machine, at_start.as_ref(), route);
                    return self.source_in_sender(transactions, execution, MessagePart::Storage, &carried);
                }
                StorageSource::Outside => {
                    let first = self.name_of(execution);
                    return Ok(Ending::NoSource(format!("was set before {first}, by no recorded transaction")));
                }
            }
        }
        Ok(Ending::Interrupted)
    }

    fn source_in_message(
        &self,
        transactions: &dyn Transactions,
        message: &Value,
        route: &Route,
    ) -> Result<Ending, DebugError> {
        let values = self.machine();
        let (part, body, within) = match route.split_first() {
            Some((first, rest)) if *first == body_label() => {
                (MessagePart::Body, follow(values, message, &route[..1]), rest)
            }
            _ => (MessagePart::Whole, None, route),
        };
        self.source_in_sender(transactions, self.execution, part, &carried(values, body.as_ref(), within))
    }

    fn source_in_sender(
        &self,
        transactions: &dyn Transactions,
        receiver: ExecutionId,
        part: MessagePart,
        carried: &Carried<'_>,
    ) -> Result<Ending, DebugError> {
        let arrival = match part {
            MessagePart::Storage => format!("came with the deployment in {}", self.name_of(receiver)),
            MessagePart::Whole | MessagePart::Body => "came with the message".to_owned(),
        };
        let Some(sender) = self.causes(receiver).next() else {
            return Ok(Ending::NoSource(format!("{arrival}, which no recorded transaction sent")));
        };
        let Some(map) = self.session.map(sender) else {
            return Ok(Ending::NoSource(format!("{arrival} from {}, whose code has no source", self.name_of(sender))));
        };
        let Some(built) = transactions.building_step(receiver, part)? else {
            return Ok(Ending::NoSource(format!("{arrival}, which is a bounce that the network built")));
        };
        Ok(match message_source(&map, self.session.start(sender)?, carried, built)? {
            Some(visit) => Ending::At(sender, visit),
            None => Ending::NoSource(format!("{arrival} from {}, outside its source", self.name_of(sender))),
        })
    }

    fn stand_at(&mut self, execution: ExecutionId, moment: Moment) -> Result<(), DebugError> {
        self.switch_to(execution)?;
        self.timeline.explore(moment.steps)?;
        Ok(self.timeline.seek(moment)?)
    }

    fn name_of(&self, execution: ExecutionId) -> String {
        let execution = &self.session.executions()[execution.0];
        format!("execution {} ({})", execution.number, execution.title)
    }
}

/// What to look for in the sender of a message that carries `whole`, or in that of any message without it.
fn carried<'a>(values: &dyn Values, whole: Option<&'a Value>, route: &'a Route) -> Carried<'a> {
    let fingerprint = |route| whole.and_then(|whole| Fingerprint::at(values, whole, route));
    let value = fingerprint(route).unwrap_or(Fingerprint::Absent);
    Carried { name: whole.and_then(record_name), whole: fingerprint(&[]), part: Some(Wanted { route, value }) }
}
