//! Tests of the built binary, in one executable so that they link once.

mod architecture;
mod checking;
mod planted;
mod random_products;
mod run;
mod conformance;
mod ops;
mod support;
mod survival;
mod timing;
