//! Typed indices, so that an index into one table cannot be used with another.

/// Declares a key for a [`cranelift_entity::PrimaryMap`].
macro_rules! index_type {
    ($(#[$attribute:meta])* $visibility:vis struct $name:ident;) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name(u32);
        cranelift_entity::entity_impl!($name);
    };
}

pub(crate) use index_type;
