"""Restocking of ammunition and repair of weapons between fights."""

from msgspec.structs import replace

from rules.core import limits
from rules.core.enums import WeaponClass
from rules.mechanics import weapons
from rules.model.sheet import Item, Sheet

DEFAULT_RELOAD_COUNT = 3


def restock_sheet(sheet: Sheet, rounds: int | None = None) -> Sheet:
    """Return `sheet` with every weapon repaired and loaded, and each tracked calibre raised to at least `rounds`.

    If `rounds` is None, each gun's calibre is raised to `DEFAULT_RELOAD_COUNT` times the gun's capacity.
    Improvised weapons are removed.
    """
    spare = {calibre: max(count, rounds or 0) for calibre, count in sheet.spare.items()}
    if rounds is None:
        for gun in (item.weapon for item in sheet.gear if item.weapon.kind is WeaponClass.GUN):
            if (calibre := weapons.find_spare_calibre(sheet, gun)) is not None:
                spare[calibre] = max(spare[calibre], min(DEFAULT_RELOAD_COUNT * gun.capacity, limits.MAX_NUMBER))
    gear = tuple(Item(item.weapon, loaded=item.weapon.max_loaded) for item in sheet.gear if not item.is_improvised)
    return replace(sheet, gear=gear, spare=spare)


def reset_sheet(sheet: Sheet) -> Sheet:
    """Return a copy of `sheet` for use as a template: uninjured, with every weapon repaired and loaded."""
    return replace(restock_sheet(sheet, 0), wounds=(), disabled=(), scars=0)
