//! cuBLASLt and hipBLASLt: products with their epilogues, and matrix transforms.

mod block_scales;
mod calls;
mod epilogue;
mod matmul;
mod problem;
mod session;
mod transform;
mod vendor;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

pub use block_scales::Scales;
pub use calls::{Attributes, Calls, Choice, Descriptor, Kind};
pub use epilogue::{Epilogue, Form, NO_SUCH_EPILOGUE};
pub use problem::{BlockScale, Problem};
pub use session::Session;
pub use vendor::Vendor;

use super::Nothing;
use crate::backends::gpu::device::get_or_make;
use crate::backends::gpu::{Memory, Workspace};
use crate::backends::{Allocation, Error, Library, Prepared, Request, Result};
use crate::primitive::{
    FusedGemm, Gemm, GroupedGemm, Map, MapFunction, Operand, Primitive, ScaledFactors,
};
use block_scales::ScaledProduct;
use matmul::Plan;
use session::Offer;
use transform::Transform;

/// The most algorithms that a message lists.
const MOST_NAMED: usize = 20;

pub struct Lt<V: Vendor> {
    open: Box<dyn Fn() -> Result<Session<V>>>,
    workspace: Rc<Workspace>,
    session: OnceCell<Rc<Session<V>>>,
    /// A search asks again for each of what may be thousands of algorithms.
    last_listing: RefCell<Option<Listing<V>>>,
}

struct Listing<V: Vendor> {
    product: FusedGemm,
    workspace: usize,
    offer: Rc<Offer<V>>,
}

impl<V: Vendor> Lt<V> {
    /// `open` loads the library when it is first needed.
    pub fn new(open: impl Fn() -> Result<Session<V>> + 'static, workspace: Rc<Workspace>) -> Self {
        Self {
            open: Box::new(open),
            workspace,
            session: OnceCell::new(),
            last_listing: RefCell::default(),
        }
    }

    fn session(&self) -> Result<&Rc<Session<V>>> {
        get_or_make(&self.session, || (self.open)().map(Rc::new))
    }

    fn problems(&self, fused: &FusedGemm) -> Result<Vec<Problem>> {
        if is_empty(&fused.gemm.out) {
            return Err(Error::Unsupported("the product is empty".into()));
        }
        problem::problems(&self.session()?.vendor, fused).map_err(Error::Unsupported)
    }

    fn plan(&self, problem: Problem, choice: V::Choice) -> Result<Rc<Plan<V>>> {
        Plan::new(self.session()?, problem, choice, self.workspace.at_least(choice.workspace())?)
    }

    /// Every algorithm that `algo` can name.
    fn listing(&self, fused: &FusedGemm, workspace: usize) -> Result<Rc<Offer<V>>> {
        if let Some(last) = &*self.last_listing.borrow()
            && last.product == *fused
            && last.workspace == workspace
        {
            return Ok(last.offer.clone());
        }
        let offer =
            Rc::new(self.session()?.offer(&self.problems(fused)?, workspace, V::CANDIDATES)?);
        let listing = Listing { product: fused.clone(), workspace, offer: offer.clone() };
        self.last_listing.replace(Some(listing));
        Ok(offer)
    }

    fn prepare_product(&self, fused: &FusedGemm, request: &Request) -> Result<Prepared> {
        let session = self.session()?;
        let offer = match request.algo {
            Some(_) => self.listing(fused, request.workspace)?,
            None => Rc::new(session.offer(&self.problems(fused)?, request.workspace, 1)?),
        };
        let names = session.vendor.names(&offer.choices);
        let is_wanted = |(name, _): &(&String, _)| request.algo.is_none_or(|algo| algo == *name);
        let (name, &choice) =
            names.iter().zip(&offer.choices).find(is_wanted).ok_or_else(|| {
                let mut listed = names[..names.len().min(MOST_NAMED)].join(", ");
                if names.len() > MOST_NAMED {
                    listed += &format!(" and {} more", names.len() - MOST_NAMED);
                }
                Error::Unsupported(format!("its algorithms for this product are {listed}"))
            })?;
        let program = Box::new(vec![self.plan(offer.problem.clone(), choice)?]);
        Ok(Prepared {
            program,
            algo: Some(name.clone()),
            workspace: choice.workspace(),
            passed_over: offer.passed_over.clone().filter(|_| request.algo.is_none()),
        })
    }

    /// The C interface has no grouped product, so each group is a product of its own.
    fn prepare_groups(&self, grouped: &GroupedGemm, request: &Request) -> Result<Prepared> {
        let mut plans = Vec::new();
        let mut workspace = 0;
        for group in grouped.groups() {
            let Gemm { a, b, bias, out, .. } = &group.gemm;
            let offset =
                |of: &Operand| (of.buffer, group.start_of(of.buffer) * of.desc.dtype.size());
            let offsets: Vec<_> = [a, b, out].into_iter().chain(bias).map(offset).collect();
            let mut problems = self.problems(&unfused(&group.gemm))?;
            problems.iter_mut().for_each(|problem| problem.offsets.clone_from(&offsets));
            let Offer { problem, choices, .. } =
                self.session()?.offer(&problems, request.workspace, 1)?;
            workspace = workspace.max(choices[0].workspace());
            plans.push(self.plan(problem, choices[0])?);
        }
        Ok(Prepared {
            program: Box::new(plans),
            algo: Some("one a group".into()),
            workspace,
            passed_over: None,
        })
    }

    fn prepare_scaled(
        &self,
        gemm: &Gemm,
        factors: &ScaledFactors,
        limit: usize,
    ) -> Result<Prepared> {
        let session = self.session()?;
        let mut copies = Vec::new();
        let mut block_scales = Vec::new();
        for scales in session.vendor.block_scales(gemm, factors)? {
            let mut buffer = scales.stored.buffer;
            if !scales.are_in_place() {
                buffer = gemm.out.buffer + 1 + copies.len();
                let memory = Memory::new(&session.runtime, scales.wanted_bytes())?;
                let copy = Map {
                    function: MapFunction::WeightedSum { alpha: 1.0, beta: 0.0 },
                    inputs: vec![scales.stored],
                    out: Operand { buffer, desc: scales.wanted },
                };
                copies
                    .push((Rc::new(Transform::new(session, &copy, [1.0, 0.0])?), Rc::new(memory)));
            }
            block_scales.push(BlockScale { buffer, is_square: scales.is_square });
        }
        let mut problems = self.problems(&unfused(gemm))?;
        for problem in &mut problems {
            let first = usize::from(problem.is_swapped);
            problem.block_scales = Some([block_scales[first], block_scales[1 - first]]);
        }
        let Offer { problem, choices, passed_over } = session.offer(&problems, limit, 1)?;
        Ok(Prepared {
            program: Box::new(ScaledProduct { copies, product: self.plan(problem, choices[0])? }),
            algo: session.vendor.names(&choices).into_iter().next(),
            workspace: choices[0].workspace(),
            passed_over,
        })
    }

    fn prepare_transform(&self, map: &Map, factors: [f64; 2]) -> Result<Prepared> {
        let transform = Transform::new(self.session()?, map, factors)?;
        if V::REHEARSES {
            transform.rehearse(self.workspace.at_least(1 << 20)?.region())?;
        }
        Ok(Prepared {
            program: Box::new(Rc::new(transform)),
            algo: None,
            workspace: 0,
            passed_over: None,
        })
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

fn is_empty(out: &Operand) -> bool {
    out.desc.elements() == 0
}

impl<V: Vendor> Library for Lt<V> {
    fn name(&self) -> &'static str {
        V::NAME
    }

    fn version(&self) -> Option<String> {
        self.session.get()?.vendor.version()
    }

    fn usual_workspace(&self) -> usize {
        V::USUAL_WORKSPACE
    }

    fn implements(&self, primitive: &Primitive) -> bool {
        match primitive {
            Primitive::Gemm(_)
            | Primitive::FusedGemm(_)
            | Primitive::GroupedGemm(_)
            | Primitive::Map(Map { function: MapFunction::WeightedSum { .. }, .. }) => true,
            Primitive::ScaledGemm(_) => V::HAS_BLOCK_SCALES,
            other => V::has_extension(other),
        }
    }

    fn prepare(&self, request: &Request) -> Result<Prepared> {
        let session = self.session()?;
        match request.primitive {
            Primitive::Gemm(gemm) if is_empty(&gemm.out) => Ok(Nothing::prepared()),
            Primitive::Map(map) if is_empty(&map.out) => Ok(Nothing::prepared()),
            Primitive::Gemm(gemm) => self.prepare_product(&unfused(gemm), request),
            Primitive::FusedGemm(fused) => self.prepare_product(fused, request),
            Primitive::ScaledGemm(both) => self.prepare_scaled(&both.0, &both.1, request.workspace),
            Primitive::GroupedGemm(grouped) => self.prepare_groups(grouped, request),
            Primitive::Map(
                map @ Map { function: MapFunction::WeightedSum { alpha, beta }, .. },
            ) => self.prepare_transform(map, [*alpha, *beta]),
            _ => V::prepare_extension(session, request, &self.workspace),
        }
    }

    fn algorithms(&self, request: &Request) -> Result<Vec<String>> {
        let Some(fused) = product(request.primitive).filter(|fused| !is_empty(&fused.gemm.out))
        else {
            return Ok(Vec::new());
        };
        Ok(self.session()?.vendor.names(&self.listing(&fused, request.workspace)?.choices))
    }

    fn numbered_algorithm(&self, number: usize) -> Option<String> {
        V::NUMBERS_ALGORITHMS.then(|| number.to_string())
    }
}
