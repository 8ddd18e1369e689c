"""The constants of Hendrycks and Dietterich's three benchmarks, by image side and severity.

Each string is one of the function's arguments in `distortions`, at severities 1 to 5.
"""

# ImageNet-C's elastic constants are shares of 244, not of 224.
ELASTIC_UNIT = {224: 244, 64: 64, 32: 32}
_AT_224 = {
    "gaussian_noise": [".08 .12 .18 .26 .38"],
    "shot_noise": ["60 25 12 5 3"],
    "impulse_noise": [".03 .06 .09 .17 .27"],
    "defocus_blur": ["3 4 6 8 10", ".1 .5 .5 .5 .5"],
    "glass_blur": [".7 .9 1 1.1 1.5", "1 2 2 3 4", "2 1 3 2 2"],
    "motion_blur": ["10 15 15 15 20", "3 5 8 12 15"],
    "zoom_blur": ["1.11 1.16 1.21 1.26 1.31", ".01 .01 .02 .02 .03"],
    "snow": [
        ".1 .2 .55 .55 .55",
        ".3 .3 .3 .3 .3",
        "3 2 4 4.5 2.5",
        ".5 .5 .9 .85 .85",
        "10 12 12 12 12",
        "4 4 8 8 12",
        ".8 .7 .7 .65 .55",
    ],
    "frost": ["1 .8 .7 .65 .6", ".4 .6 .7 .7 .75"],
    "fog": ["1.5 2 2.5 2.5 3", "2 2 1.7 1.5 1.4"],
    "brightness": [".1 .2 .3 .4 .5"],
    "contrast": [".4 .3 .2 .1 .05"],
    "elastic_transform": ["2 2 .05 .07 .12", ".7 .08 .01 .01 .01", ".1 .2 .02 .02 .02"],
    "pixelate": [".6 .5 .4 .3 .25"],
    "jpeg_compression": ["25 18 15 10 7"],
}
_SMALL_FLAKES = [
    ".1 .1 .15 .25 .3",
    ".2 .2 .3 .3 .3",
    "1 1 1.75 2.25 1.25",
    ".6 .5 .55 .6 .65",
    "8 10 10 12 14",
    "3 4 4 6 12",
]
_AT_64 = _AT_224 | {
    "gaussian_noise": [".04 .08 .12 .15 .18"],
    "shot_noise": ["250 100 50 30 15"],
    "impulse_noise": [".01 .02 .05 .08 .14"],
    "defocus_blur": [".5 1 1.5 2.5 3", ".6 .1 .1 .01 .1"],
    "glass_blur": [".1 .5 .6 .7 .9", "1 1 1 2 2", "1 1 2 1 2"],
    "motion_blur": ["10 10 10 10 12", "1 1.5 2 2.5 3"],
    "zoom_blur": ["1.06 1.11 1.16 1.21 1.26", ".01 .01 .01 .01 .01"],
    "snow": [*_SMALL_FLAKES, ".8 .8 .7 .65 .6"],
    "frost": ["1 .9 .8 .75 .7", ".3 .4 .45 .5 .55"],
    "fog": [".4 .7 1 1.5 2", "3 3 2.5 2 1.75"],
    "elastic_transform": ["0 .05 .1 .1 .16", "0 .3 .08 .03 .03", ".08 .06 .06 .03 .02"],
    "pixelate": [".9 .8 .7 .6 .5"],
    "jpeg_compression": ["65 58 50 40 25"],
}
_AT_32 = _AT_64 | {
    "gaussian_noise": [".04 .06 .08 .09 .10"],
    "shot_noise": ["500 250 100 75 50"],
    "impulse_noise": [".01 .02 .03 .05 .07"],
    "defocus_blur": [".3 .4 .5 1 1.5", ".4 .5 .6 .2 .1"],
    "glass_blur": [".05 .25 .4 .25 .4", "1 1 1 1 1", "1 1 1 2 2"],
    "motion_blur": ["6 6 6 8 9", "1 1.5 2 2 2.5"],
    "snow": [*_SMALL_FLAKES, ".95 .9 .9 .85 .8"],
    "frost": ["1 1 .9 .85 .75", ".2 .3 .4 .4 .45"],
    "fog": [".2 .5 .75 1 1.5", "3 3 2.5 2 1.75"],
    "brightness": [".05 .1 .15 .2 .3"],
    "contrast": [".75 .5 .4 .3 .15"],
    "elastic_transform": ["0 .05 .08 .1 .1", "0 .2 .06 .04 .03", ".08 .07 .06 .05 .03"],
    "pixelate": [".95 .9 .85 .75 .65"],
    "jpeg_compression": ["80 65 58 50 40"],
}
_BY_SIDE = {224: _AT_224, 64: _AT_64, 32: _AT_32}

CORRUPTIONS = tuple(_AT_224)
"""The names of the 15 corruptions."""
SEVERITIES = (1, 2, 3, 4, 5)


def constants(name: str, severity: int, side: int) -> list[float]:
    """Those of the benchmark whose side is nearest, by ratio."""
    nearest = min(_BY_SIDE, key=lambda native: max(native / side, side / native))
    unit = ELASTIC_UNIT[nearest] if name == "elastic_transform" else 1
    return [unit * float(row.split()[severity - 1]) for row in _BY_SIDE[nearest][name]]
