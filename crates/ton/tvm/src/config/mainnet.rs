//! Mainnet's version, prices and limits, which hold when no configuration is given.
//!
//! The lists of special and suspended accounts are left out but for the elector and the configuration's own contract,
//! and so is all that concerns only validators.

use std::sync::OnceLock;

use tycho_types::cell::{Cell, CellBuilder, CellFamily, HashBytes, Store};
use tycho_types::dict::Dict;
use tycho_types::error::Error;
use tycho_types::models::{GasLimitsPrices, MsgForwardPrices, StoragePrices};

use super::{Config, Parameter};
use crate::TVM_VERSION;

pub(super) const VERSION_TAG: u8 = 0xc4;
const GLOBAL_ID: i32 = -239;
const CONFIG_CONTRACT: HashBytes = HashBytes([0x55; 32]);
const ELECTOR: HashBytes = HashBytes([0x33; 32]);
const BLACK_HOLE: HashBytes = HashBytes([0xff; 32]);

/// Prices are in 65,536ths of a nanoton.
const NANOTON: u64 = 1 << 16;
/// The last version that had the basechain's earlier prices.
const LAST_DEAR_VERSION: u32 = 12;
const CHEAPER_STORAGE_SINCE: u32 = 1_777_500_000;

/// The basechain's prices fell to a sixth in the spring of 2026.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Era {
    Dear,
    Today,
}

impl Config {
    /// The version, prices and limits that mainnet has had since 23 July 2026.
    pub fn mainnet() -> Self {
        static MAINNET: OnceLock<Config> = OnceLock::new();
        MAINNET.get_or_init(|| Self::new(parameters(Era::Today).expect("constants fit their cells"))).clone()
    }

    /// Those of mainnet at the start of 2026, and of `@ton/sandbox` 0.41: version 12, and prices six times today's.
    pub fn early_2026() -> Self {
        static EARLIER: OnceLock<Config> = OnceLock::new();
        EARLIER.get_or_init(|| Self::new(parameters(Era::Dear).expect("constants fit their cells"))).clone()
    }

    /// Whether it is one of those two, at any version, and so has only some of a network's parameters.
    pub fn is_built_in(&self) -> bool {
        let Ok(version) = self.version() else { return false };
        let at_version = [Self::mainnet(), Self::early_2026()].map(|own| own.at_version(version));
        at_version.iter().flatten().any(|own| own.root() == self.root())
    }
}

impl Default for Config {
    fn default() -> Self {
        Self::mainnet()
    }
}

fn parameters(era: Era) -> Result<Cell, Error> {
    let (version, capabilities, divisor) = match era {
        Era::Dear => (LAST_DEAR_VERSION, 0x1ee_u64, 1),
        Era::Today => (TVM_VERSION, 0x3ee, 6),
    };
    let half_is_burned = (1_u32, 2_u32);
    let mut special = Dict::<HashBytes, ()>::new();
    special.set(ELECTOR, ())?;

    let mut parameters = Dict::<i32, Cell>::new();
    for (parameter, cell) in [
        (Parameter::ConfigAddress, CellBuilder::build_from(CONFIG_CONTRACT)?),
        (Parameter::Burning, CellBuilder::build_from((1_u8, Some(BLACK_HOLE), half_is_burned))?),
        (Parameter::Version, CellBuilder::build_from((VERSION_TAG, version, capabilities))?),
        (Parameter::Workchains, workchains()?),
        (Parameter::StoragePrices, storage_prices(era)?),
        (Parameter::GlobalId, CellBuilder::build_from(GLOBAL_ID)?),
        (Parameter::MasterchainGas, gas_prices(10_000, 1, 70_000_000, 2_500_000)?),
        (Parameter::BasechainGas, gas_prices(400, divisor, 1_000_000, 10_000_000)?),
        (Parameter::MasterchainForwarding, forward_prices(10_000, 1)?),
        (Parameter::BasechainForwarding, forward_prices(400, divisor)?),
        (Parameter::SpecialAccounts, CellBuilder::build_from(special)?),
        (Parameter::PrecompiledContracts, precompiled_contracts()?),
    ] {
        parameters.set(parameter as i32, cell)?;
    }
    if era == Era::Today {
        parameters.set(Parameter::SizeLimits as i32, size_limits()?)?;
    }
    Ok(parameters.into_root().unwrap_or_default())
}

/// A unit of gas costs `nanotons / divisor`.
fn gas_prices(nanotons: u64, divisor: u64, special_gas_limit: u64, block_gas_limit: u64) -> Result<Cell, Error> {
    CellBuilder::build_from(GasLimitsPrices {
        gas_price: (nanotons * NANOTON).div_ceil(divisor),
        gas_limit: 1_000_000,
        special_gas_limit,
        gas_credit: 10_000,
        block_gas_limit,
        freeze_due_limit: 100_000_000,
        delete_due_limit: 1_000_000_000,
        flat_gas_limit: 100,
        flat_gas_price: (100 * nanotons).div_ceil(divisor),
    })
}

/// A bit costs `nanotons / divisor`.
fn forward_prices(nanotons: u64, divisor: u64) -> Result<Cell, Error> {
    CellBuilder::build_from(MsgForwardPrices {
        lump_price: (1000 * nanotons).div_ceil(divisor),
        bit_price: (nanotons * NANOTON).div_ceil(divisor),
        cell_price: (100 * nanotons * NANOTON).div_ceil(divisor),
        ihr_price_factor: 3 << 15,
        first_frac: u16::MAX / 3,
        next_frac: u16::MAX / 3,
    })
}

fn storage_prices(era: Era) -> Result<Cell, Error> {
    let period = |utime_since, bit_price_ps, cell_price_ps| StoragePrices {
        utime_since,
        bit_price_ps,
        cell_price_ps,
        mc_bit_price_ps: 1000,
        mc_cell_price_ps: 500_000,
    };
    let mut periods = Dict::<u32, StoragePrices>::new();
    periods.set(0, period(0, 1, 500))?;
    if era == Era::Today {
        periods.set(CHEAPER_STORAGE_SINCE, period(CHEAPER_STORAGE_SINCE, 0, 135))?;
    }
    Ok(periods.into_root().unwrap_or_default())
}

fn hash(hex: &str) -> Result<HashBytes, Error> {
    hex.parse().map_err(|_| Error::InvalidData)
}

/// The basechain, as a `workchain_v2` of TON's `block.tlb`.
fn workchains() -> Result<Cell, Error> {
    let (tag, enabled_since, depths_of_splitting) = (0xa7_u8, 1_573_821_854_u32, (0_u8, 0_u8, 2_u8));
    let (basic_active_and_accepting, version) = (0xe000_u16, 0_u32);
    let first_state = (
        hash("55b13f6d0e1d0c34c9c2160f6f918e92d82bf9ddcf8de2e4c94a3fdf39d15446")?,
        hash("ee0bedfe4b32761fb35e9e1d8818ea720cad1a0e7b4d2ed673c488e72e910342")?,
    );
    let (basic_format, vm_version, vm_mode) = ((false, false, false, true), -1_i32, 0_u64);
    let (timings_tag, split_and_merge_timings) = ((false, false, false, false), (100_u32, 100_u32, 30_u32, 1000_u32));
    let depth_of_saved_states = 4_u8;
    let description = (
        (tag, enabled_since, depths_of_splitting, basic_active_and_accepting, first_state, version),
        (basic_format, vm_version, vm_mode),
        (timings_tag, split_and_merge_timings, depth_of_saved_states),
    );
    let mut workchains = Dict::<i32, CellBuilder>::new();
    let mut value = CellBuilder::new();
    description.store_into(&mut value, Cell::empty_context())?;
    workchains.set(0, value)?;
    CellBuilder::build_from(workchains)
}

fn size_limits() -> Result<Cell, Error> {
    let (tag, message_bits, message_cells, library_cells) = (2_u8, 1_u32 << 21, 1_u32 << 13, 200_u32);
    let (data_depth, external_message_bytes, external_message_depth) = (512_u16, 65_535_u32, 512_u16);
    let (account_cells, masterchain_account_cells, public_libraries) = (1_u32 << 16, 1_u32 << 11, 256_u32);
    let (deferred_queue_size, message_currencies, fixed_prefix) = (256_u32, 0_u32, 8_u8);
    let (cells_for_dictionary, library_loads) = (26_u32, Some(3_u32));
    CellBuilder::build_from((
        (tag, message_bits, message_cells, library_cells),
        (data_depth, external_message_bytes, external_message_depth),
        (account_cells, masterchain_account_cells, public_libraries),
        (deferred_queue_size, message_currencies, fixed_prefix),
        (cells_for_dictionary, library_loads),
    ))
}

/// The stablecoin's jetton wallet.
fn precompiled_contracts() -> Result<Cell, Error> {
    let (list_tag, contract_tag, gas) = (0xc0_u8, 0xb0_u8, 1000_u64);
    let mut contracts = Dict::<HashBytes, (u8, u64)>::new();
    contracts.set(hash("89468f02c78e570802e39979c8516fc38df07ea76a48357e0536f2ba7b3ee37b")?, (contract_tag, gas))?;
    CellBuilder::build_from((list_tag, contracts))
}
