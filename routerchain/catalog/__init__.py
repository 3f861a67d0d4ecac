"""Catalogs of experts: reading, checking and writing them. Nothing here imports LangChain."""

from routerchain.catalog.catalog import Catalog, CatalogSource
from routerchain.catalog.expert import Expert
from routerchain.catalog.problems import CatalogError, Problem

__all__ = ["Catalog", "CatalogError", "CatalogSource", "Expert", "Problem"]
