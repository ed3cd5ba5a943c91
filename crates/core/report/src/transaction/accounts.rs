//! Addresses by the names of their accounts.

use stackmark_map::target::Kind;
use stackmark_tools::{Label, Outline, ShownTransaction, ShownValue};

/// How many characters of an address's hash follow a name. Several accounts may have one name.
const DIGITS_BESIDE_NAME: usize = 8;

/// `alice (0:43a8e6c4…)`, or the whole address if its account has no name.
pub(super) fn account_text(transaction: &ShownTransaction, address: &str) -> String {
    match transaction.account_names.get(address).zip(address.split_once(':')) {
        Some((name, (workchain, hash))) => format!("{name} ({workchain}:{hash:.DIGITS_BESIDE_NAME$}…)"),
        None => address.to_owned(),
    }
}

/// A copy in which each address reads as [`account_text`].
pub(super) fn with_names(transaction: &ShownTransaction, shown: &ShownValue) -> ShownValue {
    ShownValue {
        label: named_label(transaction, &shown.label),
        value: named_outline(transaction, &shown.value),
        fields: shown.fields.iter().map(|field| with_names(transaction, field)).collect(),
    }
}

pub(super) fn named_label(transaction: &ShownTransaction, label: &Label) -> Label {
    match label {
        Label::Value(key) => Label::Value(named_outline(transaction, key).into()),
        other => other.clone(),
    }
}

pub(super) fn named_outline(transaction: &ShownTransaction, value: &Outline) -> Outline {
    let mut named = value.clone();
    if let Some(Kind::Address(address)) = &mut named.kind {
        *address = account_text(transaction, address);
    }
    for (label, child) in &mut named.children {
        (*label, *child) = (named_label(transaction, label), named_outline(transaction, child));
    }
    named
}
