//! x·cos + concat(−x's second half, x's first half)·sin, with tables as wide as a head.

use serde_json::json;

use super::{Finder, Layer, Step};
use crate::import::net::reshaped;

fn is_along_last_axis(finder: &Finder, layer: &Layer) -> bool {
    let rank = finder.shape(&layer.inputs[0].1).len() as i64;
    layer.keys.get("axis").is_some_and(|axis| *axis == -1 || *axis == rank - 1)
}

fn is_dense(slice: &Layer) -> bool {
    slice.keys.get("steps").is_none_or(|steps| *steps == json!([1]))
}

/// Whether a tensor is the first half of x's last axis, or the second.
fn is_half(finder: &Finder, name: &str, x: &str, which: usize) -> Option<()> {
    let (size, rows) = finder.shape(x).split_last()?;
    let cut = finder.net.layers.iter().rfind(|layer| layer.out.iter().any(|out| out == name))?;
    let is_placed = match cut.op {
        "slice" => cut.keys["starts"] == json!([which * size / 2]) && is_dense(cut),
        "split" => cut.out.len() == 2 && cut.out[which] == name,
        _ => false,
    };
    let has_shape = size % 2 == 0 && finder.shape(name) == [rows, &[size / 2]].concat();
    (is_placed && has_shape && cut.input("x") == Some(x)).then_some(())
}

fn is_turned(finder: &Finder, name: &str, x: &str) -> Option<()> {
    let join = finder.made_by(name, "concat").filter(|join| is_along_last_axis(finder, join))?;
    let [(_, negated), (_, first)] = &join.inputs[..] else { return None };
    let (second, _) =
        finder.scaled(finder.maker(negated)?).filter(|(_, factor)| *factor == -1.0)?;
    is_half(finder, first, x, 0).and(is_half(finder, second, x, 1))
}

/// Whether each row of a table holds the same values twice, as the op takes for granted.
fn repeats(finder: &Finder, table: &str) -> Option<()> {
    let mut name = table;
    let width = *finder.shape(table).last().filter(|width| **width > 0)?;
    while let Some(layer) = finder.maker(name) {
        let is_of_last = || is_along_last_axis(finder, layer);
        name = match (layer.op, &layer.inputs[..]) {
            ("concat", [(_, a), (_, b)]) => return (a == b && is_of_last()).then_some(()),
            ("math" | "cast" | "reshape" | "tile", _) => layer.input("x")?,
            ("gather", [(_, x), _]) if finder.shape(x).len() > 1 && !is_of_last() => x,
            ("slice", [(_, x)]) if is_dense(layer) => x,
            _ => finder.scaled(layer)?.0,
        };
        (finder.shape(name).last() == Some(&width)).then_some(())?;
    }
    let values = finder.net.given(name)?.values().ok()?;
    values.chunks(width).all(|row| row[..width / 2] == row[width / 2..]).then_some(())
}

/// The first half of each row, as `[batch, sequence, pairs]`.
fn half(finder: &mut Finder, table: &str, shape: [usize; 3]) -> Option<String> {
    if !finder.halves.contains_key(table) {
        let keys = json!({"x": table, "starts": [0], "ends": [shape[2]], "axes": [-1]});
        let cut = finder.add(table, "slice", keys)?;
        let rows = finder.add(table, "reshape", reshaped(&cut, &shape))?;
        finder.halves.insert(table.into(), rows);
    }
    finder.halves.get(table).cloned()
}

pub fn rope(finder: &mut Finder, layer: &Layer) -> Option<Step> {
    let [x, cos, sin] = layer.either_way("add").into_iter().find_map(|[straight, turned]| {
        let turned = finder.maker(turned)?.either_way("mul");
        finder.maker(straight)?.either_way("mul").into_iter().find_map(|[x, cos]| {
            let [_, sin] =
                turned.iter().find(|[turned, _]| is_turned(finder, turned, x).is_some())?;
            repeats(finder, cos).and(repeats(finder, sin))?;
            Some([x, cos, sin].map(str::to_owned))
        })
    })?;
    let [_, second, third, size] = *finder.shape(&x) else { return None };
    let table = finder.shape(&cos);
    let spread = [&vec![1; 4usize.checked_sub(table.len())?], table].concat();
    let (order, shape) = match spread[..] {
        _ if table != finder.shape(&sin) || spread[3] != size => return None,
        [batch, 1, tokens, _] if tokens == third => (None, [batch, tokens, size / 2]),
        [batch, tokens, 1, _] if tokens == second => (Some("bshd"), [batch, tokens, size / 2]),
        _ => return None,
    };
    let cos = half(finder, &cos, shape)?;
    let sin = half(finder, &sin, shape)?;
    Some(("rope", json!({"x": x, "cos": cos, "sin": sin, "order": order})))
}
