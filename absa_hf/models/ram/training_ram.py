"""How RAM learns from labelled records."""

from ...core.given_terms import GivenTermsPolicy
from ...core.training_policy import TrainingDefaults
from .configuration_ram import RamConfig


class RamPolicy(GivenTermsPolicy[RamConfig]):
    """Learns from terms with their sentiment. All but its word vectors start at random, so it needs a high rate."""

    def defaults(self, config: RamConfig) -> TrainingDefaults:
        return TrainingDefaults(learning_rate=2e-3, epochs=12)
