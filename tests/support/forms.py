"""Reads and submits modals as a Discord client does."""


def get_initial_values(form_response):
    """Return the initial value of each input of the opened form, by name, in the types that simcord submits."""
    inputs = (label["component"] for label in form_response.result.modal["components"] if "component" in label)
    return {component["custom_id"]: _get_initial_value(component) for component in inputs}


def _get_initial_value(component):
    selected = [option["value"] for option in component.get("options", ()) if option.get("default")]
    match component["type"]:
        case 4:
            return component.get("value") or ""
        case 21:
            return next(iter(selected), None)
        case 23:
            return component.get("default", False)
    return selected


async def submit_changes(user, form_response, **changes):
    """Submit the opened form with its initial values, except for `changes`."""
    return await user.submit_form(form_response, **get_initial_values(form_response) | changes)
