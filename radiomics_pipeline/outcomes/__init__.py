"""What a study predicts. `outcome.Outcome` says what every kind must do, and `kinds.KINDS` lists the kinds."""
