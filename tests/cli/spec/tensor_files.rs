//! Tensors from `.npy` and safetensors files, and `--dump`.

use crate::support::{Folder, assert_contains};

fn npy(descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': '{descr}', 'fortran_order': {fortran_order}, 'shape': {shape}}}");
    [b"\x93NUMPY\x01\0\x76\0", format!("{header:117}\n").as_bytes(), data].concat()
}

fn safetensors(header: &str, data: &[u8]) -> Vec<u8> {
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), data].concat()
}

fn folder(tensor: &str) -> Folder {
    let folder = Folder::new();
    let steps = "steps: [{permute: {x: x, axes: [0, 1]}, out: y}]";
    folder.write("é/spec.yaml", format!("tensors: {{x: {tensor}}}\n{steps}"));
    let by_column = [1.0, 4.0, 2.0, 5.0, 3.0, 6.0f64];
    folder.write(
        "é/x.npy",
        npy(">f8", "True", "(2, 3)", by_column.map(f64::to_be_bytes).as_flattened()),
    );
    let halves = [9.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0].map(|v| half::bf16::from_f32(v).to_le_bytes());
    let header = r#"{"__metadata__": {"format": "pt"},
        "first": {"dtype": "F8_E4M3", "shape": [2], "data_offsets": [0, 2]},
        "layer.w": {"dtype": "BF16", "shape": [2, 3], "data_offsets": [2, 14]}}"#;
    folder.write("é/x.safetensors", safetensors(header, halves.as_flattened()));
    folder
}

#[test]
fn every_source_gives_the_same_values_in_logical_order() {
    let values = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0].map(f32::to_le_bytes);
    let expected = npy("<f4", "False", "(2, 3, )", values.as_flattened());
    for (tensor, arguments) in [
        ("{file: x.npy}", ""),
        ("{file: x.npy, dtype: bf16, strides: [1, 4]}", ""),
        ("{file: 'x.safetensors:layer.w'}", "--set dtype=bf16"),
        ("[2, 3]", "--input x=é/x.npy"),
        ("{shape: [2, 3], fill: {constant: 0}}", "--input x=é/x.safetensors:layer.w"),
    ] {
        let folder = folder(tensor);
        folder
            .opseq(&format!("run é/spec.yaml --device cpu --check-only --dump out {arguments}"))
            .exits(0);
        for file in ["out/x.npy", "out/y.npy"] {
            assert_eq!(std::fs::read(folder.path().join(file)).unwrap(), expected, "{tensor}");
        }
    }
}

#[test]
fn a_file_that_does_not_fit_is_refused_before_any_run() {
    let folder = folder("[2, 3]");
    let huge = "(4294967296, 4294967296)";
    for (contents, message) in [
        (npy("<f4", "False", "(3, 2)", &[0; 24]), "`x` is [2, 3], but bad.npy holds [3, 2]"),
        (npy("<f4", "False", "(2, 3)", &[0; 23]), "cut short"),
        (npy("<c8", "False", "(2, 3)", &[0; 48]), "no type like"),
        (npy("<f4", "False", huge, &[]), "damaged"),
        (b"\x93NUMPY\x02\0\xff\xff\xff\xff".to_vec(), "damaged"),
        (b"1,2,3".to_vec(), "not an .npy file"),
    ] {
        folder.write("bad.npy", contents);
        assert_contains(
            &folder.opseq("validate é/spec.yaml --input x=bad.npy").exits(2).stderr,
            message,
        );
    }
    let output = folder.opseq("validate é/spec.yaml --input x=é/x.safetensors:layers.w").exits(2);
    assert_contains(&output.stderr, "did you mean `layer.w`?");
}
