"""The control agent of the thesis study, under the name that its tables give as its spec."""
