"""Choosing between the reference and the fast engine, so that users never have to."""

from tokwright.engines.engine import Engine
from tokwright.engines.reference import reference_engine
from tokwright.spec import Spec


def automatic_engine(spec: Spec, *, force_fast: bool = False) -> Engine:
    return reference_engine(spec)
