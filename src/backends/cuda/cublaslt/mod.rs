//! cuBLASLt: products with their epilogues, and matrix transforms (FFI).

mod api;
mod descriptors;
mod epilogue;
mod matmul;
mod problem;
mod transform;

use std::cell::OnceCell;
use std::rc::Rc;

use super::blas_types::Nothing;
use super::driver::Context;
use crate::backends::discovery::library_info;
use crate::backends::gpu::Workspace;
use crate::backends::{Allocation, Error, Library, Prepared, Request, Result};
use crate::primitive::{FusedGemm, Gemm, GroupedGemm, Map, MapFunction, Operand, Primitive};
use crate::record::LibraryInfo;
use api::{Api, Heuristic, Loaded, Object};
use matmul::Plan;
use problem::Problem;
use transform::Transform;

const NAME: &str = "cublaslt";
/// How many of the heuristic's choices `algo` can take.
const CANDIDATES: usize = 16;

pub fn info() -> LibraryInfo {
    library_info(NAME, Loaded::get().map(|loaded| (loaded.library.path(), loaded.version())))
}

pub struct CublasLt {
    context: Rc<Context>,
    workspace: Rc<Workspace>,
    session: OnceCell<Rc<Session>>,
}

pub struct Session {
    api: &'static Api,
    handle: Object,
    context: Rc<Context>,
}

impl CublasLt {
    pub fn new(context: Rc<Context>, workspace: Rc<Workspace>) -> Self {
        Self { context, workspace, session: OnceCell::new() }
    }

    fn session(&self) -> Result<&Rc<Session>> {
        if let Some(session) = self.session.get() {
            return Ok(session);
        }
        let api = &Loaded::get()?.api;
        // SAFETY: the two functions are those of a library handle.
        let handle = unsafe { Object::new(|out| (api.cublasLtCreate)(out), api.cublasLtDestroy)? };
        let context = self.context.clone();
        Ok(self.session.get_or_init(|| Rc::new(Session { api, handle, context })))
    }

    /// The first statement of the product that the library takes, with up to `count` algorithms.
    fn offer(
        &self,
        problems: Vec<Problem>,
        workspace: usize,
        count: usize,
    ) -> Result<(Problem, Vec<Heuristic>)> {
        let Session { api, handle, .. } = &**self.session()?;
        for problem in &problems {
            let choose = |count| descriptors::choose(api, handle, problem, workspace, count);
            let mut choices = match choose(1) {
                Err(Error::Unsupported(_)) => continue,
                first => first?,
            };
            // Asked for several, the heuristic need not put the same one first.
            if count > 1 {
                let first = choices[0].algo.data;
                choices.extend(choose(count)?.into_iter().filter(|other| other.algo.data != first));
            }
            return Ok((problem.clone(), choices));
        }
        Err(Error::Unsupported(problems[0].refusal()))
    }

    fn plan(&self, problem: Problem, choice: Heuristic) -> Result<Rc<Plan>> {
        Plan::new(self.session()?, problem, choice, self.workspace.at_least(choice.workspace)?)
    }

    fn prepare_product(&self, fused: &FusedGemm, request: &Request) -> Result<Prepared> {
        let count = if request.algo.is_some() { CANDIDATES } else { 1 };
        let (problem, choices) = self.offer(problems(fused)?, request.workspace, count)?;
        let names = descriptors::names(self.session()?.api, &choices);
        let is_wanted = |(name, _): &(&String, _)| request.algo.is_none_or(|algo| algo == *name);
        let (name, choice) = names.iter().zip(choices).find(is_wanted).ok_or_else(|| {
            Error::Unsupported(format!("its algorithms for this product are {}", names.join(", ")))
        })?;
        let program = Box::new(vec![self.plan(problem, choice)?]);
        Ok(Prepared { program, algo: Some(name.clone()), workspace: choice.workspace })
    }

    /// The library has no grouped product, so each group is a product of its own.
    fn prepare_groups(&self, grouped: &GroupedGemm, request: &Request) -> Result<Prepared> {
        let (mut plans, mut workspace) = (Vec::new(), 0);
        for group in grouped.groups() {
            let Gemm { a, b, bias, out, .. } = &group.gemm;
            let offset =
                |of: &Operand| (of.buffer, group.start_of(of.buffer) * of.desc.dtype.size());
            let offsets: Vec<_> = [a, b, out].into_iter().chain(bias).map(offset).collect();
            let mut problems = problems(&unfused(&group.gemm))?;
            problems.iter_mut().for_each(|problem| problem.offsets.clone_from(&offsets));
            let (problem, choices) = self.offer(problems, request.workspace, 1)?;
            workspace = workspace.max(choices[0].workspace);
            plans.push(self.plan(problem, choices[0])?);
        }
        Ok(Prepared { program: Box::new(plans), algo: Some("one a group".into()), workspace })
    }
}

fn unfused(gemm: &Gemm) -> FusedGemm {
    FusedGemm { gemm: gemm.clone(), scale_out: None, gradient_at: None, extras: Vec::new() }
}

fn product(primitive: &Primitive) -> Option<FusedGemm> {
    match primitive {
        Primitive::Gemm(gemm) => Some(unfused(gemm)),
        Primitive::FusedGemm(fused) => Some(FusedGemm::clone(fused)),
        _ => None,
    }
}

fn problems(fused: &FusedGemm) -> Result<Vec<Problem>> {
    if is_empty(&fused.gemm.out) {
        return Err(Error::Unsupported("the product is empty".into()));
    }
    problem::problems(fused).map_err(Error::Unsupported)
}

fn is_empty(out: &Operand) -> bool {
    out.desc.elements() == 0
}

impl Library for CublasLt {
    fn name(&self) -> &'static str {
        NAME
    }

    fn implements(&self, primitive: &Primitive) -> bool {
        matches!(
            primitive,
            Primitive::Gemm(_)
                | Primitive::FusedGemm(_)
                | Primitive::GroupedGemm(_)
                | Primitive::Map(Map { function: MapFunction::WeightedSum { .. }, .. })
        )
    }

    fn prepare(&self, request: &Request) -> Result<Prepared> {
        let session = self.session()?;
        match request.primitive {
            Primitive::Gemm(gemm) if is_empty(&gemm.out) => Ok(Nothing::prepared()),
            Primitive::Map(map) if is_empty(&map.out) => Ok(Nothing::prepared()),
            Primitive::Gemm(gemm) => self.prepare_product(&unfused(gemm), request),
            Primitive::FusedGemm(fused) => self.prepare_product(fused, request),
            Primitive::GroupedGemm(grouped) => self.prepare_groups(grouped, request),
            Primitive::Map(
                map @ Map { function: MapFunction::WeightedSum { alpha, beta }, .. },
            ) => {
                let anywhere = self.workspace.at_least(1 << 20)?;
                let transform = Transform::new(session, map, [*alpha, *beta], anywhere.region())?;
                Ok(Prepared { program: Box::new(Rc::new(transform)), algo: None, workspace: 0 })
            }
            _ => Err(Error::Unsupported("it has only products and matrix transforms".into())),
        }
    }

    fn algorithms(&self, request: &Request) -> Result<Vec<String>> {
        let Some(fused) = product(request.primitive).filter(|fused| !is_empty(&fused.gemm.out))
        else {
            return Ok(Vec::new());
        };
        let (_, choices) = self.offer(problems(&fused)?, request.workspace, CANDIDATES)?;
        Ok(descriptors::names(self.session()?.api, &choices))
    }
}
