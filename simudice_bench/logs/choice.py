"""What `select` returns, and its verdict on switching."""

import math
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from simudice_bench.data.dataset import Dataset
from simudice_bench.data.policy_file import policy_path, policy_table, write_policy
from simudice_bench.logs.candidates import BEHAVIOR
from simudice_bench.logs.returns import Return

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Choice:
    """The chosen agent, its policy, and that policy's return in the units of the rewards."""

    agent: str
    policy: np.ndarray  # (S, A) or (H, S, A), fitted on all the episodes
    expected_return: float  # on episodes that the agent was not fitted on
    low: float  # with `high`, a 95% interval for the true return of `policy`
    high: float
    table: "pd.DataFrame"  # a row for each candidate
    logged_return: float  # the episodes' mean
    behavior: Return  # of whatever logged the data, over the whole horizon
    shortage: str  # why the data is too little to compare agents on, or ""
    data: Dataset = field(kw_only=True)

    @property
    def gain(self) -> Return:
        """What switching from the behaviour to the policy adds to the return."""
        own, other = self.expected_return, self.behavior
        gain = own - other.expected_return
        fall = math.hypot(own - self.low, other.high - other.expected_return)
        rise = math.hypot(self.high - own, other.expected_return - other.low)
        return Return(gain, gain - fall, gain + rise)

    @property
    def supports_switching(self) -> bool:
        rounding = 1e-9 * max(abs(self.low), abs(self.high))
        return not self.shortage and self.agent != BEHAVIOR and self.gain.low > rounding

    @property
    def verdict(self) -> str:
        """One sentence on whether the data supports switching."""
        _, low, high = self.gain
        if self.shortage:
            return (
                f"There is too little data to support switching or to compare agents "
                f"({self.shortage}), so {self.agent} is only the safest guess."
            )
        if self.agent == BEHAVIOR:
            return "The data does not support switching: no agent clearly beat the behaviour."
        if self.supports_switching:
            return (
                f"The data supports switching: this policy should earn {self.text(low)} to "
                f"{self.text(high)} more in an episode than the logged behaviour."
            )
        if high <= 0:
            return "The data does not support switching: this policy earns no more than the log."
        return (
            f"The data does not support switching: this policy could earn {self.text(-low)} less "
            f"in an episode than the logged behaviour, or {self.text(high)} more."
        )

    def text(self, value: float) -> str:
        """A return, to as many decimals as the interval makes worth reading."""
        size = max(self.high - self.low, 1e-3 * abs(self.expected_return)) or 1.0
        return f"{value:z,.{max(0, 2 - math.floor(math.log10(size)))}f}"

    def to_pandas(self) -> "pd.DataFrame":
        """The policy in the data's labels, with the states where the data is `thin` marked."""
        return policy_table(self.policy, self.data)

    def save(self, path: str | PathLike, *, overwrite: bool = False) -> Path:
        """Write `to_pandas` to a .csv file, or the array to a .npy file."""
        write_policy(path := policy_path(path, overwrite), self.policy, self.to_pandas())
        return path

    def __repr__(self) -> str:
        own, low, high = map(self.text, (self.expected_return, self.low, self.high))
        return (
            f"<Choice {self.agent}: return {own} ({low} to {high}), logged "
            f"{self.text(self.logged_return)}\n  {self.verdict}>"
        )
