import json
import os
import subprocess
import sys

import pytest
from support import KERNELS, ROOT, command, failed, passed, run_named, write

import opseq

SCRATCH = {"squares": ["rows", "cols"], "zeros": {"shape": [2], "dtype": "i32", "zeroed": True}}


def norm(entry, static=False, **keys):
    code = {} if "source" in keys else {"file": str(KERNELS / "norms.py")}
    return {
        "vars": {"width": 64, "unrelated": 3},
        "tensors": {"x": [8, "width"], "w": {"shape": ["width"], "static": static}},
        "steps": [{"rms_norm": {"x": "x", "scale": "w", "eps": 1e-6}, "out": "y", "impl": "mine"}],
        "kernels": {"mine": {"op": "rms_norm", "entry": entry, **code, **keys}},
    }


def inline(source, **keys):
    return norm("f", source=source, language="python", **keys)


@pytest.fixture(scope="module")
def cases(device, tmp_path_factory):
    plain = "plain writes no_eps alters_input wrong_type returns_nothing raises misspelt"
    specs = {entry: norm(entry) for entry in [*plain.split(), "needs_package", "absent"]}
    # Ordinary data would show a larger one on some seeds, and the failure would then have no hint.
    specs["no_eps"]["steps"][0]["rms_norm"]["eps"] = 1e-8
    specs |= {
        "by_position": norm("by_position", args=["x", "scale", {"f32": "eps"}, "out"]),
        "in_place": norm("in_place", args=[{"inout": "x"}, "scale"]),
        "tuned": norm("tuned", tune={"STYLE": ["careless", "sound"]}),
        "with_state": norm("with_state", static=True, setup="prepare"),
        "from_state": norm("from_state", setup="solve_early"),
        "numpy": norm("in_numpy", arrays="numpy"),
        "syntax": inline("def f(x):\n    return x +\n"),
        "exits": inline("import sys\nsys.exit(3)\n"),
        "with_scratch": norm("with_scratch", scratch=SCRATCH),
        "reads_scratch": norm("reads_scratch", scratch=SCRATCH, args=["x", "squares"]),
        "rotated": {**norm("plain"), "sweep": {"cache": ["rotate"]}},
    }
    specs["rotated"]["measure"] = {"warmup": 1, "samples": 5, "rotate_size": "16KiB"}
    if device == "cpu":
        specs["writes_before_start"] = norm("writes_before_start")
    else:
        specs["cupy"] = norm("in_numpy", arrays="cupy")
    return run_named(tmp_path_factory.mktemp("kernels"), specs, device=device)


@pytest.mark.parametrize(
    "name", ["plain", "writes", "by_position", "in_place", "with_state", "with_scratch", "rotated"]
)
def test_a_sound_kernel_is_checked_on_every_kind_of_data_and_timed(cases, name):
    step = passed(cases[name])
    assert {"given", "fresh", "far", "tiny"} <= set(step["data_sets"])
    assert step["checked_launches"] > len(cases[name]["time_us"]["samples"])


def test_each_package_gets_its_own_arrays(cases, device):
    passed(cases["numpy" if device == "cpu" else "cupy"])
    if device != "cpu":
        failed(cases["numpy"], "unsupported", "--device cpu")


def test_only_a_right_candidate_wins(cases):
    assert passed(cases["tuned"])["tuning"]["best"] == {"STYLE": "sound"}


@pytest.mark.parametrize(
    "name, status, texts",
    [
        ("no_eps", "wrong", ["is eps left out"]),
        ("alters_input", "wrong", ["altered its input `x`"]),
        ("reads_scratch", "wrong", ["got NaN"]),
        ("from_state", "wrong", ["got NaN"]),
        ("wrong_type", "wrong", ["torch.float64 [8, 64]", "not torch.float32"]),
        ("returns_nothing", "wrong", ["returned nothing"]),
        ("raises", "launch_error", ["RuntimeError", "norms.py:"]),
        ("misspelt", "compile_error", ["`gamma`", "x, scale, out", "cols", "width"]),
        ("absent", "compile_error", ["no function `absent`", "plain, writes"]),
        ("syntax", "compile_error", ["SyntaxError", "bench.yaml:"]),
        ("exits", "compile_error", ["SystemExit"]),
        ("needs_package", "unsupported", ["`opseq_absent_package`"]),
    ],
)
def test_a_fault_is_named(cases, name, status, texts):
    failed(cases[name], status, *texts)


def test_the_guard_bands_hold_for_python_too(cases, device):
    if device == "cpu":
        failed(cases["writes_before_start"], "wrong", "before the start of its output")


def test_a_crash_or_a_hang_costs_one_case(tmp_path):
    sources = {
        "crashes": "import ctypes\ndef f(x): ctypes.string_at(0)",
        "hangs": "import time\ndef f(x): time.sleep(1000)",
        "sound": "def f(x, scale, eps):\n"
        "    return x / ((x * x).mean(-1)[:, None] + eps) ** 0.5 * scale",
    }
    specs = {name: inline(source, arrays="numpy") for name, source in sources.items()}
    specs["hangs"]["measure"] = {"timeout": "1s"}
    cases = run_named(tmp_path, specs, device="cpu")
    failed(cases["crashes"], "crashed", "SIGSEGV")
    failed(cases["hangs"], "timeout")
    passed(cases["sound"])


DOUBLING = """
tensors: {x: [64]}
measure: {warmup: 1, samples: 3}
steps: [{mul: {a: x, b: 2}, out: y, impl: twice}]
kernels:
  twice:
    op: mul
    language: python
    arrays: numpy
    source: |
      import helper
      def twice(a, b):
          print("a kernel's own words")
          return helper.multiply(a, b)
"""


def project(folder, body):
    folder.mkdir(exist_ok=True)
    (folder / "helper.py").write_text(f"def multiply(a, b):\n    {body}\n")
    (folder / "bench.yaml").write_text(DOUBLING)
    return folder / "bench.yaml"


def test_a_traceback_has_the_users_own_lines_and_print_goes_to_standard_error(tmp_path):
    project(tmp_path, "return a.missing")
    done = command("run", "bench.yaml", "--device=cpu", cwd=tmp_path)
    assert done.returncode == 1
    for text in ["bench.yaml:14:", "14 | return helper.multiply(a, b)", "2 | return a.missing"]:
        assert text in done.stdout
    assert "own words" in done.stderr and "own words" not in done.stdout
    assert "opseq/_" not in done.stdout


def test_two_folders_keep_their_own_modules_and_an_edit_outdates_a_saved_case(tmp_path):
    specs = [project(tmp_path / "a", "return a * b"), project(tmp_path / "b", "return a + b")]
    options = {"device": "cpu", "out": tmp_path / "out.jsonl", "resume": True}
    first = opseq.run(*specs, **options).cases
    assert [case["status"] for case in first] == ["ok", "wrong"]
    project(tmp_path / "b", "return b * a")
    second = opseq.run(*specs, **options).cases
    assert [case["status"] for case in second] == ["ok", "ok"]
    assert second[0]["time_us"] == first[0]["time_us"]


def test_validate_runs_no_code_and_refuses_a_compilers_keys(tmp_path):
    spec = inline("open('ran', 'w')")
    assert command("validate", write(tmp_path, spec), cwd=tmp_path).returncode == 0
    assert not (tmp_path / "ran").exists()
    with pytest.raises(opseq.Error, match="a Python kernel has no use for this key"):
        opseq.run(write(tmp_path, inline("", grid=[1])))
    with pytest.raises(opseq.Error, match="a Python kernel is host code already"):
        opseq.run(write(tmp_path, inline("", host=True)))
    several = inline("", launches=[{"args": ["x"]}])
    del several["kernels"]["mine"]["entry"]
    with pytest.raises(opseq.Error, match="the function launches what it likes"):
        opseq.run(write(tmp_path, several))


def test_cargos_binary_runs_python_steps_through_the_named_interpreter(tmp_path):
    binary = os.environ.get("OPSEQ_TEST_BINARY", ROOT / "target/debug/opseq")
    if not os.path.exists(binary):
        pytest.skip("there is no binary; build it, or name it in OPSEQ_TEST_BINARY")
    words = [binary, "run", project(tmp_path, "return a * b"), "--device=cpu", "--format=json"]
    environment = {**os.environ, "OPSEQ_PYTHON": sys.executable}
    done = subprocess.run(words, capture_output=True, env=environment, check=True)
    passed(json.loads(done.stdout)["cases"][0])


def test_a_default_that_stands_in_for_a_value_of_the_spec_is_noted(tmp_path):
    body = "    return x * (x.double().square().mean(-1, True) + 1e-6).rsqrt().to(x.dtype)"
    specs = {
        "variable": inline(f"def f(x, scale, unrelated=4, width=64, dtype=None):\n{body} * scale"),
        "port": inline(f"def f(x, weight=None):\n{body}"),
        "tuning": inline(f"def f(x, scale, BLOCK_SIZE=8):\n{body} * scale", tune={"BLOCK": [1]}),
        "returned": inline(f"def f(x, scale, out):\n{body} * scale"),
    }
    cases = run_named(tmp_path, specs, device="cpu", check_only=True)
    notes = {name: " ".join(case["warnings"]) for name, case in cases.items()}
    assert notes["variable"].count("keeps its default") == 1
    assert "unrelated=4, though the spec has 3" in notes["variable"]
    assert "no parameter `scale`, and keeps its default for `weight`" in notes["port"]
    assert "no parameter `BLOCK`, and keeps its default for `BLOCK_SIZE`" in notes["tuning"]
    assert "the new array that it returns is ignored" in notes["returned"]


def test_a_reference_that_keeps_a_default_is_noted(tmp_path):
    source = "def reference(x, cap=2.0):\n    return (x / cap).tanh()"
    custom = {"inputs": {"x": "x"}, "outputs": {"y": [8]}, "reference": {"source": source}}
    spec = {
        "sweep": {"cap": [2.0, 30.0]},
        "tensors": {"x": [8]},
        "steps": [{"custom": custom, "out": "y", "impl": "mine"}],
        "kernels": {
            "mine": {
                "op": "custom",
                "language": "python",
                "source": "def mine(x):\n    return (x / 2).tanh()",
            }
        },
    }
    same, other = opseq.run(write(tmp_path, spec), device="cpu", check_only=True).cases
    assert not same["warnings"]
    assert "`reference` keeps its default cap=2.0, though the spec has 30.0" in other["warnings"][0]
