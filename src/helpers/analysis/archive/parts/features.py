"""The transformers in front of the detector, and what is usual for a log's actors."""

CLASSES = {
    "text features": "helpers.features.text:TextFeatures",
    "text model": "helpers.features.text:TextModel",
    "sum of surprises": "helpers.analysis.fitting.text:SumOfSurprises",
    "profiles": "helpers.features.profiles:Profiles",
    "behaviour": "helpers.analysis.incidents.evidence:Behaviour",
    "usual behaviour": "helpers.analysis.incidents.evidence:Usual",
    "parties": "helpers.analysis.incidents.parties:Parties",
}
