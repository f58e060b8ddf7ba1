"""The range of patients and scans that a model knows: learning it, and finding who is far outside."""
