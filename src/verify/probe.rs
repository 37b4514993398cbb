//! Looks at buffers where they lie: takes digests of them, and brings them into the caches.
//!
//! Outputs that have passed are known by their digests alone, so no right answer lies in the
//! device's memory for a kernel to find. The key is drawn anew in each process.

use std::cell::RefCell;
use std::hash::{BuildHasher, RandomState};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::backends::{Allocation, Device, Launch, Region, Result};
use crate::kernel::{Arg, Code, Kernel, Source};

/// What the host reads at a time: within a core's own cache.
const HOST_PIECE: usize = 128 << 10;
const BYTES_A_THREAD: usize = 128;
const MOST_BLOCKS: usize = 1024;
/// A step that fills the cache is replayed in so many parts, so that its buffers mingle there.
const PARTS: usize = 8;

/// A buffer that a step reads or writes.
#[derive(Clone, Copy)]
pub struct Access {
    pub region: Region,
    pub is_written: bool,
}

pub struct Probe<'a> {
    device: &'a dyn Device,
    /// The size of the kernels' blocks; `None` if the host does the work.
    threads: Option<usize>,
    key: u64,
    partial_sums: RefCell<Option<Box<dyn Allocation>>>,
    staging: RefCell<Vec<u8>>,
}

impl<'a> Probe<'a> {
    pub fn new(device: &'a dyn Device) -> Self {
        Self {
            threads: device.limits().map(|limits| limits.block_threads.min(256)),
            ..Self::on_host(device)
        }
    }

    /// It launches no kernel, which an outside profiler would record.
    pub fn on_host(device: &'a dyn Device) -> Self {
        Self {
            device,
            threads: None,
            key: RandomState::new().hash_one(()),
            partial_sums: RefCell::default(),
            staging: RefCell::new(vec![0; HOST_PIECE]),
        }
    }

    /// Waits for the queue.
    pub fn digests(&self, regions: &[Region]) -> Result<Vec<u64>> {
        let Some(threads) = self.threads else {
            return regions.iter().map(|&region| self.digest_on_host(region)).collect();
        };
        let counts: Vec<usize> = regions.iter().map(|region| blocks(region.len, threads)).collect();
        let mut sums = vec![0u64; counts.iter().sum()];
        let results = self.room_for(size_of_val(&sums[..]))?;
        let mut launches = Vec::new();
        let mut first = 0;
        for (&region, count) in regions.iter().zip(&counts) {
            let args = [Arg::Buffer(1), Arg::I64(first as i64), Arg::U64(self.key)];
            launches.push(self.launch("opseq_digest", &[region, results], &args, threads)?);
            first += count;
        }
        self.device.read(results, bytemuck::cast_slice_mut(&mut sums))?;
        let mut sums = sums.into_iter();
        Ok(counts
            .iter()
            .map(|&count| sums.by_ref().take(count).fold(0, u64::wrapping_add))
            .collect())
    }

    /// Leaves the caches as these steps would, without running them: what they read is read, and
    /// what they write is written again as it is. Only the last two caches' worth can matter.
    pub fn warm(&self, steps: &[Vec<Access>], cache_bytes: usize) -> Result<()> {
        let mut left = 2 * cache_bytes.max(1 << 20);
        let mut replayed = Vec::new();
        for step in steps.iter().rev() {
            let bytes: usize = step.iter().map(|access| access.region.len).sum();
            replayed.push((step, bytes, left.min(bytes)));
            left = left.saturating_sub(bytes);
            if left == 0 {
                break;
            }
        }
        for (step, bytes, kept) in replayed.into_iter().rev() {
            let parts = if kept > cache_bytes / 2 { PARTS } else { 1 };
            let progress = |part: usize| {
                1.0 - kept as f64 / bytes as f64 * (parts - part) as f64 / parts as f64
            };
            for (part, access) in
                (0..parts).flat_map(|part| step.iter().map(move |access| (part, access)))
            {
                let len = access.region.len;
                let offset = |part| match part == parts {
                    true => len,
                    false => (progress(part) * len as f64) as usize / 4096 * 4096,
                };
                let region = access.region.part(offset(part), offset(part + 1) - offset(part));
                self.touch(Access { region, ..*access })?;
            }
        }
        Ok(())
    }

    fn touch(&self, Access { region, is_written }: Access) -> Result<()> {
        match self.threads {
            _ if region.len == 0 => Ok(()),
            Some(threads) => {
                let args = [Arg::U32(is_written.into()), Arg::U32(0)];
                self.launch("opseq_touch", &[region], &args, threads).map(drop)
            }
            None => self.for_each_piece(region, |piece, bytes| {
                if is_written { self.device.write(piece, bytes) } else { Ok(()) }
            }),
        }
    }

    fn digest_on_host(&self, region: Region) -> Result<u64> {
        let mut digest = self.key;
        self.for_each_piece(region, |_, bytes| {
            digest = xxh3_64_with_seed(bytes, digest);
            Ok(())
        })?;
        Ok(digest)
    }

    fn for_each_piece(
        &self,
        region: Region,
        mut visit: impl FnMut(Region, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut staging = self.staging.borrow_mut();
        (0..region.len).step_by(HOST_PIECE).try_for_each(|start| {
            let piece = region.part(start, HOST_PIECE.min(region.len - start));
            self.device.read(piece, &mut staging[..piece.len])?;
            visit(piece, &staging[..piece.len])
        })
    }

    fn launch(
        &self,
        entry: &str,
        buffers: &[Region],
        args: &[Arg],
        threads: usize,
    ) -> Result<Box<dyn Launch>> {
        let kernel = kernel(entry, buffers[0].len, args, threads);
        let launch = self.device.compile(&kernel)?.bind(buffers)?;
        launch.enqueue().map(|()| launch)
    }

    fn room_for(&self, bytes: usize) -> Result<Region> {
        let mut memory = self.partial_sums.borrow_mut();
        if memory.as_ref().is_none_or(|memory| memory.region().len < bytes) {
            *memory = Some(self.device.allocate(bytes.max(1 << 16).next_power_of_two())?);
        }
        Ok(memory.as_ref().expect("it was allocated above").region().part(0, bytes))
    }
}

/// It takes a buffer of so many bytes, that number, its count of blocks and then `args`.
pub(super) fn kernel(entry: &str, bytes: usize, args: &[Arg], threads: usize) -> Kernel {
    let source = Source::of_file("probe.c", include_str!("probe.c"), None);
    let defines = vec![("THREADS".into(), threads.to_string())];
    let count = blocks(bytes, threads);
    let own = [Arg::Buffer(0), Arg::I64(bytes as i64), Arg::I64(count as i64)];
    Kernel {
        code: Code { source, entry: entry.into(), defines, options: Vec::new() },
        grid: [count, 1, 1],
        block: [threads, 1, 1],
        cluster: None,
        shared_bytes: 0,
        args: [&own, args].concat(),
    }
}

fn blocks(bytes: usize, threads: usize) -> usize {
    bytes.div_ceil(threads * BYTES_A_THREAD).min(MOST_BLOCKS)
}
