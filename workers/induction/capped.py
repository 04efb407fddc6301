"""An author's methods under the caps on one page. A page past them is lost, and the others are used."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar, cast

from skills.recipe import Layout, Records
from workers.induction.draft import Draft, Sample
from workers.limits.deadline import TooCostly, page_limits, skip_page, why_too_costly

T = TypeVar("T")
Method = TypeVar("Method", bound=Callable[..., Any])


def capped_drafts(drafts: Method) -> Method:
    @wraps(drafts)
    def method(self: object, sample: Sample) -> list[Draft]:
        return _capped(lambda _: drafts(self, sample), [sample]) or []

    return cast(Method, method)


def capped_refit(refit: Method) -> Method:
    @wraps(refit)
    def method(self: object, rule: Records, samples: Sequence[Sample]) -> Draft | None:
        return _capped(lambda usable: refit(self, rule, usable), samples)

    return cast(Method, method)


def capped_fill_gaps(fill_gaps: Method) -> Method:
    @wraps(fill_gaps)
    def method(self: object, layout: Layout, samples: Sequence[Sample]) -> Layout:
        return _capped(lambda usable: fill_gaps(self, layout, usable), samples) or layout

    return cast(Method, method)


def _capped(work: Callable[[list[Sample]], T], samples: Sequence[Sample]) -> T | None:
    usable = [sample for sample in samples if not why_too_costly(sample.document.url)]
    if not usable:
        return None
    largest = max((sample.document for sample in usable), key=lambda document: document.size)
    try:
        with page_limits(largest.url, sum(sample.document.size for sample in usable)):
            return work(usable)
    except TooCostly as error:
        skip_page(largest.url, error)
        return None
