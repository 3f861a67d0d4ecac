"""Build docs/api.md from the package's docstrings: python scripts/api_reference.py"""

from pathlib import Path

import griffe

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs/api.md"

# Documented names that aren't in routerchain/__init__.pyi.
OTHERS = [
    "catalog.writing.init_catalog",
    "catalog.writing.write_catalog",
    "catalog.writing.add_examples",
    "catalog.importing.import_catalog",
    "catalog.exporting.export_catalog",
    "server.create_app",
    "sessions.StorageError",
]

# A name is listed under the heading with the longest prefix of the path that defines it.
HEADINGS = {
    "Routing and answering": ["", "chains.routers"],
    "Catalogs": ["catalog"],
    "Testing a catalog": ["evaluation"],
    "Conversations": ["sessions", "core.history"],
    "Serving": ["server"],
    "Graphs and agents": ["graph"],
    "LangChain's chains": ["chains", "migrate"],
    "Memories": ["chains.memory", "chains.bounded_memory"],
    "FAISS": ["chains.faiss"],
    "Errors": ["core.errors", "catalog.problems", "sessions.store"],
}

INTRODUCTION = """\
# API reference

<!-- Built from the docstrings. Edit those, then run: python scripts/api_reference.py -->

This page describes every public name. Each imports from `routerchain`, unless its heading gives a
longer path. A class also has the methods of its bases.
"""


def public_names():
    """Each public object, by the name that its heading has."""
    package = griffe.load("routerchain", search_paths=[ROOT], allow_inspection=False)
    paths = dict(sorted(package.imports.items()))
    del paths["lazy_loader"]
    paths |= {f"routerchain.{name}": f"routerchain.{name}" for name in OTHERS}
    found = {name: package.modules_collection[path] for name, path in paths.items()}
    return {name: each.final_target if each.is_alias else each for name, each in found.items()}


def heading_of(item):
    path = item.path.removeprefix("routerchain.")
    fitting = [
        (len(prefix), heading)
        for heading, prefixes in HEADINGS.items()
        for prefix in prefixes
        if path.startswith(prefix)
    ]
    return max(fitting)[1]


def signature(name, function):
    parts, kinds = [], griffe.ParameterKind
    for parameter in function.parameters:
        if parameter.name in ("self", "cls"):
            continue
        if parameter.kind is kinds.keyword_only and not any(part[0] == "*" for part in parts):
            parts.append("*")
        stars = {kinds.var_positional: "*", kinds.var_keyword: "**"}.get(parameter.kind, "")
        default = "" if stars or parameter.default is None else f"={parameter.default}"
        parts.append(f"{stars}{parameter.name}{default}")
    returns = "" if str(function.returns) == "None" else f" -> {function.returns}"
    return f"{'async ' * ('async' in function.labels)}{name}({', '.join(parts)}){returns}"


def cell(text):
    return " ".join(str(text).split()).replace("|", r"\|")


def type_and_default(declared):
    default = declared.default if isinstance(declared, griffe.Parameter) else declared.value
    if "variadic" in declared.kind.value:
        default = None
    # A call, such as Field(default_factory=...), is how a default is made, and not its value.
    shown = default is not None and not isinstance(default, griffe.ExprCall)
    return f"{declared.annotation or 'Any'}{f' = {default}' if shown else ''}"


def table(first, rows):
    """A row is a name, its parameter or attribute if it has one, and its meaning."""
    lines = [f"| {first} | Type and default | Meaning |", "|---|---|---|"]
    for name, declared, meaning in rows:
        kind = "" if declared is None else f"`{cell(type_and_default(declared))}`"
        lines.append(f"| `{name}` | {kind} | {cell(meaning)} |")
    return "\n".join(lines)


def declaration(item, name):
    function = item if item.is_function else item.members.get("__init__")
    if function and name in function.parameters:
        return function.parameters[name]
    member = item.all_members.get(name)
    return member if member is not None and member.is_attribute else None


def described(item):
    """The docstring's paragraphs, argument tables and examples."""
    for section in item.docstring.parse("google", warnings=False) if item.docstring else ():
        match section.kind.value:
            case "text":
                yield section.value
            case "parameters":
                rows = [(p.name, declaration(item, p.name), p.description) for p in section.value]
                yield table("Argument", rows)
            case "admonition":
                label = "" if section.value.kind == "example" else f"{section.title}: "
                yield label + section.value.description
            case kind:
                for each in section.value:
                    name = each.name if kind == "attributes" else each.annotation
                    yield f"{kind.capitalize()} `{name}`: {each.description}"


def own_members(cls, listed):
    """Its members, with those that it inherits from bases that have no entry of their own."""
    found = {}
    for base in cls.resolved_bases:
        if base.name not in listed and base.name != "Legacy":
            found |= own_members(base, listed)
    return found | dict(cls.members)


def members(name, cls, listed):
    """A class's documented fields, then its methods."""
    public = [m for m in own_members(cls, listed).values() if not m.is_alias and m.name[0] != "_"]
    fields = [member for member in public if member.is_attribute and member.docstring]
    if rows := [(field.name, field, next(described(field))) for field in fields]:
        yield table("Attribute", rows)
    methods = [member for member in public if member.is_function]
    for method in methods:
        if method.docstring:
            yield f"#### `{name}.{method.name}`"
            yield f"`{signature(method.name, method)}`"
            yield from described(method)
    if others := [f"- `{signature(m.name, m)}`" for m in methods if not m.docstring]:
        yield f"#### Other methods of `{name}`"
        yield "\n".join(others)


def entry(name, item, listed):
    yield f"### `{name}`"
    if item.is_function:
        yield f"`{signature(item.name, item)}`"
    if item.is_class:
        if (init := item.members.get("__init__")) and "dataclass" not in item.labels:
            yield f"`{signature(item.name, init)}`"
        hidden = {"ABC", *(base.name for base in item.resolved_bases if base.name not in listed)}
        if bases := [f"`{base}`" for base in item.bases if str(base) not in hidden]:
            yield f"Bases: {', '.join(bases)}."
    yield from described(item)
    if item.is_class:
        yield from members(item.name, item, listed)


def build(names):
    groups = {heading: {} for heading in HEADINGS}
    for name, item in names.items():
        groups[heading_of(item)][name] = item
    contents, body = ["| Subject | Names |", "|---|---|"], []
    for heading, items in groups.items():
        links = [f"[`{items[name].name}`](#{name.lower().replace('.', '')})" for name in items]
        contents.append(f"| {heading} | {', '.join(links)} |")
        body += [f"## {heading}", *(part for pair in items.items() for part in entry(*pair, names))]
    return "\n\n".join([INTRODUCTION.strip(), "\n".join(contents), *body]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(build(public_names()), "utf-8")
