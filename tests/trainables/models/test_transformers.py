"""Models of transformers, held to the library's own processors. Nothing is downloaded."""

import json
import shutil

import pytest
import torch
from PIL import Image
from torch import nn

from study import Mistake
from tests.trainables.models.dual import LAYERS, save_dual
from tests.trainables.models.test_pretrained import PIXELS, loaded
from trainables import Pretrained
from trainables.data.stimuli import CATEGORIES
from trainables.models import processors
from trainables.models.feeding import Normalised

library = pytest.importorskip("transformers")
AUTO = library.models.auto
FAMILIES = sorted(AUTO.modeling_auto.MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING_NAMES)
# The first takes clusters of colours, and the second pads a picture to an oblong.
REFUSED = {"imagegpt": {"clusters": [[0, 0, 0], [1, 1, 1]]}, "donut-swin": {"size": [48, 64]}}
# These have no processor of their own, and are published with another's.
BORROWED = {"dinov2_with_registers": "bit", "hgnet_v2": "rt_detr"}
BLUE_FIRST = {"mobilevit", "mobilevitv2", "pp_lcnet"}


def default_processor(family):
    if family == "timm_wrapper":
        settings = {"input_size": [3, 96, 96], "mean": [0.1, 0.2, 0.3], "std": [0.4] * 3}
        return library.TimmWrapperImageProcessor(settings)
    kinds = AUTO.image_processing_auto.IMAGE_PROCESSOR_MAPPING_NAMES[BORROWED.get(family, family)]
    return getattr(library, kinds["torchvision"])(**REFUSED.get(family, {}))


def assert_fed_alike(processor):
    feeding = processors.observed(processor)
    ours = Normalised(nn.Identity(), *feeding[1:])
    for colour in torch.randint(256, (2, 3), generator=torch.Generator().manual_seed(0)):
        theirs = processor(
            Image.new("RGB", (224, 224), tuple(colour.tolist())), return_tensors="pt"
        )
        fed = ours((colour / 255).view(1, 3, 1, 1).expand(1, *feeding.shape))
        if "spatial_shapes" in theirs:
            fed = processors.as_patches(fed, processor.patch_size)["pixel_values"]
        assert fed.shape == theirs["pixel_values"].shape
        middle = ..., *(slice(side // 4, -side // 4) for side in fed.shape[-2:])  # Some pad.
        torch.testing.assert_close(fed[middle], theirs["pixel_values"][middle], atol=1e-4, rtol=0)
    return feeding


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_is_fed_as_by_its_processor_or_refused(family):
    processor = default_processor(family)
    if family in REFUSED:
        with pytest.raises(Mistake, match="does more than resize and normalise"):
            processors.observed(processor)
    else:
        assert assert_fed_alike(processor).bgr == (family in BLUE_FIRST)


@pytest.mark.parametrize("offset", [False, True])
@pytest.mark.parametrize("top", [False, True])
def test_each_kind_of_efficientnet(offset, top):
    scale = {"rescale_offset": offset, "rescale_factor": 1 / (127.5 if offset else 255)}
    assert_fed_alike(library.EfficientNetImageProcessor(**scale, include_top=top))


def picture(pixels):
    return Image.fromarray((pixels * 255).byte().permute(1, 2, 0).numpy())


PICTURES = [picture(pixels) for pixels in PIXELS]
ROUNDED = (PIXELS * 255).byte() / 255


def test_mobilevit_gets_blue_first_and_keeps_it_when_tuned(tmp_path):
    torch.manual_seed(0)
    sizes = {"hidden_sizes": [8] * 3, "neck_hidden_sizes": [8] * 7, "num_attention_heads": 2}
    config = library.MobileViTConfig(**sizes, image_size=32, initializer_range=0.3)
    original = library.MobileViTForImageClassification(config).eval()
    processor = library.MobileViTImageProcessor(size=32, crop_size=32)
    for part in (original, processor):
        part.save_pretrained(tmp_path / "m")
    network, ready = loaded(model := Pretrained(f"hf/{tmp_path / 'm'}"), tmp_path)
    wanted = original(**processor(PICTURES, return_tensors="pt")).logits
    assert not torch.allclose(original(ROUNDED).logits, wanted, rtol=1e-2, atol=0)
    torch.testing.assert_close(network(ROUNDED), wanted, rtol=1e-3, atol=0)
    assert "BGR" in ready.summary
    assert ready.fingerprint != ready.details.files
    started, rebuilt = (model.architecture.build((3, 32, 32), 2).eval() for _ in range(2))
    model.load_into(started, (3, 32, 32), 2, {model: ready})
    rebuilt.load_state_dict(started.state_dict())
    assert torch.equal(rebuilt(ROUNDED), network(ROUNDED))


@pytest.mark.parametrize("family", ["CLIP", "Siglip", "Siglip2"])
def test_a_model_like_clip_answers_as_its_library_does(tmp_path, family):
    original, processor, tokenizer = save_dual(tmp_path / "m", family)
    model = Pretrained(f"hf/{tmp_path / 'm'}")
    data = {model: model.prepare(tmp_path)}
    prompts = [f"a photo of a {name}." for name in CATEGORIES]
    texts = tokenizer(prompts, padding="max_length", max_length=12, return_tensors="pt")
    wanted = original(**texts, **processor(PICTURES, return_tensors="pt")).logits_per_image
    found, untrained = (model.tested((3, 32, 32), data, t).eval()(ROUNDED) for t in (True, False))
    torch.testing.assert_close(found, wanted - getattr(original, "logit_bias", 0))
    assert not torch.allclose(found, untrained)
    assert model.network((3, 32, 32), 5, data)(ROUNDED).shape == (2, 5)
    (tmp_path / "m/tokenizer_config.json").unlink()
    with pytest.raises(Mistake, match="has no tokenizer_config"):
        model.prepare(tmp_path)


def test_a_download_that_stopped_between_shards_goes_on(tmp_path, monkeypatch):
    import huggingface_hub

    whole, cached = tmp_path / "whole", tmp_path / "hub/models--lab--vit"
    original = library.ViTForImageClassification(library.ViTConfig(**LAYERS, image_size=32))
    original.save_pretrained(whole, max_shard_size="10KB")
    library.ViTImageProcessor(size=32).save_pretrained(whole)
    shards = json.loads((whole / "model.safetensors.index.json").read_text())["weight_map"]
    snapshot = shutil.copytree(whole, cached / "snapshots" / ("1" * 40))
    (cached / "refs").mkdir()
    (cached / "refs/main").write_text("1" * 40)
    real = huggingface_hub.snapshot_download

    def download(name, local_files_only=False, **options):
        if not local_files_only:
            shutil.copytree(whole, snapshot, dirs_exist_ok=True)
        return real(name, local_files_only=True, cache_dir=cached.parent, **options)

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    model = Pretrained("hf/lab/vit")
    for lost in (max(shards.values()), "model.safetensors.index.json"):
        (snapshot / lost).unlink()
        assert model.missing(tmp_path) == "a launch downloads these weights."
        assert model.prepare(tmp_path).details.outputs == 2
        assert model.missing(tmp_path) is None
