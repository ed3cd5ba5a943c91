//! What gas and forwarding cost. Prices are in 65,536ths of a nanoton, and a fee is rounded up.

use tycho_types::cell::HashBytes;
use tycho_types::models::{GasLimitsPrices, MsgForwardPrices, StdAddr};

use super::census::Size;

/// Accounts of the basechain whose gas limit was raised for a while, to free funds that were stuck.
struct RaisedLimit {
    address: &'static str,
    gas: u64,
    since_version: u32,
    until: u32,
}

const MARCH_2025: u32 = 1_740_787_200;

const fn raised_in_2025(address: &'static str, gas: u64) -> RaisedLimit {
    RaisedLimit { address, gas, since_version: 9, until: MARCH_2025 }
}

const RAISED_LIMITS: [RaisedLimit; 7] = [
    RaisedLimit {
        address: "ffbfd8f5ae5b2e1c7c3614885cb02145483dfaee575f0dd08a72c366369211cd",
        gas: 70_000_000,
        since_version: 5,
        until: 1_709_164_800,
    },
    raised_in_2025("5e4a5f9dba638789e6770c990d2959237aca3bc19d15a734782c26cb19343cc6", 70_000_000),
    raised_in_2025("b755c43ee37925c30f547e2991e7c4c18c1ce4ec63eea5743708dbad868369fa", 70_000_000),
    raised_in_2025("61c016fc8efa241af7eb787451a1e571236dfb3eb389832aec0212c0fb8ac10b", 70_000_000),
    raised_in_2025("a4a11a78384f92154a0c12761f2f7bc5e374f703335f5bc8f24c2e32ce4f1c26", 70_000_000),
    raised_in_2025("4de480ab6acefd53c158126ef5c2cdf89fe64d210d0b44da5c90e52c215dce79", 70_000_000),
    raised_in_2025("436a76c2794a88e3fbfec6b9c0374fc8db046f10868b835420d9937973a665d4", 225_000_000),
];

/// The gas limit that an account has in place of the configuration's.
pub(super) fn raised_gas_limit(address: &StdAddr, version: u32, now: u32) -> Option<u64> {
    for raised in &RAISED_LIMITS {
        let is_in_force = address.workchain == 0 && version >= raised.since_version && now < raised.until;
        if is_in_force && raised.address.parse::<HashBytes>().is_ok_and(|raised| raised == address.address) {
            return Some(raised.gas);
        }
    }
    None
}

/// The gas that `nanotons` pay for.
pub(crate) fn gas_bought(prices: &GasLimitsPrices, nanotons: u128) -> u64 {
    if nanotons >= gas_fee(prices, prices.gas_limit) {
        return prices.gas_limit;
    }
    let Some(beyond_flat) = nanotons.checked_sub(prices.flat_gas_price.into()) else { return 0 };
    let gas = beyond_flat.saturating_mul(1 << 16).checked_div(prices.gas_price.into()).unwrap_or(u128::MAX);
    gas.saturating_add(prices.flat_gas_limit.into()).min(prices.gas_limit.into()) as u64
}

pub(super) fn gas_fee(prices: &GasLimitsPrices, gas: u64) -> u128 {
    let beyond_flat = u128::from(gas.saturating_sub(prices.flat_gas_limit));
    u128::from(prices.flat_gas_price) + (beyond_flat * u128::from(prices.gas_price)).div_ceil(1 << 16)
}

/// `size` leaves the message's root out.
pub(super) fn forwarding_fee(prices: &MsgForwardPrices, size: Size) -> u128 {
    let fractions =
        u128::from(prices.bit_price) * u128::from(size.bits) + u128::from(prices.cell_price) * u128::from(size.cells);
    u128::from(prices.lump_price) + fractions.div_ceil(1 << 16)
}

/// The part of a forwarding fee that the sender's block collects.
pub(super) fn first_part(prices: &MsgForwardPrices, fee: u128) -> u128 {
    // A fee that a contract states can have 120 bits, so it is multiplied in two pieces.
    let fraction = u128::from(prices.first_frac);
    (fee >> 16) * fraction + (((fee & 0xffff) * fraction) >> 16)
}
