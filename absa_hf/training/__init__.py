"""Training: the collator, the Trainer, LoRA, delta checkpoints and model cards."""
