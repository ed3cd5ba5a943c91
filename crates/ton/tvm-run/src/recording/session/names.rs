//! What users call code, accounts and messages.

use std::path::Path;
use std::sync::Arc;

use stackmark_map::SourceMap;
use stackmark_tvm_asm::{known_method_name, parse_hash};
use tycho_types::cell::HashBytes;

use super::{ReplaySession, Selected};
use crate::recording::opcodes::opcode_name;
use crate::recording::{AccountName, Kind};

/// The code of the wallets that `@ton/sandbox` pays from.
const TREASURY: &str = "d992502b94ea96e7b34e5d62ffb0c6fc73d78b3e61f11f0848fb3a1eb1afc912";

/// By convention, a body that opens with this is a comment.
const COMMENT: u32 = 0;

impl ReplaySession {
    /// What users call the code with this hash: the name of its main file, of each source that gives it, or else the
    /// start of the hash.
    pub(super) fn code_name(&self, hash: &[u8; 32]) -> String {
        self.source_name(hash).unwrap_or_else(|| format!("code {:.8}", HashBytes(*hash).to_string()))
    }

    pub(super) fn source_name(&self, hash: &[u8; 32]) -> Option<String> {
        let known = self.code.get(hash);
        if let Some(known) = known.filter(|known| known.sources.is_ambiguous()) {
            return Some(known.sources.names().join(" or "));
        }
        let map = known.and_then(|known| known.shown.map.as_ref());
        let main = map.and_then(|map| {
            let entry = map.functions.iter().find(|function| function.method_id == Some(0));
            entry
                .and_then(|entry| entry.span)
                .map(|span| &map[span.file])
                .or(map.files.iter().find(|file| !file.library))
        });
        match main.and_then(|file| Path::new(&file.path).file_stem()) {
            Some(name) => Some(name.to_string_lossy().into_owned()),
            None => Self::is_treasury(hash).then(|| "treasury".to_owned()),
        }
    }

    /// What the tests call the account of an entry.
    pub(super) fn name_in_tests(&self, recorded: &Selected) -> Option<&AccountName> {
        let summary = self.summary(recorded);
        self.recordings[recorded.recording].account_name(summary.test, summary.address)
    }

    /// What users call the account of an entry: its best name, or else the start of its code's hash or of its address.
    pub(super) fn account_title(&self, recorded: &Selected) -> String {
        let summary = self.summary(recorded);
        match (self.best_name(recorded, summary.address, self.code_of_account(recorded)), &summary.code) {
            (Some(name), _) => name,
            (None, Ok(hash)) => self.code_name(hash),
            (None, Err(_)) => format!("{}:{:.8}…", summary.address.0, HashBytes(summary.address.1).to_string()),
        }
    }

    /// Whether this is the hash of the sandbox's own wallet, whose source no project has.
    pub fn is_treasury(hash: &[u8; 32]) -> bool {
        parse_hash(TREASURY) == Ok(HashBytes(*hash))
    }

    /// The account, and the method or the kind of message: `Wallet: deploy, internal Transfer`.
    pub(super) fn title(&self, recorded: &Selected) -> String {
        let deploy = if self.summary(recorded).deploys { "deploy, " } else { "" };
        format!("{}: {deploy}{}", self.account_title(recorded), self.message_title(recorded))
    }

    /// The kind of call or message, with its name: `internal Transfer`.
    pub(super) fn message_title(&self, recorded: &Selected) -> String {
        let kind = self.summary(recorded).kind;
        let detail = match kind {
            Kind::Get(id) => Some(self.method_name(recorded, id).unwrap_or_else(|| id.to_string())),
            Kind::Internal(Some(opcode)) | Kind::Bounced(Some(opcode)) => {
                Some(self.message_name(recorded).unwrap_or_else(|| format!("{opcode:#010x}")))
            }
            _ => self.message_name(recorded),
        };
        match detail {
            Some(detail) => format!("{} {detail}", kind.name()),
            None => kind.name().to_owned(),
        }
    }

    /// What the source calls the message that starts an entry.
    pub(super) fn message_name(&self, recorded: &Selected) -> Option<String> {
        match self.summary(recorded).kind {
            Kind::Internal(opcode) | Kind::Bounced(opcode) => {
                let opcode = opcode?;
                let name = self.maps_of_message(recorded).find_map(|map| opcode_name(map, opcode));
                name.or_else(|| (opcode == COMMENT).then(|| "comment".to_owned()))
            }
            // The start of an external message is as often a signature as an opcode, so it gets no number for a name.
            Kind::External(opcode) => opcode_name(self.map_of(recorded)?, opcode?),
            Kind::Tick | Kind::Tock | Kind::Get(_) => None,
        }
    }

    /// The maps that may tell what an entry's message is: its receiver's, and then its sender's.
    pub(super) fn maps_of_message(&self, recorded: &Selected) -> impl Iterator<Item = &Arc<SourceMap>> {
        self.map_of_receiver(recorded).into_iter().chain(self.map_of_sender(recorded))
    }

    /// The map of the code that an entry ran, or else of what its account ran at other times.
    pub(super) fn map_of_receiver(&self, recorded: &Selected) -> Option<&Arc<SourceMap>> {
        self.shown_map(&self.code_of_account(recorded)?)
    }

    /// The map of the code that sent an entry's message, whether or not that entry is selected.
    pub(super) fn map_of_sender(&self, recorded: &Selected) -> Option<&Arc<SourceMap>> {
        let sender = &self.recordings[recorded.recording].summaries[self.summary(recorded).cause?.execution as usize];
        self.shown_map(&sender.code.ok()?)
    }

    /// The map of the code that an entry ran.
    pub(super) fn map_of(&self, recorded: &Selected) -> Option<&Arc<SourceMap>> {
        self.shown_map(&self.summary(recorded).code.ok()?)
    }

    pub(super) fn shown_map(&self, hash: &[u8; 32]) -> Option<&Arc<SourceMap>> {
        self.code.get(hash)?.shown.map.as_ref()
    }

    fn method_name(&self, recorded: &Selected, id: i32) -> Option<String> {
        let Some(map) = self.map_of(recorded) else { return known_method_name(id.into()).map(str::to_owned) };
        let functions = &map.functions;
        Some(functions.iter().find(|function| function.method_id == Some(id.into()))?.name.clone())
    }
}
