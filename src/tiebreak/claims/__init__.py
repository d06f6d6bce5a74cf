"""What can be certified about models and cuts. `tiebreak/registry.py` lists the claims."""
