"""Learn the states of a machine and the rules that switch between them."""

from dataclasses import replace

import numpy as np

from ethomata import iohmm
from ethomata.errors import InputError
from ethomata.learning.switching.finishing import finished
from ethomata.learning.switching.history import History, Setting
from ethomata.learning.switching.naming import in_order, renamed
from ethomata.learning.switching.published import Search, Table, fit_table, nodes_of, table_of
from ethomata.learning.switching.rounds import Outcome, Rounds
from ethomata.learning.switching.starting import sticky_path, witnessed_rows
from ethomata.learning.switching.written import first_guess, written_draft
from ethomata.machine.decoding import log_likelihood, problem_of
from ethomata.machine.detection import FoundActions
from ethomata.machine.switching import Switching
from ethomata.study.schema import Study
from ethomata.world.episodes import UNLABELLED, Episodes


def learn_switching(
    episodes: Episodes,
    found: FoundActions,
    study: Study,
    rng: np.random.Generator,
    *,
    states: int | None = None,
    table: Table = "rules",
    search: Search = "grow",
) -> Switching:
    """`states` is their number, unless it is to be chosen. `table` and `search` give published variants."""
    draft, detected = written_draft(study, found.names), found.evidence.detected
    dictated = bool(study.machine.states or study.machine.complete)
    by_em = search != "grow" or (states is not None and states < len(draft.nodes))
    _check(study, dictated and states not in (None, len(draft.nodes)), by_em)
    conditions, symbols = table_of(episodes, study.triggers, table)
    converged = True
    if by_em:
        fit = fit_table(detected, symbols, episodes.lengths, states or len(draft.nodes), search, rng)
        draft, converged = replace(draft, nodes=nodes_of(fit, found.names)), fit.converged
        path = fit.viterbi(detected, symbols, episodes.lengths)
    elif dictated:
        path = iohmm.viterbi(*problem_of(first_guess(draft, study, episodes), found.names, episodes, detected)[0])
    else:
        path = sticky_path(detected, symbols, episodes.lengths)
    if table != "rules":
        nodes = (replace(node, fixed=tuple(dict.fromkeys(node.fixed + conditions))) for node in draft.nodes)
        draft = replace(draft, nodes=tuple(nodes))
    setting = Setting(episodes, study.triggers, witnessed_rows(episodes, found.evidence.motor, path))
    outcome = Outcome(draft, History(setting, path, len(draft.nodes)), settled=True)
    if table == "rules" or not by_em:
        searches = table == "rules" and not study.machine.complete
        count = states or (None if searches and not (by_em or dictated) else len(draft.nodes))
        outcome = Rounds(found.evidence, episodes.labels != UNLABELLED, searches).run(draft, outcome.history, count)
    switching = in_order(finished(outcome.draft, outcome.history, rng), plan=not episodes.layout.spatial)
    return replace(
        switching if study.machine.states else renamed(switching),
        log_likelihood=log_likelihood(switching, found.names, episodes, found.evidence.motor),
        converged=converged and outcome.settled,
        memories=outcome.memories,
    )


def _check(study: Study, other_count: bool, by_em: bool) -> None:
    if other_count:
        raise InputError("--states differs from the number of states in the study's [machine]. Leave it out.")
    if by_em and (study.machine.states or study.machine.rules):
        raise InputError(
            "The study's [machine] names states, which EM from a random start, or with fewer states than "
            "actions, cannot keep. Leave out --search and --states, or the [machine] table."
        )
