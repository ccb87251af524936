"""`python -m absa_hf` is `absa-hf`."""

from .cli import main

raise SystemExit(main())
