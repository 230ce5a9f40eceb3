from argparse import ArgumentParser
from collections.abc import Callable, Iterable
from typing import Any
from uuid import UUID

from django.core.management.base import BaseCommand, CommandError
from django.db.models import Q, QuerySet

from trials.models import Trial, TrialGroup
from trials.services.groups.verification import find_allocation_discrepancies
from trials.services.trials.verification import count_unchecked_steps, find_discrepancies


class Command(BaseCommand):
    help = "Replay trials and allocations, and report whatever differs from the replay."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "ids", nargs="*", type=UUID, metavar="ID", help="of a trial or a group; default: all"
        )

    def handle(self, *, ids: list[UUID], **options: Any) -> None:
        trials, groups = Trial.with_blinded.all(), TrialGroup.objects.all()
        if ids:
            groups = groups.filter(id__in=ids)
            trials = trials.filter(Q(id__in=ids) | Q(arms__group__in=ids)).distinct()
        known_ids = {*trials.values_list("id", flat=True), *groups.values_list("id", flat=True)}
        if unknown_ids := set(ids) - known_ids:
            raise CommandError(f"Trial {min(unknown_ids)} does not exist.")
        summaries, failures = [], []
        for noun, rows, find in (
            ("Trial", trials, find_discrepancies),
            ("Group", groups, find_allocation_discrepancies),
        ):
            checked_count, failed_count = self._check_rows(noun, rows, find)
            if checked_count or rows is trials:
                summaries.append(f"{noun}s checked: {checked_count}.")
            if failed_count:
                failures.append(f"{failed_count} of {checked_count} {noun.lower()}s")
        if unchecked_count := sum(map(count_unchecked_steps, trials.only("design_json"))):
            self.stdout.write(
                f"Steps advised by an earlier algorithm version: {unchecked_count}. Their advised "
                "levels were not checked."
            )
        if failures:
            raise CommandError(f"{' and '.join(failures)} failed verification.")
        self.stdout.write(f"{' '.join(summaries)} No discrepancies.")

    def _check_rows(
        self, noun: str, rows: QuerySet[Any], find: Callable[[Any], Iterable[str]]
    ) -> tuple[int, int]:
        """Print each discrepancy. Return how many rows were checked, and how many failed."""
        checked_count = failed_count = 0
        for row in rows.order_by("created_at"):
            discrepancies = list(find(row))
            for discrepancy in discrepancies:
                self.stdout.write(f"{noun} {row.id} {row.name!r}: {discrepancy}.")
            checked_count += 1
            failed_count += bool(discrepancies)
        return checked_count, failed_count
