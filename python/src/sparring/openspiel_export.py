"""The first release's home of `sparring.openspiel.export`."""

from sparring.openspiel import export

__all__ = ["export"]
