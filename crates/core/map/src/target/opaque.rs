//! What a machine hands to a tool only to get it back later. The tool cannot look inside.

use std::any::Any;
use std::fmt;
use std::rc::Rc;

use smallbox::space::S2;
use smallbox::{SmallBox, smallbox};

/// The contents of a location, in the target's own form.
///
/// Stepping reads millions of these, so one of up to two words is kept in place and not on the heap.
pub struct Raw(SmallBox<dyn Contents, S2>);

trait Contents: Any {
    fn duplicate(&self) -> Raw;
}

impl<T: Any + Clone> Contents for T {
    fn duplicate(&self) -> Raw {
        Raw::new(self.clone())
    }
}

impl Raw {
    /// Wraps what a machine has read.
    #[inline]
    pub fn new<T: Any + Clone>(contents: T) -> Self {
        Self(smallbox!(contents))
    }

    /// What was wrapped, if it has this type.
    #[inline]
    pub fn get<T: Any>(&self) -> Option<&T> {
        let contents: &dyn Any = &*self.0;
        contents.downcast_ref()
    }
}

impl Clone for Raw {
    fn clone(&self) -> Self {
        Contents::duplicate(&*self.0)
    }
}

impl fmt::Debug for Raw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Raw")
    }
}

/// What a machine needs to list a value's children later. It is good until the machine moves.
#[derive(Clone, Debug)]
pub struct Node(Rc<dyn Any>);

impl Node {
    /// Wraps a machine's own way to some children.
    pub fn new(contents: impl Any) -> Self {
        Self(Rc::new(contents))
    }

    /// What was wrapped, if it has this type.
    pub fn get<T: Any>(&self) -> Option<&T> {
        self.0.downcast_ref()
    }
}
