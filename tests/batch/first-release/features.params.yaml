imageType:
  Original: {}
featureClass:
  shape:
  - VoxelVolume
  firstorder:
  - Mean
setting: {}
# radiomics-pipeline: {"as_stored": true, "any_units": true, "label": "2", "regions": ["arterial", "venous"], "rim": {"width": 3.0, "hu_range": [-190.0, 250.0]}}
