"""How to train and measure: data, models, methods, the one training loop, and probes."""
# ruff: noqa: F401

from inspect import ismodule as _is_module

from trainables.augmentations import Blur, ColourJitter, Flip, Noise, RandomCrop
from trainables.config import Training
from trainables.data.cifar_jpeg import CIFAR10Jpeg
from trainables.data.corrupted import Corruptions
from trainables.data.domains import DOMAINS, PACS, OfficeHome
from trainables.data.imagenet import CategoryBalancedImageNet, ImageNet64, Stylized
from trainables.data.loading import load_images
from trainables.data.mnist_cifar import CIFAR10, MNIST
from trainables.data.notmnist import NotMNIST
from trainables.data.offline import FontLetters, MlxtendDigits, PublicPhotographs, RandomImages
from trainables.data.parts import Part, View
from trainables.data.planted import Planted
from trainables.data.source import Source
from trainables.data.textured_shapes import TexturedShapes
from trainables.data.user.sources import OwnDataset, OwnImages
from trainables.digits import DIGIT_MODELS, DIGIT_SEEDS, DIGIT_SELECTION, DIGITS
from trainables.loop import train
from trainables.methods.base import Method
from trainables.methods.group_dro import GroupDRO
from trainables.methods.mixing import CutMix, Mixup
from trainables.methods.patches import Cutout, PatchGaussian
from trainables.methods.policies import APR, AugMix, AutoAugment
from trainables.methods.star import Star, StarGate
from trainables.models.base import Model
from trainables.models.families import SmallAlexNet, SmallResNet, SmallVGG, SmallViT
from trainables.models.heads import ThreeHeads
from trainables.models.libraries import Architecture
from trainables.models.loading import export_model, load_model
from trainables.models.plain import MLP, SVGG, Softmax
from trainables.models.pretrained import Pretrained, short_names
from trainables.operations.base import Negative, Operation, PerImage
from trainables.operations.corruption import Corruption
from trainables.operations.cues import SHAPE_CUES, TEXTURE_CUES, Canny, Selfinfo, TileShuffle
from trainables.operations.planted_cues import CornerPatch, Cue, Tint
from trainables.operations.severities import CORRUPTIONS
from trainables.photographs import PHOTO_SEEDS, PHOTOS, method_cells, with_method
from trainables.probes.attacks import FGSM, PGD
from trainables.probes.base import AboveChance, Accuracy, NegativeKL, Probe, Scorer
from trainables.probes.conflict import ConflictSamples, CueConflict, TextureBias
from trainables.probes.corruption import CorruptionError
from trainables.probes.groups import Conditions, GroupAccuracy, MeanAccuracy
from trainables.probes.samples import FeatureAgreement, Samples, class_table
from trainables.probes.shortcuts import ByGroup, CueReliance, WorstGroup
from trainables.retraining import retrain_last_layer
from trainables.shape_bias import ShapeBiasTest, measure_shape_bias
from trainables.shapes.battery import shape_evaluations
from trainables.shapes.embeddings import EmbeddingShapeBias
from trainables.shapes.recognition import EdgeAccuracy, ShapeBias, SilhouetteAccuracy
from trainables.shapes.subject import Tested, present
from trainables.shapes.suppression import Suppression

__all__ = sorted(name for name, held in vars().items() if name[0] != "_" and not _is_module(held))
