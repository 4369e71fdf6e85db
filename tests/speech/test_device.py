"""A GPU is stood in for by making CTranslate2 report one."""

import pytest

from corpus_tools.errors import SetupError
from corpus_tools.speech import device
from corpus_tools.speech.doctor import examine
from corpus_tools.speech.settings import SpeechSettings


@pytest.fixture
def gpus(speech, monkeypatch):
    def report(count, types=("float32", "float16")):
        monkeypatch.setattr("ctranslate2.get_cuda_device_count", lambda: count)
        monkeypatch.setattr("ctranslate2.get_supported_compute_types", lambda kind: set(types))

    return report


def choices(settings, language="en"):
    findings, problems = examine(settings, language)
    return {finding.subject: finding.choice for finding in findings}, problems


def test_the_model_follows_the_device(gpus, monkeypatch):
    gpus(0)
    found, problems = choices(SpeechSettings())
    assert (found["model"], found["device"][-4:], problems) == ("openai/whisper-small", "int8", [])
    gpus(1)
    monkeypatch.setattr(device, "_load_cublas", lambda: None)
    found, _ = choices(SpeechSettings())
    assert (found["model"], found["device"][-7:]) == ("openai/whisper-large-v3-turbo", "float16")
    gpus(1, ["float32", "int8_float32"])
    assert device.choose_device("auto").precision == "int8_float32"


def test_asking_for_a_gpu_that_is_not_there(gpus):
    gpus(0)
    with pytest.raises(SetupError, match="no NVIDIA GPU was found"):
        device.choose_device("cuda")


def test_a_gpu_without_cublas_12_is_reported_before_any_model_loads(gpus, monkeypatch):
    gpus(1)
    monkeypatch.setattr(device, "_CUBLAS", "libcublas.so.0")
    _, (problem,) = choices(SpeechSettings())
    assert "libcublas.so.0 was not found" in problem.message
    assert "speech.device=cpu" in problem.remedy


def test_batches_stay_small_after_memory_ran_out_and_other_faults_pass():
    sizes = []

    def work(batch):
        sizes.append(len(batch))
        if len(batch) > 3:
            raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB")
        return list(batch)

    assert device.Batcher(8).run(work, range(9)) == list(range(9))
    assert sizes == [8, 4, 2, 2, 2, 2, 1]
    with pytest.raises(ZeroDivisionError):
        device.Batcher(8).run(lambda batch: [1 / 0], range(9))


def test_doctor_says_what_and_why(speech, cli, tmp_path):
    shown = cli("doctor", "--pipeline", "laptop").stdout
    assert "speech.device is cpu" in shown
    assert "the default on a CPU" in shown
    failed = cli("doctor", "--pipeline", "laptop", "--set", f"speech.model={tmp_path / 'gone'}", status=1)
    assert "does not exist" in failed.stderr
