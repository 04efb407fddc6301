"""Optuna's charts, as images that a page can hold."""

import base64
import io
import warnings
from collections.abc import Iterable
from contextlib import AbstractContextManager

import optuna
from matplotlib import pyplot
from matplotlib.axes import Axes
from optuna.visualization.matplotlib import plot_optimization_history, plot_pareto_front


def history_chart(study: optuna.Study) -> str:
    with _drawing():
        return _image(plot_optimization_history(study, target_name="Item F1"), "Item F1 by trial")


def front_chart(points: Iterable[tuple[float, float]], cost_title: str) -> str:
    """Each point is a trial's cost and its Item F1."""
    study = optuna.create_study(directions=["minimize", "maximize"])
    study.add_trials(optuna.trial.create_trial(values=point) for point in points)
    with _drawing():
        axes = plot_pareto_front(study, target_names=[cost_title, "Item F1"])
        return _image(axes, f"Item F1 by {cost_title.lower()}")


def _drawing() -> AbstractContextManager[None]:
    pyplot.switch_backend("svg")  # which opens no window
    return warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning)


def _image(axes: Axes, label: str) -> str:
    axes.set_title("")
    drawn = io.BytesIO()
    pyplot.savefig(drawn, format="svg", bbox_inches="tight", metadata={"Date": None})
    pyplot.close()
    return (
        f'<img alt="{label}" src="data:image/svg+xml;base64,{base64.b64encode(drawn.getvalue()).decode()}">'
    )
