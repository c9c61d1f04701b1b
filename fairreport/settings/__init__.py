"""Every setting is declared and validated once, here, for flags, TOML and keywords alike."""

from fairreport.settings.config import Config, Format, Output, resolve, validated
from fairreport.settings.method import Criterion, Layout, LeadCriterion, PositiveWhen, Profile, Settings
from fairreport.settings.presentation import Language, Presentation

__all__ = [
    "Config",
    "Criterion",
    "Format",
    "Language",
    "Layout",
    "LeadCriterion",
    "Output",
    "PositiveWhen",
    "Presentation",
    "Profile",
    "Settings",
    "resolve",
    "validated",
]
