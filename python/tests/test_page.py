"""The pages, in a real browser."""

import json
from contextlib import closing

from browser import Browser

MARKUP = "</title></style></pre>\"'><img src=x onerror=alert(1)><script>alert(2)</script>"
STATES = [f"{MARKUP} first", "W" * 150, "last"]

# All that sticks out of the window, the labels of charts included.
OVERFLOWING = """[...document.body.querySelectorAll("*")].filter(element => {
    const box = element.getBoundingClientRect();
    return box.left < 0 || box.right > document.documentElement.clientWidth;
}).map(element => element.outerHTML.slice(0, 80))"""


def corridor():
    """Matching pennies three times over, with awkward names."""
    states = {
        name: {
            "actions": [[MARKUP, "M" * 150]] * 2,
            "reward": [[2, -1], [-1, 1]],
            "next": [[following] * 2] * 2,
        }
        for name, following in zip(STATES, [*STATES[1:], "end"], strict=True)
    }
    return {"version": 1, "name": MARKUP, "discount": 1, "start": STATES[0], "states": states}


def test_pages_fit_a_phone_keep_names_as_text_and_step_through_the_episode(cli):
    game = "<img src=x> & $(true).json"
    (cli.directory / game).write_text(json.dumps(corridor()))
    cli.run("run", game, "--steps", "200k", "--out", "runs/<img src=y>")
    cli.run("run", game, "--steps", "200k", "--p2", f"fixed:{MARKUP}")
    cli.run("report", "runs")

    with closing(Browser(cli.directory / "profile")) as browser:
        for page in ["comparison.html", "runs/<img src=y>/report.html"]:
            for width in [1280, 320]:
                browser.open(cli.directory / page, width)
                assert browser.evaluate(OVERFLOWING) == []
                assert browser.evaluate("document.querySelectorAll('img, script').length") == 0
                assert MARKUP in browser.evaluate("document.title")
                assert MARKUP in browser.evaluate("document.body.innerText")
                assert len(browser.heard("Network.requestWillBeSent")) == 1
                assert browser.evaluate("document.querySelector('.plot path').getBBox().width") > 0

        def shown():
            text = browser.evaluate("document.querySelector('.episode').innerText")
            return [number for number, name in enumerate(STATES) if name in text]

        assert shown() == [0]
        browser.click("Next")
        assert shown() == [1]
        browser.press("ArrowRight", 39)
        assert shown() == [2]
        browser.click("Back")
        assert shown() == [1]
