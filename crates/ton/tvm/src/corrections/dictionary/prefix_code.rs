//! The instructions on dictionaries whose keys form a prefix code.

use tycho_vm::{OwnedCellSlice, SafeRc, Stack, VmState};

use super::trie::{Shape, Trie};
use super::{MAX_KEY_BITS, data_of, enter, finish, open, set_mode};
use crate::corrections::Row;
use crate::corrections::continuations::take_reference;
use crate::corrections::stack::{TonStack, counted};
use crate::fault::{Fault, Flow, Raised};

pub(super) fn rows() -> [Row; 4] {
    [
        Row::replace(16, 0xf470..=0xf472, set),
        Row::replace(16, 0xf473..=0xf473, delete),
        Row::replace(16, 0xf4a8..=0xf4ab, get),
        Row::replace(24, 0xf4ac00..=0xf4afff, switch),
    ]
}

/// PFXDICTSET, PFXDICTREPLACE, PFXDICTADD
fn set(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let count = counted(vm, 4, 1);
    let (stack, mut trie) = open(vm, count, MAX_KEY_BITS, Shape::PrefixCode)?;
    let (key, value) = (stack.pop_slice()?, stack.pop_slice()?);
    let (changed, _) = trie.set(data_of(&key), value.apply(), set_mode(opcode & 3))?;
    stack.push_opt(trie.root)?;
    finish(stack, changed)
}

/// PFXDICTDEL
fn delete(vm: &mut VmState<'_>, _: u32) -> Flow {
    let count = counted(vm, 3, 1);
    let (stack, mut trie) = open(vm, count, MAX_KEY_BITS, Shape::PrefixCode)?;
    let old = trie.remove(data_of(&stack.pop_slice()?))?;
    stack.push_opt(trie.root)?;
    finish(stack, old.is_some())
}

/// Splits the slice on top after the key that starts it, and returns that key's value. Without one the slice stays.
fn split(stack: &mut Stack, trie: &Trie<'_, '_>) -> Result<Option<OwnedCellSlice>, Fault> {
    let mut input = stack.pop_slice()?;
    let entry = trie.get(data_of(&input))?;
    if let Some((_, key_bits)) = entry {
        let key = input.range_mut().split_prefix(key_bits, 0)?;
        stack.push_part(&input, key)?;
    }
    stack.push(input)?;
    Ok(entry.map(|(value, _)| value))
}

/// PFXDICTGETQ, PFXDICTGET, PFXDICTGETJMP, PFXDICTGETEXEC
fn get(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let (runs, required) = (opcode & 2 != 0, opcode & 1 != 0);
    let (stack, trie) = open(vm, 3, MAX_KEY_BITS, Shape::PrefixCode)?;
    match split(stack, &trie)? {
        Some(code) if runs => enter(vm, code, required),
        None if runs && !required => Ok(0),
        Some(value) => {
            stack.push(value)?;
            stack.swap(0, 1)?;
            stack.conclude(true, !required, Raised::CellUnderflow)
        }
        None => stack.conclude(false, !required, Raised::CellUnderflow),
    }
}

/// PFXDICTCONSTGETJMP, also called PFXDICTSWITCH
fn switch(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let root = take_reference(vm)?;
    let trie = Trie { root: Some(root), key_bits: opcode as u16 & 0x3ff, shape: Shape::PrefixCode, gas: &vm.gas };
    match split(SafeRc::make_mut(&mut vm.stack), &trie)? {
        Some(code) => enter(vm, code, false),
        None => Ok(0),
    }
}
