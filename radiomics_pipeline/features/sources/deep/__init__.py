"""Embeddings of a tumour by a pretrained timm network. Only `network.py` needs PyTorch."""
