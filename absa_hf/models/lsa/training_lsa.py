"""How LSA learns from labelled records."""

from ...core.given_terms import GivenTermsPolicy
from .configuration_lsa import LsaConfig


class LsaPolicy(GivenTermsPolicy[LsaConfig]):
    """Learns from terms with their sentiment."""

    # At an encoder's rate, the two weights of the neighbours would hardly move.
    learning_rates = {"eta": 1e-3}
