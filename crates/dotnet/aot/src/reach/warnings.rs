//! What the user is told of a program that may not work, or that cannot be debugged in full.

use rustc_hash::FxHashSet;

use super::{Analysis, Unsupported};
use crate::names;
use crate::types::{AssemblyId, MethodInstance};

/// How many callers are named at each end of a long chain.
const CHAIN_END: usize = 4;

/// A place in the user's code that can lead to something unsupported, which throws `PlatformNotSupportedException`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnsupportedCall {
    /// What is needed, such as `files`.
    pub feature: String,
    /// What the user's code calls and where, such as `System.IO.File.ReadAllText in Program.Main`.
    pub place: String,
    /// The method that throws, and then its callers. The middle of a long chain is `...`.
    pub chain: Vec<String>,
}

impl Analysis<'_, '_> {
    /// What is lost for want of a PDB, or to endless instantiation.
    pub fn warnings(&self) -> Vec<String> {
        let universe = self.universe;
        let mut warnings = Vec::from_iter(self.boundary.warning.clone());
        for (_, assembly) in universe.assemblies().filter(|(_, it)| it.application && !it.package && it.pdb.is_none()) {
            let file = assembly.path.file_name().unwrap_or_default().display();
            warnings.push(format!("{file} has no PDB: its methods keep their names, but have no lines or variables"));
        }
        warnings.extend(self.endless.iter().map(|method| {
            format!(
                "endless generic instantiation: each instance of {method} needs one with larger type arguments. \
                 The first few are compiled, and the next throws PlatformNotSupportedException"
            )
        }));
        warnings
    }

    /// Each of the user's calls that leads to something unsupported, once for each feature.
    pub fn unsupported_calls(&self) -> Vec<UnsupportedCall> {
        let (universe, mut calls, mut reported) = (self.universe, Vec::new(), FxHashSet::default());
        for Unsupported { routine: id, callee, feature } in &self.unsupported {
            let callers = self.chain(Some(*id)).filter_map(|id| self.source(id));
            let mut chain: Vec<_> = callee.iter().copied().chain(callers).collect();
            let is_application = |&method: &MethodInstance| universe[method].application;
            let is_own =
                |method: &MethodInstance| is_application(method) && !universe[universe[*method].def.assembly].package;
            let entry = chain.iter().position(is_own).map(|own| universe[chain[own.saturating_sub(1)]].def);
            if !reported.insert((entry, feature)) {
                continue;
            }
            chain.truncate(chain.iter().rposition(is_own).map_or(chain.len(), |outermost| outermost + 1));
            let name = |&method| names::of_method(universe, method);
            let mut names: Vec<_> = chain.iter().map(name).collect();
            let is_overlays = |index: usize| universe[chain[index]].def.assembly == AssemblyId::OVERLAY;
            let place = match chain.iter().position(is_own) {
                Some(own) if own > 0 && !is_overlays(own - 1) => format!("{} in {}", names[own - 1], names[own]),
                own => names.get(own.unwrap_or(0)).cloned().unwrap_or_else(|| self.name(self.routines.keys[*id])),
            };
            let kept = chain.iter().position(is_application).map_or(names.len(), |own| own + 1).max(CHAIN_END);
            if names.len() > kept + CHAIN_END {
                names.splice(kept..names.len() - CHAIN_END + 1, ["...".into()]);
            }
            calls.push(UnsupportedCall { feature: feature.clone(), place, chain: names });
        }
        calls
    }
}
