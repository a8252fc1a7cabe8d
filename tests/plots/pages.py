"""Reads a report and its plots as a browser would."""

import re
from base64 import b64decode
from html.parser import HTMLParser
from xml.etree import ElementTree


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.parts, self.plots = [], [], [], {}
        self.feed(html)
        self.text = " ".join("".join(self.parts).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]
        if tag == "img":
            kind = dict(attributes)["alt"].removesuffix(" plot").lower().replace(" ", "_")
            self.plots[kind] = b64decode(self.addresses[-1].partition(",")[2])

    def handle_data(self, data):
        self.parts.append(data)


def texts(svg):
    return [node.text.strip() for node in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def pixels_on_a_phone(svg):
    """The size of the smallest letters, where the picture is 370 pixels wide."""
    width = float(ElementTree.fromstring(svg).get("width").removesuffix("pt"))
    return min(map(float, re.findall(rb"font-size: ([\d.]+)px", svg))) * 370 / width
