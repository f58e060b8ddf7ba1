"""Parts of a tumour that are measured on their own: its largest axial section, and its habitats."""
