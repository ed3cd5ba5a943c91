//! What a contract's source calls the 32 bits that open a message's body.

use stackmark_map::{SourceMap, TypeId};

use crate::target::structs_with_opcode;

/// The name of the struct that starts with `opcode`, or else of the constant for it, if there is just one.
pub(super) fn opcode_name(map: &SourceMap, opcode: u32) -> Option<String> {
    let mut names: Vec<String> = structs_with(map, opcode).into_iter().map(|ty| map[ty].name.clone()).collect();
    if names.is_empty() {
        names = map.names_of(opcode.into());
        names.retain(|name| is_named_as_opcode(name));
    }
    names.dedup();
    <[String; 1]>::try_from(names).ok().map(|[name]| name)
}

/// The structs that start with `opcode`. If the contract declares some of them as its messages, only those.
pub(super) fn structs_with(map: &SourceMap, opcode: u32) -> Vec<TypeId> {
    let all: Vec<_> = structs_with_opcode(map, opcode).collect();
    let declared: Vec<_> = map.interface.incoming.iter().copied().filter(|ty| all.contains(ty)).collect();
    if declared.is_empty() { all } else { declared }
}

/// `op::transfer`, `OP_TRANSFER`, `Opcodes.Transfer` or `pool::op::deposit`.
fn is_named_as_opcode(name: &str) -> bool {
    let name = name.to_lowercase();
    // Only the family counts, since `error::wrong_op` is no opcode.
    let family = match name.rsplit_once(['.', ':']) {
        Some((family, _)) => family,
        None => name.split('_').next().unwrap_or_default(),
    };
    family.split(['.', ':', '_']).any(|word| matches!(word, "op" | "ops" | "opcode" | "opcodes"))
}
