//! A tensor whose values the file gives.

use std::rc::Rc;

use crate::tensor::{DType, TensorDesc};

/// The most elements that folding spells out: 1 GiB in f64.
const MOST_ELEMENTS: usize = 1 << 27;

#[derive(Clone, Debug, PartialEq)]
pub struct Constant {
    pub dtype: DType,
    pub shape: Vec<usize>,
    pub elements: Elements,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Elements {
    /// One finite value everywhere.
    Same(f64),
    /// Little-endian and row-major.
    Packed(Rc<Vec<u8>>),
}

impl Constant {
    pub fn of_bytes(dtype: DType, shape: Vec<usize>, bytes: Vec<u8>) -> Result<Self, String> {
        let desc = TensorDesc::packed(dtype, &shape);
        if !desc.is_addressable() || desc.storage_bytes() != bytes.len() {
            return Err(format!("its {} bytes do not fill {shape:?} of {dtype}", bytes.len()));
        }
        Ok(Self { dtype, shape, elements: Elements::Packed(Rc::new(bytes)) })
    }

    /// `values` has one value for each element.
    pub fn of_values(dtype: DType, shape: Vec<usize>, values: &[f64]) -> Self {
        let is_same = |first: &&f64| values.iter().all(|value| value.to_bits() == first.to_bits());
        let elements = match values.first().filter(is_same) {
            Some(value) if dtype.round(*value).is_finite() => Elements::Same(dtype.round(*value)),
            _ => {
                let mut bytes = vec![0; values.len() * dtype.size()];
                dtype.encode(values, &mut bytes);
                Elements::Packed(Rc::new(bytes))
            }
        };
        Self { dtype, shape, elements }
    }

    pub fn filled(dtype: DType, shape: Vec<usize>, value: f64) -> Result<Self, String> {
        let same = Self { dtype, shape, elements: Elements::Same(value) };
        if value.is_finite() {
            Ok(same)
        } else {
            Ok(Self::of_values(dtype, same.shape.clone(), &same.values()?))
        }
    }

    pub fn desc(&self) -> TensorDesc {
        TensorDesc::packed(self.dtype, &self.shape)
    }

    pub fn of_integers(shape: Vec<usize>, integers: &[i64]) -> Self {
        let elements = Elements::Packed(Rc::new(bytemuck::cast_slice(integers).to_vec()));
        Self { dtype: DType::I64, shape, elements }
    }

    pub fn is_beyond_f64(&self) -> bool {
        let is_large = |value: &f64| value.abs() >= (1u64 << f64::MANTISSA_DIGITS) as f64;
        self.dtype == DType::I64 && self.values().is_ok_and(|values| values.iter().any(is_large))
    }

    pub fn values(&self) -> Result<Vec<f64>, String> {
        let mut values = room_for(&self.desc())?;
        match &self.elements {
            Elements::Same(value) => values.fill(*value),
            Elements::Packed(bytes) => self.dtype.decode(bytes, &mut values),
        }
        Ok(values)
    }

    /// Its values, unless it has more than `most`.
    pub fn few_values(&self, most: usize) -> Option<Vec<f64>> {
        (self.desc().elements() <= most).then(|| self.values().ok())?
    }
}

pub fn is_small_enough(desc: &TensorDesc) -> bool {
    desc.elements() <= MOST_ELEMENTS
}

pub fn room_for(desc: &TensorDesc) -> Result<Vec<f64>, String> {
    match is_small_enough(desc) {
        true => Ok(vec![0.0; desc.elements()]),
        false => Err(format!("a constant of shape {:?} is too large to fold", desc.shape)),
    }
}
