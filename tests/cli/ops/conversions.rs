//! Portable kernels convert between types as the host does, to the bit. The checker alone would let a
//! tie go either way.

use crate::support::{Folder, left_out, promised_devices};

const TYPES: [&str; 6] = ["f16", "bf16", "f8e4m3", "f8e5m2", "f8e4m3fnuz", "f8e5m2fnuz"];

/// Every tie of the 8-bit types, ties of the 16-bit ones, and their neighbours, past both ends of f16.
fn awkward_values() -> Vec<String> {
    let ties = (0..16).map(|sixteenths| sixteenths << 8).chain([2, 6, 16, 48, 4094]);
    let mut values = vec!["0".to_owned(), ".inf".into(), "-.inf".into()];
    for tie in ties.map(|fraction| 1.0 + fraction as f32 / 4096.0) {
        for exponent in -27..18 {
            let value = tie * 2f32.powi(exponent);
            let near = [value, -value, value.next_up(), value.next_down()];
            values.extend(near.map(|value| format!("{:e}", f64::from(value))));
        }
    }
    values
}

#[test]
fn every_device_rounds_and_saturates_alike() {
    let devices = promised_devices();
    if devices.is_empty() {
        return left_out("OPSEQ_TEST_DEVICES names no device");
    }
    let values = awkward_values();
    let mut spec = format!(
        "vars: {{impl: builtin}}\ntensors:\n  x: {{shape: [{}], values: [{}]}}\n  nan: {{shape: [3], values: [1, .nan, 2]}}\nsteps:\n",
        values.len(),
        values.join(", ")
    );
    for dtype in TYPES {
        for from in ["x", "nan"] {
            spec +=
                &format!("  - {{cast: {{x: {from}, out_dtype: {dtype}}}, out: {from}_{dtype}}}\n");
            spec += &format!(
                "  - {{cast: {{x: {from}_{dtype}, out_dtype: f32}}, out: {from}_{dtype}_back}}\n"
            );
        }
    }
    let folder = Folder::with_spec(&spec);
    let round_trips = |device: &str| {
        let dump = device.replace(':', "");
        folder
            .opseq(&format!("run spec.yaml --check-only --device {device} --dump {dump}"))
            .exits(0);
        TYPES.map(|dtype| {
            std::fs::read(folder.path().join(format!("{dump}/x_{dtype}_back.npy"))).unwrap()
        })
    };
    let on_host = round_trips("cpu");
    for device in devices {
        for ((dtype, theirs), ours) in TYPES.iter().zip(round_trips(&device)).zip(&on_host) {
            assert!(theirs == *ours, "{device} converts to {dtype} differently");
        }
    }
}
