"""Hermes, as Rhasspy and its apps speak it: rtslu stands in for the dialogue manager, ASR and NLU."""
