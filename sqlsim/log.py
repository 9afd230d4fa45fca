"""The library's logger. Where its records go, if anywhere, is the application's choice."""

import logging
import re

PASSWORD = re.compile(r"(://[^\s:/]*:)\S*(?=@)|((?i:\b(?:password|passwd|pwd) ?= ?))[^&\s]+")


def without_passwords(text: str) -> str:
    return PASSWORD.sub(r"\1\2***", text)


def _masked(record: logging.LogRecord) -> bool:
    """A query of the user's may name another server, with its password."""
    if isinstance(record.args, tuple):
        record.args = tuple(without_passwords(it) if type(it) is str else it for it in record.args)
    return True


log = logging.getLogger("sqlsim")
log.addHandler(logging.NullHandler())
log.addFilter(_masked)
