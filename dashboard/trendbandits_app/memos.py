"""Answers that Bokeh and Panel work out afresh for every visitor, remembered for the process.

Together they are nearly half the cost of opening a page, which a class does all at once.
"""

# mypy: disable-error-code="method-assign"

from functools import cache
from typing import Any

import panel as pn
from bokeh.core.has_props import HasProps
from bokeh.core.property.descriptors import PropertyDescriptor
from panel.io.resources import Resources

_IMMUTABLE = (type(None), bool, int, float, str)


@cache
def install() -> None:
    _remember_defaults()
    _remember_component_files()


def _remember_defaults() -> None:
    """Bokeh builds and validates a property's default each time that it is read."""
    find_default = PropertyDescriptor.instance_default
    find_unstable = PropertyDescriptor.has_unstable_default
    defaults: dict[Any, Any] = {}
    unstable: dict[Any, bool] = {}

    def has_unstable_default(self: Any, obj: Any) -> bool:
        key = self, type(obj)
        if key not in unstable:
            unstable[key] = find_unstable(self, obj)
        return unstable[key]

    def instance_default(self: Any, obj: Any) -> Any:
        key = self, type(obj)
        if self.name in (obj.themed_values() or ()):
            return find_default(self, obj)
        if key in defaults:
            return defaults[key]
        default = find_default(self, obj)
        if isinstance(default, _IMMUTABLE) and not has_unstable_default(self, obj):
            defaults[key] = default
        return default

    HasProps.themed_values = lambda self: vars(self).get("__themed_values__")  # a miss is slow
    PropertyDescriptor.has_unstable_default = has_unstable_default
    PropertyDescriptor.instance_default = instance_default


def _remember_component_files() -> None:
    """Panel searches the disk for the files of every Material component, used or not."""
    find = Resources.extra_resources
    files: dict[Any, list[str]] = {}

    def extra_resources(self: Any, resources: list[str], resource_type: str) -> None:
        key = resource_type, self.mode, pn.state.rel_path
        if key not in files:
            found: list[str] = []
            find(self, found, resource_type)
            files[key] = found
        resources += [name for name in files[key] if name not in resources]

    Resources.extra_resources = extra_resources
