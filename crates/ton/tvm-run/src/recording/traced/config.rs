//! A stand-in for Acton's default configuration, for a machine without Acton.
//!
//! Acton's default is mainnet's. Its prices and limits are built in. Of the other parameters only the numbers are kept,
//! since the gas for looking up any parameter, even an absent one, depends on the shape of the whole dictionary.

use tycho_types::cell::{Cell, CellBuilder};
use tycho_types::dict::Dict;
use tycho_types::error::Error;

use crate::Config;

/// The parameters that Acton's default has besides the built-in ones and [`SUSPENDED_ACCOUNTS`].
const OTHER_PARAMETERS: [i32; 26] =
    [-1000, -999, -90, -71, 1, 2, 4, 7, 9, 10, 11, 13, 14, 15, 16, 17, 22, 23, 28, 29, 30, 32, 34, 71, 72, 79];
/// Transactions read this one, so its stand-in must be well formed.
const SUSPENDED_ACCOUNTS: i32 = 44;

pub(super) fn stand_in() -> Result<Config, Error> {
    let mut parameters = Dict::<i32, Cell>::from_raw(Some(Config::mainnet().root().clone()));
    for number in OTHER_PARAMETERS {
        // Equal cells would be cheaper to load a second time.
        parameters.set(number, CellBuilder::build_from(number)?)?;
    }
    let (tag, has_addresses, until) = (0_u8, false, 0_u32);
    parameters.set(SUSPENDED_ACCOUNTS, CellBuilder::build_from((tag, has_addresses, until))?)?;
    Ok(Config::new(parameters.into_root().unwrap_or_default()))
}

/// Whether the stand-in answers for this parameter as Acton's default does. Neither has one past 79.
pub(super) fn stands_in_for(parameter: i32) -> bool {
    matches!(parameter, 0 | 18..=21 | 24 | 25 | 43 | 80..)
}
