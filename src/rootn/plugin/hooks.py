"""The pytest hooks."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("rootn_report", "folder of the report", default="rootn-report")
