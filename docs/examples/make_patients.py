"""Writes patients.csv: simulated stays from the ICU-Sepsis model. No row is a real patient's."""

from pathlib import Path

import pandas as pd

import simudice_bench as sb

steps = sb.load_dataset("simudice/sepsis/clinicians-v0").sample(1_000).to_pandas()
pd.DataFrame(
    {
        "Patient": steps.episode + 1,
        "Condition": "c" + steps.state.astype(str),
        "Treatment": "t" + steps.action.astype(str),
        "Survived": steps.reward.astype(int),
        "Done": steps.terminated.astype(int),
    }
).to_csv(Path(__file__).with_name("patients.csv"), index=False, lineterminator="\n")
