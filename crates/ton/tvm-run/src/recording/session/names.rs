//! What users call code, accounts and messages.

use std::path::Path;

use stackmark_map::{Prefix, SourceMap, TypeKind};
use stackmark_tvm_asm::parse_hash;
use tycho_types::cell::HashBytes;

use super::{ReplaySession, Selected};
use crate::recording::Kind;

/// The code of the wallets that `@ton/sandbox` pays from.
const TREASURY: &str = "d992502b94ea96e7b34e5d62ffb0c6fc73d78b3e61f11f0848fb3a1eb1afc912";

impl ReplaySession {
    /// What users call the code with this hash: the name of its main file, of each source that gives it, or else the
    /// start of the hash.
    pub(super) fn code_name(&self, hash: &[u8; 32]) -> String {
        let known = self.code.get(hash);
        if let Some(known) = known.filter(|known| known.sources.is_ambiguous()) {
            return known.sources.names().join(" or ");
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
            Some(name) => name.to_string_lossy().into_owned(),
            None if Self::is_treasury(hash) => "treasury".to_owned(),
            None => format!("code {:.8}", HashBytes(*hash).to_string()),
        }
    }

    /// Whether this is the hash of the sandbox's own wallet, whose source no project has.
    pub fn is_treasury(hash: &[u8; 32]) -> bool {
        parse_hash(TREASURY) == Ok(HashBytes(*hash))
    }

    /// The contract, and the method or the kind of message: `Wallet: internal Transfer`.
    pub(super) fn title(&self, recorded: &Selected) -> String {
        let summary = self.summary(recorded);
        let map = summary.code.ok().and_then(|hash| self.code.get(&hash)?.shown.map.as_deref());
        let detail = match summary.kind {
            Kind::Get(id) => {
                let function = map.and_then(|map| map.functions.iter().find(|f| f.method_id == Some(id.into())));
                Some(function.map_or_else(|| id.to_string(), |function| function.name.clone()))
            }
            Kind::Internal(Some(opcode)) | Kind::Bounced(Some(opcode)) => {
                Some(map.and_then(|map| message_name(map, opcode)).unwrap_or_else(|| format!("{opcode:#010x}")))
            }
            // The start of an external message is as often a signature as an opcode.
            Kind::External(Some(opcode)) => map.and_then(|map| message_name(map, opcode)),
            _ => None,
        };
        let contract = match &summary.code {
            Ok(hash) => self.code_name(hash),
            Err(_) => format!("{}:{:.8}…", summary.address.0, HashBytes(summary.address.1).to_string()),
        };
        let words = [summary.deploys.then_some("deploy,"), Some(summary.kind.name()), detail.as_deref()];
        format!("{contract}: {}", words.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }
}

/// The struct that starts with `opcode`, if just one does.
fn message_name(map: &SourceMap, opcode: u32) -> Option<String> {
    let wanted = Some(Prefix { value: opcode.into(), bits: 32 });
    let mut types =
        map.types.iter().filter(|ty| matches!(ty.kind, TypeKind::Struct { prefix, .. } if prefix == wanted));
    types.next().filter(|first| types.all(|other| other.name == first.name)).map(|ty| ty.name.clone())
}
