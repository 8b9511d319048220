"""The pages: the web app's shell, and the API's reference. Neither holds anything of a run."""

from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from jinja2 import Environment, PackageLoader

router = APIRouter(include_in_schema=False)
static = StaticFiles(directory=Path(__file__).parent / "static")
_templates = Environment(loader=PackageLoader(__package__), autoescape=True)


@router.get("/docs")
def reference(request: Request) -> HTMLResponse:
    return HTMLResponse(_templates.get_template("docs.html").render(spec=request.app.openapi()))
