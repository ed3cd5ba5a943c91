//! Addresses with an anycast, whose first bits stand in for those of the address, and where a message may go.

use tycho_types::cell::{CellBuilder, HashBytes};
use tycho_types::error::Error;
use tycho_types::models::{Anycast, IntAddr, StdAddr};

use super::{Setting, TransactionError};

/// The most bits that an anycast can have.
pub(super) const MAX_ANYCAST: u8 = 30;

pub(super) fn anycast_depth(address: &StdAddr) -> u8 {
    address.anycast.as_ref().map_or(0, |anycast| anycast.depth.into_bit_len() as u8)
}

/// `address` with its first `bits` bits taken from `prefix`.
pub(super) fn with_prefix(mut address: HashBytes, prefix: &[u8], bits: u8) -> HashBytes {
    for bit in 0..usize::from(bits) {
        let (byte, mask) = (bit / 8, 0x80 >> (bit % 8));
        address.0[byte] = address.0[byte] & !mask | prefix[byte] & mask;
    }
    address
}

/// Where an account with this address is. A short `addr_var` is nowhere.
pub(super) fn place(address: &IntAddr) -> Option<StdAddr> {
    let (workchain, bits, anycast) = match address {
        IntAddr::Std(address) => (address.workchain, address.address, &address.anycast),
        IntAddr::Var(address) if address.address_len.into_inner() == 256 => {
            (address.workchain.try_into().ok()?, HashBytes::from_slice(address.address.get(..32)?), &address.anycast)
        }
        IntAddr::Var(_) => return None,
    };
    Some(StdAddr::new(
        workchain,
        match anycast {
            Some(anycast) => with_prefix(bits, &anycast.rewrite_prefix, anycast.depth.into_bit_len() as u8),
            None => bits,
        },
    ))
}

/// The anycast of this depth that leads to `address`.
pub(super) fn anycast_to(address: &HashBytes, depth: u8) -> Result<Option<Box<Anycast>>, Error> {
    if depth == 0 {
        return Ok(None);
    }
    let prefix = CellBuilder::from_raw_data(&address.0, depth.into())?;
    Ok(Some(Box::new(Anycast::from_slice(&prefix.as_data_slice())?)))
}

/// The destination as the message that goes out has it, or `None` if nothing can be sent there. It is standard if it
/// can be, and an anycast leads into the sender's own shard.
pub(super) fn route(
    destination: &IntAddr,
    setting: &Setting,
    allows_anycast: bool,
) -> Result<Option<IntAddr>, TransactionError> {
    let (anycast, bits) = match destination {
        IntAddr::Std(address) => (&address.anycast, 256),
        IntAddr::Var(address) => (&address.anycast, address.address_len.into_inner()),
    };
    let is_refused_anycast = anycast.is_some() && (!allows_anycast || destination.is_masterchain());
    if is_refused_anycast || !setting.config.accepts_messages(destination.workchain(), bits)? {
        return Ok(None);
    }
    let depth = anycast.as_ref().map_or(0, |anycast| anycast.depth.into_bit_len() as u8);
    let anycast = anycast_to(&setting.before.address.address, depth)?;
    Ok(Some(match destination.clone() {
        IntAddr::Std(address) => IntAddr::Std(StdAddr { anycast, ..address }),
        IntAddr::Var(mut address) => match (i8::try_from(address.workchain), address.address.get(..32)) {
            (Ok(workchain), Some(account)) if bits == 256 => {
                IntAddr::Std(StdAddr { anycast, workchain, address: HashBytes::from_slice(account) })
            }
            _ => {
                address.anycast = anycast;
                IntAddr::Var(address)
            }
        },
    }))
}

/// Whether it is an `addr_var` that could be standard, which no block may hold.
pub(super) fn is_needlessly_variable(address: &IntAddr) -> bool {
    matches!(address, IntAddr::Var(_)) && place(address).is_some()
}
