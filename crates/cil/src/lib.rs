//! Readers for PE and Webcil images, ECMA-335 metadata and portable PDB.
