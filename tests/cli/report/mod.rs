//! `opseq report` and `opseq compare`, on saved results.

mod compare;
mod files;
mod page;
mod saved;
mod searches;
mod table;
