//! The functions that `lazy` calls.

use std::collections::HashSet;

use stackmark_map::Tables;

use super::files::{File, Sources};
use crate::syntax::tolk::{Function, Kind};

/// A call by `lazy` has no mark. That matters for a function which has marks from its other calls.
pub fn list_loaders(sources: &Sources, tables: &mut Tables) {
    let files = &sources.files;
    let mut pending = Vec::new();
    for file in files {
        let lazy = file.tree.descendants().filter(|node| node.kind == Kind::Lazy);
        pending.extend(lazy.filter_map(|lazy| Some((lazy.child(0)?, file.text()))));
    }
    let mut listed = HashSet::new();
    while let Some((call, text)) = pending.pop() {
        let Some(name) = call.callee_name().and_then(|name| name.name(text)) else { continue };
        let receiver = call.child(0).filter(|callee| callee.kind == Kind::Member).and_then(|callee| callee.child(0));
        let functions = files.iter().flat_map(|file| file.tree.functions().map(move |function| (file, function)));
        let mut named: Vec<_> =
            functions.filter(|(file, function)| function.name.name(file.text()) == Some(name)).collect();
        // Syntax tells a receiver's type only where it is spelled out.
        let is_spelled = |(file, function): &(&File, Function)| {
            function.receiver.map(|it| it.text(file.text())) == receiver.map(|it| it.text(text))
        };
        if named.iter().any(is_spelled) {
            named.retain(is_spelled);
        }
        for (file, function) in named {
            let name = file.span(&function.name.range);
            let Some(inner) = function.only_call().filter(|_| listed.insert(name)) else { continue };
            pending.push((inner, file.text()));
            if tables.functions.iter().any(|it| it.span == Some(name)) {
                tables.unplaced.extend([name, file.span(&function.body.children[0].range)]);
            }
        }
    }
}
