//! softmax(q·kᵀ·scale + mask)·v, and the copies round it that the op makes needless.

use serde_json::{Value, json};

use super::{Finder, Layer, Step};
use crate::import::net::{Constant, pair, reshaped};

/// No model puts more layers between the scores' product and their softmax.
const DEEPEST: usize = 6;
const SWAP_HEADS: [usize; 4] = [0, 2, 1, 3];

struct Scores {
    q: String,
    transposed_k: String,
    scale: f64,
    masks: Vec<Mask>,
}

enum Mask {
    Added(String),
    /// The scores become `low` where the condition is `hides`.
    Chosen {
        condition: String,
        hides: bool,
        low: f64,
    },
}

fn plain_product(layer: &Layer) -> Option<[&str; 2]> {
    layer.either_way("gemm").first().copied().filter(|_| layer.keys.len() == 2)
}

fn scores(finder: &Finder, name: &str, depth: usize) -> Option<Scores> {
    let layer = finder.maker(name).filter(|_| depth < DEEPEST && finder.is_read_once(name))?;
    let before = |name: &str| scores(finder, name, depth + 1);
    let masked = |name: &str, mask| {
        let mut scores = before(name)?;
        scores.masks.push(mask);
        Some(scores)
    };
    if let Some((x, factor)) = finder.scaled(layer) {
        let scores = before(x).filter(|scores| scores.masks.is_empty())?;
        return Some(Scores { scale: scores.scale * factor, ..scores });
    }
    match layer.op {
        "cast" => before(layer.input("x")?),
        "add" => (layer.either_way("add").into_iter())
            .find_map(|[x, mask]| masked(x, Mask::Added(mask.into()))),
        "select" => [("a", "b"), ("b", "a")].into_iter().find_map(|(x, other)| {
            // Adding so low a number leaves nothing of a score either.
            let low = finder.net.number_at(layer, other).filter(|low| *low < -6e4)?;
            let condition = layer.input("condition")?.into();
            masked(layer.input(x)?, Mask::Chosen { condition, hides: other == "a", low })
        }),
        _ => {
            let [(q, of_q), (k, of_k)] = plain_product(layer)?.map(|name| finder.unscaled(name));
            Some(Scores {
                q: q.into(),
                transposed_k: k.into(),
                scale: of_q * of_k,
                masks: Vec::new(),
            })
        }
    }
}

/// Looks through casts, and through PyTorch's turning of an empty row's NaN into 0, as the op does too.
fn softmax<'a>(finder: &'a Finder, name: &str) -> Option<&'a Layer> {
    let layer = finder.maker(name).filter(|_| finder.is_read_once(name))?;
    match layer.op {
        "cast" => softmax(finder, layer.input("x")?),
        "select" if finder.net.number_at(layer, "a")? == 0.0 => {
            let x = layer.input("b")?;
            let test = finder.maker(layer.input("condition")?)?;
            let is_nan =
                test.either_way("compare").contains(&[x, x]) && test.keys["mode"] == "not_equal";
            finder.made_by(x, "softmax").filter(|_| is_nan && finder.readers.get(x) == Some(&3))
        }
        op => (op == "softmax").then_some(layer),
    }
}

fn permuted(finder: &Finder, name: &str) -> Option<(String, Vec<usize>)> {
    let layer = finder.made_by(name, "permute")?;
    Some((layer.input("x")?.into(), serde_json::from_value(layer.keys["axes"].clone()).ok()?))
}

fn untransposed(finder: &mut Finder, name: &str) -> Option<String> {
    let [batch, heads, size, keys] = *finder.shape(name) else { return None };
    // PyTorch's dynamo exporter transposes with the batch and the heads as one axis.
    let through_three_axes = || {
        let (flat, axes) = permuted(finder, finder.argument(name, "reshape")?)?;
        let k = finder.argument(&flat, "reshape")?;
        let fits = finder.shape(k) == [batch, heads, keys, size]
            && finder.shape(&flat)[1..] == [keys, size];
        (fits && axes == [0, 2, 1]).then(|| k.to_owned())
    };
    if let Some(k) = through_three_axes() {
        return Some(k);
    }
    let (x, mut axes) = permuted(finder, name).unwrap_or((name.into(), vec![0, 1, 2, 3]));
    axes.swap(2, 3);
    if axes.is_sorted() {
        Some(x)
    } else {
        finder.add(name, "permute", json!({"x": x, "axes": axes}))
    }
}

/// All the masks as one that is added, in the type of `q`.
fn joined(finder: &mut Finder, q: &str, masks: Vec<Mask>) -> Option<Value> {
    let dtype = finder.net.tensors[q].desc.dtype;
    let mut sum = None;
    for mask in masks {
        let term = match mask {
            Mask::Added(name) if finder.net.tensors[&name].desc.dtype == dtype => name,
            Mask::Added(name) => {
                finder.add(&name, "cast", json!({"x": name, "out_dtype": dtype}))?
            }
            Mask::Chosen { condition, hides, low } => {
                let low = Constant::of_values(dtype, Vec::new(), &[low]);
                let name = finder.net.new_constant(&format!("{condition}/low"), low).ok()?;
                let mut keys = if hides { pair(name, 0) } else { pair(0, name) };
                keys["condition"] = condition.as_str().into();
                finder.add(&condition, "select", keys)?
            }
        };
        sum = Some(match sum {
            Some(sum) => finder.add(&term, "add", pair(sum, &term))?,
            None => term,
        });
    }
    Some(json!(sum))
}

pub fn attention(finder: &mut Finder, layer: &Layer) -> Option<Step> {
    let [probabilities, v] = plain_product(layer)?;
    let softmax = softmax(finder, probabilities)?;
    let is_of_keys = softmax.keys.len() == 2 && softmax.keys.get("axis")? == 3;
    let Scores { q, transposed_k, scale, masks } =
        scores(finder, softmax.input("x")?, 0).filter(|_| is_of_keys)?;
    let k = untransposed(finder, &transposed_k)?;
    let mask = joined(finder, &q, masks)?;
    let is_usual = (scale * (*finder.shape(&q).last()? as f64).sqrt() - 1.0).abs() < 1e-6;
    let scale = (!is_usual).then_some(scale);
    Some(("attention", json!({"q": q, "k": k, "v": v, "mask": mask, "scale": scale})))
}

/// The keys of a reshape that gives each head once, where a tensor has each several times in a row.
fn unrepeated(finder: &Finder, name: &str) -> Option<Value> {
    let tiled = finder.argument(name, "reshape")?;
    let x = finder.argument(tiled, "tile")?;
    let [batch, heads, 1, keys, size] = *finder.shape(x) else { return None };
    let repeats = finder.shape(tiled)[2];
    let fits = finder.shape(tiled) == [batch, heads, repeats, keys, size]
        && finder.shape(name) == [batch, heads * repeats, keys, size];
    fits.then(|| reshaped(x, &[batch, heads, keys, size]))
}

/// The op shares keys between heads by itself, and reads the heads where the projections left them.
pub fn without_copies(finder: &mut Finder, layer: &Layer) -> Option<Step> {
    if layer.op != "attention" || layer.keys.contains_key("order") {
        return None;
    }
    let mut keys = Value::Object(layer.keys.clone());
    let [q, k, v] = [layer.input("q")?, layer.input("k")?, layer.input("v")?];
    if let [Some(fewer_k), Some(fewer_v)] = [k, v].map(|name| unrepeated(finder, name)) {
        keys["k"] = finder.add(k, "reshape", fewer_k)?.into();
        keys["v"] = finder.add(v, "reshape", fewer_v)?.into();
        return Some(("attention", keys));
    }
    for (port, name) in [("q", q), ("k", k), ("v", v)] {
        keys[port] = permuted(finder, name).filter(|(_, axes)| *axes == SWAP_HEADS)?.0.into();
    }
    keys["order"] = "bshd".into();
    finder.net.kind = "Attention".into();
    let result = finder.add(&layer.out[0], "attention", keys)?;
    Some(("permute", json!({"x": result, "axes": SWAP_HEADS})))
}

pub fn one_permute(finder: &mut Finder, layer: &Layer) -> Option<Step> {
    let (x, first) = permuted(finder, layer.input("x").filter(|_| layer.op == "permute")?)?;
    let second: Vec<usize> = serde_json::from_value(layer.keys["axes"].clone()).ok()?;
    let axes = Vec::from_iter(second.into_iter().map(|axis| first[axis]));
    Some(match axes.is_sorted() {
        true => ("reshape", json!({"x": x, "shape": vec![0; axes.len()]})),
        false => ("permute", json!({"x": x, "axes": axes})),
    })
}
