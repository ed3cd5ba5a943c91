//! A launched debugger. The files beside this one answer the requests that need it.

mod breakpoints;
mod disassembly;
mod exceptions;
mod executions;
mod frames;
mod handles;
mod motions;
mod stops;
mod values;
mod variables;

use stackmark_map::target::Session;
use stackmark_tools::debugger::{Debugger, Reach};

use self::breakpoints::Breakpoints;
use self::disassembly::Listings;
pub(crate) use self::exceptions::exception_filters;
use self::executions::numbered;
use self::handles::Handles;
use self::motions::Run;
use crate::client::Client;
use crate::protocol::{Body, OutputCategory, SourceArguments};
use crate::refusal::Refusal;
use crate::sources::Sources;
use crate::{Launch, Opened};

/// The one thread, which stands for whichever execution the debugger is in.
const THREAD: u32 = 1;

pub(crate) struct Adapter<'s> {
    pub launch: Launch,
    debugger: Debugger<'s>,
    /// What the debugger does whenever no request is waiting.
    running: Option<Run>,
    /// Whether the run is one call of a function that returns something. What others leave behind means nothing.
    has_result: bool,
    sources: Sources,
    breakpoints: Breakpoints,
    handles: Handles,
    listings: Listings,
}

impl<'s> Adapter<'s> {
    pub fn new(opened: Opened<Box<dyn Session + 's>>, launch: Launch, client: &mut Client) -> Result<Self, Refusal> {
        let debugger = start_debugger(opened.session, &launch)?;
        let mut sources = Sources::default();
        sources.start(&opened.folder, &launch);
        print_caveats(&opened.caveats, client);
        Ok(Self {
            has_result: has_result(&debugger),
            debugger,
            launch,
            running: None,
            sources,
            breakpoints: Breakpoints::default(),
            handles: Handles::default(),
            listings: Listings::default(),
        })
    }

    /// Starts over on a program that may have changed. If that fails, all stays as it was.
    pub fn restart(
        &mut self,
        opened: Opened<Box<dyn Session + 's>>,
        launch: Launch,
        client: &mut Client,
    ) -> Result<Body, Refusal> {
        let exceptions = self.debugger.exceptions.clone();
        self.debugger = start_debugger(opened.session, &launch)?;
        self.debugger.exceptions = exceptions;
        self.has_result = has_result(&self.debugger);
        self.sources.start(&opened.folder, &launch);
        self.launch = launch;
        self.listings.clear();
        print_caveats(&opened.caveats, client);
        self.place_again(client);
        Ok(self.begin(client))
    }

    pub fn source(&self, arguments: SourceArguments) -> Result<Body, Refusal> {
        let reference = arguments.source.unwrap_or_default().source_reference.or(arguments.source_reference);
        Ok(Body::Source { content: self.sources.text(reference.unwrap_or(0))?.to_owned() })
    }

    pub fn loaded_sources(&mut self) -> Body {
        let mut sources = Vec::new();
        for file in self.debugger.maps().iter().flat_map(|map| &map.files) {
            let source = self.sources.describe(file);
            if !sources.contains(&source) {
                sources.push(source);
            }
        }
        Body::LoadedSources { sources }
    }
}

fn start_debugger<'s>(session: Box<dyn Session + 's>, launch: &Launch) -> Result<Debugger<'s>, Refusal> {
    let first = launch.execution.map(|number| numbered(&*session, number)).transpose()?;
    let mut debugger = Debugger::new(session, first)?;
    debugger.reach = if first.is_some() { Reach::Chain } else { Reach::Session };
    debugger.library = launch.step_into_library;
    Ok(debugger)
}

fn print_caveats(caveats: &[String], client: &mut Client) {
    for caveat in caveats {
        client.print(OutputCategory::Console, caveat);
    }
}

fn has_result(at_start: &Debugger<'_>) -> bool {
    let map = at_start.map();
    let returns = at_start.frames().last().and_then(|frame| map[frame.source.function].returns);
    let selected = at_start.session().executions().iter().filter(|execution| !execution.is_past);
    selected.count() == 1 && returns.is_some_and(|ty| map[ty].size > 0)
}
