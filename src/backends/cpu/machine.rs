//! What the operating system says of the processor and the memory.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use super::memory::reported_cache_bytes;
use crate::record::{DeviceId, DeviceInfo};

/// What is assumed where the system does not say.
const USUAL_CACHE_BYTES: usize = 32 << 20;
const USUAL_MEMORY_BYTES: usize = 16 << 30;

pub fn describe() -> DeviceInfo {
    let processors = std::thread::available_parallelism().map_or(1, usize::from);
    let architecture = std::env::consts::ARCH;
    let total = memory_field("MemTotal").unwrap_or(USUAL_MEMORY_BYTES);
    DeviceInfo {
        id: DeviceId::CPU.to_string(),
        name: field(&text("/proc/cpuinfo"), "model name").unwrap_or(architecture).into(),
        architecture: architecture.into(),
        processors,
        memory_bytes: groups().iter().map(|group| group.limit).fold(total, usize::min),
        cache_bytes: listed_cache_bytes(processors)
            .or_else(reported_cache_bytes)
            .unwrap_or(USUAL_CACHE_BYTES),
        ..Default::default()
    }
}

/// Text that differs between processors for which `-march=native` differs.
pub fn processor_identity() -> String {
    let all = text("/proc/cpuinfo");
    let fields = ["model name", "model", "flags", "CPU part", "Features"];
    fields.map(|name| field(&all, name).unwrap_or_default()).join("\n")
}

pub fn free_memory() -> usize {
    let available = memory_field("MemAvailable").unwrap_or(USUAL_MEMORY_BYTES);
    groups().iter().map(|group| group.limit.saturating_sub(group.used)).fold(available, usize::min)
}

/// Every instance of the last cache that this many threads can reach, together.
fn listed_cache_bytes(threads: usize) -> Option<usize> {
    let processors = Path::new("/sys/devices/system/cpu");
    let mut indices = (0..8).rev().map(|index| format!("cache/index{index}"));
    let last = indices.find(|index| processors.join("cpu0").join(index).exists())?;
    let size = text(processors.join("cpu0").join(&last).join("size"));
    let kibibytes: usize = size.trim().strip_suffix('K')?.parse().ok()?;
    let sharers = fs::read_dir(processors).ok()?.flatten().filter_map(|processor| {
        fs::read_to_string(processor.path().join(&last).join("shared_cpu_list")).ok()
    });
    Some((kibibytes << 10) * sharers.collect::<HashSet<_>>().len().clamp(1, threads))
}

/// A control group that limits this process's memory.
#[derive(Debug, PartialEq)]
struct Group {
    limit: usize,
    /// Without the files that are only cached, which the system gives up on demand.
    used: usize,
}

fn groups() -> Vec<Group> {
    groups_under(Path::new("/sys/fs/cgroup"), &text("/proc/self/cgroup"))
}

fn groups_under(root: &Path, membership: &str) -> Vec<Group> {
    let mut groups = Vec::new();
    for line in membership.lines() {
        let (root, path, limit, usage, prefix) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", path] => (root.into(), path, "memory.max", "memory.current", ""),
            [_, "memory", path] => (
                root.join("memory"),
                path,
                "memory.limit_in_bytes",
                "memory.usage_in_bytes",
                "total_",
            ),
            _ => continue,
        };
        for ancestor in Path::new(path.trim_start_matches('/')).ancestors() {
            let read = |name| text(root.join(ancestor).join(name));
            let Ok(limit) = read(limit).trim().parse() else { continue };
            let statistics = read("memory.stat").replace(' ', ":");
            let count =
                |name| field(&statistics, &format!("{prefix}{name}"))?.parse::<usize>().ok();
            let cached = count("inactive_file").unwrap_or(0) + count("active_file").unwrap_or(0);
            let used: usize = read(usage).trim().parse().unwrap_or(0);
            groups.push(Group { limit, used: used.saturating_sub(cached) });
        }
    }
    groups
}

fn memory_field(name: &str) -> Option<usize> {
    let kibibytes: usize =
        field(&text("/proc/meminfo"), name)?.strip_suffix(" kB")?.parse().ok()?;
    Some(kibibytes << 10)
}

/// The value in the first line that reads `name: value`.
pub fn field<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let mut pairs = text.lines().filter_map(|line| line.split_once(':'));
    pairs.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
}

pub fn text(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_of_an_enclosing_group_counts_and_cached_files_do_not() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("job/step")).unwrap();
        for (name, contents) in [
            ("job/step/memory.max", "max\n"),
            ("job/memory.max", "1000\n"),
            ("job/memory.current", "700\n"),
            ("job/memory.stat", "anon 400\ninactive_file 200\nactive_file 100\n"),
        ] {
            fs::write(root.path().join(name), contents).unwrap();
        }
        assert_eq!(groups_under(root.path(), "0::/job/step\n"), [Group { limit: 1000, used: 400 }]);
    }
}
