import os
import subprocess
import sys

import pytest
import torch
from support import ROOT, failed, passed, torch_device

import opseq


def softmax(x, scale):
    return (x * scale).softmax(-1)


def unshifted(x, scale):
    powers = (x * scale).exp()
    return powers / powers.sum(-1, keepdim=True)


def bench(device, functions, **options):
    def inputs(rows):
        return torch.randn(rows, 96, device=torch_device(device)), 0.5

    usual = {"reference": softmax, "inputs": inputs, "sweep": {"rows": [8]}}
    return opseq.bench(functions, **usual | options)


@pytest.fixture(scope="module")
def results(device):
    functions = {
        "eager": softmax,
        "unshifted": unshifted,
        "off": lambda x, by: softmax(x, by) * 1.01,
    }
    return bench(device, functions, sweep={"rows": [1, 8]})


def test_only_right_functions_get_a_time(results):
    assert [case["params"] for case in results.cases[:2]] == [
        {"rows": 1, "impl": "eager"},
        {"rows": 1, "impl": "unshifted"},
    ]
    eager, naive, off = results.cases[3:]
    assert {"given", "fresh", "far"} <= set(passed(eager)["data_sets"])
    assert eager["time_us"]["median"] > 0
    failed(naive, "wrong")
    failed(off, "wrong")
    assert not results.ok


def test_results_show_as_a_table_a_page_and_a_frame(results):
    assert "unshifted" in str(results) and "<iframe" in results._repr_html_()
    frame = results.to_pandas()
    assert list(frame[frame.time_us.notna()].impl) == ["eager", "eager"]


def test_hard_data_can_be_left_out(device):
    assert bench(device, {"unshifted": unshifted}, hard_data=False, check_only=True).ok


def test_an_interruption_and_a_callers_mistake_are_raised(device):
    def interrupted(x, scale):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        bench(device, {"interrupted": interrupted})
    with pytest.raises(ZeroDivisionError):
        bench(device, {"eager": softmax}, reference=lambda x, scale: 1 / 0)
    with pytest.raises(opseq.Error, match="no list"):
        bench(device, {"eager": softmax}, sweep={"rows": 8})


def test_a_profiler_works_before_during_and_after(gpu):
    def timer():
        (case,) = bench(gpu, {"eager": softmax}).cases
        passed(case)
        return case["measurement"]["timer"]

    def profiled(work):
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            done = work()
            softmax(torch.ones(8, 8, device=torch_device(gpu)), 2).cpu()
        assert any("softmax" in event.name.lower() for event in profile.events())
        return done

    stream = torch.cuda.current_stream()
    usual = timer()
    assert torch.cuda.current_stream() == stream
    profiled(lambda: None)
    assert timer() == usual
    assert profiled(timer) == "events"
    assert timer() == usual


def test_a_shortcut_widens_the_bounds_of_its_own_function_alone():
    def cut(x):
        return ((x.float() * 0.37).view(torch.int32) & -65536).view(torch.float32).bfloat16()

    options = {"reference": lambda x: x * 0.37, "inputs": lambda: torch.randn(64, 256).bfloat16()}
    functions = {"listed": cut, "unlisted": cut}
    shortcuts = {"listed": ["truncation"]}
    listed, unlisted = opseq.bench(functions, **options, shortcuts=shortcuts, check_only=True).cases
    assert passed(listed)["shortcuts"] == ["truncation"]
    failed(unlisted, "wrong", "`truncation`")
    with pytest.raises(opseq.Error, match="by the functions' names"):
        opseq.bench(functions, **options, shortcuts={"absent": ["truncation"]})


def test_triton_on_the_cpu_is_interpreted_as_in_a_spec_or_says_how(tmp_path):
    script = f"""
import sys, torch, opseq
sys.path.append({str(ROOT / "examples/python")!r})
from rms_norm import rms_norm
def mine(x, w):
    out = torch.empty_like(x)
    rms_norm(x, w, 1e-6, *x.shape, out)
    return out
reference = lambda x, w: torch.nn.functional.rms_norm(x, w.shape, w, 1e-6)
inputs = lambda: (torch.randn(4, 1000).bfloat16(), torch.randn(1000).bfloat16())
[case] = opseq.bench(dict(mine=mine), reference=reference, inputs=inputs, check_only=True).cases
print(case["status"], case["message"], case["warnings"])
"""

    def printed(**variables):
        variables = {**os.environ, "CUDA_VISIBLE_DEVICES": "", **variables}
        return subprocess.check_output(
            [sys.executable, "-B", "-c", script], env=variables, text=True
        )

    interpreted = printed(TRITON_INTERPRET="1")
    assert interpreted.startswith("ok") and "its time says nothing" in interpreted
    assert "set TRITON_INTERPRET=1 before Triton is imported" in printed(TRITON_INTERPRET="0")
