//! The source map model of Stackmark, its JSON form, and the traits that a target implements.
