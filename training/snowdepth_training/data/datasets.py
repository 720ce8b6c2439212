"""The two public SnowEx tables: where they come from, and finding or downloading them."""

import os
from dataclasses import dataclass
from pathlib import Path

import pooch

from snowdepth.features.provenance import Provenance
from snowdepth_training.errors import DatasetError

CREDIT = (
    "NASA SnowEx 2017, Grand Mesa, Colorado. Radar: UAVSAR (NASA/JPL). Depth: Airborne Snow "
    "Observatory lidar. Cleaned and published by Ibrahim O. Alabi (Boise State University), MIT."
)
SCENE = Provenance(sensor="UAVSAR", dates=("2017-02",))


@dataclass(frozen=True)
class Dataset:
    url: str
    sha256: str

    @property
    def file(self) -> str:
        return self.url.rpartition("/")[2]


DATASETS = {
    "radar": Dataset(
        "https://raw.githubusercontent.com/snowex-hackweek/website-2021/"
        "f5fcda5b49021d24435a9eda61a1bb5003845517/"
        "book/tutorials/machine-learning/data/snow_depth_data.csv",
        "65aa1d6bb53130eabaa120bea477a00a909b19d0749dbabbac4c2ddb9e6d0d65",
    ),
    "terrain": Dataset(
        "https://raw.githubusercontent.com/geo-smart/2023-hackweek-website/"
        "ea61164dd65943b80b5a20f18612010216bf3036/"
        "book/tutorials/tree_models/Data/insar_snowdepth.csv",
        "61dd4c92068ab19b7adbe856a3500319dbd641effbc4d38646ec491a5a6b1d7d",
    ),
}


def is_public(sha256: str) -> bool:
    return any(sha256 == dataset.sha256 for dataset in DATASETS.values())


def fetch(name: str) -> Path:
    """The table in SNOWDEPTH_DATA_DIR, which is only read, or else in the user's cache."""
    dataset = DATASETS[name]
    folder = os.environ.get("SNOWDEPTH_DATA_DIR")
    if folder and (path := Path(folder).expanduser() / dataset.file).is_file():
        if (actual := pooch.file_hash(path)) != dataset.sha256:
            raise DatasetError(
                f"{path} is not the published {name} table: its SHA-256 is {actual}, not "
                f"{dataset.sha256}. It was cut short or saved again. Replace it from "
                f"{dataset.url}, or pass its path to train on it as it is."
            )
        return path
    by_hand = f"Save {dataset.url} as {dataset.file} in " + (
        f"{folder} (SNOWDEPTH_DATA_DIR)." if folder else "a folder named by SNOWDEPTH_DATA_DIR."
    )
    pooch.get_logger().setLevel("WARNING")
    try:
        cache = pooch.os_cache("snowdepth")
        return Path(pooch.retrieve(dataset.url, dataset.sha256, dataset.file, cache))
    except OSError as error:  # which includes every error of the requests library
        cause = error.strerror or type(error).__name__
        raise DatasetError(f"Cannot download the {name} table ({cause}). {by_hand}") from error
    except ValueError as error:
        raise DatasetError(
            f"The download is not the published {name} table, whose SHA-256 is {dataset.sha256}. "
            f"A proxy or a sign-in page may have answered. {by_hand}"
        ) from error
