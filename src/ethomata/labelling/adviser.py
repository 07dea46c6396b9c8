"""Keep the advice up to date in the background, so that marking a bout never waits for learning."""

import threading
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ethomata.errors import InputError
from ethomata.labelling.advice import Advice, Discovered, Material
from ethomata.labelling.proposals import Proposal
from ethomata.progress import quiet
from ethomata.recordings.recording import Recording
from ethomata.study.schema import Study
from ethomata.threads import own_threads_only


@dataclass(frozen=True)
class Standing:
    """`doing` is what is being worked on, if anything, and `trouble` is why the last attempt failed."""

    advice: Advice = field(default_factory=Advice)
    unnamed: tuple[Proposal, ...] = ()
    doing: str | None = None
    trouble: str | None = None


class Adviser:
    """Works on the latest labels that it was given. Those that were overtaken meanwhile are passed over."""

    def __init__(self, seed: int) -> None:
        self.standing = Standing()
        self._seed = seed
        self._lock = threading.Lock()
        self._waiting: tuple[Sequence[Recording], Study] | None = None
        self._discovered: Discovered | None = None

    def consider(self, recordings: Sequence[Recording], study: Study) -> None:
        with self._lock:
            self._waiting = recordings, study
            if self.standing.doing is None:
                self.standing = replace(self.standing, doing="Learning")
                threading.Thread(target=self._work, name="adviser", daemon=True).start()

    def stop(self) -> None:
        with self._lock:
            self._waiting = None

    def _work(self) -> None:
        while job := self._next():
            try:
                with quiet(), own_threads_only():
                    self._advise(Material(*job, np.random.default_rng(self._seed)))
            except Exception as error:
                # Labelling goes on without advice, so the page is told and the server is left running.
                self.standing = replace(self.standing, trouble=str(error))
                if not isinstance(error, InputError) and threading.main_thread().is_alive():
                    traceback.print_exc()

    def _next(self) -> tuple[Sequence[Recording], Study] | None:
        with self._lock:
            job, self._waiting = self._waiting, None
            self.standing = replace(self.standing, doing="Learning" if job else None)
            return job

    def _advise(self, material: Material) -> None:
        advice = material.relearn()
        self.standing = replace(self.standing, advice=advice, trouble=None)
        if self._discovered is None:
            self.standing = replace(self.standing, doing="Discovering actions")
            # It is tried once, even if it fails.
            self._discovered = Discovered()
            self._discovered = material.discover()
        self.standing = replace(self.standing, unnamed=material.unnamed(self._discovered))
