//! The listing, and addresses.

use std::collections::HashSet;

use stackmark_map::target::Instruction;

use super::{Checked, Transcript};

/// About how many addresses are resolved. Each may take a search of the whole code.
const ADDRESSES: usize = 200;

pub(super) fn check(run: &Transcript<'_>) -> Checked {
    let code = run.session.code(run.id)?;
    let instructions = code.instructions()?;
    let mut listed = HashSet::new();
    for Instruction { position, text, .. } in &instructions {
        ensure!(listed.insert(*position), "{position:?} is listed twice");
        ensure!(!text.contains('\n'), "the text at {position:?} has several lines");
    }
    for position in run.moments.iter().filter_map(|moment| moment.position) {
        ensure!(listed.contains(&position), "{position:?} runs, and is not listed");
    }

    for &Instruction { position, .. } in instructions.iter().step_by(instructions.len() / ADDRESSES + 1) {
        let address = code.address(position);
        let positions = code.resolve(&address)?;
        let yields_to_instruction = position.end > 0 && positions.iter().any(|other| other.end == 0);
        ensure!(
            positions.contains(&position) || yields_to_instruction,
            "`{address}` does not lead back to {position:?}"
        );
        for other in positions {
            ensure!(listed.contains(&other), "`{address}` leads to {other:?}, which is not listed");
            ensure_eq!(code.address(other), address, "the address of {other:?}");
        }
    }
    ensure!(code.resolve("no address").is_err(), "a text that is no address resolves");

    if let Some(map) = run.session.map(run.id) {
        ensure_eq!(code.check(&map), [], "the findings in the code's own map");
    }
    Ok(())
}
