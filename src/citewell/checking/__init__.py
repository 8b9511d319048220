"""Whether a text supports a claim, decided on the CPU."""
