//! Tests of the built binary, in one executable so that they link once.

mod architecture;
mod attention;
mod bad_specs;
mod c_kernels;
mod checking;
mod compare;
mod compile;
mod conformance;
mod devices;
mod expand;
mod import;
mod limits;
mod opencl;
mod ops;
mod planted;
mod random_products;
mod report_files;
mod report_page;
mod report_table;
mod run;
mod saved;
mod schema;
mod support;
mod survival;
mod tensor_files;
mod timing;
