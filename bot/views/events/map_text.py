"""The lines that report moves on a map and changes to it."""

from bot.locales import Localizer
from bot.views.common.text import append_remarks, format_name, format_name_list
from rules.model.events import MapChanged, Moved


def format_map_move(event: Moved, subject_names: str, localizer: Localizer) -> str:
    cell = event.path[-1].name
    if not event.metres:
        line = localizer("map_moved.seen", who=subject_names, cell=cell)
    elif event.toward:
        toward = format_name(event.toward, localizer)
        line = localizer("map_moved.toward", who=subject_names, metres=event.metres, toward=toward, cell=cell)
    else:
        line = localizer("map_moved.cell", who=subject_names, metres=event.metres, cell=cell)
    remarks = [localizer("moved.ran")] if event.ran else []
    remarks += [localizer("map_moved.interrupted")] if event.is_interrupted else []
    return append_remarks(line, remarks, localizer)


def format_map_change(event: MapChanged, localizer: Localizer) -> str:
    if event.change == "loaded" and event.label.name:
        return localizer("map_changed.loaded_named", name=format_name(event.label, localizer))
    return localizer(
        f"map_changed.{event.change}",
        cells=event.cells,
        terrain=localizer.translate_enum(event.terrain),
        names=format_name_list([format_name(fighter, localizer) for fighter in event.fighters], localizer),
    )
