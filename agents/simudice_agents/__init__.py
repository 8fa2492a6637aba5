"""The built-in agents. They use only the public interface, as an outsider's would."""
