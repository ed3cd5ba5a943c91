//! Why a fetch fails.
//!
//! A service is named by its host alone, since the rest of a URL may hold a secret. Whatever a server said has been
//! through `Service::quote`.

use tycho_types::cell::HashBytes;

use crate::http::LARGEST_REPLY;
use crate::rebuild::MOST_EARLIER;

/// Why a fetch fails.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message shows what its fields are")]
pub enum Error {
    #[error("{option} {problem}")]
    Url { option: &'static str, problem: &'static str },
    #[error("the key in {0} has a character that no key can have")]
    Key(&'static str),

    #[error("cannot reach {host}: {cause}")]
    Unreachable { host: String, cause: String },
    #[error("{host} did not answer {call} within {seconds} s: --timeout allows it longer")]
    TimedOut { host: String, call: &'static str, seconds: u64 },
    #[error("{host} keeps cutting its reply to {call} short")]
    Cut { host: String, call: &'static str },
    #[error("the reply of {host} to {call} is past the limit of {} MiB", LARGEST_REPLY >> 20)]
    TooLarge { host: String, call: &'static str },
    #[error("the reply of {host} to {call} is not what its API describes: {problem}")]
    Malformed { host: String, call: &'static str, problem: String },
    #[error("{host} redirects to {to}, and no redirect is followed: if you trust that host, give its URL instead")]
    Redirect { host: String, to: String },
    #[error("{host} answers {status} ({said}): {advice}")]
    Denied { host: String, status: u16, said: String, advice: String },
    #[error("{host} has no {call} ({said}): its URL must be the part before /api, and it may be of too old a version")]
    NoSuchCall { host: String, call: &'static str, said: String },
    #[error("{host} answers {call} with {status} ({said})")]
    Failed { host: String, call: &'static str, status: u16, said: String },

    #[error("no transaction or message has the hash {hash} on {hosts}")]
    Unknown { hash: HashBytes, hosts: String },
    #[error("the message {0} is still pending, and no block has its transaction yet: try again in a moment")]
    PendingMessage(HashBytes),
    #[error(
        "the chain of transaction {0} is still pending: try again in a moment, or fetch that transaction with --alone"
    )]
    PendingChain(HashBytes),
    #[error("{host} does not list the chain of transaction {hash} ({said}): --alone fetches that transaction")]
    Unlisted { host: String, hash: HashBytes, said: String },
    #[error("{host} keeps no archive that has {what} ({said}): give an archive node with --endpoint")]
    NoArchive { host: String, what: String, said: String },
    #[error("{host} gave a wrong answer: {problem}")]
    Wrong { host: String, problem: String },
    #[error("transaction {0} follows more than the limit of {MOST_EARLIER} of its account in one masterchain block")]
    TooManyEarlier(HashBytes),
    #[error("transaction {hash} needs library {library}, which {host} does not have: it may have been removed since")]
    NoLibrary { host: String, hash: HashBytes, library: HashBytes },
    #[error(
        "transaction {hash} does not come out with its official hash: {difference}. Its account and message are \
         proven, so either {host} gave a wrong configuration, seed or previous blocks, or Stackmark runs it wrongly"
    )]
    Differs { host: String, hash: HashBytes, difference: String },

    #[error("its sources are refused: {0}")]
    Bundle(String),
}

impl Error {
    /// Whether the service itself is at fault, so that another question would fare no better.
    pub fn is_outage(&self) -> bool {
        !matches!(self, Self::Bundle(_) | Self::TooLarge { .. })
    }
}
