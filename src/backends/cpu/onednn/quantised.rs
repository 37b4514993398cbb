//! The scales and zero points of a product's factors, which oneDNN takes as attributes (FFI).

use std::ffi::c_int;

use super::api::{Api, Handle, check, role};
use super::objects::dims;
use super::recipe::{Recipe, unbroadcast};
use super::releases;
use crate::backends::{Result, decline};
use crate::primitive::{Operand, ScaledFactor, ScaledFactors};
use crate::tensor::DType;

#[derive(Default)]
pub struct Quantisation {
    /// Whether integer weights become the source's floats before they are multiplied.
    pub decompresses: bool,
    attributes: Vec<Attribute>,
}

struct Attribute {
    /// The factor's role, with `SCALES` or `ZERO_POINTS`.
    role: i32,
    dtype: DType,
    /// One bit for each axis along which it varies, the first the lowest.
    mask: c_int,
    /// The rows and columns that share a value.
    groups: Option<[usize; 2]>,
}

impl Quantisation {
    pub fn add(&mut self, recipe: &mut Recipe, [a, b]: &ScaledFactors) -> Result<()> {
        check_types(a, b, recipe.api.version)?;
        for (role, factor, numbers) in [
            (role::SOURCE | role::SCALES, a, &a.scale),
            (role::WEIGHTS | role::SCALES, b, &b.scale),
            (role::WEIGHTS | role::ZERO_POINTS, b, &b.zero),
        ] {
            let Some(numbers) = numbers else { continue };
            let (attribute, view) = Attribute::new(role, factor, unbroadcast(numbers))?;
            recipe.input(role, &view)?;
            self.attributes.push(attribute);
        }
        Ok(())
    }

    pub fn is_needed(&self) -> bool {
        self.decompresses || !self.attributes.is_empty()
    }

    /// `precision` is the math mode that the attributes already have.
    pub fn set(&self, api: &Api, attributes: Handle, precision: c_int) -> Result<()> {
        let Some(calls) = &api.quantising else { return decline("it has no grouped scales") };
        for Attribute { role, dtype, mask, groups } in &self.attributes {
            let set = match role & role::SCALES {
                0 => calls.dnnl_primitive_attr_set_zero_points,
                _ => calls.dnnl_primitive_attr_set_scales,
            };
            let factor = role & !(role::SCALES | role::ZERO_POINTS);
            let groups = groups.as_ref().map_or(&[][..], |groups| groups);
            let sizes = dims(groups);
            let dtype = api.data_type(*dtype)?;
            // SAFETY: the attributes are alive, and the sizes are copied.
            check(unsafe {
                set(attributes, factor, *mask, groups.len() as c_int, sizes.as_ptr(), dtype)
            })?;
        }
        let set = calls.dnnl_primitive_attr_set_fpmath_mode_v2;
        // SAFETY: the attributes are alive.
        check(unsafe { set(attributes, precision, self.decompresses.into()) })
    }
}

/// It accepts the types that this declines, and then gives wrong results or crashes.
fn check_types(a: &ScaledFactor, b: &ScaledFactor, version: [i32; 3]) -> Result<()> {
    let weights = b.values.desc.dtype;
    for scale in a.scale.iter().chain(&b.scale) {
        if weights.is_float() {
            releases::check_scaled_floats(version)?;
        } else if scale.desc.dtype.size() == 1 {
            return decline("its integer weights take scales of f32, f16 or bf16");
        }
    }
    let Some(zero) = b.zero.as_ref().map(unbroadcast) else { return Ok(()) };
    match zero.desc.dtype {
        DType::I8 | DType::U8 => Ok(()),
        DType::I32 if zero.desc.elements() == 1 => Ok(()),
        dtype if dtype == weights => Ok(()),
        _ => decline("its zero points are a tensor of i8, u8 or the type of b, or one i32"),
    }
}

impl Attribute {
    /// It comes with a view of `numbers` whose axes are in the order of oneDNN's factor.
    fn new(role: i32, factor: &ScaledFactor, numbers: Operand) -> Result<(Self, Operand)> {
        let first = numbers.desc.rank() - 2;
        let counts = &numbers.desc.shape;
        let stored = unbroadcast(&factor.values).desc.shape;
        if (0..first).any(|axis| counts[axis] > stored[axis]) {
            return decline("a batch that shares a factor must share its zero points");
        }
        let sizes = factor.sizes();
        let side = |axis: usize| match counts[first + axis] {
            1 => sizes[axis],
            _ => factor.block[axis],
        };
        let [lines, terms] = [side(0), side(1)];
        let is_one_number = numbers.desc.elements() == 1;
        if !sizes[0].is_multiple_of(lines) || !sizes[1].is_multiple_of(terms) {
            return decline("its scales need whole blocks");
        }
        if !is_one_number && (lines > 1 || (terms < sizes[1] && !terms.is_multiple_of(16))) {
            return decline("its blocks lie within a row of a or column of b, in multiples of 16");
        }
        let batch: c_int = (0..first).filter(|axis| counts[*axis] > 1).map(|axis| 1 << axis).sum();
        let is_weights = role & role::WEIGHTS == role::WEIGHTS;
        let (mask, groups) = match is_weights {
            _ if is_one_number => (0, None),
            true if terms == sizes[1] => (batch | 2 << first, None),
            true => (batch | 3 << first, Some([terms, 1])),
            false => (batch | 3 << first, Some([1, terms])),
        };
        let mut view = numbers.desc.clone();
        if is_weights {
            view.shape.swap(first, first + 1);
            view.strides.swap(first, first + 1);
        }
        Ok((Self { role, dtype: view.dtype, mask, groups }, numbers.viewed_as(view)))
    }
}
