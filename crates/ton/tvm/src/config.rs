//! The blockchain configuration that contracts read through c7.

use tycho_types::cell::{Cell, CellBuilder, CellSliceParts, HashBytes};
use tycho_types::dict::{Dict, RawDict};
use tycho_types::error::Error;
use tycho_types::models::{GasLimitsPrices, MsgForwardPrices, StdAddr, StoragePrices};
use tycho_vm::{OwnedCellSlice, SafeRc};

use crate::{Entry, TVM_VERSION};

const CONFIG_ADDRESS: i32 = 0;
const VERSION: i32 = 8;
const STORAGE_PRICES: i32 = 18;
const GLOBAL_ID: i32 = 19;
const MASTERCHAIN_GAS: i32 = 20;
const BASECHAIN_GAS: i32 = 21;
const MASTERCHAIN_FORWARDING: i32 = 24;
const BASECHAIN_FORWARDING: i32 = 25;
const SPECIAL_ACCOUNTS: i32 = 31;
const SIZE_LIMITS: i32 = 43;
const PRECOMPILED_CONTRACTS: i32 = 45;

/// Prices are in 65,536ths of a nanoton.
const NANOTON: u64 = 1 << 16;

/// A dictionary of configuration parameters.
///
/// The default has the version, the global id and the prices of storage, gas and forwarding: what the fee
/// instructions need.
#[derive(Clone, Debug)]
pub struct Config {
    root: Cell,
}

impl Config {
    /// A configuration from the root of its dictionary.
    pub fn new(root: Cell) -> Self {
        Self { root }
    }

    /// The root of the dictionary, as `CONFIGROOT` gives it.
    pub fn root(&self) -> &Cell {
        &self.root
    }

    fn parameter(&self, index: i32) -> Result<Option<Cell>, Error> {
        Dict::<i32, Cell>::from_raw(Some(self.root.clone())).get(index)
    }

    /// The version of TVM that it asks for.
    pub fn version(&self) -> Result<u32, Error> {
        let (_tag, version) = self.parameter(VERSION)?.map_or(Ok((0, 0)), |cell| cell.parse::<(u8, u32)>())?;
        Ok(version)
    }

    /// The prices and limits of gas.
    pub fn gas_prices(&self, masterchain: bool) -> Result<GasLimitsPrices, Error> {
        let prices = self.parameter(if masterchain { MASTERCHAIN_GAS } else { BASECHAIN_GAS })?;
        prices.ok_or(Error::CellUnderflow)?.parse()
    }

    /// The prices of forwarding a message.
    pub fn forward_prices(&self, masterchain: bool) -> Result<MsgForwardPrices, Error> {
        let prices = self.parameter(if masterchain { MASTERCHAIN_FORWARDING } else { BASECHAIN_FORWARDING })?;
        prices.ok_or(Error::CellUnderflow)?.parse()
    }

    /// All prices of storage that there have been, oldest first.
    pub fn storage_periods(&self) -> Result<Dict<u32, StoragePrices>, Error> {
        self.parameter(STORAGE_PRICES).map(Dict::from_raw)
    }

    /// Whether the account pays no fees.
    pub fn is_special(&self, address: &StdAddr) -> Result<bool, Error> {
        if !address.is_masterchain() {
            return Ok(false);
        }
        let own = self.parameter(CONFIG_ADDRESS)?.map(|cell| cell.parse::<HashBytes>()).transpose()?;
        let listed = self.parameter(SPECIAL_ACCOUNTS)?.map(|cell| cell.parse::<Dict<HashBytes, ()>>()).transpose()?;
        Ok(own == Some(address.address) || listed.unwrap_or_default().contains_key(address.address)?)
    }

    /// The fixed gas that it sets for this code, if it does.
    pub fn precompiled_gas(&self, code: &Cell) -> Result<Option<u64>, Error> {
        let Some(parameter) = self.parameter(PRECOMPILED_CONTRACTS)? else { return Ok(None) };
        let (_tag, contracts) = parameter.parse::<(u8, Dict<HashBytes, (u8, u64)>)>()?;
        Ok(contracts.get(code.repr_hash())?.map(|(_tag, gas)| gas))
    }

    /// The tuple of `UNPACKEDCONFIGTUPLE`.
    pub fn unpacked(&self, now: u32) -> Result<Entry, Error> {
        let storage = self.storage_prices(now)?.map(|prices| SafeRc::new_dyn_value(OwnedCellSlice::from(prices)));
        let mut items = vec![storage.map_or_else(Entry::null, Entry)];
        for index in
            [GLOBAL_ID, MASTERCHAIN_GAS, BASECHAIN_GAS, MASTERCHAIN_FORWARDING, BASECHAIN_FORWARDING, SIZE_LIMITS]
        {
            items.push(self.parameter(index)?.map_or_else(Entry::null, Entry::slice));
        }
        Ok(Entry::tuple(items))
    }

    /// The last prices that took effect by `now`.
    fn storage_prices(&self, now: u32) -> Result<Option<CellSliceParts>, Error> {
        let mut current = None;
        for entry in RawDict::<32>::from(self.parameter(STORAGE_PRICES)?).iter_owned() {
            let (since, prices) = entry?;
            if since.as_data_slice().load_u32()? <= now {
                current = Some(prices);
            }
        }
        Ok(current)
    }
}

impl Default for Config {
    fn default() -> Self {
        Self::new(default_parameters().expect("constants fit their cells"))
    }
}

fn default_parameters() -> Result<Cell, Error> {
    let gas = |price: u64, special_gas_limit, block_gas_limit| GasLimitsPrices {
        gas_price: price * NANOTON,
        gas_limit: 1_000_000,
        special_gas_limit,
        gas_credit: 10_000,
        block_gas_limit,
        freeze_due_limit: 100_000_000,
        delete_due_limit: 1_000_000_000,
        flat_gas_limit: 100,
        flat_gas_price: 100 * price,
    };
    let forwarding = |bit_price: u64| MsgForwardPrices {
        lump_price: 1000 * bit_price,
        bit_price: bit_price * NANOTON,
        cell_price: 100 * bit_price * NANOTON,
        ihr_price_factor: 3 << 15,
        first_frac: u16::MAX / 3,
        next_frac: u16::MAX / 3,
    };
    let mut storage = Dict::<u32, StoragePrices>::new();
    let (bit_price_ps, cell_price_ps, mc_bit_price_ps, mc_cell_price_ps) = (1, 500, 1000, 500_000);
    storage.set(0, StoragePrices { utime_since: 0, bit_price_ps, cell_price_ps, mc_bit_price_ps, mc_cell_price_ps })?;

    let (version_tag, capabilities, mainnet) = (0xc4_u8, 0x1ee_u64, -239_i32);
    let mut parameters = Dict::<i32, Cell>::new();
    for (index, parameter) in [
        (VERSION, CellBuilder::build_from((version_tag, TVM_VERSION, capabilities))?),
        (STORAGE_PRICES, storage.into_root().unwrap_or_default()),
        (GLOBAL_ID, CellBuilder::build_from(mainnet)?),
        (MASTERCHAIN_GAS, CellBuilder::build_from(gas(10_000, 70_000_000, 2_500_000))?),
        (BASECHAIN_GAS, CellBuilder::build_from(gas(400, 1_000_000, 10_000_000))?),
        (MASTERCHAIN_FORWARDING, CellBuilder::build_from(forwarding(10_000))?),
        (BASECHAIN_FORWARDING, CellBuilder::build_from(forwarding(400))?),
    ] {
        parameters.set(index, parameter)?;
    }
    Ok(parameters.into_root().unwrap_or_default())
}
