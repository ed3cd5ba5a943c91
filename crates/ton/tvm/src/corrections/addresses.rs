//! Reading and storing addresses.
//!
//! Since TVM 10 an address is absent, external or standard; anycast and `addr_var` are malformed. `tycho-vm` still
//! reads them, and overlooks data after an address that must fill its slice.

use tycho_types::cell::{CellSlice, CellSliceRange};
use tycho_vm::{OwnedCellSlice, SafeRc, Stack, VmState};

use super::Row;
use super::stack::{TonStack, operands};
use crate::Entry;
use crate::fault::{Flow, Raised};

pub(super) fn rows() -> Vec<Row> {
    vec![
        // LDMSGADDR(Q)
        Row::replace(16, 0xfa40..=0xfa41, |vm, opcode| load(vm, opcode, |_| true, false)),
        Row::replace(16, 0xfa42..=0xfa43, parse),
        Row::replace(16, 0xfa44..=0xfa47, rewrite),
        // LDSTDADDR(Q)
        Row::replace(16, 0xfa48..=0xfa49, |vm, opcode| load(vm, opcode, Address::is_standard, false)),
        // LDOPTSTDADDR(Q)
        Row::replace(16, 0xfa50..=0xfa51, |vm, opcode| {
            load(vm, opcode, |address| !matches!(address, Address::External(_)), true)
        }),
        Row::replace(16, 0xfa52..=0xfa55, store),
    ]
}

#[derive(Clone, Copy)]
enum Address {
    None,
    External(CellSliceRange),
    Standard { workchain: i8, account: CellSliceRange },
}

impl Address {
    fn read(slice: &mut CellSlice<'_>) -> Option<Self> {
        match slice.load_small_uint(2).ok()? {
            0b00 => Some(Self::None),
            0b01 => {
                let bits = slice.load_uint(9).ok()? as u16;
                Some(Self::External(slice.load_prefix(bits, 0).ok()?.range()))
            }
            0b10 if !slice.load_bit().ok()? => {
                let workchain = slice.load_u8().ok()? as i8;
                Some(Self::Standard { workchain, account: slice.load_prefix(256, 0).ok()?.range() })
            }
            _ => None,
        }
    }

    /// The address that is all of `slice`.
    fn filling(slice: &OwnedCellSlice) -> Option<Self> {
        let mut rest = slice.apply();
        Self::read(&mut rest).filter(|_| rest.is_empty())
    }

    fn is_standard(self) -> bool {
        matches!(self, Self::Standard { .. })
    }
}

fn is_quiet(opcode: u32) -> bool {
    opcode & 1 == 1
}

fn load(vm: &mut VmState<'_>, opcode: u32, allowed: fn(Address) -> bool, none_is_null: bool) -> Flow {
    let stack = operands(vm, 1)?;
    let slice = stack.pop_slice()?;
    let mut rest = slice.apply();
    let address = Address::read(&mut rest).filter(|&address| allowed(address));
    match address {
        Some(Address::None) if none_is_null => stack.push_null()?,
        Some(_) => {
            stack.push_part(&slice, slice.range().get_prefix(slice.range().size_bits() - rest.size_bits(), 0))?
        }
        None => rest = slice.apply(),
    }
    stack.push_part(&slice, rest.range())?;
    stack.conclude(address.is_some(), is_quiet(opcode), Raised::CellUnderflow)
}

/// PARSEMSGADDR(Q)
fn parse(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let stack = operands(vm, 1)?;
    let slice = stack.pop_slice()?;
    let part = |range| Entry(SafeRc::new_dyn_value(OwnedCellSlice::from((range, slice.cell().clone()))));
    let address = Address::filling(&slice);
    if let Some(address) = address {
        let fields = match address {
            Address::None => vec![Entry::integer(0)],
            Address::External(bits) => vec![Entry::integer(1), part(bits)],
            Address::Standard { workchain, account } => {
                vec![Entry::integer(2), Entry::null(), Entry::integer(workchain), part(account)]
            }
        };
        stack.push_raw(Entry::tuple(fields).0)?;
    }
    stack.conclude(address.is_some(), is_quiet(opcode), Raised::CellUnderflow)
}

/// REWRITESTDADDR(Q), REWRITEVARADDR(Q)
fn rewrite(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let stack = operands(vm, 1)?;
    let slice = stack.pop_slice()?;
    let Some(Address::Standard { workchain, account }) = Address::filling(&slice) else {
        return stack.conclude(false, is_quiet(opcode), Raised::CellUnderflow);
    };
    stack.push_int(workchain)?;
    if opcode & 2 == 0 {
        stack.push(account.apply_allow_exotic(slice.cell()).load_bigint(256, false)?)?;
    } else {
        stack.push_part(&slice, account)?;
    }
    stack.conclude(true, is_quiet(opcode), Raised::CellUnderflow)
}

/// STSTDADDR(Q), STOPTSTDADDR(Q)
fn store(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let optional = opcode >= 0xfa54;
    let stack = operands(vm, 2)?;
    let (mut builder, address) = (stack.pop_builder()?, stack.pop()?);
    let stored = match address.as_cell_slice() {
        Some(slice) => {
            Address::filling(slice).is_some_and(Address::is_standard)
                && SafeRc::make_mut(&mut builder).store_slice(slice.apply()).is_ok()
        }
        None if optional && address.is_null() => SafeRc::make_mut(&mut builder).store_zeros(2).is_ok(),
        None if optional && is_quiet(opcode) => false,
        None => return Err(Raised::TypeCheck.into()),
    };
    if !stored {
        if !is_quiet(opcode) {
            return Err(Raised::CellOverflow.into());
        }
        stack.push_raw(if address.as_cell_slice().is_some() { address } else { Stack::make_null() })?;
    }
    stack.push_raw(builder)?;
    if is_quiet(opcode) {
        stack.push_bool(!stored)?;
    }
    Ok(0)
}
