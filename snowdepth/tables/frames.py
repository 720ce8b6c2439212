"""To and from pandas."""

import numpy as np
import pandas as pd

from snowdepth.answers import STATUS_NAMES, Answers
from snowdepth.tables.table import Table


def frame_table(frame: pd.DataFrame) -> Table:
    columns = [column.to_numpy() for _, column in frame.items()]
    return Table(tuple(map(str, frame.columns)), columns, len(frame))


def answers_frame(answers: Answers, index: pd.Index) -> pd.DataFrame:
    status = np.array(STATUS_NAMES)[answers.status]
    return pd.DataFrame({**answers._asdict(), "status": status}, index=index)
