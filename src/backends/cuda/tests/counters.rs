//! Hardware counters. These tests need the right to read them.

use std::time::Instant;

use super::{kernel, on_gpu};
use crate::backends::{Device, Error, Item};
use crate::kernel::{Arg, Kernel};
use crate::record::{LaunchMode, PlainCounter};

const COPY: &str = "__global__ void copy(const float4* from, float4* to) {
    const size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x; to[i] = from[i]; }";

#[test]
fn each_step_gets_its_own_counts_and_timing_goes_on_afterwards() {
    on_gpu(|gpu| {
        let memory = [(); 2].map(|()| gpu.allocate(1 << 30).unwrap());
        gpu.fill(memory[0].region(), 1).unwrap();
        let [gib, quarter, tiny] = [1 << 30, 1 << 28, 4096].map(|bytes: usize| {
            let one_thread = kernel("copy", COPY, vec![Arg::Buffer(0), Arg::Buffer(1)]);
            let kernel = Kernel { grid: [bytes / 4096, 1, 1], block: [256, 1, 1], ..one_thread };
            gpu.compile(&kernel).unwrap().bind(&[memory[0].region(), memory[1].region()]).unwrap()
        });
        let mut pass = vec![Item::Timed(&*gib), Item::Untimed(&*gib), Item::Timed(&*quarter)];
        pass.extend([Item::Timed(&*tiny); 130]);
        let passes = vec![pass];
        let names = PlainCounter::ALL.map(|counter| counter.name().to_owned());
        for _ in 0..2 {
            let start = Instant::now();
            let values = gpu.counters(&names, &passes).unwrap();
            println!("{:?} in {:?}", &values[..3], start.elapsed());
            assert_eq!(values.len(), 132);
            assert!((values[0][0] / 2f64.powi(31) - 1.0).abs() < 0.1);
            assert!((values[1][0] / 2f64.powi(29) - 1.0).abs() < 0.2);
            assert!(values[0][2] > 10.0 && values[0][3] == 0.0 && values[131][0] < 1e7);

            let mut sampler = gpu.sampler(passes.clone(), LaunchMode::Stream).unwrap();
            assert!(sampler.sample(2).unwrap()[0].total_us > 0.0 && sampler.timer() == "cupti");
        }
        assert!(matches!(
            gpu.counters(&["no__such.sum".into()], &passes),
            Err(Error::Unavailable(_))
        ));
    });
}
