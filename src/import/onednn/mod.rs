//! oneDNN's problems. A batch file of benchdnn and a verbose log describe them alike: a driver,
//! options and a descriptor. Both readers hand those to [`call`].

mod attributes;
pub mod benchdnn;
mod descriptor;
mod images;
mod memory;
mod products;
mod quantisation;
mod rows;
pub mod verbose;

use super::call::Call;
use super::fields::Fields;
use crate::spec::head;

/// A problem's options, under benchdnn's names, and what has been noted of them.
struct Request<'a> {
    options: Fields<'a>,
    /// The descriptor without its name.
    sizes: &'a str,
    notes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Training {
        bias: bool,
    },
    Inference,
    Data,
    Weights {
        bias: bool,
    },
    /// The gradients of a norm's data and weights.
    Both,
}

impl Request<'_> {
    fn direction(&mut self, default: Direction) -> Result<Direction, String> {
        let direction = self.options.take("dir", |name| match name.to_uppercase().as_str() {
            "FWD_B" => Ok(Direction::Training { bias: true }),
            "FWD_D" => Ok(Direction::Training { bias: false }),
            "FWD_I" => Ok(Direction::Inference),
            "BWD_D" => Ok(Direction::Data),
            "BWD_W" => Ok(Direction::Weights { bias: false }),
            "BWD_WB" => Ok(Direction::Weights { bias: true }),
            "BWD_DW" => Ok(Direction::Both),
            _ => Err("unknown direction".into()),
        });
        Ok(direction?.unwrap_or(default))
    }

    fn forward_only(&mut self) -> Result<(), String> {
        match self.direction(Direction::Inference)?.is_forward() {
            true => Ok(()),
            false => Err("opseq has no gradient of this op".into()),
        }
    }

    /// `--mb` overrides the descriptor's batch unless it is 0.
    fn batch(&mut self, written: Option<u32>) -> Result<u64, String> {
        let given = self.options.size("mb")?.filter(|batch| *batch > 0);
        Ok(given.unwrap_or(written.map_or(2, u64::from)))
    }
}

impl Direction {
    fn is_forward(self) -> bool {
        matches!(self, Self::Training { .. } | Self::Inference)
    }
}

fn call(driver: &str, options: Fields, descriptor: &str) -> Result<Call, String> {
    let (sizes, name) = descriptor::split_name(descriptor);
    let mut request = Request { options, sizes, notes: Vec::new() };
    let mut call = match driver {
        "matmul" => products::matmul(&mut request),
        "ip" => products::inner_product(&mut request),
        "conv" => images::convolution(&mut request, false),
        "deconv" => images::convolution(&mut request, true),
        "pool" => images::pool(&mut request),
        "bnorm" => images::batch_norm(&mut request),
        "lrn" => images::lrn(&mut request),
        "lnorm" => rows::layer_norm(&mut request),
        "softmax" => rows::softmax(&mut request),
        "eltwise" => rows::activation(&mut request),
        _ => Err(format!("oneDNN's `{}` is not imported", head(driver, 40))),
    }?;
    let Request { mut options, mut notes, .. } = request;
    if options.switch("inplace")? {
        notes.push("the output is a tensor of its own, though the call is in place".into());
    }
    if options.text("runtime_dims_masks")?.is_some_and(|masks| masks != "0:0") {
        notes.push("sizes that oneDNN learns only at run time are known beforehand".into());
    }
    options.only("attr-post-ops", &[], "this op takes no post-ops")?;
    options.only("attr-scales", &[], "this op takes no scales")?;
    options.only("attr-zero-points", &[], "this op takes no zero points")?;
    options.only("attr-acc-mode", &["strict", "relaxed", "any"], "sums are in f32 or i32")?;
    options.only("attr-dropout", &["0"], "dropout is not fused")?;
    options.skip(&["attr-scratchpad", "attr-deterministic", "attr-fpmath"]);
    options.finish()?;
    call.notes.extend(notes);
    if let Some((name, count)) = name.map(descriptor::split_count) {
        (call.name, call.count) = ((!name.is_empty()).then(|| head(name, 200)), count);
    }
    Ok(call)
}
