"""Visiting the panel without a browser, and reading its pages."""

import html
import re
from contextlib import contextmanager

import httpx


def client_for(panel_url):
    return httpx.Client(base_url=panel_url, follow_redirects=True, trust_env=False, verify=False, timeout=30)


@contextmanager
def signed_in(oauth, panel_url, login):
    oauth.visitor = login
    with client_for(panel_url) as client:
        client.get("/sign-in").raise_for_status()
        yield client


def page_text(response, section=None):
    """A page's text, or that of the section with this id."""
    text = response.text
    if section:
        text = re.search(f'<(\\w+) id="{section}".*?</\\1>', text, re.DOTALL)[0]
    without_tags = re.sub(r"<[^>]*>", " ", text)
    return " ".join(html.unescape(without_tags).split())


def next_page_path(response):
    """Where the page's "next" link leads, from the panel's root, or None on the last page."""
    link = re.search(r'rel="next" href="/panel([^"]*)"', response.text)
    return html.unescape(link[1]) if link else None


def run_ids(response):
    """The runs that a page links to."""
    return re.findall(r'href="[^"]*/runs/(\w+)"', response.text)
