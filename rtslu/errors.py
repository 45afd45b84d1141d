"""Errors that a user can put right. Each message names the file, the place and the remedy."""


class RtsluError(Exception):
    """Bad usage or input. Commands print the message without a traceback and exit 2."""


class DomainError(RtsluError):
    """A grammar or list cannot be used."""


class CorpusError(RtsluError):
    """A corpus file or line cannot be used."""


class AudioError(RtsluError):
    """An audio file or device cannot be used."""


class ModelError(RtsluError):
    """An acoustic model or a trained folder cannot be fetched or loaded."""


class BrokerError(RtsluError):
    """The MQTT broker cannot be reached or started."""
