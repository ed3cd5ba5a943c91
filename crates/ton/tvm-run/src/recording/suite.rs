//! What a recording says of its test suite: the tests, their outcomes, and their names for accounts.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::Test;
use super::format::{NamedAccount, TestName, TestOutcome};

type Address = (i8, [u8; 32]);

/// What tests call an account.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AccountName {
    /// The name.
    pub name: String,
    /// Whether it is only the class of the account's wrapper, which other accounts may share.
    pub is_class: bool,
}

/// The names of accounts, by test file: two files may well have different names for one address.
#[derive(Clone, Default)]
pub(super) struct AccountNames {
    in_files: FxHashMap<String, FxHashMap<Address, AccountName>>,
    outside_tests: FxHashMap<Address, AccountName>,
}

impl AccountNames {
    /// An account keeps its first name, except that one of its own replaces that of a class.
    pub fn add(&mut self, NamedAccount { file, address, name, is_class }: NamedAccount) {
        let names = match file {
            Some(file) => self.in_files.entry(file).or_default(),
            None => &mut self.outside_tests,
        };
        let name = AccountName { name, is_class };
        match names.entry(address) {
            Entry::Vacant(free) => _ = free.insert(name),
            Entry::Occupied(mut taken) if taken.get().is_class && !is_class => _ = taken.insert(name),
            Entry::Occupied(_) => {}
        }
    }

    pub fn get(&self, file: Option<&str>, address: Address) -> Option<&AccountName> {
        match file {
            Some(file) => self.in_files.get(file)?.get(&address),
            None => self.outside_tests.get(&address),
        }
    }
}

/// The tests of a recording that is being read.
#[derive(Default)]
pub(super) struct TestList {
    pub tests: Vec<Test>,
    /// How many tests have had each file and name.
    namesakes: FxHashMap<(String, String), u32>,
}

impl TestList {
    pub fn add(&mut self, TestName { file, name }: TestName) {
        let mut occurrence = 0;
        if let Some(name) = &name {
            let count = self.namesakes.entry((file.clone(), name.clone())).or_default();
            occurrence = *count;
            *count += 1;
        }
        self.tests.push(Test { file, name, occurrence, ..Test::default() });
    }

    pub fn settle(&mut self, TestOutcome { test, status, message, line }: TestOutcome) -> Result<(), &'static str> {
        let test = self.tests.get_mut(test as usize).ok_or("an outcome refers to a test that is not there")?;
        (test.status, test.message, test.line) = (status, message.map(Into::into), line);
        Ok(())
    }
}
