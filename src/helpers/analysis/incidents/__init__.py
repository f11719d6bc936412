"""Incidents: who or what behaves oddly in a log, from profiles of its actors and conversations."""

from helpers.analysis.incidents.evidence import Behaviour
from helpers.analysis.incidents.listing import Incident, Incidents
from helpers.analysis.incidents.watch import Watch, start_watch

__all__ = ["Behaviour", "Incident", "Incidents", "Watch", "start_watch"]
