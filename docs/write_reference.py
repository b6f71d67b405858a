"""Write the generated pages of docs/reference/: python docs/write_reference.py"""

import argparse
import inspect
import json
import re
from pathlib import Path
from typing import Literal, get_args, get_origin

import yaml
from pydantic_core import to_jsonable_python

import search_or_label
from search_or_label.commands.arguments import build_parser
from search_or_label.settings.base import Section
from search_or_label.settings.concepts import Concept
from search_or_label.settings.inputs import Space, TagSources
from search_or_label.settings.study import StudyConfig
from search_or_label.settings.web import Fetching, FlickrCollection, Web
from search_or_label.workbench.access import Access
from search_or_label.workbench.app import create_app

DOCS = Path(__file__).parent
REFERENCE = DOCS / "reference"

SETTINGS = """\
A study needs only the settings that it changes. Paths start at the study's folder, or at `~/`. An
unknown key is an error. [workflow_config.yaml](../../workflow_config.yaml) is a complete example.\
"""
SETTING_GROUPS = {
    "The study": StudyConfig,
    "Each of `concepts`": Concept,
    "Each of `spaces`": Space,
    "`tags`": TagSources,
    "`web`": Web,
    "`photos`, from Flickr": FlickrCollection,
    "Downloads, for `web` and for Flickr": Fetching,
}
COMMANDS = """\
Each follows `search-or-label`. All but `tag` take `--config FILE` for a study other than
`./study.yaml`; the paths that you type still start where you type them. In `--concepts`, a
comma separates names too, and a name that starts with a dash is written `--concepts=-x`.\
"""
ROUTES = """\
`open` and `label` serve these as JSON. Every request needs `Authorization: Bearer TOKEN`, and the
server checks `Host` and `Origin`. Photos go by id, never by path. An error has a `detail`.
Inputs in **bold** are required.\
"""
PYTHON = """\
```python
import search_or_label

study = search_or_label.run("holiday/study.yaml")  # or Study(...), with no run
study.tags(precision=0.9)

tagger = search_or_label.Tagger.load("holiday.zip")
tagger.tags(["new/pier.jpg", pil_image, rgb_array])
```

Tables are pandas data frames, and an array is `uint8` of shape (height, width, 3). A large JPEG is
decoded at a reduced size, so its path and its PIL image score a little differently.\
"""


def pages():
    """The text of each generated page, by its path."""
    return {
        REFERENCE / "settings.md": page("Settings", "the config model", SETTINGS, settings()),
        REFERENCE / "commands.md": page("Commands", "the argument parser", COMMANDS, commands()),
        REFERENCE / "routes.md": page("Routes", "the app and routes.yaml", ROUTES, routes()),
        REFERENCE / "python.md": page("Python", "the docstrings", PYTHON, python()),
    }


def page(title, source, introduction, blocks):
    origin = f"<!-- Written by docs/write_reference.py from {source}. -->"
    return "\n\n".join([f"# {title}", origin, introduction, *blocks]) + "\n"


def table(header, rows):
    header, *rows = (f"| {' | '.join(map(one_line, row))} |" for row in [header, *rows])
    return "\n".join([header, re.sub(r"[^|]+", "---", header), *rows])


def one_line(text):
    return " ".join(text.split())


def listed(values):
    return ", ".join(f"`{value}`" for value in values)


def with_choices(description, choices):
    """Add the allowed values, unless the description names them all."""
    description = one_line(description)
    if all(choice in description for choice in choices):
        return description
    return f"{description.removesuffix('.')}. Choices: {listed(choices)}."


def settings():
    for title, model in SETTING_GROUPS.items():
        yield f"## {title}"
        yield table(["Setting", "Default", "Meaning"], setting_rows(model))


def setting_rows(model, prefix=""):
    for name, field in model.model_fields.items():
        if Fetching in model.__bases__ and name in Fetching.model_fields:
            continue
        default = None if field.is_required() else field.get_default(call_default_factory=True)
        if isinstance(default, Section):
            yield from setting_rows(type(default), f"{prefix}{name}.")
        else:
            shown = "required" if field.is_required() else as_yaml(default)
            # The description of `base_url` speaks of the sources, which are its keys.
            choices = [] if get_origin(field.annotation) is dict else literals(field.annotation)
            meaning = with_choices(field.description, choices).replace("<", "\\<")
            yield f"`{prefix}{name}`", shown, meaning


def literals(annotation):
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return [value for part in get_args(annotation) for value in literals(part)]


def as_yaml(default):
    if default in (None, "", (), {}):
        return ""
    if isinstance(default, tuple):
        default = [getattr(item, "name", item) for item in default]
    return "`" + json.dumps(to_jsonable_python(default)).replace('"', "") + "`"


def command_parsers():
    """Each command's parser, by name. argparse has no public way to list them or their actions."""
    actions = build_parser()._actions
    return next(a.choices for a in actions if isinstance(a, argparse._SubParsersAction))


def commands():
    parsers = command_parsers()
    for name, parser in parsers.items():
        described_elsewhere, description = {"help", "config"}, parser.description
        if name == "open":
            described_elsewhere |= {action.dest for action in parsers["label"]._actions}
            description += " It also takes the options of [`label`](#label)."
        yield f"## {name}"
        yield description
        if actions := [a for a in parser._actions if a.dest not in described_elsewhere]:
            yield table(["Argument", "Meaning"], map(argument_row, actions))


def argument_row(action):
    words = list(action.option_strings)
    if action.nargs != 0:
        words.append(action.metavar or ("CHOICE" if action.choices else action.dest.upper()))
    if action.nargs in ("+", "*"):
        words.append("...")
    meaning = with_choices(action.help % vars(action), action.choices or ())
    is_required_option = action.required and action.option_strings
    return f"`{' '.join(words)}`", f"required: {meaning}" if is_required_option else meaning


def route_inputs():
    """For each route, as `GET /api/task`: its query parameters and the fields of its body."""
    # The routes use their workbench only when they are called.
    schema = create_app(None, Access("")).openapi()
    inputs = {}
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            query = [p for p in operation.get("parameters", ()) if p["in"] == "query"]
            found = {"Query": {p["name"]: p["required"] for p in query}, "Body": {}}
            if "requestBody" in operation:
                content = operation["requestBody"]["content"]["application/json"]["schema"]
                model = content.get("anyOf", [content])[0]["$ref"]
                body = schema["components"]["schemas"][model.rpartition("/")[2]]
                found["Body"] = {n: n in body.get("required", ()) for n in body["properties"]}
            inputs[f"{method.upper()} {path}"] = found
    return inputs


def route_descriptions():
    return yaml.safe_load((DOCS / "routes.yaml").read_text(encoding="utf-8"))


def routes():
    inputs = route_inputs()
    for title, descriptions in route_descriptions().items():
        yield f"## {title}"
        for route, description in descriptions.items():
            yield f"### {route}"
            for kind, names in inputs[route].items():
                shown = [f"**`{n}`**" if required else f"`{n}`" for n, required in names.items()]
                if shown:
                    yield f"{kind}: {', '.join(shown)}"
            yield description.strip()


def python():
    for name in search_or_label.__all__:
        public = getattr(search_or_label, name)
        yield f"## {name}"
        if inspect.isfunction(public) or public is search_or_label.Study:
            yield f"`{name}{signature(public)}`"
        yield inspect.getdoc(public)
        if inspect.isclass(public) and (members := [n for n in vars(public) if n[0] != "_"]):
            yield "\n".join(member_item(public, member) for member in members)


def member_item(owner, name):
    member = getattr(owner, name)
    call = "" if isinstance(member, property) else signature(member)
    return f"- `{owner.__name__}.{name}{call}`: {one_line(inspect.getdoc(member))}"


def signature(function):
    """Without the types, whose private aliases would mean nothing to a reader."""
    parameters = inspect.signature(function).parameters.values()
    plain = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(plain))


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
