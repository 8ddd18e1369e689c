"""A tiny random model of the kind of CLIP."""

import pytest
import torch

from trainables.data.stimuli import CATEGORIES

LAYERS = {
    "hidden_size": 8,
    "intermediate_size": 8,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}


def save_dual(folder, family):
    """A network that embeds pictures and texts, with its processor and a tokenizer of words."""
    library = pytest.importorskip("transformers")
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = {word: n for n, word in enumerate(["-", "<unk>", "a", ".", "photo", "of", *CATEGORIES])}
    reader = Tokenizer(models.WordLevel(words, "-"))
    reader.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer = library.PreTrainedTokenizerFast(tokenizer_object=reader, pad_token="-")
    ids = {"bos_token_id": 1, "eos_token_id": 3, "pad_token_id": 0}
    text = {**LAYERS, **ids, "vocab_size": 2 * len(words), "max_position_embeddings": 12}
    if family == "Siglip2":
        vision, fed = {"num_patches": 4}, {"max_num_patches": 4}
    else:
        vision, fed = {"image_size": 32}, {"size": {"height": 32, "width": 32}, "crop_size": 32}
    config = getattr(library, f"{family}Config")(
        text_config=text, vision_config={**LAYERS, **vision, "patch_size": 16}
    )
    torch.manual_seed(0)
    parts = (
        getattr(library, f"{family}Model")(config).eval(),
        getattr(library, f"{family}ImageProcessor")(**fed),
        tokenizer,
    )
    for part in parts:
        part.save_pretrained(folder)
    return *parts[:2], library.AutoTokenizer.from_pretrained(folder)
