"""The pages: the web app's shell, and the API's reference. Neither holds anything of a run."""

from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from jinja2 import Environment, PackageLoader

from citewell.report import formats
from citewell.report.formats import view

router = APIRouter(include_in_schema=False)
static = StaticFiles(directory=Path(__file__).parent / "static")
report_static = StaticFiles(directory=view.STATIC)
_templates = Environment(loader=PackageLoader(__package__), autoescape=True)

_FORMATS = {
    "pdf": "PDF",
    "docx": "Word",
    "html": "HTML, with its proofs",
    "md": "Markdown",
    "xlsx": "Excel",
    "csv": "CSV",
    "json": "JSON",
    "bib": "BibTeX",
    "csl.json": "CSL-JSON",
    "zip": "Evidence bundle",
}


@router.get("/")
def shell(request: Request) -> HTMLResponse:
    state, installed = request.app.state, [name.lstrip(".") for name in formats.available()]
    page = _templates.get_template("app.html").render(
        needs_key=bool(state.sign_in) or state.service.store.keys.in_use(),
        sign_in=state.sign_in and state.sign_in.site,
        has_session=bool(state.sign_in) and state.sign_in.session_cookie.name in request.cookies,
        formats=[(name, label) for name, label in _FORMATS.items() if name in installed],
    )
    return HTMLResponse(page)


@router.get("/docs")
def reference(request: Request) -> HTMLResponse:
    return HTMLResponse(_templates.get_template("docs.html").render(spec=request.app.openapi()))
