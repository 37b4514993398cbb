//! ONNX's attention and rotary embedding.

use serde_json::{Value, json};

use super::Converter;
use super::node::Conversion;

pub fn converter(op_type: &str) -> Option<Converter> {
    Some(match op_type {
        "Attention" => attention,
        "RotaryEmbedding" => rope,
        _ => return None,
    })
}

/// `[batch, sequence, heads·size]` as `[batch, sequence, heads, size]`. Four axes stay as they are.
fn by_head(c: &mut Conversion, input: usize, heads: Option<i64>) -> Result<String, String> {
    if c.desc(input)?.rank() != 3 {
        return Ok(c.input(input).into());
    }
    let heads = heads.filter(|heads| *heads > 0).ok_or("it does not give the number of heads")?;
    c.step("reshape", json!({"x": c.input(input), "shape": [0, 0, heads, -1]}))
}

/// Gives the first output as many axes as the first input has.
fn finish_by_head(c: &mut Conversion, op: &'static str, mut keys: Value) -> Result<(), String> {
    if c.desc(0)?.rank() != 3 {
        return c.finish(op, keys);
    }
    keys["order"] = "bshd".into();
    let result = c.step(op, keys)?;
    c.finish("reshape", json!({"x": result, "shape": [0, 0, -1]}))
}

/// The keys or the values, after those of the cache, which is also an output.
fn with_cache(c: &mut Conversion, input: usize, heads: Option<i64>) -> Result<String, String> {
    let mut all = by_head(c, input, heads)?;
    let present = c.node.outputs.get(input).filter(|name| !name.is_empty());
    let past = c.optional(input + 3);
    // The cache always has its heads before its positions.
    let turns = c.desc(input)?.rank() == 3 && (past.is_some() || present.is_some());
    let turned = |c: &mut Conversion, x: String| match turns {
        true => c.step("permute", json!({"x": x, "axes": [0, 2, 1, 3]})),
        false => Ok(x),
    };
    all = turned(c, all)?;
    if let Some(past) = past {
        all = c.step("concat", json!({"inputs": [past, all], "axis": 2}))?;
    }
    if let Some(present) = present {
        c.net.rename(&all, present)?;
    }
    turned(c, all)
}

fn attention(c: &mut Conversion) -> Result<(), String> {
    // Scores are never kept narrower than f32, and the output of the scores is refused.
    c.attribute("softmax_precision");
    c.attribute("qk_matmul_output_mode");
    if c.optional(6).is_some() {
        return Err("`nonpad_kv_seqlen` is not supported".into());
    }
    let heads = c.integer("q_num_heads")?;
    let kv_heads = c.integer("kv_num_heads")?;
    let mut keys = json!({
        "q": by_head(c, 0, heads)?,
        "k": with_cache(c, 1, kv_heads)?,
        "v": with_cache(c, 2, kv_heads)?,
        "mask": c.optional(3),
        "scale": c.real("scale")?,
        "softcap": c.real("softcap")?.filter(|cap| *cap > 0.0),
    });
    if c.switch("is_causal")?.is_some() {
        let tokens = |input| c.shape(input).map(|shape| shape.into_iter().nth_back(1));
        keys["causal"] = match c.optional(4) {
            None => "top_left".into(),
            Some(_) if tokens(0)? == tokens(1)? => "bottom_right".into(),
            Some(_) => return Err("with a cache, `is_causal` needs a key for each query".into()),
        };
    }
    finish_by_head(c, "attention", keys)
}

fn rope(c: &mut Conversion) -> Result<(), String> {
    let heads = c.integer("num_heads")?;
    let keys = json!({
        "x": by_head(c, 0, heads)?,
        "cos": c.input(1),
        "sin": c.input(2),
        "positions": c.optional(3),
        "rotary_dim": c.integer("rotary_embedding_dim")?.filter(|size| *size != 0),
        "interleaved": c.switch("interleaved")?,
    });
    finish_by_head(c, "rope", keys)
}
