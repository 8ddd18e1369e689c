"""The second paper's recipe, for one epoch on a folder with one photograph of each class."""

from dataclasses import replace

from study import Space, grid
from trainables import PHOTOS, CategoryBalancedImageNet, Part, train

images = Part(CategoryBalancedImageNet("imagenet-one-per-class"))
space = Space(train, replace(PHOTOS["paper"].training(images), epochs=1), grid())
