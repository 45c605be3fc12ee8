import json
import os
import shutil
import subprocess
import sys
import zipfile
from contextlib import ExitStack

import cv2
import numpy as np
import pytest

from auv_perception.errors import RecordingError
from auv_perception.network.store import SHIPPED
from auv_perception.results.folder import check_free
from helpers import DATA, ROOT, command, needs_data, results_in, texture, write_tiny_model


def test_detect_writes_a_line_and_two_masks_for_each_frame(dive, dive_bag, tmp_path):
    done = command("detect", dive_bag, "--out", tmp_path, "--masks", "--overlays")
    assert done.returncode == 0 and "CPUExecutionProvider" in done.stderr
    lines = results_in(tmp_path)
    assert [(line["frame"], line["stamp"]) for line in lines] == [(frame.name, frame.stamp_ns / 1e9) for frame in dive]
    (pipe,) = lines[-1]["detections"]
    assert pipe["label"] == "pipe" and pipe["id"] in [item["id"] for item in lines[-2]["detections"]]
    assert pipe["size"][1] == pytest.approx(0.2, rel=0.1) and 1.6 < pipe["position"][2] < 2.1
    mask = cv2.imread(str(tmp_path / "masks/pipe/7.png"), cv2.IMREAD_UNCHANGED)
    x, y = np.int32(pipe["centre_line"][4])
    assert mask.shape == (480, 640) and mask[y, x] > 200 and np.median(mask) < 10
    assert len(list((tmp_path / "masks/camouflage").iterdir())) == len(dive)
    assert (tmp_path / "overlays/7.jpg").exists() and not (tmp_path / "overlays/0.jpg").exists()
    assert json.loads((tmp_path / "run.json").read_text())["format_version"] == 1


def test_earlier_results_stay_unless_overwriting_is_asked_for_and_succeeds(dive_bag, tmp_path):
    out, arguments = tmp_path / "out", ["detect", dive_bag, "--out", tmp_path / "out", "--network"]
    assert command(*arguments, "off", "--masks").returncode == 0
    earlier = results_in(out)
    assert "--overwrite" in command(*arguments, "off").stderr
    assert "NaN" in command(*arguments, write_tiny_model(tmp_path / "nan.onnx", "Sqrt"), "--overwrite").stderr
    assert results_in(out) == earlier
    assert command(*arguments, "off", "--overwrite").returncode == 0
    assert results_in(out) == earlier and not (out / "masks").exists() and not (out / "unfinished").exists()


def test_a_damaged_frame_is_marked_and_the_rest_go_on(tmp_path):
    (tmp_path / "1.png").write_text("lost")
    cv2.imwrite(str(tmp_path / "2.png"), texture(0))
    done = command("detect", tmp_path, "--out", tmp_path / "out", "--network", "off")
    assert done.returncode == 0 and "1.png" in done.stderr
    assert ["error" in line for line in results_in(tmp_path / "out")] == [True, False]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("detect {0}/absent", "absent does not exist"),
        ("replay {0}/absent", "absent does not exist"),
        ("detect {0}/notes.txt", "notes.txt is no recording"),
        ("detect {0}/nothing", "holds no bag and no pictures"),
        ("detect {0}/text.bag", "cannot read the bag"),
        ("detect {0}/text.mcap", "cannot read the bag"),
        ("detect {0}/text.db3", "cannot read the bag"),
        ("detect {0}/text.mp4", "is no video"),
        ("detect {0}/text.png --network off", "damaged or is no picture"),
        pytest.param(f"detect {DATA}/recordings/bags/odometry_only.bag", "no camera images", marks=needs_data),
        ("detect {0}/good.png --network {0}/absent.onnx", "absent.onnx is missing"),
        ("detect {0}/good.png --network {0}/cut.onnx", "cut.onnx is damaged"),
        ("detect {0}/good.png --config {0}/models.yaml", "mscov.safetensors is damaged"),
        ("detect {0}/good.png --config {0}/absent.yaml", "absent.yaml"),
    ],
)
def test_bad_input_gets_one_line_that_names_the_cause(arguments, cause, tmp_path):
    for name in ("notes.txt", "text.bag", "text.mcap", "text.db3", "text.mp4", "text.png", "mscov.safetensors"):
        (tmp_path / name).write_text("not what the name says")
    (tmp_path / "nothing").mkdir()
    (tmp_path / "models.yaml").write_text("models: .")
    (tmp_path / "cut.onnx").write_bytes((SHIPPED / "fast.onnx").read_bytes()[:100_000])
    cv2.imwrite(str(tmp_path / "good.png"), texture(0))
    done = command(*arguments.format(tmp_path).split(), *(["--out", tmp_path / "out"] if "detect" in arguments else []))
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1 and cause in done.stderr, done.stderr
    assert not (tmp_path / "out/detections.jsonl").exists()


def test_after_prepare_no_hub_is_needed(dive_bag, tmp_path):
    offline = {
        "XDG_CACHE_HOME": str(tmp_path),
        "HF_HUB_OFFLINE": "1",
        "HF_HOME": str(tmp_path),
        "HF_HUB_CACHE": str(tmp_path),
    }
    assert "run `auv-perception prepare`" in command("detect", dive_bag, "--out", tmp_path / "out", **offline).stderr
    assert command("prepare", XDG_CACHE_HOME=str(tmp_path)).returncode == 0
    assert command("detect", dive_bag, "--out", tmp_path / "out", **offline).returncode == 0


def test_a_wheel_detects_without_torch_or_ros(dive_bag, tmp_path):
    source = shutil.copytree(
        ROOT,
        tmp_path / "source",
        symlinks=True,
        ignore=shutil.ignore_patterns(".*", "runs", "out", "build", "*.egg-info"),
    )
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "--use-pep517", "-w", tmp_path, source], check=True
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    program = (
        "import os, sys; sys.modules.update(torch=None, rclpy=None); import auv_perception.cli.main as cli; "
        "assert cli.__file__.startswith(os.getcwd()); cli.main()"
    )
    arguments = ["detect", dive_bag, "--out", tmp_path / "out"]
    subprocess.run(
        [sys.executable, "-c", program, *arguments],
        cwd=tmp_path / "site",
        env=os.environ | {"XDG_CACHE_HOME": str(tmp_path)},
        check=True,
    )
    assert results_in(tmp_path / "out")[-1]["detections"][0]["label"] == "pipe"


def test_bench_times_each_stage_its_rivals_and_the_node(dive_bag, tmp_path):
    options = ["--peer", write_tiny_model(tmp_path / "peer.onnx"), "--plot", tmp_path / "bench.png"]
    parts = ["--only=stages", "--only=replay", "--only=node"]
    done = command("bench", dive_bag, "--frames", 2, *parts, *options, "--json", tmp_path / "bench.json")
    assert done.returncode == 0, done.stderr
    stages, replay, node = json.loads((tmp_path / "bench.json").read_text()).values()
    assert list(stages)[:6] == ["debayer", "network", "mscov", "objects", "stereo", "whole frame"]
    assert all(
        stages[name]["times the whole frame"] > 0 for name in ("paper's LINet, ResNet-50", "the peer, peer.onnx")
    )
    assert all(row["answered (%)"] > 0 for row in replay.values())
    assert list(node) == ["640x480", "1292x964", "4K"] and node["4K"]["peak memory (MB)"] > 0
    assert cv2.imread(str(tmp_path / "bench.png")) is not None


@pytest.mark.parametrize(("source", "cause"), [("pictures", "replace the input"), ("frames", "no earlier result")])
def test_overwriting_never_takes_a_user_s_own_pictures(source, cause, tmp_path):
    for name in ("pictures", "frames"):
        (tmp_path / name).mkdir()
        cv2.imwrite(str(tmp_path / name / "a.png"), texture(0))
    done = command("detect", tmp_path / source, "--out", tmp_path, "--overwrite", "--network", "off")
    assert done.returncode and cause in done.stderr and (tmp_path / "pictures/a.png").exists()


@pytest.mark.parametrize("own", ["pictures/a.txt", "unfinished/thesis.txt"])
def test_a_folder_named_unfinished_gives_no_right_to_a_user_s_files(own, tmp_path):
    for folder in (tmp_path / "unfinished", (tmp_path / own).parent):
        folder.mkdir(exist_ok=True)
    (tmp_path / own).write_text("mine")
    with pytest.raises(RecordingError, match="no earlier result"):
        check_free(tmp_path, overwrite=True, source=tmp_path / "bag")


def test_the_demo_prints_what_it_hears_and_saves_overlays(dive_bag, tmp_path):
    done = command("demo", dive_bag, "--out", tmp_path)
    assert done.returncode == 0 and "pipe #" in done.stdout, done.stderr
    assert cv2.imread(str(next((tmp_path / "demo1/overlays").iterdir()))).shape == (480, 640, 3)


def test_the_demo_closes_the_loop_through_all_three_nodes(tmp_path):
    done = command("demo", "--out", tmp_path)
    assert done.returncode == 0 and "pipe #" in done.stdout and "map.png" in done.stdout.splitlines()[-1], done.stderr
    scores = json.loads((tmp_path / "demo1/summary.json").read_text())["adaptive"]
    assert scores["home"] and scores["keep_out_entries"] == 0 and scores["pipe_imaged"] > 0.95, done.stderr
    assert scores["objects_inspected"] >= 1 and "follow_pipe" in done.stderr
    assert any((tmp_path / "demo1/overlays").iterdir())


def test_rehearsals_share_no_domain_with_each_other_or_with_the_user(monkeypatch):
    from auv_perception.ros.rehearsal import own_domain

    domains = {"60"}
    with ExitStack() as rehearsals:
        for _ in range(40):
            monkeypatch.setenv("ROS_DOMAIN_ID", "60")
            rehearsals.enter_context(own_domain())
            domains.add(os.environ["ROS_DOMAIN_ID"])
    assert len(domains) == 41


def test_doctor_passes_a_sound_install_and_names_what_is_wrong(tmp_path):
    sound = command("doctor", "--camera-rate", 1000)
    verdicts = {line.split()[1]: line.split()[0] for line in sound.stdout.splitlines()}
    assert sound.returncode == 0 and (verdicts["models"], verdicts["ROS"], verdicts["speed"]) == ("ok", "ok", "warning")
    (tmp_path / "onnxruntime_gpu-1.23.dist-info").mkdir()
    (tmp_path / "onnxruntime_gpu-1.23.dist-info/METADATA").write_text("Name: onnxruntime-gpu\nVersion: 1.23\n")
    broken = command(
        "doctor", "--network", "absent.onnx", PYTHONPATH=str(tmp_path), FASTRTPS_DEFAULT_PROFILES_FILE="absent.xml"
    )
    assert broken.returncode == 1
    assert all(
        cause in broken.stdout for cause in ("both installed", "absent.onnx is missing", "absent.xml is missing")
    )
