//! The calls in progress, and the exception at hand.

use stackmark_report::exception_text;
use stackmark_tools::{SourcePlace, StackFrame};

use super::Adapter;
use super::handles::Handle;
use super::stops::ending;
use crate::protocol::{self, Body, BreakMode, Range, StackTraceArguments};
use crate::refusal::Refusal;
use crate::units::Units;

impl Adapter<'_> {
    pub fn stack_trace(&mut self, arguments: StackTraceArguments, units: Units) -> Body {
        let levels = match arguments.levels {
            None | Some(0) => usize::MAX,
            Some(levels) => levels,
        };
        // With no frame at all a client would ask for no scopes, and the machine's own groups would not show.
        let count = self.debugger.frame_count();
        let stand_in = (count == 0).then_some(None);
        let all = self.debugger.frames().map(Some).chain(stand_in);
        let page: Vec<_> = all.skip(arguments.start_frame.unwrap_or(0)).take(levels).collect();
        let stack_frames = page.into_iter().map(|frame| self.describe_frame(frame, units)).collect();
        Body::StackTrace { stack_frames, total_frames: count.max(1) }
    }

    pub fn exception_info(&self) -> Result<Body, Refusal> {
        let exception = self.debugger.exception().ok_or(Refusal::Impossible("no exception is being thrown here"))?;
        Ok(Body::ExceptionInfo {
            exception_id: match &exception.object {
                Some(object) => object.ty.clone(),
                None => exception.code.to_string(),
            },
            description: exception_text(&exception),
            break_mode: if exception.caught { BreakMode::Always } else { BreakMode::Unhandled },
        })
    }

    /// The frame that a request names, or else the innermost.
    pub(super) fn frame_or_top(&self, number: Option<usize>) -> Result<Option<StackFrame>, Refusal> {
        match number {
            Some(number) => self.handles.frame(number),
            None => Ok(self.debugger.frame(0)),
        }
    }

    fn describe_frame(&mut self, frame: Option<StackFrame>, units: Units) -> protocol::StackFrame {
        let (map, machine) = (self.debugger.map(), self.debugger.machine());
        let position = frame.map(|frame| frame.point.position).or(machine.position());
        let place = frame.map(|frame| self.debugger.place(&frame));
        let name = match (&place, machine.outcome()) {
            (Some(place), _) => frame_name(place),
            (None, Some(outcome)) => ending(outcome),
            (None, None) => "(no function)".to_owned(),
        };
        let (source, range) = match place.and_then(|place| place.span) {
            Some(span) => (Some(self.sources.describe(&map[span.file])), units.range_for_client(map, span)),
            None => (None, Range::at(0, Some(0))),
        };
        protocol::StackFrame {
            id: self.handles.add(Handle::Frame(frame)),
            name,
            source,
            range,
            instruction_pointer_reference: position.and_then(|at| self.listings.address(&self.debugger, at)),
        }
    }
}

fn frame_name(place: &SourcePlace) -> String {
    let mut name = place.function.clone();
    if place.inlined {
        name.push_str(" (inlined)");
    }
    if !place.exact && place.span.is_some() {
        name.push_str(" (approximate)");
    }
    name
}
