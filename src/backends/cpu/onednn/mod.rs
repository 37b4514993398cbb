//! oneDNN 3, the CPU's vendor library. It is loaded at run time, or compiled in by `onednn-static`.

mod algorithm;
mod api;
mod choose;
mod functions;
mod images;
#[cfg(feature = "onednn-static")]
mod linked;
#[cfg(not(feature = "onednn-static"))]
mod loaded;
mod objects;
mod products;
mod program;
mod quantised;
mod recipe;
mod releases;

use std::cell::{OnceCell, RefCell};
use std::rc::{Rc, Weak};

use self::api::Api;
use self::program::Step;
use self::recipe::{Calls, Recipe};
use super::memory::Pages;
use crate::backends::discovery::library_info;
use crate::backends::{Allocation, Error, Library, Prepared, Request, Result, decline};
use crate::host::Threads;
use crate::primitive::Primitive;
use crate::record::LibraryInfo;

const NAME: &str = "onednn";
/// Past this many outputs, a product on oneDNN's unoptimised code would only run into the deadline.
const MOST_FOR_REFERENCE: usize = 1 << 16;

pub struct OneDnn {
    api: OnceCell<Result<Rc<Api>>>,
    threads: Rc<RefCell<Threads>>,
    all_threads: usize,
    /// The largest in use, which later steps share.
    workspace: RefCell<Weak<Pages>>,
}

impl OneDnn {
    pub fn new(threads: Rc<RefCell<Threads>>) -> Self {
        let all_threads = threads.borrow().count();
        Self { api: OnceCell::new(), threads, all_threads, workspace: RefCell::default() }
    }

    pub fn info(&self) -> LibraryInfo {
        describe(self.api())
    }

    fn api(&self) -> Result<Rc<Api>> {
        self.api.get_or_init(|| Api::load().map(Rc::new)).clone()
    }

    fn workspace(&self, bytes: usize) -> Result<Rc<Pages>> {
        let current = self.workspace.borrow().upgrade();
        let pages = match current.filter(|pages| pages.region().len >= bytes) {
            Some(pages) => pages,
            None => Rc::new(Pages::new(bytes)?),
        };
        self.workspace.replace(Rc::downgrade(&pages));
        Ok(pages)
    }
}

pub fn survey() -> LibraryInfo {
    describe(Api::load().map(Rc::new))
}

fn describe(api: Result<Rc<Api>>) -> LibraryInfo {
    let version = |api: &Api| api.version.map(|number| number.to_string()).join(".");
    library_info(
        NAME,
        api.as_ref().map(|api| (api.path.as_path(), version(api))).map_err(Error::clone),
    )
}

impl Library for OneDnn {
    fn name(&self) -> &'static str {
        NAME
    }

    fn repacks(&self) -> bool {
        true
    }

    fn implements(&self, primitive: &Primitive) -> bool {
        use Primitive::{BatchNorm, Conv, Copy, Gemm, Lrn, Map, Norm, Pool, ScaledGemm, Softmax};
        match primitive {
            Map(map) => functions::function(map).is_some(),
            Gemm(_) | ScaledGemm(_) | Conv(_) | Pool(_) | BatchNorm(_) | Lrn(_) | Softmax(_)
            | Norm(_) | Copy(_) => true,
            _ => false,
        }
    }

    fn prepare(&self, request: &Request) -> Result<Prepared> {
        let api = self.api()?;
        let threads = self.threads.borrow().count();
        if !api.set_threads(threads) && threads != self.all_threads {
            return decline("only a build on OpenMP can honour `threads`");
        }
        let calls = lower(Recipe::new(&api, request.static_buffers), request.primitive)?;
        let workspace = calls.workspace_bytes;
        if workspace > request.workspace {
            let needed = workspace.div_ceil(1 << 20);
            return decline(format!("it needs {needed} MiB; raise `measure.workspace`"));
        }
        let algo = Some(summary(&calls));
        let step = Step { workspace: self.workspace(workspace)?, api, calls, threads };
        Ok(Prepared { program: Box::new(Rc::new(step)), algo, workspace, passed_over: None })
    }
}

fn lower(recipe: Recipe, primitive: &Primitive) -> Result<Calls> {
    let (calls, product_outputs) = match primitive {
        Primitive::Gemm(gemm) => (products::gemm(recipe, gemm, None)?, gemm.out.desc.elements()),
        Primitive::ScaledGemm(both) => {
            (products::gemm(recipe, &both.0, Some(&both.1))?, both.0.out.desc.elements())
        }
        Primitive::Conv(conv) => (products::conv(recipe, conv)?, conv.y.desc.elements()),
        Primitive::Pool(pool) => return images::pool(recipe, pool),
        Primitive::BatchNorm(norm) => return images::batch_norm(recipe, norm),
        Primitive::Lrn(lrn) => return images::lrn(recipe, lrn),
        Primitive::Map(map) => return functions::map(recipe, map),
        Primitive::Softmax(softmax) => return functions::softmax(recipe, softmax),
        Primitive::Norm(norm) => return functions::norm(recipe, norm),
        Primitive::Copy(copy) => return functions::copy(recipe, copy),
        _ => return decline("it lacks this kind of problem"),
    };
    if calls.is_unoptimised() && product_outputs > MOST_FOR_REFERENCE {
        return decline("only its unoptimised code takes this on this processor");
    }
    Ok(calls)
}

/// oneDNN's name for the implementation, and what runs beside it.
fn summary(calls: &Calls) -> String {
    let reorders = if calls.timed.len() > 1 { " + reorders" } else { "" };
    let packed = if calls.packing.is_empty() { "" } else { ", prepacked" };
    format!("{}{reorders}{packed}", calls.implementation)
}
