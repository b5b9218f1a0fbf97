from tests.chromium import browser, page  # noqa: F401
