"""Writes the message that says what a search has found, and what to try if it failed."""

from ..scene.parameters import SearchParameter
from .scheduler import TakeScheduler
from .trials import Trial, Trials


def changes_in(params: list[SearchParameter], trial: Trial) -> dict[str, tuple[float, float]]:
    """Returns the old and the new value of each parameter that a trial changes."""
    pairs = zip(params, trial.values, strict=True)
    return {str(param.varied): (param.start, value) for param, value in pairs if value != param.start}


def result_message(runner: TakeScheduler, trials: Trials) -> str:
    """Returns the search's report: what to change, how each outcome did, and advice if any is unmet."""
    best, count, seeds = trials.best, len(runner.takes), runner.scene.effort.seeds
    on_seeds = f" on {seeds} seeds" if seeds > 1 else ""
    changes = changes_in(runner.parameters, best)
    listed = "; ".join(f"{name} from {old:.10g} to {new:.10g}" for name, (old, new) in changes.items())
    if best.is_met:
        lines = [f"Every outcome is met{on_seeds}, after {count:,} simulation{'s' * (count != 1)}."]
        lines += [f"Change {listed}." if changes else "Nothing needs to change."]
    else:
        lines = [f"In {count:,} simulations, nothing met every outcome{on_seeds}."]
        lines += [f"The nearest has {listed}." if changes else "The nearest is the scene as it is."]
    worst = next((take for take in best.takes if not take.is_met), best.takes[0])
    lines += [f"{result}{f' on seed {worst.seed}' if seeds > 1 else ''}" for result in worst.outcomes]
    if errors := [take.error for _, take in sorted(runner.takes.items()) if take.error]:
        lines.append(f"{len(errors):,} of the takes failed. One said: {errors[0]}")
    return "\n".join(lines if best.is_met else [*lines, *_advice(runner, best)])


def _advice(runner: TakeScheduler, best: Trial) -> list[str]:
    """Returns sentences that say why a search may have failed, and what to change."""
    takes = [take for take in runner.takes.values() if not take.error]
    advice, missed = [], 0
    for index, outcome in enumerate(runner.scene.outcomes):
        values = [take.outcomes[index].value for take in takes]
        if takes and not any(take.outcomes[index].is_met for take in takes):
            missed += 1
            low, high = min(values), max(values)
            span = f"ran from {low:,.6g} to {high:,.6g}" if low < high else f"was {low:,.6g} whatever varied"
            advice.append(f'"{outcome.name}" was never met: it {span}.')
    if takes and not missed:
        advice.append(
            "Some seeds meet them all, but not every one. Widen what they want, or ask for fewer seeds."
            if any(take.is_met for take in takes)
            else "Each was met in some take, but never all in one. They may contradict each other."
        )
    at_ends = [
        str(param.varied)
        for param, value in zip(runner.parameters, best.values, strict=True)
        if not param.is_seed and value != param.start and not 0.02 < param.share_of(value) < 0.98
    ]
    remedy = f"Widen the range of {' and of '.join(at_ends)}" if at_ends else "Allow more simulations"
    return [*advice, f"{remedy}, let something else vary, or ask for less."]
