//! Which structs a contract keeps in its storage, where no `contract` directive says so.

use super::files::Sources;
use crate::syntax::tolk::{Function, Kind, Node};

/// The names of the structs that the sources read with `NAME.fromCell(contract.getData())`, or if there are none, that
/// write themselves with `contract.setData(self.toCell())`.
///
/// Contracts share files, so a method that nothing calls may well be for another contract's storage.
pub(crate) fn storage_structs<'a>(sources: &'a Sources) -> Vec<&'a str> {
    let users_files = || sources.files.iter().filter(|file| !file.source.is_stdlib());
    let (mut read, mut written) = (Vec::new(), Vec::new());
    for file in users_files() {
        let text = file.text();
        for function in file.tree.functions() {
            let is_used = || users_files().any(|other| is_called(&function, text, &other.tree, other.text()));
            for call in function.body.descendants().filter(|node| node.kind == Kind::Call) {
                let Some((receiver, method)) = callee(call, text) else { continue };
                let argument = call.child(1).and_then(|arguments| arguments.child(0));
                let argument: String = argument.map_or("", |it| it.text(text)).split_whitespace().collect();
                match (receiver, method, argument.as_str()) {
                    (_, "fromCell", "contract.getData()") if function.receiver.is_none() || is_used() => {
                        read.push(receiver);
                    }
                    ("contract", "setData", "self.toCell()") => {
                        written.extend(function.receiver.map(|receiver| receiver.text(text)));
                    }
                    _ => {}
                }
            }
        }
    }
    let mut names = if read.is_empty() { written } else { read };
    names.sort_unstable();
    names.dedup();
    names
}

/// What stands before the dot of a call, and the name after it.
fn callee<'a>(call: &Node, text: &'a str) -> Option<(&'a str, &'a str)> {
    let member = call.child(0).filter(|callee| callee.kind == Kind::Member)?;
    Some((member.child(0)?.text(text), member.child(1)?.name(text)?))
}

/// Whether `file` may call a method, which is in `own_text`.
fn is_called(method: &Function<'_>, own_text: &str, file: &Node, text: &str) -> bool {
    let is_static = method.parameters.first().is_none_or(|first| first.name(own_text) != Some("self"));
    let (own_receiver, own_name) = (method.receiver.map(|it| it.text(own_text)), method.name.name(own_text));
    let mut callees = file.descendants().filter(|node| node.kind == Kind::Call).filter_map(|call| callee(call, text));
    callees.any(|(receiver, name)| Some(name) == own_name && (!is_static || Some(receiver) == own_receiver))
}
