"""Agents and estimators are named, imported and described here. No trial runs here."""
