//! Published libraries, and the loading of them in one run.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashSet;
use tycho_types::cell::{Cell, CellBuilder, DynCell, HashBytes};
use tycho_types::dict::RawDict;
use tycho_types::error::Error;
use tycho_vm::LibraryProvider;

use crate::{Invocation, Label, since};

/// Published libraries, by the hash of their root. Cloning is cheap.
#[derive(Clone, Debug, Default)]
pub struct Libraries {
    roots: Arc<BTreeMap<HashBytes, Cell>>,
    /// Those that they came from. TON searches the last first.
    dictionaries: Vec<Cell>,
}

impl Libraries {
    /// The most entries that are read of a dictionary. One whose cells are shared can have more than could be counted.
    pub const MAX_ENTRIES: usize = 1 << 16;

    /// Publishes a library.
    pub fn insert(&mut self, root: Cell) {
        Arc::make_mut(&mut self.roots).insert(*root.repr_hash(), root);
    }

    /// Makes `root` answer for the library with another hash, which TON never allows. Tells whether that is published.
    pub fn replace(&mut self, hash: &HashBytes, root: Cell) -> bool {
        self.roots.contains_key(hash) && Arc::make_mut(&mut self.roots).insert(*hash, root).is_some()
    }

    /// Publishes those of a dictionary, whose values each refer to a library first: the masterchain's, the emulator's
    /// or an account's. As in TON, a library under another key than its hash is not found.
    pub fn insert_dictionary(&mut self, root: &Cell) -> Result<(), Error> {
        for (index, entry) in RawDict::<256>::from(Some(root.clone())).iter().enumerate() {
            if index == Self::MAX_ENTRIES {
                return Err(Error::InvalidData);
            }
            let (key, mut value) = entry?;
            let library = value.load_reference_cloned()?;
            if key.raw_data()[..32] == library.repr_hash().0 {
                self.insert(library);
            }
        }
        self.dictionaries.push(root.clone());
        Ok(())
    }

    /// The library that `cell` stands for, if it is a library cell and the library is published.
    pub fn resolve(&self, cell: &Cell) -> Option<&Cell> {
        let hash = cell.descriptor().is_library().then(|| cell.as_slice_allow_exotic().get_u256(8))?;
        self.get(&hash.ok()?)
    }

    /// The root of each, in order of hash.
    pub fn roots(&self) -> impl Iterator<Item = &Cell> {
        self.roots.values()
    }

    /// The library with this hash.
    pub fn get(&self, hash: &HashBytes) -> Option<&Cell> {
        self.roots.get(hash)
    }

    /// The cells of the dictionaries that TON loads in its search for a library.
    fn search(&self, hash: &HashBytes, loaded: &mut Vec<Cell>) -> Result<(), Error> {
        let key = CellBuilder::build_from(hash)?;
        for dictionary in self.dictionaries.iter().rev() {
            let (mut node, mut rest) = (dictionary.clone(), key.as_slice()?);
            loop {
                loaded.push(node.clone());
                let label = Label::read(&mut node.as_slice()?, rest.size_bits())?.in_cell(node.as_ref());
                let Some(after) = rest.strip_data_prefix(&label) else { break };
                rest = after;
                let Ok(turn) = rest.load_bit() else { return Ok(()) };
                node = node.reference_cloned(turn.into()).ok_or(Error::CellUnderflow)?;
            }
        }
        Ok(())
    }
}

impl FromIterator<Cell> for Libraries {
    fn from_iter<I: IntoIterator<Item = Cell>>(roots: I) -> Self {
        let roots = roots.into_iter().map(|root| (*root.repr_hash(), root)).collect();
        Self { roots: Arc::new(roots), dictionaries: Vec::new() }
    }
}

/// Gives one run its libraries, up to the limit.
///
/// Its answer for a library never changes during the run, so a step that is taken again gets what it got before.
///
/// `tycho-vm` only borrows its libraries, and a run must be able to outlive its caller's data. So loaders are never
/// freed, and a later run of the thread takes over one that is idle.
#[derive(Default)]
pub(crate) struct Loader(RefCell<Loads>);

#[derive(Default)]
struct Loads {
    libraries: Libraries,
    limit: Option<u32>,
    /// What has been asked for within the limit, found or not.
    admitted: FxHashSet<HashBytes>,
    version: u32,
    unpaid: Vec<Cell>,
}

thread_local! {
    static IDLE: RefCell<Vec<&'static Loader>> = const { RefCell::new(Vec::new()) };
}

impl Loader {
    pub fn for_run(invocation: &Invocation) -> &'static Self {
        let loader = IDLE.with_borrow_mut(Vec::pop).unwrap_or_else(|| Box::leak(Box::default()));
        loader.0.replace(Loads {
            libraries: invocation.libraries.clone(),
            limit: invocation.library_limit,
            admitted: FxHashSet::default(),
            version: invocation.version,
            unpaid: Vec::new(),
        });
        loader
    }

    /// Makes it available to the next run.
    pub fn release(&'static self) {
        // A thread that is ending has no next run.
        _ = IDLE.try_with(|idle| idle.borrow_mut().push(self));
    }

    /// The cells that have been loaded since the last call, and that `tycho-vm` has not charged for.
    pub fn take_unpaid(&self) -> Vec<Cell> {
        std::mem::take(&mut self.0.borrow_mut().unpaid)
    }

    /// Lets no further library be loaded.
    pub fn close(&self) {
        let loads = &mut *self.0.borrow_mut();
        loads.limit = Some(loads.admitted.len() as u32);
    }

    /// The limit, if it is what keeps this library from the run.
    pub fn limit_against(&self, hash: &HashBytes) -> Option<u32> {
        let loads = self.0.borrow();
        loads.limit.filter(|_| !loads.admitted.contains(hash))
    }
}

impl Loads {
    fn load(&mut self, hash: &HashBytes) -> Option<Cell> {
        if let Some(limit) = self.limit
            && !self.admitted.contains(hash)
            && self.admitted.len() >= limit as usize
        {
            return None;
        }
        self.admitted.insert(*hash);
        if self.version < since::FREE_LIBRARY_LOOKUP {
            self.libraries.search(hash, &mut self.unpaid).ok()?;
        }
        self.libraries.get(hash).cloned()
    }
}

impl LibraryProvider for Loader {
    fn find(&self, hash: &HashBytes) -> Result<Option<Cell>, Error> {
        let loads = &mut *self.0.borrow_mut();
        let mut library = loads.load(hash);
        // At first a library of a library was followed, and each cell on the way was paid for.
        while loads.version < since::SINGLE_LIBRARY_LOAD
            && let Some(cell) = library.clone()
        {
            loads.unpaid.push(cell.clone());
            if !cell.descriptor().is_library() {
                break;
            }
            library = loads.load(&cell.as_slice_allow_exotic().get_u256(8)?);
        }
        Ok(library)
    }

    /// A borrowed cell must outlive the loader's contents, so each library that is asked for in this way is kept for
    /// the process.
    fn find_ref<'a>(&'a self, hash: &HashBytes) -> Result<Option<&'a DynCell>, Error> {
        static KEPT: Mutex<BTreeMap<HashBytes, &Cell>> = Mutex::new(BTreeMap::new());
        let Some(library) = self.find(hash)? else { return Ok(None) };
        let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
        let library: &'static Cell = kept.entry(*library.repr_hash()).or_insert_with(|| Box::leak(Box::new(library)));
        Ok(Some(library.as_ref()))
    }
}
