//! Real workload files, which are not part of this repository.
