"""The few causes that explain a scale's misfit, what each costs, and what to do. Nothing here samples."""

from raschreport.diagnosis.choice import Choice, Population
from raschreport.diagnosis.diagnosis import Diagnosis
from raschreport.diagnosis.findings import Finding, Outlook

__all__ = ["Choice", "Diagnosis", "Finding", "Outlook", "Population"]
