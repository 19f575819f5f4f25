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


def words(response, section=None):
    """A page's text, or that of the section with this id."""
    text = response.text
    if section:
        text = re.search(f'<(\\w+) id="{section}".*?</\\1>', text, re.DOTALL)[0]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", text)).split())


def run_ids(response):
    return re.findall(r'href="[^"]*/runs/(\w+)"', response.text)
