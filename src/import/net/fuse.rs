//! `--fuse`: folds batch norms, scales, biases, residuals and activations into the product before.

use serde_json::{Value, json};

use super::{Constant, Layer, Net, Origin};

/// Folding holds several numbers for each channel, even where the file holds none.
const MOST_CHANNELS: usize = 1 << 22;

/// y = factor·x + offset, for each channel. Absent for seeded weights, which have no values.
type Affine = Option<Vec<(f64, f64)>>;

impl Net {
    pub(super) fn fuse(&mut self) -> Result<(), String> {
        let readers = self.readers();
        for mut layer in std::mem::take(&mut self.layers) {
            let is_open = |earlier: &Layer| {
                matches!(earlier.op, "conv" | "gemm" | "fully_connected")
                    && !earlier.keys.contains_key("activation")
                    && readers.get(&earlier.out[0]) == Some(&1)
                    && layer.reads().any(|name| *name == earlier.out[0])
            };
            if let Some(position) = self.layers.iter().rposition(is_open)
                && let Some(fused) = self.merged(self.layers[position].clone(), &layer)?
            {
                // In the later layer's place, a residual has been computed.
                self.layers.remove(position);
                layer = Layer { out: layer.out, ..fused };
                self.bind(&mut layer)?.outputs().map_err(|error| error.cause)?;
            }
            self.layers.push(layer);
        }
        self.prune();
        Ok(())
    }

    fn merged(&mut self, mut product: Layer, next: &Layer) -> Result<Option<Layer>, String> {
        let result = self.tensors[&product.out[0]].desc.clone();
        let is_first = next.inputs[0].1 == product.out[0];
        if !result.dtype.is_float()
            || next.out.len() > 1
            || self.tensors[&next.out[0]].desc != result
        {
            return Ok(None);
        }
        if let Some((kind, alpha)) = self.activation(next).filter(|_| is_first) {
            product.keys.insert("activation".into(), kind);
            product.keys.extend(alpha.map(|alpha| ("activation_alpha".into(), alpha)));
            return Ok(Some(product));
        }
        let addend = if product.op == "conv" { "residual" } else { "c" };
        if product.keys.contains_key(addend) {
            return Ok(None);
        }
        let axis = if product.op == "conv" { 1 } else { result.rank() - 1 };
        // The other operand may be a number.
        let other = next.reads().find(|name| **name != product.out[0]).map(String::as_str);
        let channels = result.shape[axis];
        if channels > MOST_CHANNELS {
            return Ok(None);
        }
        // Whether a tensor, broadcast to the result, varies along the channels alone.
        let is_per_channel = |name: &str| {
            let view = self.tensors[name].desc.broadcast_to(&result.shape);
            let varies = |(at, (size, stride)): (usize, (&usize, &usize))| {
                at != axis && *size > 1 && *stride > 0
            };
            self.is_weight(name)
                && view.is_some_and(|view| {
                    !view.shape.iter().zip(&view.strides).enumerate().any(varies)
                })
        };
        let is_channel_op = is_first
            && axis == 1
            && next.keys.get("training").is_none()
            && next.reads().skip(1).all(|name| self.is_weight(name));
        let weights = match (next.op, other) {
            ("add", Some(bias)) if is_per_channel(bias) => [None, other, None, None],
            ("mul", Some(scale)) if is_per_channel(scale) => [other, None, None, None],
            ("batch_norm" | "scale", _) if is_channel_op => {
                ["scale", "bias", "mean", "variance"].map(|port| next.input(port))
            }
            ("add", Some(other))
                if product.op != "fully_connected"
                    && self.tensors[other].desc.shape == result.shape =>
            {
                product.keys.insert(addend.into(), other.into());
                return Ok(Some(product));
            }
            _ => return Ok(None),
        };
        let eps = next.keys.get("eps").and_then(Value::as_f64).unwrap_or(0.0);
        self.apply(product, self.affine(weights, eps, channels)?, channels)
    }

    /// The keys `activation` and `activation_alpha` that stand for a layer.
    fn activation(&self, layer: &Layer) -> Option<(Value, Option<Value>)> {
        let bound = |port| self.number_at(layer, port);
        match layer.op {
            "activation" => Some((layer.keys["kind"].clone(), layer.keys.get("alpha").cloned())),
            "clip" if bound("min") == Some(0.0) => {
                let ceiling = bound("max").filter(|max| max.is_finite() && *max > 0.0)?;
                Some((json!("clipped_relu"), Some(json!(ceiling))))
            }
            _ => None,
        }
    }

    /// One value for each channel, from a constant that has one or that many.
    fn per_channel(
        &self,
        name: Option<&str>,
        default: f64,
        channels: usize,
    ) -> Result<Option<Vec<f64>>, String> {
        let Some(name) = name else { return Ok(Some(vec![default; channels])) };
        let values = self.given(name).map(Constant::values).transpose()?;
        Ok(values.map(|values| values.into_iter().cycle().take(channels).collect()))
    }

    /// From a scale, a bias, a mean and a variance.
    fn affine(
        &self,
        names: [Option<&str>; 4],
        eps: f64,
        channels: usize,
    ) -> Result<Affine, String> {
        let read = |which: usize, default| self.per_channel(names[which], default, channels);
        let (Some(scale), Some(bias), Some(mean), Some(variance)) =
            (read(0, 1.0)?, read(1, 0.0)?, read(2, 0.0)?, read(3, 1.0)?)
        else {
            return Ok(None);
        };
        let of_channel = |channel: usize| {
            let factor = scale[channel] / (variance[channel] + eps).sqrt();
            (factor, bias[channel] - factor * mean[channel])
        };
        Ok(Some((0..channels).map(of_channel).collect()))
    }

    /// Gives the product weights and a bias that have `affine` in them, if it can.
    fn apply(
        &mut self,
        mut product: Layer,
        affine: Affine,
        channels: usize,
    ) -> Result<Option<Layer>, String> {
        let port = if product.op == "gemm" { "b" } else { "w" };
        let weights = product.input(port).unwrap_or_default().to_owned();
        let bias_name = format!("{}/bias", product.out[0]);
        let Some(affine) = affine else {
            if self.tensors[&weights].origin != Origin::Seeded {
                return Ok(None);
            } else if product.input("bias").is_none() {
                product.keys.insert("bias".into(), self.seeded(&bias_name, &[channels])?.into());
            }
            return Ok(Some(product));
        };
        let Some(bias) = self.per_channel(product.input("bias"), 0.0, channels)? else {
            return Ok(None);
        };
        let dtype = self.tensors[&weights].desc.dtype;
        if affine.iter().any(|(factor, _)| *factor != 1.0) {
            let Some(old) = self.given(&weights) else { return Ok(None) };
            // How many elements in a row belong to one channel of the output.
            let run = match (product.op, product.keys.contains_key("trans_b")) {
                ("gemm", false) => 1,
                ("gemm", true) => old.shape[old.shape.len() - 1],
                _ => old.shape[1..].iter().product(),
            };
            let mut values = old.values()?;
            for (chunk, (factor, _)) in values.chunks_mut(run.max(1)).zip(affine.iter().cycle()) {
                chunk.iter_mut().for_each(|value| *value *= factor);
            }
            let scaled = Constant::of_values(dtype, old.shape.clone(), &values);
            let name = self.new_constant(&format!("{weights}/fused"), scaled)?;
            product.keys.insert(port.into(), name.into());
        }
        let bias: Vec<f64> =
            bias.iter().zip(&affine).map(|(old, (factor, offset))| old * factor + offset).collect();
        let bias = Constant::of_values(dtype, vec![channels], &bias);
        product.keys.insert("bias".into(), self.new_constant(&bias_name, bias)?.into());
        Ok(Some(product))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_product_that_a_number_scales_keeps_its_own_step() {
        let mut net = Net::default();
        let a = net.seeded("a", &[2, 3]).unwrap();
        let b = net.seeded("b", &[3, 4]).unwrap();
        net.add("gemm", json!({"a": a, "b": b}), &["product"]).unwrap();
        net.add("mul", json!({"a": "product", "b": -1}), &["y"]).unwrap();
        net.output("y").unwrap();
        net.fuse().unwrap();
        assert_eq!(Vec::from_iter(net.layers.iter().map(|layer| layer.op)), ["gemm", "mul"]);
    }
}
