"""LSA, which judges a given term together with its neighbours."""
