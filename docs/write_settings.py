"""Write settings.md from the config model: python docs/write_settings.py"""

import json
from pathlib import Path

from pydantic_core import to_jsonable_python

from search_or_label.settings.base import Section
from search_or_label.settings.concepts import Concept
from search_or_label.settings.inputs import Space, TagSources
from search_or_label.settings.study import StudyConfig
from search_or_label.settings.web import FlickrCollection, Web

PAGE = Path(__file__).with_name("settings.md")
INTRODUCTION = """\
# Settings

<!-- Written by write_settings.py from the config model. -->

A study is one YAML file, and needs only the settings that it changes. Relative paths start from the
study's folder. An unknown key is an error that names the nearest valid one. `workflow_config.yaml`
is a complete example.
"""
OPTIONAL_GROUPS = {
    "Each of `concepts`": Concept,
    "Each of `spaces`": Space,
    "`web`": Web,
    "`tags`": TagSources,
    "`photos`, from Flickr": FlickrCollection,
}


def rows(model, prefix=""):
    for name, field in model.model_fields.items():
        default = None if field.is_required() else field.get_default(call_default_factory=True)
        if isinstance(default, Section):
            yield from rows(type(default), f"{prefix}{name}.")
        else:
            shown = "required" if field.is_required() else as_yaml(default)
            yield f"| `{prefix}{name}` | {shown} | {' '.join(field.description.split())} |"


def as_yaml(default):
    if default in (None, "", (), {}):
        return ""
    if isinstance(default, tuple):
        default = [getattr(item, "name", item) for item in default]
    return "`" + json.dumps(to_jsonable_python(default)).replace('"', "") + "`"


def page():
    parts = [INTRODUCTION]
    for title, model in {"The study": StudyConfig, **OPTIONAL_GROUPS}.items():
        header = [f"## {title}", "", "| Setting | Default | Meaning |", "|---|---|---|"]
        parts.append("\n".join([*header, *rows(model), ""]))
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
