"""What `extend` and `prune` have in common: saving the changed tokenizer, and comparing the two."""

import logging
from pathlib import Path
from typing import Any

from tokwright.formats.translation import as_tokenizers
from tokwright.results import signature
from tokwright.spec import Spec
from tokwright.tokenizer import Tokenizer
from tokwright.training.intake import Intake
from tokwright.training.report import Adaptation
from tokwright.training.saving import artifacts, save_report, save_tokenizer
from tokwright.training.statistics import measure_samples, running

log = logging.getLogger(__name__)


def save_adaptation(
    operation: str,
    base: Tokenizer,
    spec: Spec,
    intake: Intake | None,
    folder: Path,
    settings: dict[str, Any],
    warnings: list[str],
) -> Adaptation:
    sha256 = save_tokenizer(spec, folder)
    before = measure_samples(base, intake) if intake else (None, None)
    after = measure_samples(running(as_tokenizers(spec)), intake) if intake else (None, None)
    summary = intake.summary() if intake else None
    result = Adaptation(
        signature([base.sha256, sha256], corpus=summary.hash[:12] if summary else "none"),
        operation,
        base.sha256,
        base.vocab_size,
        spec.size,
        num_special_tokens=sum(token.special for token in spec.added_tokens),
        artifacts=artifacts(folder),
        settings=settings | (intake.settings() if intake else {}),
        corpus=summary,
        base_statistics=before[0],
        statistics=after[0],
        base_holdout=before[1],
        holdout=after[1],
        warnings=(intake.warnings() if intake else []) + warnings,
    )
    save_report(result, folder)
    for warning in result.warnings:
        log.warning("%s", warning)
    return result
