//! Tests of the built binary, in one executable so that they link once.

mod architecture;
mod checking;
mod compare;
mod compile;
mod conformance;
mod devices;
mod import;
mod ops;
mod planted;
mod random_products;
mod report_files;
mod report_page;
mod report_table;
mod run;
mod saved;
mod support;
mod survival;
mod timing;
mod bad_specs;
mod expand;
mod limits;
mod schema;
mod tensor_files;
