"""Carries a fit of the user’s data to the other chapters, as their true process."""

from collections.abc import Callable
from functools import partial

from betahat.running.jobs import Jobs
from betahat.tab.tabs import Tabs
from betahat.widgets.commands import Command, Entry
from betahat.widgets.messages import Toast
from simcore.errors import InputError
from simcore.experiments.setup import Setup
from simcore.experiments.your_data.truth import setups_from


class FitAsTruth:
    def __init__(self, tabs: Tabs, jobs: Jobs, toast: Toast, open_model: Callable[[Setup], None]) -> None:
        self._open_model = open_model
        self._tabs = tabs
        self._jobs = jobs
        self._toast = toast

    def commands(self) -> list[Entry]:
        return [
            Command("With &normal noise, or its method’s law", partial(self.use, own_residuals=False)),
            Command("With its own &residuals", partial(self.use, own_residuals=True)),
        ]

    def use(self, own_residuals: bool) -> None:
        fitted = self._tabs.current.player.setup
        if fitted.experiment.chapter == "Your data":
            work = partial(setups_from, fitted, own_residuals)
            self._jobs.start(work, self._adopt, title="Fitting your data", lane="table")
        else:
            self._toast.show_error(InputError("Fit a model under “Your data” first."))

    def _adopt(self, setups: list[Setup]) -> None:
        if setups[0].is_typed:
            self._open_model(setups[0])
            self._toast.say(
                "Your fit is now the truth of this model. Its regressors are fixed, and its noise is independent."
            )
            return
        for setup in setups:
            self._tabs.set_up(setup)
        self._tabs.open(setups[0].experiment.name)
        self._toast.say("Your fit is now the truth in every tab of Estimates and Inference.")
