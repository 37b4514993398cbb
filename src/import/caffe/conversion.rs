//! One layer on its way to steps: its parameters, its tensors and its weights.

use serde_json::{Value, json};

use super::text::Block;
use super::trained;
use crate::import::net::{self, Constant, Net};

pub struct Conversion<'a> {
    pub net: &'a mut Net,
    pub parameters: Block,
    pub name: &'a str,
    /// The caffemodel's blobs that the layer has yet to take, in order.
    pub blobs: Option<Vec<Constant>>,
    pub bottoms: &'a [String],
    pub tops: &'a [String],
}

impl<'a> Conversion<'a> {
    /// An absent bottom has the empty name, which no tensor has.
    pub fn bottom(&self, index: usize) -> &'a str {
        self.bottoms.get(index).map_or("", String::as_str)
    }

    pub fn x(&self) -> &'a str {
        self.bottom(0)
    }

    /// The first bottom's shape, which has a batch and channels.
    pub fn shape(&self) -> Result<Vec<usize>, String> {
        let shape = &self.net.desc(self.x())?.shape;
        if shape.len() < 2 { Err("its bottom has no channels".into()) } else { Ok(shape.clone()) }
    }

    /// One of the first bottom's axes. Negative ones count from the end.
    pub fn axis(&mut self, key: &str, default: i64) -> Result<usize, String> {
        net::axis(self.parameters.one(key)?.unwrap_or(default), self.shape()?.len())
    }

    /// Where the `num_axes` axes from `start` on end. -1 stands for all that are left.
    pub fn end_of_axes(&mut self, start: usize, default: i16) -> Result<usize, String> {
        let rank = self.shape()?.len();
        match self.parameters.one("num_axes")?.unwrap_or(default) {
            -1 => Ok(rank),
            count @ 0.. if start + count as usize <= rank => Ok(start + count as usize),
            _ => Err("`num_axes` reaches past the bottom's axes".into()),
        }
    }

    pub fn weight(&mut self, role: &str, shape: &[usize]) -> Result<String, String> {
        self.weight_stored_as(role, shape, shape)
    }

    /// `stored` is its shape in the caffemodel, which has as many elements.
    pub fn weight_stored_as(
        &mut self,
        role: &str,
        shape: &[usize],
        stored: &[usize],
    ) -> Result<String, String> {
        let name = format!("{}/{role}", self.name);
        match &mut self.blobs {
            None => self.net.seeded(&name, shape),
            Some(blobs) if blobs.is_empty() => Err(format!("the caffemodel lacks its {role}")),
            Some(blobs) => {
                let blob = blobs.remove(0);
                trained::check_shape(&blob, stored)?;
                self.net.new_constant(&name, Constant { shape: shape.into(), ..blob })
            }
        }
    }

    pub fn bias(&mut self, usual: bool, shape: &[usize]) -> Result<Option<String>, String> {
        self.parameters.switch("bias_term", usual)?.then(|| self.weight("bias", shape)).transpose()
    }

    pub fn step(&mut self, op: &'static str, keys: Value) -> Result<String, String> {
        self.net.add_towards(self.name, op, keys)
    }

    pub fn finish(&mut self, op: &'static str, keys: Value) -> Result<(), String> {
        if self.tops.is_empty() {
            return Err("it has no top".into());
        }
        self.net.add(op, keys, &Vec::from_iter(self.tops.iter().map(String::as_str)))
    }

    pub fn activation(&mut self, kind: &str, alpha: Option<f64>) -> Result<(), String> {
        self.finish("activation", json!({"x": self.x(), "kind": kind, "alpha": alpha}))
    }

    pub fn along_axis(&mut self, op: &'static str, mut keys: Value) -> Result<(), String> {
        let old = self.parameters.one::<i64>("concat_dim")?;
        keys["axis"] = self.parameters.one("axis")?.or(old).unwrap_or(1).into();
        self.finish(op, keys)
    }

    /// One value for each of `axes`, from `kernel_size`, say, or from `kernel_h` and `kernel_w`.
    pub fn per_axis(
        &mut self,
        key: &str,
        axes: usize,
        default: usize,
    ) -> Result<Vec<usize>, String> {
        let stem = key.trim_end_matches("_size");
        let mut side = |letter| self.parameters.one(&format!("{stem}_{letter}"));
        match (side('h')?, side('w')?, &self.parameters.all(key)?[..]) {
            (None, None, []) => Ok(vec![default; axes]),
            (None, None, [all]) => Ok(vec![*all; axes]),
            (None, None, each) => Ok(each.to_vec()),
            (h, w, _) => Ok(vec![h.unwrap_or(default), w.unwrap_or(default)]),
        }
    }

    /// The same as a key: a scalar where the axes agree, and nothing where that is the default.
    pub fn window_key(&mut self, key: &str, default: usize) -> Result<Value, String> {
        Ok(match self.per_axis(key, 1, default)?[..] {
            [all] if all == default => Value::Null,
            [all] => all.into(),
            ref each => each.into(),
        })
    }
}
