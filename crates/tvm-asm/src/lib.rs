//! A Fift assembler and a disassembler for TVM, with marks that take no bits.
