//! Telling the user what a program can reach that a module cannot do.

use stackmark_aot::{Compiled, UnsupportedCall};

use crate::DotnetBackend;

impl DotnetBackend {
    /// A summary comes when the program is compiled and whenever it is shipped, but not with each further run.
    pub(crate) fn warn_of_unsupported(&self, compiled: &Compiled) {
        if self.options.csharp.explain_unsupported {
            for UnsupportedCall { feature, chain, .. } in &compiled.unsupported {
                let chain = chain.join("\n    from ");
                self.context.warn(format_args!(
                    "not supported: {feature}. This throws PlatformNotSupportedException if it runs:\n    {chain}"
                ));
            }
        } else if !compiled.unsupported.is_empty() && (self.ships || !compiled.is_cached) {
            self.context.warn(summary(&compiled.unsupported));
        }
    }
}

/// A line for each feature, with the first place that needs it.
fn summary(calls: &[UnsupportedCall]) -> String {
    let mut text = String::from(
        "some calls can reach what is not supported, and then throw PlatformNotSupportedException. \
         --explain-unsupported shows how:",
    );
    for (index, UnsupportedCall { feature, place, .. }) in calls.iter().enumerate() {
        let has_feature = |call: &&UnsupportedCall| call.feature == *feature;
        if calls[..index].iter().any(|call| has_feature(&call)) {
            continue;
        }
        text += &format!("\n    {feature}: {place}");
        match calls[index + 1..].iter().filter(has_feature).count() {
            0 => {}
            more => text += &format!(", and {more} more"),
        }
    }
    text
}
