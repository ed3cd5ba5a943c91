//! The blockchain's configuration, which decides the global version, the prices and the limits.

mod limits;
mod mainnet;

use std::sync::Arc;

use tycho_types::cell::{Cell, CellBuilder, CellSlice, CellSliceParts, HashBytes, Load};
use tycho_types::dict::{Dict, RawDict};
use tycho_types::error::Error;
use tycho_types::models::{GasLimitsPrices, MsgForwardPrices, StdAddr, StoragePrices};
use tycho_vm::{OwnedCellSlice, SafeRc};

pub(crate) use self::limits::SizeLimits;
use crate::{Entry, TVM_VERSION};

/// A dictionary whose cells are shared can have billions of entries.
const MAX_STORAGE_PERIODS: usize = 1 << 10;

/// The parameters that decide what a run does, with their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Parameter {
    ConfigAddress = 0,
    Burning = 5,
    Version = 8,
    Workchains = 12,
    StoragePrices = 18,
    GlobalId = 19,
    MasterchainGas = 20,
    BasechainGas = 21,
    MasterchainForwarding = 24,
    BasechainForwarding = 25,
    SpecialAccounts = 31,
    SizeLimits = 43,
    SuspendedAccounts = 44,
    PrecompiledContracts = 45,
}

const PARAMETERS: [(Parameter, &str); 14] = [
    (Parameter::ConfigAddress, "its own address"),
    (Parameter::Burning, "the black hole"),
    (Parameter::Version, "the global version"),
    (Parameter::Workchains, "the workchains"),
    (Parameter::StoragePrices, "the prices of storage"),
    (Parameter::GlobalId, "the global id"),
    (Parameter::MasterchainGas, "the masterchain's prices of gas"),
    (Parameter::BasechainGas, "the basechain's prices of gas"),
    (Parameter::MasterchainForwarding, "the masterchain's prices of forwarding"),
    (Parameter::BasechainForwarding, "the basechain's prices of forwarding"),
    (Parameter::SpecialAccounts, "the special accounts"),
    (Parameter::SizeLimits, "the limits on sizes"),
    (Parameter::SuspendedAccounts, "the suspended accounts"),
    (Parameter::PrecompiledContracts, "the precompiled contracts"),
];

impl Parameter {
    fn index(self) -> usize {
        PARAMETERS.iter().position(|&(listed, _)| listed == self).expect("every parameter is listed")
    }

    fn malformed(self) -> ConfigError {
        ConfigError::Malformed { number: self as i32, meaning: PARAMETERS[self.index()].1 }
    }
}

/// What is wrong with a configuration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConfigError {
    /// The cell is something else.
    #[error("the configuration is not the root of a dictionary of parameters")]
    NotADictionary,
    /// A parameter that has no default is absent.
    #[error("the configuration lacks parameter {number}, {meaning}")]
    Missing {
        /// Its number.
        number: i32,
        /// What it holds.
        meaning: &'static str,
    },
    /// A parameter cannot be read.
    #[error("parameter {number} of the configuration, {meaning}, is malformed")]
    Malformed {
        /// Its number.
        number: i32,
        /// What it holds.
        meaning: &'static str,
    },
}

/// A dictionary of configuration parameters. Cloning is cheap.
///
/// The default is [today's mainnet](Self::mainnet).
#[derive(Clone, Debug)]
pub struct Config(Arc<Contents>);

#[derive(Debug)]
struct Contents {
    root: Cell,
    /// In the order of [`PARAMETERS`].
    parameters: [Result<Option<Cell>, Error>; PARAMETERS.len()],
    storage_periods: Result<Vec<StoragePeriod>, Error>,
}

/// Prices of storage, which hold until those of the next period.
#[derive(Clone, Debug)]
pub(crate) struct StoragePeriod {
    pub prices: StoragePrices,
    written: CellSliceParts,
}

fn read_storage_periods(root: Option<Cell>) -> Result<Vec<StoragePeriod>, Error> {
    let mut periods = Vec::new();
    for written in RawDict::<32>::from(root).values_owned() {
        if periods.len() == MAX_STORAGE_PERIODS {
            return Err(Error::InvalidData);
        }
        let written = written?;
        let prices = StoragePrices::load_from(&mut written.0.apply(&written.1)?)?;
        periods.push(StoragePeriod { prices, written });
    }
    Ok(periods)
}

impl Config {
    /// A configuration from the root of its dictionary.
    pub fn new(root: Cell) -> Self {
        let dictionary = Dict::<i32, Cell>::from_raw(Some(root.clone()));
        let parameters = PARAMETERS.map(|(parameter, _)| dictionary.get(parameter as i32));
        let storage_periods = parameters[Parameter::StoragePrices.index()].clone().and_then(read_storage_periods);
        Self(Arc::new(Contents { root, parameters, storage_periods }))
    }

    /// The root of the dictionary, as `CONFIGROOT` gives it.
    pub fn root(&self) -> &Cell {
        &self.0.root
    }

    /// The same configuration at another global version.
    pub fn at_version(&self, version: u32) -> Result<Self, ConfigError> {
        let (_, capabilities) = self.version_and_capabilities()?;
        let mut parameters = Dict::<i32, Cell>::from_raw(Some(self.root().clone()));
        CellBuilder::build_from((mainnet::VERSION_TAG, version, capabilities))
            .and_then(|parameter| parameters.set(Parameter::Version as i32, parameter))
            .map_err(|_| ConfigError::NotADictionary)?;
        Ok(Self::new(parameters.into_root().unwrap_or_default()))
    }

    fn cell(&self, parameter: Parameter) -> Result<Option<&Cell>, ConfigError> {
        self.0.parameters[parameter.index()].as_ref().map(Option::as_ref).map_err(|_| ConfigError::NotADictionary)
    }

    /// What `read` makes of a parameter, if it is there.
    fn read<'a, T>(
        &'a self,
        parameter: Parameter,
        read: impl FnOnce(&mut CellSlice<'a>) -> Result<T, Error>,
    ) -> Result<Option<T>, ConfigError> {
        let Some(cell) = self.cell(parameter)? else { return Ok(None) };
        match cell.as_slice().and_then(|mut slice| read(&mut slice)) {
            Ok(value) => Ok(Some(value)),
            Err(_) => Err(parameter.malformed()),
        }
    }

    fn required<'a, T: Load<'a>>(&'a self, parameter: Parameter) -> Result<T, ConfigError> {
        let missing = ConfigError::Missing { number: parameter as i32, meaning: PARAMETERS[parameter.index()].1 };
        self.read(parameter, T::load_from)?.ok_or(missing)
    }

    fn version_and_capabilities(&self) -> Result<(u32, u64), ConfigError> {
        let stated = self.read(Parameter::Version, <(u8, u32, u64)>::load_from)?;
        Ok(stated.map_or((0, 0), |(_tag, version, capabilities)| (version, capabilities)))
    }

    /// The global version that it asks for, which is 0 if it does not say.
    pub fn version(&self) -> Result<u32, ConfigError> {
        Ok(self.version_and_capabilities()?.0)
    }

    /// The version that runs: the one asked for, or [`TVM_VERSION`] in place of a newer one.
    pub fn known_version(&self) -> Result<u32, ConfigError> {
        Ok(self.version()?.min(TVM_VERSION))
    }

    /// What a user should be told if it asks for a version that is newer than [`TVM_VERSION`].
    pub fn newer_version(&self) -> Option<String> {
        let version = self.version().ok().filter(|&version| version > TVM_VERSION)?;
        Some(format!(
            "the configuration asks for global version {version}, which runs as {TVM_VERSION}, the newest known"
        ))
    }

    /// Fails unless it says which version it is for. TON takes one that does not for version 0, which no user means.
    pub fn require_version(&self) -> Result<(), ConfigError> {
        self.required::<(u8, u32, u64)>(Parameter::Version).map(drop)
    }

    /// Whether a plain bounce carries the start of the body back.
    pub(crate) fn bounces_bodies(&self) -> Result<bool, ConfigError> {
        const BOUNCE_MESSAGE_BODY: u64 = 4;
        Ok(self.version_and_capabilities()?.1 & BOUNCE_MESSAGE_BODY != 0)
    }

    /// The prices and limits of gas.
    pub fn gas_prices(&self, masterchain: bool) -> Result<GasLimitsPrices, ConfigError> {
        self.required(if masterchain { Parameter::MasterchainGas } else { Parameter::BasechainGas })
    }

    /// The prices of forwarding a message.
    pub fn forward_prices(&self, masterchain: bool) -> Result<MsgForwardPrices, ConfigError> {
        self.required(if masterchain { Parameter::MasterchainForwarding } else { Parameter::BasechainForwarding })
    }

    /// All prices of storage that there have been, oldest first.
    pub(crate) fn storage_periods(&self) -> Result<&[StoragePeriod], ConfigError> {
        self.cell(Parameter::StoragePrices)?;
        self.0.storage_periods.as_deref().map_err(|_| Parameter::StoragePrices.malformed())
    }

    pub(crate) fn size_limits(&self) -> Result<SizeLimits, ConfigError> {
        Ok(self.read(Parameter::SizeLimits, SizeLimits::read)?.unwrap_or_default())
    }

    /// How many different libraries a run may load, if there is a limit.
    pub fn library_limit(&self) -> Result<Option<u32>, ConfigError> {
        Ok(self.size_limits()?.library_loads)
    }

    /// Whether the account pays no fees.
    pub fn is_special(&self, address: &StdAddr) -> Result<bool, ConfigError> {
        if !address.is_masterchain() {
            return Ok(false);
        }
        let own = self.read(Parameter::ConfigAddress, HashBytes::load_from)?;
        let listed = self.read(Parameter::SpecialAccounts, |slice| {
            Dict::<HashBytes, ()>::load_from(slice)?.contains_key(address.address)
        })?;
        Ok(own == Some(address.address) || listed == Some(true))
    }

    /// Whether TON that is sent there is destroyed.
    pub(crate) fn is_black_hole(&self, address: &StdAddr) -> Result<bool, ConfigError> {
        if !address.is_masterchain() {
            return Ok(false);
        }
        let burning = self.read(Parameter::Burning, <(u8, Option<HashBytes>)>::load_from)?;
        Ok(burning.is_some_and(|(_tag, hole)| hole == Some(address.address)))
    }

    /// Whether nothing may be deployed there at this time.
    pub(crate) fn is_suspended(&self, address: &StdAddr, now: u32) -> Result<bool, ConfigError> {
        let suspended = self.read(Parameter::SuspendedAccounts, |slice| {
            let (_tag, addresses, until) = <(u8, RawDict<288>, u32)>::load_from(slice)?;
            if until <= now {
                return Ok(false);
            }
            let mut key = CellBuilder::new();
            key.store_u32(i32::from(address.workchain) as u32)?;
            key.store_u256(&address.address)?;
            addresses.contains_key(key.as_data_slice())
        })?;
        Ok(suspended == Some(true))
    }

    /// Whether a workchain takes messages for an address of so many bits.
    pub(crate) fn accepts_messages(&self, workchain: i32, address_bits: u16) -> Result<bool, ConfigError> {
        if workchain == -1 {
            return Ok(address_bits == 256);
        }
        let accepts = self.read(Parameter::Workchains, |slice| {
            let workchains = Dict::<i32, ()>::load_from(slice)?;
            let Some(mut description) = workchains.get_raw(workchain)? else { return Ok(false) };
            // A tag, the time of its start, three depths of splitting, and the flags "basic" and "active".
            description.skip_first(8 + 32 + 3 * 8 + 2, 0)?;
            let accepts = description.load_bit()?;
            // More flags, the two hashes of its first state, and its version.
            description.skip_first(13 + 2 * 256 + 32, 0)?;
            let is_basic = description.load_small_uint(4)? == 1;
            if is_basic {
                return Ok(accepts && address_bits == 256);
            }
            let (least, most) = (description.load_uint(12)?, description.load_uint(12)?);
            let (step, bits) = (description.load_uint(12)?, u64::from(address_bits));
            let on_a_step = (least..=most).contains(&bits) && (bits - least).checked_rem(step) == Some(0);
            Ok(accepts && (bits == least || bits == most || on_a_step))
        })?;
        Ok(accepts == Some(true))
    }

    /// The fixed gas that it sets for this code, if it does.
    pub fn precompiled_gas(&self, code: &Cell) -> Result<Option<u64>, ConfigError> {
        let listed = self.read(Parameter::PrecompiledContracts, |slice| {
            let (_tag, contracts) = <(u8, Dict<HashBytes, (u8, u64)>)>::load_from(slice)?;
            contracts.get(code.repr_hash())
        })?;
        Ok(listed.flatten().map(|(_tag, gas)| gas))
    }

    /// The tuple of `UNPACKEDCONFIGTUPLE`.
    pub fn unpacked(&self, now: u32) -> Result<Entry, ConfigError> {
        let mut items = vec![match self.storage_periods()?.iter().rfind(|period| period.prices.utime_since <= now) {
            Some(period) => Entry(SafeRc::new_dyn_value(OwnedCellSlice::from(period.written.clone()))),
            None => Entry::null(),
        }];
        for parameter in [
            Parameter::GlobalId,
            Parameter::MasterchainGas,
            Parameter::BasechainGas,
            Parameter::MasterchainForwarding,
            Parameter::BasechainForwarding,
            Parameter::SizeLimits,
        ] {
            items.push(self.cell(parameter)?.cloned().map_or_else(Entry::null, Entry::slice));
        }
        Ok(Entry::tuple(items))
    }
}
