"""The trainer and what each job feeds it. Inference never imports this."""
