//! A case's buffers on the device, and the host's copies that the checks read.

use std::rc::Rc;

use super::Bench;
use crate::backends::{Device, Error, Region, Result};
use crate::plan::{Buffer, Case, Contents};
use crate::protocol::Mode;
use crate::tensor::{self, HostTensor};
use crate::verify::{GUARD_BYTES, Guarded, Probe, Protection};

/// A fence costs a mapping, and on a GPU up to 2 MiB. A long `repeat` shows nothing new after these.
const MOST_FENCED: usize = 256;

pub struct Tensors<'a> {
    device: &'a dyn Device,
    probe: &'a Probe<'a>,
    case: &'a Case,
    /// A view shares the entry of its owner.
    pub on_device: Vec<Rc<Guarded>>,
    /// Where each buffer is looked for: in its own memory, or in a rotated copy.
    pub regions: Rc<[Region]>,
    /// By owner, the digest of what was last written to it by right.
    rightful: Vec<u64>,
    mirrors: Vec<Option<Mirror>>,
    is_checked: bool,
}

struct Mirror {
    tensor: HostTensor,
    digest: u64,
}

/// The device memory that these buffers take with their guard bands.
pub fn footprint(buffers: &[Buffer]) -> usize {
    buffers
        .iter()
        .filter(|buffer| buffer.view_of.is_none())
        .map(|buffer| buffer.desc.storage_bytes() + 2 * GUARD_BYTES)
        .fold(0, usize::saturating_add)
}

/// What an input holds in the given data; `None` for a step's output.
pub fn initial_contents(buffer: &Buffer) -> Result<Option<HostTensor>> {
    let desc = buffer.desc.clone();
    Ok(match &buffer.contents {
        None => None,
        Some(Contents::Fill { .. }) => buffer.generated(|seed| seed),
        Some(Contents::Values(values)) => Some(HostTensor::from_values(desc, values)),
        Some(Contents::File { path, tensor }) => {
            Some(tensor::read_file(path, tensor.as_deref(), &desc).map_err(Error::Launch)?)
        }
    })
}

/// What lies round each buffer.
fn protections(bench: Bench, case: &Case) -> Vec<Protection> {
    if bench.options.mode == Mode::Sanitize {
        return vec![Protection::Sanitizer; case.buffers.len()];
    }
    let mut protections = vec![Protection::Bands; case.buffers.len()];
    let users = case.steps().filter(|step| step.implementation.user_kernel().is_some());
    let mut fenced = 0;
    for &id in users.flat_map(|step| step.inputs.iter().chain(&step.outputs)) {
        if fenced < MOST_FENCED && protections[case.owner(id)] != Protection::Fence {
            protections[case.owner(id)] = Protection::Fence;
            fenced += 1;
        }
    }
    protections
}

impl<'a> Tensors<'a> {
    /// Allocates every buffer and writes the given data.
    pub fn upload(bench: Bench<'a>, case: &'a Case) -> Result<Self> {
        let mut on_device: Vec<Rc<Guarded>> = Vec::new();
        for ((buffer, protection), id) in case.buffers.iter().zip(protections(bench, case)).zip(0..)
        {
            let len = buffer.desc.storage_bytes();
            let dtype = buffer.desc.dtype;
            on_device.push(match buffer.view_of {
                Some(owner) => Rc::clone(&on_device[owner]),
                None => Rc::new(Guarded::new(bench.device, len, dtype, id, protection)?),
            });
        }
        let mut tensors = Self {
            device: bench.device,
            probe: bench.probe,
            case,
            regions: on_device.iter().map(|guarded| guarded.data()).collect(),
            on_device,
            rightful: vec![0; case.buffers.len()],
            mirrors: case.buffers.iter().map(|_| None).collect(),
            is_checked: bench.rule(case).is_some(),
        };
        let is_filled =
            |&(id, _): &(usize, _)| bench.supplier.is_none() && !case.is_drawn_by_problem(id);
        for (id, buffer) in case.buffers.iter().enumerate().filter(is_filled) {
            initial_contents(buffer)?.map_or(Ok(()), |tensor| tensors.write(id, tensor))?;
        }
        Ok(tensors)
    }

    pub fn write(&mut self, id: usize, tensor: HostTensor) -> Result<()> {
        self.device.write(self.regions[id], &tensor.bytes)?;
        if self.is_checked {
            let digest = self.digests(&[id])?[0];
            self.accept(id, digest);
            self.mirrors[id] = Some(Mirror { tensor, digest });
        }
        Ok(())
    }

    /// Of what the buffers hold now.
    pub fn digests(&self, ids: &[usize]) -> Result<Vec<u64>> {
        self.probe.digests(&ids.iter().map(|&id| self.regions[id]).collect::<Vec<_>>())
    }

    /// The digest that a buffer should have.
    pub fn rightful(&self, id: usize) -> u64 {
        self.rightful[self.case.owner(id)]
    }

    /// Takes the contents with this digest as the buffer's rightful ones.
    pub fn accept(&mut self, id: usize, digest: u64) {
        self.rightful[self.case.owner(id)] = digest;
    }

    /// Accepts whatever a buffer holds, and makes the host's copy of it.
    pub fn fetch(&mut self, id: usize) -> Result<()> {
        let digest = self.digests(&[id])?[0];
        self.accept(id, digest);
        self.mirror(id)
    }

    /// Whether the host's copy has the rightful contents.
    pub fn is_mirrored(&self, id: usize) -> bool {
        self.mirrors[id].as_ref().is_some_and(|mirror| mirror.digest == self.rightful(id))
    }

    /// Unless the host has them already, reads the rightful contents, which the buffer must hold.
    pub fn mirror(&mut self, id: usize) -> Result<()> {
        if !self.is_mirrored(id) {
            let reused = self.mirrors[id].take().map(|mirror| mirror.tensor);
            let mut tensor =
                reused.unwrap_or_else(|| HostTensor::zeroed(self.case.buffers[id].desc.clone()));
            self.device.read(self.regions[id], &mut tensor.bytes)?;
            self.mirrors[id] = Some(Mirror { tensor, digest: self.rightful(id) });
        }
        Ok(())
    }

    /// The host's copy of a buffer that has been mirrored.
    pub fn host(&self, id: usize) -> &HostTensor {
        &self.mirrors[id].as_ref().expect("a buffer is mirrored before it is read").tensor
    }

    /// Gives the host's copy away, to be written back later.
    pub fn take(&mut self, id: usize) -> Result<HostTensor> {
        self.mirror(id)?;
        Ok(self.mirrors[id].take().expect("it was mirrored above").tensor)
    }

    /// Undoes what a faulty step did to a mirrored input. Gives the offset, in elements, of the
    /// first change.
    pub fn restore(&self, id: usize) -> Result<usize> {
        let known = self.host(id);
        let mut found = vec![0; known.bytes.len()];
        self.device.read(self.regions[id], &mut found)?;
        self.device.write(self.regions[id], &known.bytes)?;
        let equal = found.iter().zip(&*known.bytes).take_while(|(found, known)| found == known);
        Ok(equal.count() * 8 / known.desc.dtype.bits())
    }
}
