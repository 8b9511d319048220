"""`citewell doctor`."""

from typer import Exit

from citewell.cli import options

_SIGNS = {"ok": "ok  ", "off": "off ", "broken": "FAIL"}


def doctor(model: options.Model = None, as_json: options.Json = False) -> None:
    """Show what is set up, and the fix for what is not. Contacts no service."""
    from citewell.api.diagnosis import diagnose
    from citewell.cli.output import print_json

    checks = diagnose(model)
    if as_json:
        print_json([check._asdict() for check in checks])
    else:
        width = max(len(check.name) for check in checks)
        for check in checks:
            print(f"{_SIGNS[check.state]}  {check.name:{width}}  {check.detail}")
    raise Exit(2 if any(check.state == "broken" for check in checks) else 0)
