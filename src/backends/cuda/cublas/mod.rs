//! cuBLAS: plain products, batched or not, matrix-vector products and grouped ones.

mod api;
mod grouped;

use std::rc::Rc;

use super::driver::Context;
use crate::backends::discovery::library_info;
use crate::backends::gpu::Workspace;
use crate::backends::gpu::blas::plain::{Blas, PlanGroups, Session, Vendor};
use crate::backends::gpu::blas::{Arithmetic, Dialect};
use crate::backends::gpu::column_major::Product;
use crate::backends::{Library, Result};
use crate::record::LibraryInfo;
use crate::tensor::DType;
use api::Loaded;
use grouped::Grouped;

pub fn info() -> LibraryInfo {
    let found = Loaded::get().map(|loaded| (loaded.library.path(), loaded.version()));
    library_info(Nvidia::NAME, found)
}

pub fn library(context: Rc<Context>, workspace: Rc<Workspace>) -> impl Library {
    Blas::new(Nvidia { context }, workspace)
}

struct Nvidia {
    context: Rc<Context>,
}

impl Vendor for Nvidia {
    const NAME: &'static str = "cublas";
    const SIBLING: &'static str = "cublaslt";
    const DIALECT: &'static Dialect = &api::DIALECT;
    /// The most that NVIDIA recommends for any GPU.
    const USEFUL_WORKSPACE: usize = 32 << 20;
    const REHEARSES: bool = true;
    const GROUPS: Option<PlanGroups> = Some(|session, grouped, scratch| {
        Ok(Box::new(Rc::new(Grouped::new(session, grouped, scratch)?)))
    });

    fn load(&self) -> Result<()> {
        Loaded::get().map(|_| ())
    }

    fn open(&self) -> Result<Session> {
        api::session(self.context.clone())
    }

    fn admit(Product { a, b, .. }: &Product, arithmetic: Arithmetic) -> Result<Arithmetic, String> {
        let strides = [a.leading, b.leading, a.batch_stride, b.batch_stride];
        if a.dtype == DType::I8 && !strides.iter().all(|stride| stride.is_multiple_of(4)) {
            return Err("its i8 products need strides that are multiples of 4".into());
        }
        Ok(arithmetic)
    }
}
