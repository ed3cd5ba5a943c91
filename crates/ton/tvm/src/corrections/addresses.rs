//! Reading and storing addresses.
//!
//! From version 10 an address is absent, external or standard; anycast and `addr_var` are malformed. `tycho-vm` still
//! reads some of them, and overlooks data after an address that must fill its slice.

use tycho_types::cell::{CellBuilder, CellSlice, CellSliceRange, LoadMode};
use tycho_vm::{OwnedCellSlice, SafeRc, StackValueType, VmState};

use super::stack::{TonStack, operands, results};
use super::{Row, version};
use crate::fault::{Flow, Raised};
use crate::hollow::hollow;
use crate::{Entry, since};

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
    Internal {
        is_standard: bool,
        /// The bits that replace the start of `account`.
        anycast: Option<CellSliceRange>,
        workchain: i32,
        account: CellSliceRange,
    },
}

impl Address {
    fn read(slice: &mut CellSlice<'_>, version: u32) -> Option<Self> {
        let tag = slice.load_small_uint(2).ok()?;
        if tag == 0b00 {
            return Some(Self::None);
        } else if tag == 0b01 {
            let bits = slice.load_uint(9).ok()? as u16;
            return Some(Self::External(slice.load_prefix(bits, 0).ok()?.range()));
        }
        let (is_standard, has_anycast) = (tag == 0b10, slice.load_bit().ok()?);
        if version >= since::NO_ANYCAST && (has_anycast || !is_standard) {
            return None;
        }
        let mut anycast = None;
        if has_anycast {
            let depth = slice.load_small_uint(5).ok().filter(|depth| (1..=30).contains(depth))?;
            anycast = Some(slice.load_prefix(depth.into(), 0).ok()?.range());
        }
        let (bits, workchain) = match is_standard {
            true => (256, (slice.load_u8().ok()? as i8).into()),
            false => (slice.load_uint(9).ok()? as u16, slice.load_u32().ok()? as i32),
        };
        Some(Self::Internal { is_standard, anycast, workchain, account: slice.load_prefix(bits, 0).ok()?.range() })
    }

    /// The address that is all of `slice`.
    fn filling(slice: &OwnedCellSlice, version: u32) -> Option<Self> {
        let mut rest = slice.apply();
        Self::read(&mut rest, version).filter(|_| rest.is_empty())
    }

    fn is_standard(self) -> bool {
        matches!(self, Self::Internal { is_standard: true, .. })
    }
}

fn is_quiet(opcode: u32) -> bool {
    opcode & 1 == 1
}

fn load(vm: &mut VmState<'_>, opcode: u32, allowed: fn(Address) -> bool, none_is_null: bool) -> Flow {
    let version = version(vm);
    let stack = operands(vm, 1)?;
    let slice = stack.pop_slice()?;
    let mut rest = slice.apply();
    let address = Address::read(&mut rest, version).filter(|&address| allowed(address));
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
    let version = version(vm);
    let stack = operands(vm, 1)?;
    let slice = stack.pop_slice()?;
    let part = |range| Entry(SafeRc::new_dyn_value(OwnedCellSlice::from((range, slice.cell().clone()))));
    let address = Address::filling(&slice, version);
    if let Some(address) = address {
        let fields = match address {
            Address::None => vec![Entry::integer(0)],
            Address::External(bits) => vec![Entry::integer(1), part(bits)],
            Address::Internal { is_standard, anycast, workchain, account } => {
                let tag = Entry::integer(if is_standard { 2 } else { 3 });
                vec![tag, anycast.map_or_else(Entry::null, part), Entry::integer(workchain), part(account)]
            }
        };
        stack.push_raw(Entry::tuple(fields).0)?;
    }
    stack.conclude(address.is_some(), is_quiet(opcode), Raised::CellUnderflow)
}

/// REWRITESTDADDR(Q), REWRITEVARADDR(Q)
fn rewrite(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let version = version(vm);
    let stack = operands(vm, 1)?;
    let slice = stack.pop_slice()?;
    let Some(Address::Internal { anycast, workchain, account, .. }) = Address::filling(&slice, version) else {
        return stack.conclude(false, is_quiet(opcode), Raised::CellUnderflow);
    };
    let (wants_integer, replaced) = (opcode & 2 == 0, anycast.map_or(0, |prefix| prefix.size_bits()));
    if replaced > account.size_bits() || wants_integer && account.size_bits() != 256 {
        return stack.conclude(false, is_quiet(opcode), Raised::CellUnderflow);
    }
    let mut rewritten = CellBuilder::new();
    if let Some(prefix) = anycast {
        rewritten.store_slice_data(prefix.apply_allow_exotic(slice.cell()))?;
    }
    let mut rest = account.apply_allow_exotic(slice.cell());
    rest.skip_first(replaced, 0)?;
    rewritten.store_slice_data(rest)?;

    stack.push_int(workchain)?;
    match anycast {
        _ if wants_integer => stack.push(rewritten.as_data_slice().load_bigint(256, false)?)?,
        None => stack.push_part(&slice, account)?,
        Some(prefix) if rest.is_data_empty() => stack.push_part(&slice, prefix)?,
        // The two parts are joined in a new cell, which is paid for.
        Some(_) => {
            let joined = vm.gas.load_cell_as_slice(rewritten.build_ext(&vm.gas)?, LoadMode::Full)?;
            results(vm).push(joined)?;
        }
    }
    results(vm).conclude(true, is_quiet(opcode), Raised::CellUnderflow)
}

/// STSTDADDR(Q), STOPTSTDADDR(Q)
fn store(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let (optional, version) = (opcode >= 0xfa54, version(vm));
    let stack = operands(vm, 2)?;
    let (mut builder, address) = (stack.pop_builder()?, stack.pop()?);
    let stored = match address.as_cell_slice() {
        Some(slice) => {
            Address::filling(slice, version).is_some_and(Address::is_standard)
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
        let is_kept =
            address.as_cell_slice().is_some() || address.is_null() || version >= since::REFUSED_ADDRESS_IS_KEPT;
        stack.push_raw(if is_kept { address } else { hollow(StackValueType::Slice) })?;
    }
    stack.push_raw(builder)?;
    if is_quiet(opcode) {
        stack.push_bool(!stored)?;
    }
    Ok(0)
}
