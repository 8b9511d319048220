"""A small invented subject that the end-to-end tests research."""

import re

QUESTION = "How much electricity does the Marlow Point tidal plant produce?"
OFF_TOPIC = "What is the recommended dose of metformin for type 2 diabetes?"

PLANT = [
    "The Marlow Point tidal plant produced 412 gigawatt-hours of electricity in 2024. "
    "Output rose 12% from the year before, after two turbines were replaced.",
    "The plant has 24 bulb turbines in a barrage across the Orle estuary. "
    "It opened in 2011 and is run by Orle Energy.",
]
FISH = [
    "Salmon numbers in the Orle estuary fell by a third after the Marlow Point tidal plant opened. "
    "A fish pass was added in 2019, and the plant now stops producing electricity for six nights "
    "each spring so that young salmon can reach the sea."
]
BREAD = [
    "Sourdough rises slowly because wild yeasts work at low temperatures. "
    "A starter needs fresh flour and water every day, and the loaf bakes for forty minutes."
]
PAGES = {
    "plant": ("Marlow Point tidal plant", PLANT),
    "fish": ("Salmon and the Marlow Point barrage", FISH),
    "bread": ("Baking sourdough", BREAD),
}


def html(name):
    title, paragraphs = PAGES[name]
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return f"<html><head><title>{title}</title></head><body><main><h1>{title}</h1>{body}</main>"


def write_folder(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, (title, paragraphs) in PAGES.items():
        (folder / f"{name}.md").write_text("\n\n".join([f"# {title}", *paragraphs]))
    return folder


SALMON = "Marlow Point tidal plant effect on salmon"


def topic(question, **more):
    return {"question": question, "why": "It is asked", "covers": [1], **more}


def plan(call):
    brief = call.turns[0].splitlines()[0].removeprefix("Brief: ")
    return {"topics": [topic(brief), *[topic(SALMON)] * ("Marlow" in brief)]}


def planning(*questions):
    return {"topics": [topic(question) for question in questions]}


def findings(call):
    """The first sentence of each passage."""
    return [
        {"claim": f"{text.split('. ')[0].rstrip('.')}.", "evidence": [label]}
        for label, text in call.evidence.items()
    ]


def statements(call):
    """What a judge is asked about, by number, without the ids of its passages."""
    found = re.findall(r"^(\d+)\. Statement: (.*) \[[^\]]*\]$", call.turns[0], re.MULTILINE)
    return {int(number): text for number, text in found}


def judging(verdict):
    """A judge that gives every statement the same verdict."""
    return lambda call: {"verdicts": [{"number": n, "verdict": verdict} for n in statements(call)]}


DEFAULTS = {
    "verdicts": judging("unsure"),  # which leaves each verdict to the local checker
    "brief": lambda call: {"brief": call.turns[0].splitlines()[0].removeprefix("Request: ")},
    "topics": plan,
    "findings": lambda call: {"findings": findings(call), "action": "finish", "argument": ""},
    "follow_ups": lambda call: {"summary": "The output is known."},
}


def script(report=None, **replies):
    """A model that does each task sensibly. `report(call)` and `replies`, by field, override it."""

    def answer(call):
        for field, reply in replies.items():
            if field in call.fields:
                return reply(call) if callable(reply) else reply
        for field, default in DEFAULTS.items():
            if field in call.fields:
                return default(call)
        if call.fields:
            return {field: [] for field in call.fields - {"per_document"}}
        if report:
            return report(call) if callable(report) else report
        plant = call.label_of("412 gigawatt")
        fish = call.label_of("Salmon numbers") if "Salmon numbers" in call.text else plant
        return (
            f"The Marlow Point tidal plant produced 412 gigawatt-hours in 2024 [{plant}].\n\n"
            f"## Wildlife\n\nA fish pass was added in 2019. [{fish}]\n"
        )

    return answer
