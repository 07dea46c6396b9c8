"""Discovery alone, without the time that rules and controllers take."""

from ethomata.actions.features import fit_features
from ethomata.learning.discovery import discover_actions
from ethomata.learning.discovery.cutting import sticky_path
from ethomata.machine.view import fit_view
from ethomata.recordings.reading import read_recordings
from ethomata.study.loading import load_study
from ethomata.threads import own_threads_only
from ethomata.world.episodes import joined
from ethomata.world.observing import observe


def found_in(files, count=None, study=None, **reading):
    """The names of the actions, and the action of each row."""
    study = load_study(study)
    episodes = joined([observe(one, study) for one in read_recordings(files, study, use_labels=False, **reading)])
    features = fit_features(episodes.layout, episodes.senses, episodes.motors, episodes.lengths)
    encoded = features.of_tracks(episodes.senses, episodes.motors, episodes.lengths)
    with own_threads_only():
        found = discover_actions(episodes, features, encoded, fit_view(episodes), study, count)
    return found.names, sticky_path(found.evidence.detected, episodes.lengths)[episodes.rows >= 0]
