//! out = the corners of boxes of several sizes round each cell of a feature map, then their variances.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::kernel::{Arg, Kernels, Limits};
use crate::ops::HardSet;
use crate::ops::portable::{Builder, source};
use crate::ops::{
    Data, Expected, Input, Op, OpError, PerAxis, Port, Role, Sink, checks, defaults, stream,
};
use crate::primitive::Operand;
use crate::tensor::{DType, TensorDesc};

/// A cell's boxes travel as a kernel's argument, and OpenCL promises those only 1 KiB.
const MOST_BOXES: usize = 40;

/// SSD's anchors, as in Caffe: boxes round each cell of a feature map, in shares of the image.
///
/// The output is 1, 2, 4·boxes: the left, top, right and bottom of each, then four variances for each.
/// For each `min_size` a cell has that square, then the larger square, then the other aspect ratios.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PriorBox {
    /// The feature map, N, C, H, W. Only its shape and its floating type are used.
    x: Input,
    /// The image, N, C, H, W. Only its shape is used.
    image: Option<Input>,
    /// The image's height and width, in place of those of `image`.
    img_size: Option<PerAxis<usize>>,
    /// The side of a square in pixels, or several.
    min_size: PerAxis<f64>,
    /// One for each `min_size`: it adds a square of side √(min_size·max_size).
    max_size: Option<PerAxis<f64>>,
    /// Each ratio of width to height adds a box with the area of the `min_size` square.
    aspect_ratio: Option<PerAxis<f64>>,
    /// Whether each ratio is followed by its inverse.
    #[serde(default = "defaults::yes")]
    flip: bool,
    /// Whether the corners are held within the image.
    #[serde(default)]
    clip: bool,
    /// One number, or one for each of a box's four.
    #[serde(default = "usual_variance")]
    variance: PerAxis<f64>,
    /// The pixels between cells, down and across. By default the cells cover the image.
    step: Option<PerAxis<f64>>,
    /// Where the centre lies in a cell.
    #[serde(default = "middle")]
    offset: f64,
}

fn usual_variance() -> PerAxis<f64> {
    PerAxis::all(0.1)
}

fn middle() -> f64 {
    0.5
}

/// The keys, checked. Each pair is across, then down, in pixels.
struct Anchors {
    cells: [usize; 2],
    image: [f64; 2],
    step: [f64; 2],
    sizes: Vec<[f64; 2]>,
    variances: Vec<f64>,
}

fn positive<'a>(key: &'static str, list: Option<&'a PerAxis<f64>>) -> Result<&'a [f64], OpError> {
    let list = list.map_or(&[][..], PerAxis::written);
    match list.iter().find(|value| !(value.is_finite() && **value > 0.0)) {
        Some(value) => {
            Err(OpError::new(key, format!("{key} has {value}"), "give positive numbers"))
        }
        None => Ok(list),
    }
}

fn across_and_down(key: &'static str, input: &Input) -> Result<[usize; 2], OpError> {
    match input.shape[..] {
        [_, _, height, width] => Ok([width, height]),
        _ => Err(OpError::new(
            key,
            format!("{key} is {:?}", input.shape),
            "give it four axes: N, C, H, W",
        )),
    }
}

impl PriorBox {
    fn image_size(&self) -> Result<[f64; 2], OpError> {
        let (key, size) = match (&self.img_size, &self.image) {
            (Some(size), _) => {
                ("img_size", size.each("img_size", 2).map(|size| [size[1], size[0]])?)
            }
            (None, Some(image)) => ("image", across_and_down("image", image)?),
            (None, None) => ("image", [0, 0]),
        };
        if size.contains(&0) {
            return Err(OpError::new(key, "the image has no size", "give an image, or img_size"));
        }
        Ok(size.map(|pixels| pixels as f64))
    }

    fn box_sizes(&self) -> Result<Vec<[f64; 2]>, OpError> {
        let least = positive("min_size", Some(&self.min_size))?;
        let most = positive("max_size", self.max_size.as_ref())?;
        if !most.is_empty()
            && (most.len() != least.len() || most.iter().zip(least).any(|(a, b)| a <= b))
        {
            let cause = format!("max_size is {most:?}, min_size is {least:?}");
            return Err(OpError::new("max_size", cause, "give a larger one for each min_size"));
        }
        let mut ratios = vec![1.0];
        for &ratio in positive("aspect_ratio", self.aspect_ratio.as_ref())? {
            if ratios.iter().all(|known: &f64| (known - ratio).abs() >= 1e-6) {
                ratios.push(ratio);
                ratios.extend(self.flip.then_some(1.0 / ratio));
            }
        }
        let count = least.len() * ratios.len() + most.len();
        if !(1..=MOST_BOXES).contains(&count) {
            let remedy = format!("give 1 to {MOST_BOXES}; concat joins the boxes of several steps");
            return Err(OpError::new("min_size", format!("a cell has {count} boxes"), remedy));
        }
        let mut sizes = Vec::new();
        for (index, &side) in least.iter().enumerate() {
            sizes.push([side; 2]);
            sizes.extend(most.get(index).map(|most| [(side * most).sqrt(); 2]));
            sizes
                .extend(ratios[1..].iter().map(|ratio| [side * ratio.sqrt(), side / ratio.sqrt()]));
        }
        Ok(sizes)
    }

    fn anchors(&self) -> Result<Anchors, OpError> {
        let cells = across_and_down("x", &self.x)?;
        let image = self.image_size()?;
        positive("step", self.step.as_ref())?;
        let step = match &self.step {
            Some(step) => step.each("step", 2).map(|step| [step[1], step[0]])?,
            None => [0, 1].map(|axis| image[axis] / cells[axis] as f64),
        };
        let count = positive("variance", Some(&self.variance))?.len();
        let variances = self.variance.each("variance", 4).map_err(|_| {
            OpError::new("variance", format!("there are {count} variances"), "give one, or four")
        })?;
        Ok(Anchors { cells, image, step, sizes: self.box_sizes()?, variances })
    }
}

impl Op for PriorBox {
    fn ports(&mut self) -> Vec<Port<'_>> {
        let mut ports = vec![Port::new("x", Role::Data, &mut self.x)];
        ports.extend(Port::optional("image", Role::Data, &mut self.image));
        ports
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        checks::floating("x", &self.x)?;
        checks::finite("offset", self.offset)?;
        let Anchors { cells, sizes, .. } = self.anchors()?;
        let numbers = (cells[0] * cells[1]).saturating_mul(4 * sizes.len());
        Ok(vec![TensorDesc::packed(self.x.dtype, &[1, 2, numbers])])
    }

    /// A product and a sum for each coordinate.
    fn flops(&self) -> u64 {
        self.outputs().map_or(0, |out| out[0].elements() as u64)
    }

    fn reads(&self, _port: &str) -> bool {
        false
    }

    fn hard_data(&self) -> Vec<HardSet> {
        // Only the shapes of its inputs count.
        Vec::new()
    }

    fn reference(&self, _data: &Data, out: &[Operand], sink: &dyn Sink) {
        let Anchors { cells, image, step, sizes, variances } =
            self.anchors().expect("the keys were checked");
        let numbers = out[0].desc.shape[2];
        let roundoff = self.x.dtype.working().roundoff();
        let corner = |position: usize| {
            let cell = position / 4 / sizes.len();
            let side = position % 4;
            let axis = position % 2;
            let centre =
                ([cell % cells[0], cell / cells[0]][axis] as f64 + self.offset) * step[axis];
            let reach = sizes[position / 4 % sizes.len()][axis] / 2.0;
            let value = (if side < 2 { centre - reach } else { centre + reach }) / image[axis];
            let noise = 3.0 * roundoff * (centre.abs() + reach) / image[axis];
            Expected { value: if self.clip { value.clamp(0.0, 1.0) } else { value }, noise }
        };
        stream(sink, 0, 2 * numbers, |start, expected| {
            for (expected, position) in expected.iter_mut().zip(start..) {
                let variance = Expected::exact(self.x.dtype.round(variances[position % 4]));
                *expected = if position < numbers { corner(position) } else { variance };
            }
        });
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        let Anchors { cells, image, step, sizes, variances } =
            self.anchors().expect("the keys were checked");
        let bits = |number: f64| match self.x.dtype {
            DType::F64 => number.to_bits() as i64,
            _ => (number as f32).to_bits().into(),
        };
        let steps = [0, 1].map(|axis| step[axis] / image[axis]);
        let reaches =
            sizes.iter().flat_map(|size| [0, 1].map(|axis| size[axis] / 2.0 / image[axis]));
        let numbers =
            steps.into_iter().chain(variances).chain(reaches).chain(std::iter::repeat(0.0));
        let count = out[0].desc.shape[2];
        Builder::new("prior_box", &[source!("prior_box.c")], self.x.dtype)
            .define("MOST_BOXES", MOST_BOXES)
            .tensor("OUT", &out[0])
            .fields([count, cells[0], sizes.len(), self.clip.into()])
            .arg(Arg::Struct(numbers.take(6 + 2 * MOST_BOXES).map(bits).collect()))
            .number(self.offset)
            .one_thread_each(count, limits)
            .into()
    }
}
