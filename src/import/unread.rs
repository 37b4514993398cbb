//! Logs that opseq knows and does not read. Each is named, with the way to one that it does.

use super::remarks::Place;
use super::workload::Workload;
use crate::spec::Diagnostic;

struct OtherLog {
    /// One of these is in each of its lines.
    signs: &'static [&'static str],
    /// One of these too is in a line that stands for work on the device.
    calls: &'static [&'static str],
    /// Where a file holds one of these, the same calls are there in a form that is read.
    readable: &'static [&'static str],
    reason: &'static str,
}

const OTHER_LOGS: &[OtherLog] = &[
    OtherLog {
        signs: &["function cudnn"],
        calls: &["Forward()", "BackwardData()", "BackwardFilter()", "Backward()", "Execute()"],
        readable: &[],
        reason: "cuDNN's API log is not imported; export the model to ONNX, or log its products \
                 with CUBLASLT_LOG_LEVEL=2",
    },
    OtherLog {
        signs: &["][HIPBLASLT]["],
        calls: &["[Trace][rocblaslt_matmul]"],
        readable: &["hipblaslt-bench ", "function: matmul"],
        reason: "hipBLASLt's trace log is not imported; log with HIPBLASLT_LOG_MASK=32, and \
                 without HIPBLASLT_LOG_LEVEL",
    },
    OtherLog {
        signs: &[
            "rocblas_create_handle",
            "rocblas_sgemm",
            "rocblas_dgemm",
            "rocblas_hgemm",
            "rocblas_gemm",
        ],
        calls: &["gemm,", "_ex,", "_batched,"],
        readable: &["rocblas-bench ", "rocblas_function"],
        reason: "rocBLAS's trace log is not imported; log with ROCBLAS_LAYER=2",
    },
    OtherLog {
        signs: &["function cublasStatus_t"],
        calls: &["gemm", "Gemm"],
        readable: &["][Trace][cublasLt"],
        reason: "cuBLAS's API log is not imported; log with CUBLASLT_LOG_LEVEL=2",
    },
    OtherLog {
        signs: &["][cublasLt]["],
        calls: &[],
        readable: &[],
        reason: "this cuBLASLt log has no product's `Trace` line; log with CUBLASLT_LOG_LEVEL=2",
    },
    OtherLog {
        signs: &["[LogCmdFindConvolution]"],
        calls: &[],
        readable: &[],
        reason: "this MIOpen log has only searches; keep its `LogCmdConvolution` lines too, or \
                 remove the text before `MIOpenDriver`",
    },
    OtherLog {
        signs: &["MIOpen(HIP): "],
        calls: &[],
        readable: &[],
        reason: "this MIOpen log has no commands; log with MIOPEN_ENABLE_LOGGING_CMD=1",
    },
    OtherLog {
        signs: &["dnn_verbose,", "dnnl_verbose,"],
        calls: &[],
        readable: &[],
        reason: "this oneDNN log has no `exec` line; log with ONEDNN_VERBOSE=profile_exec",
    },
];

impl OtherLog {
    fn is_in(&self, text: &str) -> bool {
        self.signs.iter().any(|sign| text.contains(sign))
    }
}

pub fn recognise(text: &str) -> bool {
    OTHER_LOGS.iter().any(|log| log.is_in(text))
}

pub struct Unread {
    /// Those that the start of the input shows, each with its first line.
    logs: Vec<(&'static OtherLog, Option<Place>)>,
}

impl Unread {
    pub fn new(start: &str) -> Self {
        let is_read = |log: &OtherLog| log.readable.iter().any(|sign| start.contains(sign));
        let logs = OTHER_LOGS.iter().filter(|log| log.is_in(start) && !is_read(log));
        Self { logs: logs.map(|log| (log, None)).collect() }
    }

    /// Leaves a line out if it is a call.
    pub fn look_at(
        &mut self,
        line: &str,
        place: Place,
        workload: &mut Workload,
    ) -> Result<(), Diagnostic> {
        let Some((log, first)) = self.logs.iter_mut().find(|(log, _)| log.is_in(line)) else {
            return Ok(());
        };
        first.get_or_insert(place);
        match log.calls.iter().any(|call| line.contains(call)) {
            true => workload.add(Err(log.reason.into()), place),
            false => Ok(()),
        }
    }

    /// Names the log even where none of its lines was a call, if nothing else was.
    pub fn finish(self, workload: &Workload) -> Result<(), Diagnostic> {
        match self.logs.iter().find_map(|(log, first)| Some((log.reason, (*first)?))) {
            Some((reason, place)) if !workload.has_read_any() => {
                Err(workload.error_at(place, reason, ""))
            }
            _ => Ok(()),
        }
    }
}
