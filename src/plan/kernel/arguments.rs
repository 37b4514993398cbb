//! A user kernel's `args`: the step's buffers, typed scalars and tensor maps.

use super::Stop;
use crate::kernel::{Arg, InPlace, Language, Scratch, TensorMap};
use crate::spec::{ArgSpec, Context, Fault, Form, InoutSpec, NodeId, TensorMapSpec};
use crate::tensor::TensorDesc;

/// The step's buffers under the names that a kernel knows them by.
pub struct Ports {
    pub inputs: Vec<InputPort>,
    pub outputs: Vec<TensorDesc>,
    /// Each name of an output, with its position.
    pub output_names: Vec<(String, usize)>,
    /// What the step's `out` calls the outputs, which a kernel does not see.
    pub assigned: Vec<String>,
    /// The op's keys that this step leaves out.
    pub absent: Vec<String>,
}

pub struct InputPort {
    pub port: String,
    pub desc: TensorDesc,
}

/// Reads the arguments of each of a kernel's launches.
pub struct Arguments<'a> {
    pub context: &'a Context<'a>,
    pub kernel: &'a str,
    pub ports: &'a Ports,
    pub scratch: &'a [Scratch],
    /// Those that have been read so far.
    pub inout: Vec<InPlace>,
}

impl Arguments<'_> {
    pub fn read(&mut self, list: NodeId, language: Language) -> Result<Vec<Arg>, Stop> {
        let context = self.context;
        let Form::List(written) = context.at(list).form()? else {
            return Err(Fault::new(list, "expected a list", "write [a, b, out], say").into());
        };
        let mut args = Vec::new();
        for reader in written {
            let node = reader.node;
            args.push(match reader.form()? {
                Form::Map(keys) if keys.len() > 1 && context.tree.find(node, "inout").is_some() => {
                    self.in_place(reader.read()?, node)?
                }
                Form::Map(_) => self.typed(reader.read()?, node)?,
                _ => match reader.read::<String>()?.as_str() {
                    "stream" if language == Language::GpuHost && !self.ports.has("stream") => {
                        Arg::Stream
                    }
                    name => Arg::Buffer(self.find(name, node)?),
                },
            });
        }
        Ok(args)
    }

    fn typed(&mut self, written: ArgSpec, node: NodeId) -> Result<Arg, Stop> {
        Ok(match written {
            ArgSpec::I32(value) => Arg::I32(value),
            ArgSpec::I64(value) => Arg::I64(value),
            ArgSpec::U32(value) => Arg::U32(value),
            ArgSpec::U64(value) => Arg::U64(value),
            ArgSpec::F32(value) => Arg::F32(value),
            ArgSpec::F64(value) => Arg::F64(value),
            ArgSpec::TensorMap(map) => {
                let buffer = self.find(&map.of, node)?;
                Arg::TensorMap(Box::new(tensor_map(map, buffer, self.desc(buffer), node)?))
            }
            ArgSpec::Inout(inout) => self.in_place(InoutSpec { inout, out: "out".into() }, node)?,
        })
    }

    fn in_place(&mut self, spec: InoutSpec, node: NodeId) -> Result<Arg, Stop> {
        let Ports { inputs, outputs, .. } = self.ports;
        let input = self.find(&spec.inout, node)?;
        let buffer = self.find(&spec.out, node)?;
        let output = buffer.checked_sub(inputs.len()).filter(|&output| output < outputs.len());
        let Some(output) = output.filter(|_| input < inputs.len()) else {
            let cause = "`inout` copies an input into an output";
            let remedy = "name an input's port, and an output's as `out`";
            return Err(Fault::new(node, cause, remedy).into());
        };
        let pair = InPlace { input, output };
        if self.inout.iter().any(|earlier| earlier.output == output && earlier.input != input) {
            let cause = "this output already holds a copy of another input";
            let remedy = format!("name another, as in {{inout: {}, out: out2}}", spec.inout);
            return Err(Fault::new(node, cause, remedy).into());
        }
        if inputs[input].desc != outputs[output] {
            let likeness = "the output's type, shape and strides";
            let reason = format!("{} needs {} to have {likeness}", self.kernel, spec.inout);
            return Err(Stop::Declined(reason));
        }
        if !self.inout.contains(&pair) {
            self.inout.push(pair);
        }
        Ok(Arg::Buffer(buffer))
    }

    /// A name's position among the step's buffers.
    fn find(&self, name: &str, node: NodeId) -> Result<usize, Stop> {
        let Ports { inputs, outputs, output_names, assigned, absent } = self.ports;
        let mut all: Vec<_> = inputs.iter().map(|input| &input.port).zip(0..).collect();
        all.extend(output_names.iter().map(|(port, at)| (port, inputs.len() + at)));
        all.extend(self.scratch.iter().map(|own| &own.name).zip(inputs.len() + outputs.len()..));
        if let Some((_, position)) = all.iter().find(|(known, _)| *known == name) {
            return Ok(*position);
        }
        let output =
            output_names.iter().find(|(_, at)| assigned.get(*at).is_some_and(|out| out == name));
        let advice = output.map(|(port, _)| format!("in `args`, the output is called `{port}`"));
        if absent.iter().any(|key| key == name) {
            let kernel = self.kernel;
            let reason = format!("{kernel} takes the input `{name}`, which the step leaves out");
            let advice = advice.map(|advice| format!("; {advice}")).unwrap_or_default();
            return Err(Stop::Declined(reason + &advice));
        }
        let known: Vec<_> = all.iter().map(|(known, _)| known).collect();
        let mut fault = Fault::unknown(node, "port", name, &known);
        if let Some(advice) = advice {
            fault.remedy = advice;
        } else if self.context.scope.find(name).is_some() || name.parse::<f64>().is_ok() {
            fault.remedy = format!("give a scalar its type, as in {{i32: {name}}}");
        }
        Err(fault.into())
    }

    fn desc(&self, buffer: usize) -> &TensorDesc {
        let inputs = self.ports.inputs.iter().map(|input| &input.desc);
        let scratch = self.scratch.iter().map(|scratch| &scratch.desc);
        inputs.chain(&self.ports.outputs).chain(scratch).nth(buffer).expect("`find` gave it")
    }
}

fn tensor_map(
    map: TensorMapSpec,
    buffer: usize,
    desc: &TensorDesc,
    node: NodeId,
) -> Result<TensorMap, Stop> {
    let port = &map.of;
    let swizzle = map.swizzle.unwrap_or(0);
    let size = desc.dtype.size();
    if map.tile.len() != desc.rank() || !(1..=5).contains(&desc.rank()) {
        let cause = format!("`{port}` is {:?} and its tile is {:?}", desc.shape, map.tile);
        return Err(Fault::new(node, cause, "give one size for each of up to five axes").into());
    }
    if ![0, 32, 64, 128].contains(&swizzle) {
        let cause = format!("there is no swizzle of {swizzle} bytes");
        return Err(Fault::new(node, cause, "choose 32, 64 or 128").into());
    }
    let (last, outer_strides) = desc.strides.split_last().expect("the rank is at least 1");
    let row_bytes = map.tile[desc.rank() - 1].saturating_mul(size);
    let needs = [
        (!desc.dtype.is_4_bit(), "elements of a byte or more"),
        (desc.elements() > 0 && *last == 1, "elements, adjacent along its last axis"),
        (
            outer_strides.iter().all(|stride| (stride * size).is_multiple_of(16)),
            "strides that are multiples of 16 bytes",
        ),
        (map.tile.iter().all(|side| (1..=256).contains(side)), "tile sizes from 1 to 256"),
        (
            row_bytes.is_multiple_of(16) && (swizzle == 0 || row_bytes <= swizzle),
            "tile rows of a multiple of 16 bytes, within the swizzle",
        ),
    ];
    match needs.iter().find(|(is_met, _)| !is_met) {
        Some((_, need)) => Err(Stop::Declined(format!("a tensor map of {port} needs {need}"))),
        None => Ok(TensorMap { buffer, desc: desc.clone(), tile: map.tile, swizzle }),
    }
}

impl Ports {
    pub fn has(&self, name: &str) -> bool {
        self.inputs.iter().any(|input| input.port == name)
            || self.output_names.iter().any(|(port, _)| port == name)
    }
}
