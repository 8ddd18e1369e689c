"""On a folder of domains: what does a new domain cost, and does changing colours win some back?

    python -m study.launch leave_one_domain_out --set images=FOLDER

FOLDER holds `<domain>/<class>/<picture>`, as PACS and Office-Home do. sVGG trains on all domains
but one. Validation pictures of those domains select its epoch, as in DomainBed (Gulrajani and
Lopez-Paz 2021). It is then scored on their test pictures, and on the domain that was held out.
"""

from pathlib import Path

from study import Claim, Figure, Levels, Mistake, Score, Selection, Space, grid
from trainables import (
    SVGG,
    AboveChance,
    Accuracy,
    ColourJitter,
    OwnImages,
    Part,
    Training,
    View,
    train,
)

PACS = ("art_painting", "cartoon", "photo", "sketch")
MOST_IMAGES = {"demo": 1500, "laptop": 10_000, "paper": None}
EPOCHS = {"demo": 6, "laptop": 15, "paper": 100}
SEEDS = {"demo": 2, "laptop": 3, "paper": 5}
MODEL = SVGG(batch_norm=True, weights="he", centred=True)

PLAIN, JITTERED = (Score("new_domain", {"jitter": jitter}) for jitter in (False, True))
KNOWN = Score("known_domains", {"jitter": False})
RULES = {
    "D1": ("Accuracy is lower on a domain that was held out", [KNOWN > PLAIN]),
    "D2": ("Colour jitter raises accuracy on that domain", [JITTERED > PLAIN]),
}
LEARNT = {"val_above_chance": 0.05}
CLAIMS = [Claim(name, *rule, learnt=LEARNT, percent=True) for name, rule in RULES.items()]
SERIES = {"Known domains": KNOWN, "New domain": PLAIN, "New domain, with jitter": JITTERED}
FIGURE = Figure("Accuracy by held-out domain", SERIES, by="held_out", percent=True)


def space(images: Path = Path("pacs-64px"), domains: tuple[str, ...] = (), side: int = 32) -> Space:
    """A space cannot see under --data, so a folder there needs `domains`, unless it is PACS."""
    source = OwnImages(images, side=side, layout="{domain}/{label}/*")
    folders = sorted(path.name for path in images.glob("[!._]*/"))
    domains = domains or tuple(folders) or (PACS if images == Path("pacs-64px") else ())
    if len(domains) < 2:
        raise Mistake(f"{images.absolute()} needs two domains' folders, or --set domains=A,B.")

    def known(levels: Levels, scale: str) -> Part:
        others = [domain for domain in domains if domain != levels["held_out"]]
        return Part(source, where={"domain": others}, at_most=MOST_IMAGES[scale])

    def config(levels: Levels, scale: str) -> Training:
        data, augment = (known(levels, scale),), (ColourJitter(),) if levels["jitter"] else ()
        return Training(data, MODEL, EPOCHS[scale], 32, learning_rate=0.005, augment=augment)

    def evaluations(levels: Levels, scale: str) -> dict[str, Accuracy | AboveChance]:
        return {
            "new_domain": Accuracy(View(Part(source, where={"domain": levels["held_out"]}), "all")),
            "known_domains": Accuracy(View(known(levels, scale).whole())),
            "val_above_chance": AboveChance(View(known(levels, scale), "validation")),
        }

    return Space(
        train,
        config,
        grid(held_out=domains, jitter=[False, True]),
        SEEDS,
        scales=tuple(SEEDS),
        selection=Selection(maximize="val_accuracy"),
        evaluations=evaluations,
        claims=CLAIMS,
        figures={"domains": FIGURE},
    )
