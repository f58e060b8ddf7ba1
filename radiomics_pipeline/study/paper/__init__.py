"""What journals ask for beyond performance: the equation, the odds ratios, and how the variables were handled."""
