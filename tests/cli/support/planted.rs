//! Specs round the kernels in tests/kernels, which have faults to order, for each device at hand.

use super::{Folder, Output, project_text, promised_gpu};

/// In the order of product.h's enum.
const FAULTS: &str = "none zeros constant one_nan one_infinity transposed no_last_row no_last_tile no_bias \
    one_misplaced tf32 split_sum no_last_64th past_the_end alters_input reads_c adds_past_the_end";
/// In the order of copy.h's enum.
const MISHAPS: &str =
    "none zeros doubles crashes never_ends first_call_only prints copies_one_more crashes_later";

pub struct Target {
    pub device: String,
}

/// The CPU, and a GPU if one is promised.
pub fn targets() -> Vec<Target> {
    let gpu = promised_gpu().map(|device| Target { device });
    std::iter::once(Target::cpu()).chain(gpu).collect()
}

impl Target {
    pub fn cpu() -> Self {
        Self { device: "cpu".into() }
    }

    pub fn is_cpu(&self) -> bool {
        self.device == "cpu"
    }

    /// `body` with the kernel `product`, a gemm whose fault is the variable `fault`.
    pub fn with_product(&self, body: &str) -> Folder {
        let scalars = "{i32: m}, {i32: n}, {i32: k}, {f32: beta}";
        let args = format!("{}, {scalars}, a, b, c, bias, out", code_of("fault", FAULTS));
        self.folder(body, "product", "gemm", "a", &args)
    }

    /// `body` with the kernel `copy`, which stands in for `op` and whose fault is the variable `mishap`.
    pub fn with_copy(&self, op: &str, body: &str) -> Folder {
        self.folder(
            body,
            "copy",
            op,
            "x",
            &format!("{}, {{i64: x.size}}, x, out", code_of("mishap", MISHAPS)),
        )
    }

    fn folder(&self, body: &str, name: &str, op: &str, port: &str, args: &str) -> Folder {
        let (extension, geometry) =
            if self.is_cpu() { ("c", "") } else { ("cu", "grid: [1024], block: [128],") };
        let dtype = format!("\"{{{{ {{'f32': 0, 'f16': 1, 'bf16': 2}}[{port}.dtype] }}}}\"");
        let folder = Folder::with_spec(&format!(
            "{body}\nkernels:\n  {name}: {{op: {op}, file: {name}.{extension}, defines: {{DTYPE: {dtype}}}, {geometry} args: [{args}]}}\n"
        ));
        let read = |header: &str| project_text(&format!("tests/kernels/{header}.h"));
        folder.write("common.h", read("common"));
        folder.write(&format!("{name}.{extension}"), read(name));
        folder
    }

    pub fn run(&self, folder: &Folder, flags: &str) -> Output {
        folder.opseq(&format!("run spec.yaml --device {} --format json {flags}", self.device))
    }
}

/// The argument that holds a variable's position among `names`.
fn code_of(variable: &str, names: &str) -> String {
    let codes: Vec<_> = names
        .split_whitespace()
        .enumerate()
        .map(|(code, name)| format!("'{name}': {code}"))
        .collect();
    format!("{{i32: \"{{{{ {{{}}}[{variable}] }}}}\"}}", codes.join(", "))
}
