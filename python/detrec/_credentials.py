"""Credentials that neither the environment nor AWS's files hold."""

import datetime
import os
from collections.abc import Callable, Mapping
from typing import Any

from detrec import _native
from detrec._errors import AccessDeniedError, InvalidArgumentError

_TEXTS = ("access_key", "secret_key", "token")


def _to_native(given: Mapping[str, Any] | None) -> tuple[str, str, str, int]:
    if given is None:
        return "", "", "", 0
    if not isinstance(given, Mapping) or not any(key in given for key in _TEXTS):
        raise InvalidArgumentError(f"expected None, or a dict with some of {', '.join(_TEXTS)} and expires")
    access_key, secret_key, token = (os.fsdecode(given.get(key) or "") for key in _TEXTS)
    expires = given.get("expires") or 0
    if isinstance(expires, datetime.datetime):
        # Google's library gives UTC without saying so.
        expires = expires.replace(tzinfo=expires.tzinfo or datetime.UTC).timestamp()
    return access_key, secret_key, token, int(expires)


def set_credentials(function: Callable[[str], Mapping[str, Any] | None] | None) -> None:
    """Sets the function that gives this process its credentials for URLs. None removes it.

    It gets a bucket or a host, such as "s3://bucket", and returns a dict: `access_key`, `secret_key` and perhaps
    `token` for s3://, or `token` alone for the others. `expires` is a datetime (in UTC if it has no zone), or
    seconds since 1970. With None, the environment and AWS's files are used.

    Any thread may call it: when data is opened, before the credentials expire, and after a refusal.
    """
    if function is None:
        return _native.set_credentials(None)
    if not callable(function):
        raise InvalidArgumentError(f"expected a function or None, not a {type(function).__name__}")

    def ask(root: bytes) -> tuple[str, str, str, int]:
        name = os.fsdecode(root)
        try:
            return _to_native(function(name))
        except Exception as error:
            raise AccessDeniedError(f"{name}: asking for credentials failed with {type(error).__name__}") from error

    _native.set_credentials(ask)
