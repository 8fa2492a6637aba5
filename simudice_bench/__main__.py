"""`python -m simudice_bench` is the `simudice-bench` command."""

from simudice_bench.cli import main

if __name__ == "__main__":
    main()
