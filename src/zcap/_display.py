"""How results show in a terminal and a notebook, without their modules importing the reports."""

from importlib import import_module
from typing import Any

# By class: the module of `zcap._reports`, and its function that makes the document.
_DOCUMENTS = {
    "Plan": ("plan", "plan_document"),
    "Comparison": ("comparison", "comparison_document"),
    "Model": ("page.notebook", "model_document"),
    "Fit": ("fitting", "fit_document"),
    "Analysis": ("analysis", "analysis_document"),
    "Discovery": ("discovery", "discovery_document"),
}


def _report(module: str, name: str) -> Any:
    return getattr(import_module(f"zcap._reports.{module}"), name)


class Displayed:
    """A result that prints as its report."""

    def _shown(self) -> object:
        """Return what the report is made from."""
        return self

    def _document(self) -> Any:
        return _report(*_DOCUMENTS[type(self).__name__])(self._shown())

    def __repr__(self) -> str:
        return "\n".join(_report("text", "terminal_lines")(self._document()))

    def _repr_html_(self) -> str:
        return str(_report("page.render", "fragment")(self._document()))
