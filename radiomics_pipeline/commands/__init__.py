"""The public functions, one file each. `radiomics_pipeline` exports them lazily."""
