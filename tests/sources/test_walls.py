import pytest
from standins import world
from standins.tavily import site

from citewell import Document, Researcher
from citewell.sources.walls import WallError, refuse_wall

COOKIES = (
    "We value your privacy. We and our 842 partners use cookies to personalise content and ads. "
    'By clicking "Accept all" you consent to this. You can change your choices at any time.'
)


def page(text, title="News"):
    return Document(url="https://a.test", title=title, text=text)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (COOKIES, "cookie wall"),
        ("This site uses cookies. Please accept cookies to continue.", "cookie wall"),
        ("Wir verwenden Cookies, um Inhalte zu personalisieren.", "cookie wall"),
        ("Checking your browser before accessing a.test. This is automatic.", "CAPTCHA"),
        ("Please verify you are a human by completing the action below.", "CAPTCHA"),
        ("Enable JavaScript and cookies to continue", "CAPTCHA"),
        ("Subscribe now to continue reading. Already a subscriber? Sign in.", "paywall"),
        (f"{world.PLANT[0]} You’ve reached your limit of free articles.", "paywall"),
        ("This article is only available to paying subscribers.", "paywall"),
    ],
)
def test_walls_are_refused(text, kind):
    with pytest.raises(WallError, match=kind):
        refuse_wall(page(text))


@pytest.mark.parametrize(
    "text",
    [
        world.PLANT[0],
        f"{' '.join(world.PLANT)} This site uses cookies.",
        f"{' '.join(world.PLANT + world.FISH)} Subscribe to read more stories like this.",
        "A CAPTCHA is a test that tells people from programs. Paywalls and cookie walls differ.",
    ],
)
def test_pages_with_something_to_say_pass(text):
    assert refuse_wall(page(text)) is None


def test_a_wall_is_listed_as_unread_and_not_cached(serve, pages, tmp_path):
    wall = serve(site({"/": f"<title>Marlow Point tidal plant</title><p>{COOKIES}</p>"}))
    report = Researcher(urls=[wall.url, f"{pages.url}/plant"]).ask(world.QUESTION)
    assert [source.url for source in report.sources] == [f"{pages.url}/plant"]
    assert [problem.message for problem in report.problems] == [
        f"{wall.url}: it is only a cookie wall"
    ]
    assert report.usage.pages == len(list((tmp_path / "home" / "pages").iterdir())) == 1
