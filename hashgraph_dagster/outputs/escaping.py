"""Escaping untrusted text, so that no terminal, spreadsheet or XML parser interprets it."""

import html
import re

# Control characters but for tab and line feed, and the overrides that reorder text.
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# What else XML cannot hold in an attribute; and the backslash, so that different names stay different.
_NOT_XML = re.compile("[\t\n\ufffe\uffff\\\\]")


def escape_control_characters(text: str) -> str:
    return _CONTROL.sub(_escape_character, text)


def escape_csv_cell(text: str) -> str:
    return escape_control_characters("'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text)


def escape_xml_text(text: str) -> str:
    return html.escape(escape_control_characters(_NOT_XML.sub(_escape_character, text)))


def _escape_character(character: re.Match[str]) -> str:
    return f"\\u{ord(character[0]):04x}"
