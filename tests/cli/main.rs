//! Tests of the built binary, in one executable so that they link once.

mod support;
