"""Deleting studies, with the trials that no other study lists."""

from contextlib import suppress

from study.spec.errors import Mistake
from study.spec.wording import count
from study.store.files import Files
from study.store.heartbeat import changing, is_unlocked, read_heartbeat
from study.store.housekeeping.inventory import Inventory, Sizes, disk_use, keys_of
from study.store.keys import TaskKey
from study.store.layout import FOLDERS, STUDIES, TENSORBOARD, TRIALS, Launched
from study.store.listing import last_manifest, list_studies, named_studies, read_manifest
from study.store.manifest import MANIFEST, titles
from study.store.owners import rename_owner
from study.store.records import RECORD, WEIGHTS


def delete_studies(
    files: Files, names: list[str], scale: str | None, *, stranded: bool, dry_run: bool
) -> list[str]:
    chosen = named_studies(list_studies(files), names, scale)
    with changing(files, [] if dry_run else chosen):
        inventory = Inventory(files)
        if not dry_run:
            _require_others_to_have_begun(files, inventory.with_lock - {*chosen})
        # One of these may be damaged, and then its trials are left stranded.
        going = [manifest for study in chosen if (manifest := last_manifest(files, *study))]
        staying = [
            read_manifest(files, *study) for study in list_studies(files) if study not in chosen
        ]
        keys, folders = inventory.stranded(going + staying) if stranded else (set(), set())
        keys |= (keys_of(going) - keys_of(staying)) & inventory.by_key.keys()
        folders.update(chosen)
        replaced = inventory.replaced(staying) if stranded else {}
        if not dry_run:
            _delete_replaced(files, replaced)
            _delete_keys(files, keys, inventory)
            for name in set(names) - {manifest.study for manifest in staying}:
                rename_owner(files, name, "")
            for study in folders:
                remove_folder(files, study)
    if not (freed := inventory.sizes(keys, folders) | replaced):
        return ["There is nothing to delete."]
    what, gone = titles(chosen) or "what no study lists", sum(key.trains for key in keys)
    verb, frees = ("Would delete", "free") if dry_run else ("Deleted", "freed")
    said = [f"{verb} {what}, with {count(gone, 'trial')}, and {frees} {disk_use(freed)}."]
    trials = {trial for manifest in going for trial in manifest.trials} & inventory.by_key.keys()
    for other in staying:
        if shared := trials & other.trials.keys():
            said.append(f"Kept for {titles([other])}: {count(len(shared), 'shared trial')}.")
    if readers := titles(other for other in staying if other.reads & {*chosen}):
        said.append(f"Claims or figures of {readers} read {what}, and are incomplete without it.")
    return said


def remove_folder(files: Files, study: Launched) -> None:
    files.delete_folder(f"{TENSORBOARD}/{study.study}/{study.scale}")
    files.delete(f"{study.folder}/{MANIFEST}")
    # NFS will not remove the lock file while we hold it.
    with suppress(OSError):
        files.delete_folder(study.folder)
        for parent in (f"{STUDIES}/{study.study}", f"{TENSORBOARD}/{study.study}"):
            if not files.paths(parent):
                files.delete_folder(parent)


def _require_others_to_have_begun(files: Files, others: set[Launched]) -> None:
    for study in sorted(others):
        if not read_heartbeat(files, study) and not is_unlocked(files, study, wait=True):
            raise Mistake(
                f"A launch of {titles([study])} has yet to say which trials it needs. "
                "Delete once that study is running, or has ended."
            )


def _delete_replaced(files: Files, paths: Sizes) -> None:
    """Weights go first and then records, so that an interruption leaves no result damaged."""
    written = {"/".join(path.split("/")[:2]) for path in paths if path.startswith(FOLDERS)}
    files.map(files.delete_folder, written)
    stored = [path for path in paths if path.startswith(TRIALS)]
    files.map(files.delete, [path for path in stored if path.endswith(f".{WEIGHTS}")])
    files.map(files.delete, sorted(stored, key=lambda path: not path.endswith(f".{RECORD}")))


def _delete_keys(files: Files, keys: set[TaskKey], inventory: Inventory) -> None:
    """Records go first, the oldest first, so that what an interruption leaves is whole."""

    def delete_records(key: TaskKey) -> None:
        for path in sorted(inventory.by_key[key]):
            if path.startswith(f"{TRIALS}/") and path.endswith(f".{RECORD}"):
                files.delete(path)

    files.map(delete_records, keys)
    folders = {
        "/".join(path.split("/")[: 2 if key.trial in keys else 3])
        for key in keys
        for path in inventory.by_key[key]
    }
    files.map(files.delete_folder, folders)
