//! The page of a whole run: its tests, transactions and steps, with its coverage and its profile.

use std::path::Path;

use stackmark_backend::{Purpose, RunRequest};
use stackmark_report::{MapQuality, PageExecutions, StepLimits};
use stackmark_tools::coverage::Coverage;
use stackmark_tools::profile::{Profile, ProfileOptions};

use crate::{Driver, Error};

/// A page that is ready to be written.
pub struct Reported {
    /// Its HTML.
    pub page: Vec<u8>,
    /// How precise its maps are.
    pub quality: MapQuality,
    /// How many executions it has, whether or not they ran any code.
    pub executions: usize,
    /// How many of them have their steps.
    pub with_steps: usize,
    /// How many more would have them under wider limits.
    pub without_room: usize,
}

impl Driver {
    /// Replays a run on all cores, and makes its page. It does not start if writing `output` would lose something.
    pub fn report(&self, request: &RunRequest, output: &Path, limits: StepLimits) -> Result<Reported, Error> {
        let counted = self.count_for(Purpose::Report, request, [output.to_owned()], None)?;
        let coverage = Coverage::of(&counted.counts, |source| limits.library || counted.is_users(source));
        let profile = Profile::of(&counted.counts, ProfileOptions { library: limits.library });
        let progress = |done, total| self.context.progress("reading steps", done, total);
        let executions =
            PageExecutions::collect(&*counted.session, (&counted.counts, &counted.tests()), limits, &progress)?;

        let mut page = Vec::new();
        counted.write_page_with(&mut page, &coverage, &profile, Some(&executions))?;
        let PageExecutions { count, with_steps, without_room, .. } = executions;
        Ok(Reported { page, quality: counted.quality(), executions: count, with_steps, without_room })
    }
}
