"""DualDICE's first experiment (Nachum, Chow, Dai and Li, 2019), on the continuing Taxi."""
