//! Tests of the built binary, in one executable so that they link once.

mod architecture;
mod checking;
mod conformance;
mod ops;
mod planted;
mod random_products;
mod run;
mod support;
mod survival;
mod timing;
mod compare;
mod report_files;
mod report_page;
mod report_table;
mod saved;
