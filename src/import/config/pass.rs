//! The distinct ops of a pass, with their counts. Their sizes are expressions of the variables.

use indexmap::IndexMap;
use serde_json::Value;

use crate::import::call::{Call, Problem, Term};
use crate::tensor::DType;

pub const TOKENS: &str = "batch * tokens";
/// The new tokens and those of the cache.
pub const ALL_TOKENS: &str = "batch * (cached + tokens)";

pub struct Pass {
    dtype: DType,
    /// Equal ops are one call, which has all of their names.
    calls: IndexMap<Problem, Call>,
    has_cache: bool,
    pub warnings: Vec<String>,
}

pub struct Attention {
    pub heads: u64,
    pub kv_heads: u64,
    pub size: u64,
    pub v_size: u64,
    pub is_causal: bool,
    pub window: Option<u64>,
    pub softcap: Option<f64>,
}

impl Attention {
    pub fn new(heads: u64, size: u64, is_causal: bool) -> Self {
        Self { heads, kv_heads: heads, size, v_size: size, is_causal, window: None, softcap: None }
    }
}

fn formula(text: impl Into<Value>) -> Term {
    Term::Fixed(text.into())
}

impl Pass {
    pub fn new(dtype: DType) -> Self {
        Self { dtype, calls: IndexMap::new(), has_cache: false, warnings: Vec::new() }
    }

    /// Each with its default.
    pub fn variables(&self) -> &'static [(&'static str, usize)] {
        &[("batch", 1), ("tokens", 512), ("cached", 0)][..2 + usize::from(self.has_cache)]
    }

    pub fn calls(&self) -> Vec<&Call> {
        self.calls.values().collect()
    }

    fn start(&self, op: &'static str) -> Call {
        let mut call = Call::new(op, String::new(), self.dtype);
        call.step(op, &["y"]);
        call
    }

    fn add(&mut self, name: &str, call: Call) {
        let known = self.calls.entry(call.problem.clone()).or_insert(Call { count: 0, ..call });
        known.count += 1;
        match &mut known.name {
            Some(names) if names.split(", ").any(|known| known == name) => {}
            Some(names) => *names += &format!(", {name}"),
            None => known.name = Some(name.into()),
        }
    }

    /// A layer from `inputs` features to `outputs`, for each of `rows`.
    pub fn linear(&mut self, name: &str, rows: &str, [inputs, outputs]: [u64; 2], has_bias: bool) {
        let mut call = self.start("gemm");
        let k = call.field("k", inputs);
        let n = call.field("n", outputs);
        call.input("a", "x", vec![formula(rows), k.clone()], self.dtype);
        call.input("b", "w", vec![n.clone(), k], self.dtype).is_static = true;
        call.key("trans_b", formula(true));
        if has_bias {
            call.qualify("bias");
            call.input("bias", "bias", vec![n], self.dtype).is_static = true;
        }
        self.add(name, call);
    }

    /// Each token goes through `chosen` of the experts, which share the tokens evenly.
    pub fn experts(&mut self, name: &str, experts: u64, chosen: u64, [inputs, outputs]: [u64; 2]) {
        let mut call = self.start("grouped_gemm");
        let k = call.field("k", inputs);
        let n = call.field("n", outputs);
        let rows = format!("{TOKENS} * {chosen}");
        call.input("a", "x", vec![formula(rows.as_str()), k.clone()], self.dtype);
        call.input("b", "w", vec![formula(experts), n, k], self.dtype).is_static = true;
        call.key("trans_b", formula(true));
        let share = format!("{rows} // {experts}");
        let odd = format!("({rows} % {experts})");
        let sizes = format!("[{share} + 1] * {odd} + [{share}] * ({experts} - {odd})");
        call.key("sizes", formula(format!("{{{{ {sizes} }}}}")));
        self.add(name, call);
    }

    /// `op` is `rms_norm` or `layer_norm`.
    pub fn norm(&mut self, name: &str, op: &'static str, rows: &str, width: u64, eps: f64) {
        let mut call = self.start(op);
        let n = call.field("n", width);
        call.input("x", "x", vec![formula(rows), n.clone()], self.dtype);
        call.input("scale", "scale", vec![n.clone()], self.dtype).is_static = true;
        if op == "layer_norm" {
            call.input("bias", "bias", vec![n], self.dtype).is_static = true;
        }
        call.parameter("eps", eps);
        self.add(name, call);
    }

    pub fn attention(&mut self, attention: Attention) -> Result<(), String> {
        let Attention { heads, kv_heads, size, v_size, is_causal, window, softcap } = attention;
        if heads % kv_heads != 0 || size == 0 {
            return Err(format!(
                "{heads} heads of size {size} cannot share {kv_heads} heads of keys"
            ));
        }
        self.has_cache |= is_causal;
        let keys = if is_causal { "cached + tokens" } else { "tokens" };
        let mut call = self.start("attention");
        for (port, tokens, heads, size) in [
            ("q", "tokens", heads, size),
            ("k", keys, kv_heads, size),
            ("v", keys, kv_heads, v_size),
        ] {
            let shape = vec![formula("batch"), formula(tokens), formula(heads), formula(size)];
            call.input(port, port, shape, self.dtype);
        }
        call.key("order", formula("bshd"));
        if is_causal {
            call.key("causal", formula("bottom_right"));
        }
        // Libraries decline a window, so one that hides no key is left out.
        if let Some(size) = window {
            call.key("window", formula(format!("{{{{ {size} if {keys} > {size} else none }}}}")));
        }
        if let Some(cap) = softcap {
            call.key("softcap", formula(cap));
        }
        self.add(if window.is_some() { "sliding attention" } else { "attention" }, call);
        Ok(())
    }
}
