"""How to train and measure: data, models, the one training loop, and probes."""

from trainables.config import Training
from trainables.data.builtin import FontLetters, MlxtendDigits, RandomImages
from trainables.data.cifar_jpeg import CIFAR10Jpeg
from trainables.data.mix import Part, View
from trainables.data.notmnist import NotMNIST
from trainables.data.source import Source
from trainables.data.standard import CIFAR10, MNIST
from trainables.kept import load_model
from trainables.loop import train
from trainables.models import MLP, SVGG, Model, Softmax
from trainables.operations import Negative, Operation
from trainables.pictures import FeatureAgreement, Samples
from trainables.probes import Accuracy, NegativeKL, Probe

__all__ = [
    "CIFAR10",
    "MLP",
    "MNIST",
    "SVGG",
    "Accuracy",
    "CIFAR10Jpeg",
    "FeatureAgreement",
    "FontLetters",
    "MlxtendDigits",
    "Model",
    "Negative",
    "NegativeKL",
    "NotMNIST",
    "Operation",
    "Part",
    "Probe",
    "RandomImages",
    "Samples",
    "Softmax",
    "Source",
    "Training",
    "View",
    "load_model",
    "train",
]
