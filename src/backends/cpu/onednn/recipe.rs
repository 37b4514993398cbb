//! A step as oneDNN runs it: one primitive, with reorders wherever it wants another format.

use std::rc::Rc;

use super::algorithm::ADD;
use super::api::{Api, role};
use super::choose::{PostOp, Problem, Unary};
use super::objects::{Chosen, Executable, Format};
use super::releases;
use crate::backends::{Error, Result, decline};
use crate::primitive::{Compute, Operand};
use crate::tensor::{DType, TensorDesc};

const PAGE: usize = 4096;

#[derive(Clone, Copy)]
pub enum Place {
    Buffer(usize),
    /// This many bytes into the workspace, which all steps share.
    Workspace(usize),
    /// This many bytes into memory that each binding has to itself.
    Packed(usize),
}

pub struct Call {
    pub executable: Executable,
    pub arguments: Vec<(i32, Rc<Format>, Place)>,
}

pub struct Recipe<'a> {
    pub api: &'a Api,
    static_buffers: &'a [usize],
    compute: Compute,
    post_ops: Vec<PostOp>,
    inputs: Vec<(i32, Operand)>,
    /// One that has no operand is computed and dropped.
    outputs: Vec<(i32, Option<Operand>)>,
    calls: Calls,
}

#[derive(Default)]
pub struct Calls {
    pub implementation: String,
    /// Made once for each binding, outside the time.
    pub packing: Vec<Call>,
    pub timed: Vec<Call>,
    pub workspace_bytes: usize,
    pub packed_bytes: usize,
}

impl Calls {
    pub fn is_unoptimised(&self) -> bool {
        self.implementation.starts_with("ref")
    }
}

impl<'a> Recipe<'a> {
    pub fn new(api: &'a Api, static_buffers: &'a [usize]) -> Self {
        Self {
            api,
            static_buffers,
            compute: Compute::F32,
            post_ops: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            calls: Calls::default(),
        }
    }

    pub fn set_compute(&mut self, compute: Compute) -> Result<()> {
        self.compute = compute;
        match compute {
            Compute::F64 => decline("it has no f64 on the CPU"),
            _ => Ok(()),
        }
    }

    pub fn is_static(&self, operand: &Operand) -> bool {
        self.static_buffers.contains(&operand.buffer)
    }

    /// Gives the operand's own format, as does `output`.
    pub fn input(&mut self, role: i32, operand: &Operand) -> Result<Format> {
        self.inputs.push((role, operand.clone()));
        self.api.format(&operand.desc)
    }

    pub fn output(&mut self, role: i32, operand: &Operand) -> Result<Format> {
        self.optional_output(role, Some(operand));
        self.api.format(&operand.desc)
    }

    pub fn optional_output(&mut self, role: i32, operand: Option<&Operand>) {
        self.outputs.push((role, operand.cloned()));
    }

    pub fn then(&mut self, function: Option<Unary>) {
        self.post_ops.extend(function.map(PostOp::Unary));
    }

    /// Combines the result with an operand that is viewed with its shape.
    pub fn then_with(&mut self, kind: i32, operand: &Operand) -> Result<()> {
        let role =
            (self.post_op_spacing()? * (self.post_ops.len() as i32 + 1)) | role::SECOND_SOURCE;
        let format = self.input(role, &unbroadcast(operand))?;
        self.post_ops.push(PostOp::Binary(kind, format));
        Ok(())
    }

    /// The numbers of post-ops' roles doubled in the course of oneDNN 3, so it is asked.
    fn post_op_spacing(&self) -> Result<i32> {
        const EARLIER: i32 = 1 << 14;
        let one = || self.api.format(&TensorDesc::packed(DType::F32, &[1]));
        let format = one()?;
        let post_ops = [PostOp::Binary(ADD, one()?)];
        let probe = self.api.choose(Problem::Binary(ADD, [&format; 3]), Compute::F32, &post_ops)?;
        let is_earlier = self.api.format_for(&probe, EARLIER | role::SECOND_SOURCE).is_some();
        Ok(if is_earlier { EARLIER } else { 2 * EARLIER })
    }

    pub fn finish(mut self, problem: Problem) -> Result<Calls> {
        let mut functions = Vec::from_iter(self.post_ops.iter().filter_map(|op| match op {
            PostOp::Unary(function) => Some(*function),
            PostOp::Binary(..) => None,
        }));
        if let Problem::Unary(function, _) = problem {
            functions.push(function);
        }
        releases::check(self.api.version, &functions)?;
        self.check_8_bit_floats(&problem)?;
        let chosen = self.api.choose(problem, self.compute, &self.post_ops)?;
        self.calls.implementation = self.api.implementation(&chosen)?;
        let mut arguments = Vec::new();
        let mut afterwards = Vec::new();
        for (role, operand) in std::mem::take(&mut self.inputs) {
            let own = self.held(&operand)?;
            let TensorDesc { dtype, shape, .. } = &operand.desc;
            let wanted = match role & (role::SCALES | role::ZERO_POINTS) {
                0 => self.wanted(&chosen, role)?,
                // It reads these as packed, whatever their format says.
                _ => Rc::new(self.api.format(&TensorDesc::packed(*dtype, shape))?),
            };
            let mut place = own.1;
            if !self.api.are_equal(&own.0, &wanted) {
                let once = self.is_static(&operand);
                place = self.reserve(&wanted, once);
                let reorder = self.reorder(own, (wanted.clone(), place))?;
                if once { &mut self.calls.packing } else { &mut self.calls.timed }.push(reorder);
            }
            arguments.push((role, wanted, place));
        }
        for (role, operand) in std::mem::take(&mut self.outputs) {
            let own = operand.map(|out| self.held(&out)).transpose()?;
            let wanted = self.wanted(&chosen, role)?;
            let place = match own {
                Some((format, place)) if self.api.are_equal(&format, &wanted) => place,
                _ => {
                    let place = self.reserve(&wanted, false);
                    if let Some(own) = own {
                        afterwards.push(self.reorder((wanted.clone(), place), own)?);
                    }
                    place
                }
            };
            arguments.push((role, wanted, place));
        }
        let main = self.call(&chosen, arguments)?;
        self.calls.timed.push(main);
        self.calls.timed.extend(afterwards);
        Ok(self.calls)
    }

    fn check_8_bit_floats(&self, problem: &Problem) -> Result<()> {
        let inputs = self.inputs.iter().filter(|_| !matches!(problem, Problem::Matmul(..)));
        let outputs = self.outputs.iter().flat_map(|(_, operand)| operand);
        match inputs.map(|(_, operand)| operand).chain(outputs).any(|it| it.desc.dtype.is_f8()) {
            true => decline("it is given 8-bit floats only to multiply"),
            false => Ok(()),
        }
    }

    fn held(&self, operand: &Operand) -> Result<(Rc<Format>, Place)> {
        Ok((Rc::new(self.api.format(&operand.desc)?), Place::Buffer(operand.buffer)))
    }

    fn wanted(&self, chosen: &Chosen, role: i32) -> Result<Rc<Format>> {
        let unused = || Error::Unsupported("its primitive would ignore an operand".into());
        self.api.format_for(chosen, role).map(Rc::new).ok_or_else(unused)
    }

    fn reserve(&mut self, format: &Format, packed: bool) -> Place {
        let end =
            if packed { &mut self.calls.packed_bytes } else { &mut self.calls.workspace_bytes };
        let start = std::mem::replace(end, (*end + self.api.bytes(format)).next_multiple_of(PAGE));
        if packed { Place::Packed(start) } else { Place::Workspace(start) }
    }

    fn reorder(&mut self, from: (Rc<Format>, Place), to: (Rc<Format>, Place)) -> Result<Call> {
        let chosen = self.api.choose(Problem::Reorder([&from.0, &to.0]), Compute::F32, &[])?;
        self.call(&chosen, vec![(role::SOURCE, from.0, from.1), (role::RESULT, to.0, to.1)])
    }

    fn call(
        &mut self,
        chosen: &Chosen,
        mut arguments: Vec<(i32, Rc<Format>, Place)>,
    ) -> Result<Call> {
        if let Some(scratchpad) = self.api.format_for(chosen, role::SCRATCHPAD) {
            let place = self.reserve(&scratchpad, false);
            arguments.push((role::SCRATCHPAD, Rc::new(scratchpad), place));
        }
        Ok(Call { executable: self.api.generate(chosen)?, arguments })
    }
}

/// oneDNN broadcasts an axis of size 1, where a view has a stride of 0.
pub fn unbroadcast(operand: &Operand) -> Operand {
    let mut desc = operand.desc.clone();
    for (size, _) in desc.shape.iter_mut().zip(&desc.strides).filter(|(_, stride)| **stride == 0) {
        *size = 1;
    }
    operand.viewed_as(desc)
}
