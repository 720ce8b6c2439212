"""Is a scene the interferogram that a model was trained on? Its labels and its phase both count."""

from functools import partial
from typing import NamedTuple

import numpy as np

from snowdepth.arrays import Floats
from snowdepth.features.derivations import COMPONENT, PHASE, Derivation, is_phase
from snowdepth.features.provenance import Provenance
from snowdepth.inference.model import Model
from snowdepth.inference.origin import Fingerprint, TrainedPair
from snowdepth.scenes.derived import Features
from snowdepth.scenes.grid import WGS84
from snowdepth.scenes.scene import Scene
from snowdepth.scenes.windows import read_at

_FEWEST_MEANS = 3


class Recognition(NamedTuple):
    doubt: str = ""  # why the model may not hold for the scene; empty if it does
    components: tuple[int, ...] = ()  # the scene's components that held training rows, if known


def recognise(scene: Scene, model: Model) -> Recognition:
    file = scene.grid_source.file
    trained = f"{model.name} holds for one interferogram ({model.manifest.interferograms})"
    if not (pairs := model.guard.candidates(scene.provenance)):
        named = scene.provenance.interferogram()
        return Recognition(f"{trained}, and {file} is from another ({named}).")
    if not any(map(is_phase, model.features)):
        return Recognition()
    trained = trained.removesuffix(" (unknown)")
    doubt = f"{trained}, and nothing shows that {file} is from it: {_lack(pairs)}."
    for pair in pairs:
        is_named = _names_the_pair(scene.provenance, pair.scene)
        gaps, components = _compare(scene, pair.fingerprint)
        if not (pair.fingerprint and len(gaps) >= _FEWEST_MEANS):
            if is_named:
                return Recognition(components=tuple(pair.components))
            continue
        if is_named and not model.guard.minds_offsets:
            # The same pair, unwrapped again, has other offsets.
            for each in np.unique(components):
                gaps[components == each] -= np.median(gaps[components == each])
        # A coarse pixel's centre can lie well away from where a mean was taken.
        allowed = pair.fingerprint.tolerance * (1 + scene.grid.spacing / pair.fingerprint.metres)
        if (gap := np.median(np.abs(gaps))) <= allowed:
            # Found by their phase, since another run of the unwrapper may number them otherwise.
            alike = np.unique(components[np.abs(gaps) <= allowed]).astype(int)
            return Recognition(components=tuple(alike.tolist()))
        doubt = (
            f"{trained}, and {file} is from another: over the training ground, its phase is "
            f"{gap:.2f} rad from what the model saw."
        )
    return Recognition(doubt)


def _lack(pairs: list[TrainedPair]) -> str:
    if any(pair.fingerprint for pair in pairs):
        return "it has no phase on the training ground, and no scene_dates tags match the model's"
    return "the model has no record of its phase, and no scene_dates tags match the model's"


def _names_the_pair(ours: Provenance, its: Provenance) -> bool:
    """For labels that do not differ: whether both say enough to rule out every other pair."""
    if ours.simulated and its.simulated and ours.sensor and its.sensor:
        return ours.dates == its.dates
    return len(ours.dates) == len(its.dates) == 2


def _compare(scene: Scene, fingerprint: Fingerprint | None) -> tuple[Floats, Floats]:
    """The scene's means less the fingerprint's, where it has them, and the component of each."""
    if not (fingerprint and fingerprint.means and PHASE in scene.layers):
        return np.empty(0), np.empty(0)
    grid, (longitude, latitude, expected) = scene.grid, np.transpose(fingerprint.means)
    places = grid.positions(longitude, latitude, WGS84)
    # Near the edge of a crop, a mean lacks some of the ground that it had.
    margin = 2 * fingerprint.metres / np.array(grid.pixel_size())[:, None]
    is_inner = grid.holds(*(places - margin)) & grid.holds(*(places + margin))
    used = is_inner if is_inner.sum() >= 2 * _FEWEST_MEANS else grid.holds(*places)
    if not used.any():
        return np.empty(0), np.empty(0)
    mean = Derivation(layer=PHASE, kind="mean", metres=fingerprint.metres)
    names = [mean.name, *scene.auxiliary.keys() & {COMPONENT}]
    found = read_at(partial(Features(scene, [mean]).read, names), *places[:, used])
    known = ~np.isnan(found[0])
    components = found[1] if COMPONENT in names else np.zeros(len(known))
    return (found[0] - expected[used])[known], components[known]
