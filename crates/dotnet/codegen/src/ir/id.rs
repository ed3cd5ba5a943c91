//! Indices that cannot be mixed up, and the lists that they index.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut};

/// An index into a [`List`].
pub trait Id: Copy {
    /// The id of the item at `index`.
    fn new(index: usize) -> Self;
    /// Where its item is.
    fn index(self) -> usize;
}

/// Declares index types, each with the prefix that it prints with.
#[macro_export]
macro_rules! ids {
    ($($(#[$doc:meta])+ $name:ident $prefix:literal,)+) => {$(
        $(#[$doc])+
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $crate::ir::Id for $name {
            fn new(index: usize) -> Self {
                Self(index as u32)
            }

            fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}{}", $prefix, self.0)
            }
        }
    )+};
}

ids! {
    /// A method of the program.
    MethodId "m",
    /// An address in static data.
    SymbolId "sym",
    /// A virtual method, as callers name it.
    SelectorId "sel",
    /// The layout of a value in memory.
    ShapeId "shape",
    /// A value of one method.
    Value "v",
    /// A block of one method. Block 0 is the entry.
    BlockId "b",
    /// A slot in one method's frame.
    SlotId "s",
    /// A copy of a source method within one method. Instance 0 is the method itself.
    InstanceId "i",
    /// A source variable of one instance.
    VariableId "var",
    /// A funclet of one method.
    FuncletId "f",
    /// A `catch` or a filter of one method.
    ClauseId "c",
}

/// A vector with its own index type.
#[derive(Clone, PartialEq)]
pub struct List<I, T>(Vec<T>, PhantomData<I>);

impl<I: Id, T> List<I, T> {
    /// Appends an item.
    pub fn add(&mut self, item: T) -> I {
        self.0.push(item);
        I::new(self.0.len() - 1)
    }

    /// Every id, in order.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + ExactSizeIterator + use<I, T> {
        (0..self.0.len()).map(I::new)
    }

    /// Every item with its id.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = (I, &T)> + ExactSizeIterator {
        self.ids().zip(&self.0)
    }

    /// The items alone.
    pub fn into_vec(self) -> Vec<T> {
        self.0
    }
}

impl<I, T> Default for List<I, T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<I, T> From<Vec<T>> for List<I, T> {
    fn from(items: Vec<T>) -> Self {
        Self(items, PhantomData)
    }
}

impl<I, T> FromIterator<T> for List<I, T> {
    fn from_iter<Items: IntoIterator<Item = T>>(items: Items) -> Self {
        Vec::from_iter(items).into()
    }
}

impl<I, T> Deref for List<I, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<I, T> DerefMut for List<I, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<I: Id, T> Index<I> for List<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        &self.0[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for List<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0[id.index()]
    }
}

impl<I, T: fmt::Debug> fmt::Debug for List<I, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
