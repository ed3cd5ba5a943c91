//! The target traits, on assembled programs whose maps are made here.

mod arguments;
mod compiled;
mod frames;
mod linked;
mod mapped;
mod positions;
mod rewinding;
mod serialized;
mod shown;
mod values;
mod written;
