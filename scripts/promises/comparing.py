"""What a release had that today's code has not."""

PROSE = ("title", "description", "examples", "discriminator")
FLOORS = ("minimum", "exclusiveMinimum", "minLength", "minItems")
CEILINGS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")


def changed(then, now, place=""):
    """Where stored JSON differs. Fields may be added."""
    if isinstance(then, dict) and isinstance(now, dict):
        for name, value in then.items():
            yield from changed(value, now.get(name, ...), f"{place}.{name}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for number, pair in enumerate(zip(then, now, strict=True)):
            yield from changed(*pair, f"{place}[{number}]")
    elif then != now:
        yield f"{place}: was {then!r:.200}, is {'gone' if now is ... else repr(now):.200}"


def lost(then, now, place=()):
    """Where a surface takes less, demands more or gives less."""
    here = " > ".join(place)
    if not (isinstance(then, dict) and isinstance(now, dict)):
        yield from changed(then, now, here)
        return
    if "anyOf" in then or "anyOf" in now:
        for option in then.get("anyOf", [then]):
            faults = [[*lost(option, other, place)] for other in now.get("anyOf", [now])]
            yield from min(faults, key=len)
        yield from changed(then.get("default"), now.get("default"), f"{here} > default")
        return
    is_schema = place[-1:] not in (("properties",), ("parameters",), ("members",))
    is_given = "responses" in place
    for name in sorted({*then, *now}):
        old, new = then.get(name, ...), now.get(name, ...)
        if is_schema and name in PROSE:
            continue
        if is_schema and name in (*FLOORS, *CEILINGS, "pattern"):
            holds = new is ... or old == new or is_given
            if not holds and old is not ... and name != "pattern":
                holds = new < old if name in FLOORS else new > old
        elif is_schema and name == "required":
            old, new = (set(each.get(name, [])) for each in (then, now))
            holds = old <= new if is_given else new <= old
        elif is_schema and name == "enum":
            holds = new is ... or (old is not ... and set(old) <= set(new))
        elif is_schema and name == "needed":
            holds = old or not new
        elif name == "default" and new is None and place[0] == "commands":
            holds = True  # it is filled in later, which `opening.py` checks for keys
        elif old is ...:
            holds = not (place[-1:] == ("parameters",) and new["needed"])
        elif is_schema and name == "oneOf" and new is not ...:
            yield from lost({"anyOf": old}, {"anyOf": new}, place)
            continue
        else:
            yield from lost(old, new, (*place, name))
            continue
        if not holds:
            yield f"{here} > {name}: was {'absent' if old is ... else old}, is {new}"
