"""The page as text. The browser's tests are beside this file."""

import json
from html.parser import HTMLParser

import pytest

from mullwork_server.viewer import page


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.trace = [], None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.tags and self.tags[-1][1].get("id") == "trace" and data.strip():
            self.trace = json.loads(data)


@pytest.mark.parametrize("text", ["</script><script>x()", "<!--<script>", "$script ${x}", "\ud800"])
def test_no_text_in_a_trace_changes_the_pages_markup(text):
    parsed = Parsed(page({"task": text, text: [text]}))
    assert parsed.tags == Parsed(page()).tags
    assert parsed.trace == {"task": text, text: [text]}


def test_a_number_that_json_lacks_becomes_null():
    assert Parsed(page({"score": float("nan")})).trace == {"score": None}


def test_the_page_refers_to_nothing_outside_and_forbids_it():
    tags = Parsed(page()).tags
    links = [each[name] for _, each in tags for name in ("src", "href") if name in each]
    assert links == ["data:,"]
    (policy,) = [each["content"] for _, each in tags if "http-equiv" in each]
    assert policy.startswith("default-src 'none'; script-src 'sha256-")
    assert "unsafe" not in policy
