//! Exception breakpoints: two filters, each of which takes exit codes as its condition.

use stackmark_tools::debugger::{ExceptionFilter, ExitCodes};

use super::Adapter;
use crate::protocol::{Body, Breakpoint, ExceptionBreakpointsFilter, SetExceptionBreakpointsArguments};

const CAUGHT: &str = "caught";
const UNCAUGHT: &str = "uncaught";

pub(crate) fn exception_filters() -> Vec<ExceptionBreakpointsFilter> {
    let ExceptionFilter { caught, uncaught } = ExceptionFilter::default();
    let filter = |filter, label, at_first: Vec<ExitCodes>| ExceptionBreakpointsFilter {
        filter,
        label,
        default: !at_first.is_empty(),
        supports_condition: true,
        condition_description: "Exit codes, such as `402, 500..599, ERROR_NOT_OWNER` or `except 0xFFFF`",
    };
    vec![filter(CAUGHT, "Caught exceptions", caught), filter(UNCAUGHT, "Uncaught exceptions", uncaught)]
}

impl Adapter<'_> {
    /// The protocol has the two lists add up, and wants the answers in this order.
    pub fn set_exceptions(&mut self, arguments: SetExceptionBreakpointsArguments) -> Body {
        self.debugger.exceptions = ExceptionFilter::NONE;
        let mut breakpoints = Vec::new();
        for filter in &arguments.filters {
            breakpoints.push(self.add_filter(filter, ""));
        }
        for options in arguments.filter_options.iter().flatten() {
            breakpoints.push(self.add_filter(&options.filter_id, options.condition.as_deref().unwrap_or_default()));
        }
        Body::Breakpoints { breakpoints }
    }

    fn add_filter(&mut self, filter: &str, condition: &str) -> Breakpoint {
        let (codes, answer) = match self.debugger.exit_codes(condition) {
            Ok(codes) => (codes, Breakpoint::verified()),
            // A typing error must not let the run pass the very exception that the user is after.
            Err(error) => {
                (ExitCodes::ALL, Breakpoint::failed(format!("{error}, so every exception of this kind stops")))
            }
        };
        match filter {
            CAUGHT => self.debugger.exceptions.caught.push(codes),
            UNCAUGHT => self.debugger.exceptions.uncaught.push(codes),
            _ => return Breakpoint::failed(format!("there is no filter `{filter}`")),
        }
        answer
    }
}
