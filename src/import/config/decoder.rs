//! Llama and the decoders that follow it, layer by layer as transformers builds them.

use serde_json::json;

use super::Config;
use super::pass::{ALL_TOKENS, Attention, Pass, TOKENS};

pub const FAMILIES: [&str; 12] = [
    "llama",
    "mistral",
    "mixtral",
    "qwen2",
    "qwen2_moe",
    "qwen3",
    "qwen3_moe",
    "gemma",
    "gemma2",
    "gemma3_text",
    "deepseek_v2",
    "deepseek_v3",
];

struct Decoder<'a> {
    config: &'a Config,
    family: &'a str,
    pass: &'a mut Pass,
    hidden: u64,
    eps: f64,
}

pub fn add(config: &Config, family: &str, pass: &mut Pass) -> Result<(), String> {
    let config = &with_defaults(config, family);
    let hidden = config.size("hidden_size")?;
    let eps = config.eps("rms_norm_eps", 1e-6)?;
    let mut decoder = Decoder { config, family, pass, hidden, eps };
    let norms = if matches!(family, "gemma2" | "gemma3_text") { 4 } else { 2 };
    for layer in 0..config.layers("num_hidden_layers")? {
        (0..norms).for_each(|_| decoder.norm("norm", TOKENS, hidden));
        match family.starts_with("deepseek") {
            true => decoder.latent_attention()?,
            false => decoder.attention(layer)?,
        }
        match decoder.experts(layer)? {
            Some(experts) => decoder.mixture(experts)?,
            None => decoder.mlp("", config.size("intermediate_size")?)?,
        }
    }
    decoder.norm("norm", TOKENS, hidden);
    if config.scores_words(pass) {
        pass.linear("lm_head", TOKENS, [hidden, config.size("vocab_size")?], false);
    }
    Ok(())
}

/// Published files leave out keys that have these values, above all in a `text_config`.
fn with_defaults(config: &Config, family: &str) -> Config {
    let usual = match family {
        "gemma" => json!({"head_dim": 256}),
        "gemma2" => json!({"head_dim": 256, "sliding_window": 4096, "attn_logit_softcapping": 50}),
        "gemma3_text" => json!({
            "head_dim": 256,
            "num_attention_heads": 8,
            "num_key_value_heads": 4,
            "sliding_window": 4096,
            "vocab_size": 262_208,
        }),
        "mistral" => json!({"sliding_window": 4096}),
        "qwen3" => json!({"head_dim": 128}),
        _ => json!({}),
    };
    let mut keys = usual.as_object().cloned().unwrap_or_default();
    keys.extend(config.keys.clone());
    Config { keys, class: config.class.clone() }
}

impl Decoder<'_> {
    fn norm(&mut self, name: &str, rows: &str, width: u64) {
        self.pass.norm(name, "rms_norm", rows, width, self.eps);
    }

    fn window(&self, layer: u64) -> Result<Option<u64>, String> {
        let config = self.config;
        let kinds: Vec<String> = config.get("layer_types")?.unwrap_or_default();
        let first_other = config.get("max_window_layers")?.unwrap_or(28);
        let slides = match self.family {
            _ if !kinds.is_empty() => {
                kinds.get(layer as usize).is_some_and(|kind| kind == "sliding_attention")
            }
            "mistral" | "mixtral" => true,
            "gemma2" => layer.is_multiple_of(2),
            "gemma3_text" => !(layer + 1)
                .is_multiple_of(config.optional_size("sliding_window_pattern")?.unwrap_or(6)),
            _ if !config.switch("use_sliding_window", false)? => false,
            "qwen2_moe" => layer.is_multiple_of(2) && layer < first_other,
            "qwen3_moe" => true,
            _ => layer >= first_other,
        };
        if slides { config.optional_size("sliding_window") } else { Ok(None) }
    }

    fn attention(&mut self, layer: u64) -> Result<(), String> {
        let config = self.config;
        let heads = config.size("num_attention_heads")?;
        let kv_heads = config.optional_size("num_key_value_heads")?.unwrap_or(heads);
        let size = config.optional_size("head_dim")?.unwrap_or(self.hidden / heads);
        let has_bias = config.switch("attention_bias", false)?;
        let has_qkv_bias =
            has_bias || config.switch("qkv_bias", self.family.starts_with("qwen2"))?;
        for (name, heads) in [("q_proj", heads), ("k_proj", kv_heads), ("v_proj", kv_heads)] {
            self.pass.linear(name, TOKENS, [self.hidden, heads * size], has_qkv_bias);
        }
        if matches!(self.family, "qwen3" | "qwen3_moe" | "gemma3_text") {
            self.norm("q_norm", &format!("{TOKENS} * {heads}"), size);
            self.norm("k_norm", &format!("{TOKENS} * {kv_heads}"), size);
        }
        let is_causal = !config.switch("use_bidirectional_attention", false)?;
        let window = self.window(layer)?;
        if window.is_some() && !is_causal {
            return Err("a sliding window that looks both ways is not supported".into());
        }
        let softcap = config.get("attn_logit_softcapping")?.filter(|cap| *cap > 0.0);
        let plain = Attention::new(heads, size, is_causal);
        self.pass.attention(Attention { kv_heads, window, softcap, ..plain })?;
        self.pass.linear("o_proj", TOKENS, [heads * size, self.hidden], has_bias);
        Ok(())
    }

    /// The cache holds the compressed keys and values, and each pass expands all of them.
    fn latent_attention(&mut self) -> Result<(), String> {
        let config = self.config;
        let heads = config.size("num_attention_heads")?;
        let unturned = config.size("qk_nope_head_dim")?;
        let turned = config.size("qk_rope_head_dim")?;
        let v_size = config.size("v_head_dim")?;
        let rank = config.size("kv_lora_rank")?;
        let has_bias = config.switch("attention_bias", false)?;
        let size = unturned + turned;
        if let Some(q_rank) = config.optional_size("q_lora_rank")? {
            self.pass.linear("q_a_proj", TOKENS, [self.hidden, q_rank], has_bias);
            self.norm("q_a_layernorm", TOKENS, q_rank);
            self.pass.linear("q_b_proj", TOKENS, [q_rank, heads * size], false);
        } else {
            self.pass.linear("q_proj", TOKENS, [self.hidden, heads * size], false);
        }
        self.pass.linear("kv_a_proj", TOKENS, [self.hidden, rank + turned], has_bias);
        self.norm("kv_a_layernorm", TOKENS, rank);
        self.pass.linear("kv_b_proj", ALL_TOKENS, [rank, heads * (unturned + v_size)], false);
        self.pass.attention(Attention { v_size, ..Attention::new(heads, size, true) })?;
        self.pass.linear("o_proj", TOKENS, [heads * v_size, self.hidden], has_bias);
        Ok(())
    }

    fn mlp(&mut self, prefix: &str, inner: u64) -> Result<(), String> {
        let has_bias = self.config.switch("mlp_bias", false)?;
        let up = [self.hidden, inner];
        for (name, sizes) in
            [("gate_proj", up), ("up_proj", up), ("down_proj", [inner, self.hidden])]
        {
            self.pass.linear(&format!("{prefix}{name}"), TOKENS, sizes, has_bias);
        }
        Ok(())
    }

    /// How many experts a layer has, unless it is dense.
    fn experts(&self, layer: u64) -> Result<Option<u64>, String> {
        let config = self.config;
        let dense: Vec<u64> = config.get("mlp_only_layers")?.unwrap_or_default();
        let is_sparse = layer >= config.get("first_k_dense_replace")?.unwrap_or(0)
            && (layer + 1)
                .is_multiple_of(config.optional_size("decoder_sparse_step")?.unwrap_or(1))
            && !dense.contains(&layer);
        let key = ["n_routed_experts", "num_experts", "num_local_experts"]
            .into_iter()
            .find(|key| config.has(key));
        match key.filter(|_| is_sparse).map(|key| config.size(key)).transpose()? {
            Some(4097..) => Err("it is past the limit of 4,096 experts".into()),
            experts => Ok(experts),
        }
    }

    fn mixture(&mut self, experts: u64) -> Result<(), String> {
        let config = self.config;
        let chosen = config.size("num_experts_per_tok")?;
        let inner = match self.family {
            "mixtral" => config.size("intermediate_size")?,
            _ => config.size("moe_intermediate_size")?,
        };
        self.pass.linear("router", TOKENS, [self.hidden, experts], false);
        self.pass.experts("experts' gate_up_proj", experts, chosen, [self.hidden, 2 * inner]);
        self.pass.experts("experts' down_proj", experts, chosen, [inner, self.hidden]);
        if self.family == "qwen2_moe" {
            self.pass.linear("shared_expert_gate", TOKENS, [self.hidden, 1], false);
            self.mlp("shared ", config.size("shared_expert_intermediate_size")?)?;
        } else if let Some(shared @ 1..) = config.get::<u16>("n_shared_experts")? {
            self.mlp("shared ", u64::from(shared) * inner)?;
        }
        Ok(())
    }
}
