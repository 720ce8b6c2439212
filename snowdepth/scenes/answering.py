"""A model's answers for the windows of a scene."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from affine import Affine
from rasterio.windows import Window

from snowdepth.answers import ANSWER_TAGS
from snowdepth.arrays import Array, Floats, Values
from snowdepth.features.derivations import COMPONENT, PHASE, is_phase
from snowdepth.inference.causes import Cause
from snowdepth.inference.guard import Situation
from snowdepth.inference.model import Model
from snowdepth.inference.origin import TrainingGround
from snowdepth.scenes.derived import Features
from snowdepth.scenes.errors import TransferError
from snowdepth.scenes.grid import WGS84, Grid
from snowdepth.scenes.recognition import recognise
from snowdepth.scenes.resampling import footprints
from snowdepth.scenes.scene import Scene
from snowdepth.tables.coordinates import DEGREES
from snowdepth.wording import option

# The map's tag from which `evaluate` tells training ground from new ground.
GROUND_TAG = "training_ground"
# Beyond this ratio of pixel sizes, averaging has changed the layers' noise and spread.
_FAR_SPACING = 1.5
# The spread in radians under a Gaussian whose mean a jump of one cycle has moved by 0.08 rad. It
# counts only if it is also this many times the spread in the training rows.
_JUMP_SPREAD, _UNUSUAL_SPREAD = 0.7, 3


class Answered(NamedTuple):
    bands: Array  # as the fields of Answers, in float32
    on_training_ground: Array | None
    causes: Array  # of the pixels with no depth, as `Reasons.count` gives them


@dataclass
class SceneAnswerer:
    """All that a thread or a Dask worker needs to turn a window of `scene.grid` into bands."""

    features: Features
    model: Model
    extrapolate: bool
    components: tuple[int, ...]  # if any, the only ones whose offset the model knows
    cautions: list[str]

    @property
    def scene(self) -> Scene:
        return self.features.scene

    @property
    def is_simulated(self) -> bool:
        return self.scene.provenance.simulated or self.model.manifest.scene.simulated

    def __call__(self, window: Window) -> Answered:
        shape, (values, situation) = (window.height, window.width), self.read(window)
        answers = self.model.answer(values, situation, extrapolate=self.extrapolate, threads=1)
        distance = situation.distance if situation else None
        return Answered(
            np.array(answers, np.float32).reshape(-1, *shape),
            None if distance is None else distance.reshape(shape) == 0,
            self.model.reasons.count(values, answers, situation),
        )

    def read(self, window: Window) -> tuple[Values, Situation | None]:
        """The window's pixels as rows for the model."""
        values = self.features.read(self.model.features, window)
        foreign, distance = self._of_unknown_offset(window), self._distance(window)
        situation = None if foreign is None and distance is None else Situation(foreign, distance)
        return values.reshape(len(values), -1), situation

    def tags(self, more_notes: Sequence[str] = ()) -> dict[str, str]:
        """What a map says of itself, in any format."""
        manifest, provenance = self.model.manifest, self.scene.provenance
        return {
            "model": manifest.name,
            "model_version": str(manifest.version),
            "units": "m",
            **ANSWER_TAGS,
            "extrapolated": str(self.extrapolate).lower(),
            "notes": " ".join([*self.cautions, *more_notes]),
            **({GROUND_TAG: manifest.ground.model_dump_json()} if manifest.ground else {}),
            **provenance.model_copy(update={"simulated": self.is_simulated}).labels(),
        }

    def _of_unknown_offset(self, window: Window) -> Array | None:
        if self.components:
            is_known = np.isin(self.scene.read([COMPONENT], window).ravel(), self.components)
            return np.where(is_known, Cause.NONE, Cause.OTHER_COMPONENT)
        if COMPONENT in self.scene.auxiliary:
            return None
        # With no components to go by, a jump of a cycle spoils the trend on both sides of it.
        beside_jumps = [
            self.features.spread(derivation, window).ravel()
            > max(_JUMP_SPREAD, _UNUSUAL_SPREAD * feature.std)
            for feature in self.model.manifest.features
            if (derivation := self.features.derivation(feature.name)) and derivation.layer == PHASE
        ]
        return np.any(beside_jumps, axis=0) * Cause.PHASE_JUMP if beside_jumps else None

    def _distance(self, window: Window) -> Floats | None:
        ground, grid = self.model.guard.ground, self.scene.grid
        if not (ground and (cells := ground_grid(ground.record, grid))):
            return None
        boxes = footprints(grid, cells, window)
        return ground.distance_at(boxes[..., 0], boxes[..., 1])


def ground_grid(ground: TrainingGround, scene: Grid) -> Grid | None:
    """Eastings and northings have no CRS, so they are taken in the scene's, if it is in metres."""
    if ground.axes != DEGREES and not scene.is_in_metres:
        return None
    transform = Affine.translation(*ground.corner) @ Affine.scale(*ground.step)
    return Grid(WGS84 if ground.axes == DEGREES else scene.crs, transform, *ground.shape)


def scene_answerer(
    scene: Scene, model: Model, *, extrapolate: bool = False, transfer: bool = False
) -> SceneAnswerer:
    """See the scene as the model's training rows saw theirs: its corrections, pixels and features.

    A scene that is not known to be the model's interferogram is refused unless `transfer`.
    """
    return checked(unchecked_answerer(scene, model, extrapolate), transfer)


def unchecked_answerer(scene: Scene, model: Model, extrapolate: bool) -> SceneAnswerer:
    """All that needs no pixels. It must be `checked` before it answers."""
    manifest = model.manifest
    views = [scene.with_corrections(pair.scene.corrections) for pair in model.guard.pairs]
    scene = next((view for view in views if model.guard.candidates(view.provenance)), views[0])
    scene = scene if scene.has_chosen_spacing else _as_trained(scene, model)
    features = Features(scene, manifest.derived)
    scene.require([name for name in model.features if not features.derivation(name)])
    return SceneAnswerer(features, model, extrapolate, (), _cautions(scene, model, extrapolate))


def checked(work: SceneAnswerer, transfer: bool) -> SceneAnswerer:
    scene, model, manifest = work.scene, work.model, work.model.manifest
    work.features.check(model.features)
    doubt, components = recognise(_as_trained(scene, model), model)
    if doubt and not transfer:
        raise TransferError(
            f"{doubt} Phase has an arbitrary offset in each interferogram, and the snow differs, "
            "so the depths could be wrong. Sample and train on this scene, or pass "
            f"{option('transfer', True)} to go on."
        )
    cautions = [*work.cautions]
    if doubt:
        cautions.insert(0, f"TRANSFERRED: {doubt} Its scores and intervals do not hold here.")
    if not (model.guard.minds_offsets and COMPONENT in scene.auxiliary and manifest.format > 1):
        components = ()
    return replace(work, components=components, cautions=cautions)


def _as_trained(scene: Scene, model: Model) -> Scene:
    # Format 1 was always mapped on the scene's own pixels.
    manifest = model.manifest
    return scene.coarsened_to(manifest.scene.grid_spacing if manifest.format > 1 else None)


def _cautions(scene: Scene, model: Model, extrapolate: bool) -> list[str]:
    """What a reader of the map should know."""
    manifest, notes = model.manifest, [*scene.notes]
    ours, its = scene.provenance, manifest.scene
    spacings = (scene.grid.spacing, its.grid_spacing or scene.grid.spacing)
    if max(spacings) > _FAR_SPACING * min(spacings):
        notes.append(
            f"The map has {spacings[0]:g} m pixels, but {model.name} was trained on "
            f"{spacings[1]:g} m, so its scores may not hold. "
            f"To match, pass {option('spacing', spacings[1])}."
        )
    had_components = any(pair.components for pair in model.guard.pairs)
    uses_phase = PHASE in scene.layers and any(map(is_phase, model.features))
    if had_components and uses_phase and COMPONENT not in scene.auxiliary:
        notes.append(
            f"{model.name} was trained with a {COMPONENT} layer, and this scene has none, so all "
            "of its phase is taken to have one offset."
        )
    if not (manifest.ground and ground_grid(manifest.ground, scene.grid)):
        notes.append(
            f"It is not known where on this map {model.name} was trained, so its intervals do not "
            "widen away from there, and may be too narrow."
        )
    if extrapolate:
        notes.append("Pixels that are outside have numbers too, with intervals that do not hold.")
    if not manifest.beats_mean:
        notes.append(f"In validation, {model.name} was no better than the mean depth.")
    if ours.simulated or its.simulated:
        which = "scene is" if ours.simulated else "model's training data were"
        notes.append(f"The {which} SIMULATED, so this map says nothing about real snow.")
    return notes
