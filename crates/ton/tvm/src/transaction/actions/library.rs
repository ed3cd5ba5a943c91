//! Adding a library to an account, or removing one.

use tycho_types::cell::{Cell, HashBytes};
use tycho_types::dict::Dict;
use tycho_types::models::SimpleLib;

use super::{Refused, code};
use crate::since;
use crate::transaction::census::Census;
use crate::transaction::{MAX_MERKLE_DEPTH, Setting};

const REMOVE: u8 = 0;
const ADD_PRIVATE: u8 = 1;
const ADD_PUBLIC: u8 = 2;

/// `given` is the library itself, which an action may leave out for one that the account has.
pub(super) fn change(
    setting: &Setting,
    libraries: &mut Option<Cell>,
    mode: u8,
    hash: &HashBytes,
    given: Option<&Cell>,
) -> Result<(), Refused> {
    if mode > ADD_PUBLIC {
        return Err(Refused::INVALID);
    }
    if setting.version >= since::ONLY_PUBLIC_LIBRARIES && (mode == ADD_PRIVATE || !setting.is_special) {
        return Err(Refused::fatal(code::LIBRARY_FORBIDDEN));
    }
    let malformed = |_| Refused::fatal(code::LIBRARIES_MALFORMED);
    let mut dictionary = Dict::<HashBytes, SimpleLib>::from_raw(libraries.clone());
    if mode == REMOVE {
        dictionary.remove_raw(hash).map_err(malformed)?;
    } else {
        let public = mode == ADD_PUBLIC;
        let root = match dictionary.get(hash).map_err(malformed)?.filter(|own| own.root.repr_hash() == hash) {
            Some(own) if own.public == public => return Ok(()),
            Some(own) => own.root,
            None => given.cloned().ok_or(Refused::fatal(code::LIBRARY_NOT_GIVEN))?,
        };
        let census = Census::of([root.as_ref()], setting.limits.library_cells);
        if census.size.cells > setting.limits.library_cells || census.merkle_depth > MAX_MERKLE_DEPTH {
            return Err(Refused::fatal(code::LIBRARY_TOO_LARGE));
        }
        dictionary.set(hash, SimpleLib { public, root: root.clone() }).map_err(malformed)?;
    }
    *libraries = dictionary.into_root();
    Ok(())
}
