"""Building XML and HTML as trees, so that users' text can only ever be text."""

import re
from xml.etree.ElementTree import Element

from routerchain.evaluation.wording import visible


def tag(kind: str, /, *children: Element | str, **attributes: object) -> Element:
    """`class_` is written `class`, and `data_x` is `data-x`. An attribute of None is left out."""
    element = Element(kind)
    for name, value in attributes.items():
        if value is not None:
            element.set(name.rstrip("_").replace("_", "-"), visible(str(value)))
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + visible(child)
        else:
            element.text = (element.text or "") + visible(child)
    return element


def breakable(name: str) -> list[Element | str]:
    """A name that may wrap after each underscore, before it must wrap inside a word."""
    first, *rest = re.split("(?<=_)", name)
    return [first, *(piece for part in rest for piece in (tag("wbr"), part))]
