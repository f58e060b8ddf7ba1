"""A timm network with a few thousand random weights, and a record of one that no machine has."""

UNSEEN = {
    "network": None,
    "architecture": "resnet18",
    "weights_sha256": "0" * 64,
    "layout_sha256": "0" * 64,
    "columns": 3,
    "pixels": 64,
    "windows": [[-150, 250]],
    "mean": [0],
    "std": [1],
}


def save_tiny_network(folder, seed=0):
    import timm
    import torch

    torch.manual_seed(seed)
    layout = {"channels": [4, 4, 8, 16], "stem_width": 4}
    network = timm.create_model("test_resnet", pretrained_cfg_overlay={"input_size": (3, 64, 64)}, **layout)
    timm.models.save_for_hf(network, folder, model_args=layout, safe_serialization=True)
    return folder
