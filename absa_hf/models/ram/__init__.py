"""RAM, which judges a given term by several hops of attention."""
