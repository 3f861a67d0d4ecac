"""`RuleRouterChain`: keywords, patterns and functions."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

from pydantic import ConfigDict, InstanceOf

from routerchain.chains.routers.base import RouterChain
from routerchain.core.router import Router
from routerchain.routing.rules import FunctionRouter, Rule, RuleRouter


class RuleRouterChain(RouterChain):
    """Routes with no model. The first rule that matches decides.

    If none does, the decision is a fallback that isn't `sure`, so a cascade asks its next router.

    Example:
        ```python
        import re

        from routerchain import RuleRouterChain

        rules = RuleRouterChain.from_rules({"human": "a person", "orders": re.compile("#[0-9]+")})
        assert rules.decide("Where is #5521?").destination == "orders"
        ```
    """

    model_config = ConfigDict(extra="forbid")

    rules: InstanceOf[Router]

    @classmethod
    def from_rules(cls, rules: Mapping[str | None, Rule | Iterable[Rule]], **kwargs: Any) -> Self:
        """Route by keywords, compiled patterns, or functions that say whether a text matches.

        Args:
            rules: One rule or a list for each route. The route None is the default.
        """
        return cls._shell(kwargs, rules=RuleRouter(rules))

    @classmethod
    def from_function(cls, function: Callable[[str], Any], **kwargs: Any) -> Self:
        """Route by one function.

        Args:
            function: Takes the question, and returns a route's name, or None for no opinion.
        """
        return cls._shell(kwargs, rules=FunctionRouter(function))

    @property
    def forwarded_key(self) -> str:
        return "input"

    def _plain(self) -> Router:
        return self.rules
