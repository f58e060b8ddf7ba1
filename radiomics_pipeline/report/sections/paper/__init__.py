"""What journals ask for: the flow diagram, agreement, odds ratios, the equation and the checklists."""
