import shutil

import numpy as np
import onnx
import pytest
from safetensors.numpy import load_file, save_file

from auv_perception.camera.frame import Frame
from auv_perception.camera.image import Image
from auv_perception.errors import ModelError
from auv_perception.network import hardware
from auv_perception.network.assembly import assemble, checked_model
from auv_perception.network.description import PICTURE
from auv_perception.network.inference import OnnxNetwork
from auv_perception.network.preprocessing import normalised
from auv_perception.network.session import BoundSession, open_session
from auv_perception.network.store import SHIPPED, find_network
from auv_perception.network.trunk import build_trunk, find_weights
from auv_perception.perception import Perception
from auv_perception.settings import Settings
from helpers import write_tiny_model

FAST_SIZE = checked_model(SHIPPED / "fast.onnx")[1].input_size


def test_a_model_file_needs_no_settings(tmp_path):
    path = write_tiny_model(
        tmp_path / "own.onnx", mean=[0.5] * 3, std=[0.1] * 3, scoring={"camouflage": {"threshold": 0.9}}
    )
    picture = np.full((320, 640, 3), 20, np.uint8)
    picture[100:200, 100:300], picture[240:300, 500:600] = 250, 140
    (animal,) = (
        item
        for item in Perception(Settings(network=str(path))).process(Frame(Image(picture))).detections
        if item.label == "camouflage"
    )
    np.testing.assert_allclose(animal.box, (100, 100, 300, 200), atol=11)


@pytest.mark.parametrize(
    ("flaw", "cause"),
    [
        ({"scoring": {}}, "not an auv_perception model: expected an input `image`"),
        ({"input_name": "input"}, "expected the input `image` of shape"),
        ({"input_size": 64}, r"shape \[1, 3, 64, 64\]"),
        ({"output": "logits"}, "expected an output `camouflage`"),
        ({"scoring": {"pipe": {}}, "output": "pipe"}, "expected an output `pipe_axis`"),
        ({"format_version": 2}, "format version 2"),
        ({"input_size": "large"}, "bad metadata: input_size"),
        ({"operation": "Exp"}, "expected confidences from 0 to 1"),
    ],
)
def test_a_wrong_model_is_refused_at_start(flaw, cause, tmp_path):
    with pytest.raises(ModelError, match=cause):
        Perception(Settings(network=str(write_tiny_model(tmp_path / "wrong.onnx", **flaw))))


def test_nan_is_an_error_and_not_an_empty_result(dive, tmp_path):
    perception = Perception(Settings(network=str(write_tiny_model(tmp_path / "nan.onnx", "Sqrt"))))
    with pytest.raises(ModelError, match="NaN"):
        perception.process(dive[0])


def test_a_provider_that_is_asked_for_and_absent_is_an_error():
    with pytest.raises(ModelError, match="provider tensorrt"):
        Perception(Settings(provider="tensorrt"))


def test_trunk_weights_are_checked(tmp_path):
    with pytest.raises(ModelError, match="is missing"):
        find_weights(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"other weights")
    with pytest.raises(ModelError, match="SHA-256"):
        find_weights(tmp_path)


@pytest.mark.parametrize(("precision", "likeness"), [("int8", 0.97), ("float16", 0.999)])
def test_a_rounded_trunk_follows_the_exact_one(precision, likeness, dive):
    image = {"image": normalised(dive[-1].left.resized(112, 112))[None]}
    exact, rounded = (
        open_session(build_trunk(find_weights(None), 112, (6, 12), name).SerializeToString()).run(None, image)[0]
        for name in ("float32", precision)
    )
    assert exact.shape == (1, 2, 65, 384)
    assert np.corrcoef(exact.ravel(), rounded.ravel())[0, 1] > likeness


def test_the_graph_normalises_as_training_does(tmp_path):
    mean, std = (0.2, 0.4, 0.6), (0.5, 0.3, 0.1)
    path = write_tiny_model(tmp_path / "own.onnx", mean=mean, std=std)
    picture = np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8)
    (expected,) = open_session(path).run(None, {"image": normalised(picture, mean, std)[None]})
    np.testing.assert_allclose(OnnxNetwork(Settings(network=str(path))).infer(picture)["camouflage"], expected[0], 1e-4)


def test_bound_buffers_give_each_picture_its_own_maps(dive, tmp_path):
    assemble(SHIPPED / "fast.onnx", tmp_path / "whole.onnx", None, "float16")
    session, names = open_session(tmp_path / "whole.onnx"), ["pipe_axis", "camouflage"]
    inputs = [{PICTURE: frame.left.resized(FAST_SIZE, FAST_SIZE)} for frame in (dive[0], dive[-1])]
    bound = BoundSession(session, "cpu", inputs[0])
    for given, found in [(given, bound.run(names, given)) for given in inputs]:
        for ours, plain in zip(found, session.run(names, given), strict=True):
            np.testing.assert_array_equal(ours, plain)


def test_no_value_comes_near_the_limit_of_float16(dive, tmp_path):
    assemble(SHIPPED / "fast.onnx", tmp_path / "whole.onnx", None, "float32")
    model = onnx.load(tmp_path / "whole.onnx")
    watched = ("Add", "Mul", "MatMul", "Conv")
    model.graph.output.extend(
        onnx.ValueInfoProto(name=node.output[0]) for node in model.graph.node[:-1] if node.op_type in watched
    )
    session = open_session(model.SerializeToString())
    for picture in (dive[-1].left.resized(FAST_SIZE, FAST_SIZE), np.full((FAST_SIZE, FAST_SIZE, 3), 255, np.uint8)):
        assert max(np.abs(value).max() for value in session.run(None, {PICTURE: picture})) < 65504 / 10


def test_an_svm_of_another_version_is_refused(tmp_path):
    save_file(load_file(SHIPPED / "mscov.safetensors"), tmp_path / "mscov.safetensors", {"format_version": "2"})
    with pytest.raises(ModelError, match="format version 2"):
        Perception(Settings(models=str(tmp_path), network="off"))


@pytest.mark.parametrize("on_gpu", [False, True])
def test_auto_takes_the_size_for_the_hardware_unless_the_user_has_their_own(on_gpu, tmp_path):
    assert find_network(Settings(), on_gpu).name == ("accurate.onnx" if on_gpu else "fast.onnx")
    shutil.copy(SHIPPED / "fast.onnx", tmp_path)
    assert find_network(Settings(models=str(tmp_path)), on_gpu) == tmp_path / "fast.onnx"


def test_the_models_stay_small():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 20 * 2**20


def test_a_gpu_that_is_there_and_unused_is_a_warning(monkeypatch, tmp_path):
    monkeypatch.setattr(hardware, "_SIGNS_OF_A_GPU", [tmp_path])
    settings = Settings(network=str(write_tiny_model(tmp_path / "tiny.onnx")))
    assert "runs on the CPU" in Perception(settings).network.warnings[0]
    assert not Perception(settings.changed({"provider": "cpu"})).network.warnings
